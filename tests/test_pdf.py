"""PDF: no text is dropped, doubled or glued."""

import io
import random

import pytest
from markup_support import text_and_notes
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

import lexiscope as ls
from lexiscope.formats.markup.right_to_left import Glyph, in_reading_order

TREES = ["oak", "ash", "elm", "yew", "fir", "bay", "pine", "lime", "plum", "pear"]


def drawn(*pages):
    """Each page is a list of (x, y, text), perhaps with a size, or of functions of the canvas."""
    canvas = Canvas(buffer := io.BytesIO())
    for page in pages:
        for item in page:
            if callable(item):
                item(canvas)
            else:
                canvas.setFont("Times-Roman", item[3] if len(item) > 3 else 12)
                canvas.drawString(*item[:3])
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def by_hand(content, font="/Subtype/Type1/BaseFont/Times-Roman"):
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>endobj\n"
        f"4 0 obj<</Length {len(content) + 27}>>stream\nBT /F 12 Tf 72 500 Td {content} ET\nendstream endobj\n"
        f"5 0 obj<</Type/Font{font}>>endobj\ntrailer<</Root 1 0 R>>"
    ).encode()


def body(seed, lines=30):
    rng = random.Random(seed)
    return [(72, 740 - 14 * k, " ".join(rng.choices(TREES, k=8))) for k in range(lines)]


def words_of(*pages):
    return " ".join(line[2] for page in pages for line in page)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (r"[(r) -55 (\302) 388 (ep) -83 (\310) 416 (on)] TJ", "répön"),
        (r"[(gar) (c) 388 (\313) -55 (on)] TJ", "garçon"),
        (r"[(t) 27 (\302) 305 (\365a)] TJ", "tía"),
        (r"(Une ) Tj 2.5 Ts [-139 (\302)] TJ 0 Ts [472 (Ecole)] TJ", "Une École"),
        (r"[(it\302s x\303y \301z\301)] TJ", "it´s xˆy `z`"),
    ],
)
def test_an_accent_joins_the_letter_that_it_is_drawn_over(write, content, text):
    assert ls.read(write("a.pdf", by_hand(content))).text() == text


def test_a_raised_number_is_not_part_of_its_word(write):
    content = "(the oak) Tj /F 8 Tf 4 Ts (12) Tj /F 12 Tf 0 Ts ( in B52 and H) Tj /F 8 Tf -2 Ts (2) Tj /F 12 Tf 0 Ts (O) Tj"
    assert text_and_notes(write("a.pdf", by_hand(content)))[0] == "the oak 12 in B52 and H2O"


def test_a_drop_capital_joins_its_word(write):
    left = 74 + stringWidth("W", "Times-Roman", 48)
    page = [(72, 672, "W", 48), (left, 700, "hen the oak fell"), (left, 686, "it was day")]
    assert text_and_notes(write("a.pdf", drawn(page)))[0] == "When the oak fell it was day"


def stamp(canvas):
    canvas.saveState()
    canvas.rotate(90)
    canvas.drawString(300, -580, "Downloaded from a library")
    canvas.restoreState()


FURNITURE = {
    "a head": lambda k: [(72, 800, "A Book of Trees")],
    "left and right heads": lambda k: [(72, 800, f"Trees {k + 9}" if k % 2 else f"{k + 9} Ann Lee")],
    "a head for each chapter": lambda k: [(72, 800, f"{TREES[k].title()} Trees"), (500, 800, f"{k + 1}")],
    "a foot of two lines": lambda k: [(72, 52, "Printed in Leeds"), (72, 40, f"Page {k + 1} of 8")],
    "Roman numbers": lambda k: [(300, 130, ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii"][k])],
    "a stamp": lambda k: [stamp],
    "numbered lines": lambda k: [(30, 733 - 14 * n, str(n + 1)) for n in range(20)],
}  # fmt: skip


@pytest.mark.parametrize("kind", FURNITURE)
def test_furniture_is_left_out_and_noted(write, kind):
    bodies = [body(seed) for seed in range(8)]
    pages = (page + FURNITURE[kind](k) for k, page in enumerate(bodies))
    text, notes = text_and_notes(write("a.pdf", drawn(*pages)))
    assert text == words_of(*bodies)
    assert "running heads" in notes


@pytest.mark.parametrize(
    "page",
    [
        lambda k: [(72, 780, f"Chapter {k + 1}"), *body(k)],
        lambda k: [(72, 780, f"{k + 1} {TREES[k]}"), *body(k)],
        lambda k: [(72, 754, "The same first line"), *body(k)],
        lambda k: [*body(k), (72, 60, f"{k + 1} See the {TREES[k]}")],
        lambda k: [(72, 750, f"The only line of page {k + 1}")],
        lambda k: [*body(k), (72, 60, str(1900 + 7 * k))],
    ],
    ids=["chapters", "sections", "a refrain", "footnotes", "one line", "years"],
)
def test_text_that_is_like_furniture_stays(write, page):
    pages = [page(k) for k in range(4)]
    assert text_and_notes(write("a.pdf", drawn(*pages))) == (words_of(*pages), "")


def test_a_word_is_joined_across_pages_and_their_furniture(write):
    pages = [[(72, 800, "Trees"), (72, 700, line), (300, 40, f"- {k} -")] for k, line in enumerate(["the or-", "chard", "wall"], 1)]  # fmt: skip
    assert text_and_notes(write("a.pdf", drawn(*pages)))[0] == "the orchard wall"


def test_hyphens_stay_in_a_text_that_breaks_only_compounds(write):
    lines = ["half-ripe, well-kept, half-", "ripe, well-", "kept and moss-", "grown"]
    page = [(72, 700 - 14 * k, line) for k, line in enumerate(lines)]
    assert text_and_notes(write("a.pdf", drawn(page)))[0].endswith("well-kept and moss-grown")


def test_a_stamped_scan_is_noted_and_a_blank_page_is_not(write):
    def scan(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (4, 4))), 0, 0, 595, 842)

    assert "may be scans" in text_and_notes(write("a.pdf", drawn(body(0), [scan, (72, 400, "Copy")])))[1]  # fmt: skip
    assert not text_and_notes(write("b.pdf", drawn(body(0), [])))[1]


def test_text_beyond_the_page_is_left_out(write):
    text, notes = text_and_notes(write("a.pdf", drawn([(72, 700, "oak"), (900, 600, "yew")])))
    assert text == "oak"
    assert "beyond the edge" in notes


def test_a_font_with_no_map_is_refused(write):
    font = "/Subtype/Type0/Encoding/Identity-H/BaseFont/X/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/X>>]"
    with pytest.raises(ls.InputError, match="no map to Unicode"):
        ls.read(write("a.pdf", by_hand("<0037004B004800030052004400470003> Tj", font)))


@pytest.mark.parametrize("seed", range(3))
def test_right_to_left_goes_by_place_and_not_by_order_of_drawing(seed):
    shown = ".ןאכ New York ריעב 1948 תנשב"
    glyphs = [Glyph(letter, 5 * k, 5 * k + 5) for k, letter in enumerate(shown)]
    random.Random(seed).shuffle(glyphs)
    assert in_reading_order(glyphs) == "בשנת 1948 בעיר New York כאן."


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("(warm) Tj [-140 (meal,)] TJ [-140 (men) 20 (ded)] TJ", "warm meal, mended"),
        ("[(W) -40 (ater) 80 (w) -60 (ay)] TJ", "Waterway"),
        ("[(O)-200(L)-200(D)-200(E)-200(R)-700(O)-200(A)-200(K)-200(S)] TJ", "OLDER OAKS"),
        ("[(a)-280(b)-280(c)-280(d)-280(e)-280(g)] TJ", "a b c d e g"),
        ("(an ) Tj 2 Tc (orchard) Tj 0 Tc ( wall) Tj", "an orchard wall"),
        ("(an ) Tj -3 Tw (o a k) Tj 0 Tw [( of) -150 (20) -150 (ft)] TJ", "an oak of 20 ft"),
    ],
    ids=["tight", "kerned", "spaced out", "single letters", "one word spaced out", "no room"],
)  # fmt: skip
@pytest.mark.parametrize("turn", ["", "0 1 -1 0 300 100 Tm "])
def test_words_part_where_the_gaps_are(write, turn, content, text):
    assert ls.read(write("a.pdf", by_hand(turn + content))).text() == text


def test_an_accent_does_not_join_the_line_above(write):
    page = [(72, 700, "Some oaks"), (73, 689, "˜ash")]
    assert ls.read(write("a.pdf", drawn(page))).text().split() == ["Some", "oaks", "˜ash"]


def test_a_word_is_joined_across_footnotes(write):
    first = [(72, 700, "an orchard, an or-"), (72, 100, "1 See Anglo-"), (72, 88, "Irish trees")]
    text = text_and_notes(write("a.pdf", drawn(first, [(72, 700, "chard, and more")])))[0]
    assert text == "an orchard, an orchard, 1 See Anglo-Irish trees and more"


def test_a_head_that_touches_the_body_of_many_pages(write):
    bodies = [[(x, y + 46, text) for x, y, text in body(seed)] for seed in range(8)]
    pages = ([(72, 800, "A Book of Trees"), *page] for page in bodies)
    assert text_and_notes(write("a.pdf", drawn(*pages)))[0] == words_of(*bodies)


def test_white_space_ends_a_paragraph_but_never_inside_a_sentence(write):
    lines = [
        "Oaks",
        "",
        "They grow by the wall and the",
        "gate, and by the mill.",
        "",
        "So says the",
    ]
    lines += ["miller, and so too says old Ann", "", "Lee, who", "", "knows", "them", "well"]
    page = [(72, 700 - 14 * k, line) for k, line in enumerate(lines) if line]
    paragraphs = ls.read(write("a.pdf", drawn(page))).text().split("\n\n")
    assert [paragraph.split()[0] for paragraph in paragraphs] == ["Oaks", "They", "So"]


def test_hyphens_stay_if_no_broken_word_is_whole_elsewhere(write):
    lines = ["oak-tree", *(f"tree {tree}-" for tree in TREES), "tree"]
    page = [(72, 700 - 14 * k, line) for k, line in enumerate(lines)]
    assert text_and_notes(write("a.pdf", drawn(page)))[0].count("-tree") == 11


def test_a_word_of_a_turned_page_is_not_broken_where_it_is_kerned(write):
    content = "/F 1 Tf 0 12 -12 0 300 100 Tm (hear) Tj 1.7 0 Td (d) Tj"
    assert ls.read(write("a.pdf", by_hand(content))).text() == "heard"
