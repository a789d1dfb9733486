"""Arabic and Hebrew in the order in which they are read, from where their letters stand.

Programs draw such letters in any order, and PDFium's guess often leaves words backwards.
"""

import re
import unicodedata
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_LETTERS = "\u0591-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
"""These two make a ligature only in the other order."""
_RUNS = re.compile(r"L(?:[^R]*[LN])?|N(?:[.,:/-]?N)*"), re.compile(r"R(?:[^L]*R)?")
_OPENING, _CLOSING = str.maketrans(")]}", "([{"), str.maketrans("([{", ")]}")


class Glyph(NamedTuple):
    text: str
    left: float
    right: float


def _kind(glyph: str) -> str:
    if glyph[0].isdigit():
        return "N"
    if RIGHT_TO_LEFT.match(glyph):
        return "R"
    return "L" if glyph[0].isalpha() else glyph[0]


def _is_hidden_space(shape: Glyph, near: list[Glyph]) -> bool:
    """A space that lies under a letter is a shape's second name, and parts no words."""
    return shape.text == " " and any(
        other.text != " " and other.left <= shape.left and shape.right <= other.right
        for other in near
    )


def _from_the_left(glyphs: list[Glyph]) -> list[str]:
    """Each shape's letters and vowel marks."""
    shapes: list[Glyph] = []
    marks = []
    has_guessed_spaces = False
    for glyph in glyphs:
        if glyph.text == " " and glyph.left == glyph.right:  # it is not where it seems to be
            has_guessed_spaces = True
        elif shapes and shapes[-1][1:] == glyph[1:] and RIGHT_TO_LEFT.match(glyph.text):
            # The letters of a ligature share a box, and PDFium has turned them round.
            text = glyph.text + shapes[-1].text
            shapes[-1] = glyph._replace(text=text[::-1] if _ALEF_LAM.fullmatch(text) else text)
        elif unicodedata.category(glyph.text) == "Mn":
            marks.append(glyph)
        else:
            shapes.append(glyph)
    shapes.sort(key=lambda shape: shape.left + shape.right)
    shapes = [
        shape
        for k, shape in enumerate(shapes)
        if not _is_hidden_space(shape, shapes[max(k - 1, 0) : k + 2])
    ]
    # Vowel marks can leave their letters with false boxes, between which all looks like a gap.
    if has_guessed_spaces and shapes and not (marks and any(s.text == " " for s in shapes)):
        least = 0.35 * median(shape.right - shape.left for shape in shapes)
        gaps = [
            Glyph(" ", a.right, b.left)
            for a, b in pairwise(shapes)
            if b.left - a.right > least and " " not in (a.text, b.text)
        ]
        shapes = sorted(shapes + gaps, key=lambda shape: shape.left + shape.right)
    texts = [shape.text for shape in shapes]
    letters = [k for k, text in enumerate(texts) if text[0].isalpha()]
    for mark in marks if letters else ():
        middle = (mark.left + mark.right) / 2
        texts[
            min(letters, key=lambda k: max(shapes[k].left - middle, middle - shapes[k].right))
        ] += mark.text
    return texts


def in_reading_order(glyphs: list[Glyph]) -> str:
    """A line. It runs the way that most of its letters do; any others are runs inside it.

    >>> in_reading_order([Glyph(letter, k, k + 1) for k, letter in enumerate("1948 תנש")])
    'שנת 1948'
    """
    texts = _from_the_left(glyphs)
    kinds = "".join(map(_kind, texts))
    from_right = kinds.count("R") >= kinds.count("L")
    for run in _RUNS[not from_right].finditer(kinds):
        texts[run.start() : run.end()] = texts[run.start() : run.end()][::-1]
        if not from_right:
            for number in re.compile("N+").finditer(kinds[run.start() : run.end()][::-1]):
                part = slice(run.start() + number.start(), run.start() + number.end())
                texts[part] = texts[part][::-1]
    line = "".join(texts[::-1] if from_right else texts)
    # Some programs mirror their brackets and some do not.
    line = re.sub(r"(?<!\S)[)\]}](?=\w)", lambda found: found[0].translate(_OPENING), line)
    line = re.sub(r"(?<=\S)[(\[{](?!\w)", lambda found: found[0].translate(_CLOSING), line)
    return re.sub(
        "[\ufb1d-\ufdff\ufe70-\ufefc]+", lambda found: unicodedata.normalize("NFKC", found[0]), line
    )
