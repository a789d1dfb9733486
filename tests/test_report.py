import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import polars as pl
import pytest

import lexiscope as ls


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_demo_is_self_contained(tmp_path):
    page = Page(ls.demo(tmp_path / "demo.html"))
    assert page.tags.count("svg") >= 4
    assert not {"script", "link", "img", "iframe"} & set(page.tags)
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert re.search(r"Without stop words \(English\)", page.text)


def test_report_shows_the_numbers(tom, tmp_path):
    text = Page(ls.report(tom, tmp_path / "tom.html")).text
    for expected in (
        "Coherence",
        "Aunt Polly",
        "Injun Joe",
        f"{tom.n_tokens:,}",
        "Project Gutenberg",
        "utf-8",
    ):
        assert expected in text


def test_report_has_keywords_for_each_document(data, tmp_path):
    text = Page(
        ls.report(ls.read(data / "gutenberg", include="twain_[ht]*"), tmp_path / "r.html")
    ).text
    section = text[text.index("Keywords by document") : text.index("keywords --by")]
    assert "jim" in section and "becky" in section and "too few documents" in section


def test_users_text_is_never_markup(tmp_path):
    hostile = "<script>x</script><img/src=x>"
    corpus = ls.from_texts({hostile + "\x01": f"{hostile} " * 9}, input_format="tokens")
    page = Page(ls.report(corpus, tmp_path / "r.html", title=hostile))
    assert not {"script", "img"} & set(page.tags)
    assert hostile in page.text


@pytest.mark.parametrize(
    "texts", [["one"], ["a b.", "", "שלום עולם"], [f"w{k} a" for k in range(600)]]
)
def test_small_and_odd_corpora(tmp_path, texts):
    assert not re.search(
        r"\b(nan|None|inf)\b", Page(ls.report(ls.from_texts(texts), tmp_path / "r.html")).text
    )


def test_a_report_in_the_folder_is_not_read_as_a_text(write, tmp_path):
    write("a.txt", "Some words.")
    ls.report(ls.read(tmp_path), tmp_path / "report.html")
    assert ls.read(tmp_path).n_documents == 1


def test_dispersion_plot_has_a_tick_for_each_hit(tmp_path):
    corpus = ls.from_texts({"first": "x y y y x", "second": "y y", "third": "y x"})
    ls.plots.save(ls.plots.concordance(corpus, "x"), tmp_path / "p.svg")
    drawing = ElementTree.parse(tmp_path / "p.svg").getroot()
    assert sum(e.get("aria-roledescription") == "tick" for e in drawing.iter()) == 3
    assert {"first (2)", "second (0)", "third (1)"} <= set(drawing.itertext())


def test_topics_and_the_map_come_where_there_is_enough_text(data, tmp_path, monkeypatch):
    monkeypatch.setattr("lexiscope.reporting.themes._MOST_TOKENS", 60_000)
    corpus = ls.read(data / "speeches" / "inaugural.zip", name_pattern="{year}-{president}.txt")
    text = Page(ls.report(corpus, tmp_path / "r.html")).text
    assert "in a sample of" in text and "Topics' shares by year" in text
    assert "Map of the documents" in text
    small = Page(ls.report(corpus.where(year=1793), tmp_path / "r.html"))
    assert not {("id", "topics"), ("id", "map")} & set(small.attributes)


def test_an_empty_result_has_nothing_to_draw():
    corpus = ls.from_texts(["One owl.", "Two owls."])
    for draw, table in (
        (ls.plots.frequencies, ls.frequencies(corpus, min_count=9)),
        (ls.plots.collocations, ls.collocations(corpus)),
        (ls.plots.hits, ls.hits(corpus, "cat", forms="word")),
        (ls.plots.keywords, ls.keywords(corpus, target="document=1")),
    ):
        with pytest.raises(ls.InputError, match="nothing to draw"):
            draw(table)


def test_letters_that_no_font_has_are_named(tmp_path, caplog):
    unassigned = "\U0003fffd"
    table = pl.DataFrame({"rank": [1, 2], "term": ["Жук", unassigned], "count": [2, 1]})
    ls.plots.save(ls.plots.frequencies(table), tmp_path / "a.pdf")
    assert f"has {unassigned}, so" in caplog.text
