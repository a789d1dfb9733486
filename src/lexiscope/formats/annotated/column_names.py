"""What the unnamed columns of IOB and vertical files hold, judged by their first lines."""

from collections.abc import Sequence
from itertools import zip_longest

from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.annotated.span_tags import are_bare, mark_spans, standard_tags
from lexiscope.formats.sources.opened import Opened
from lexiscope.text.tagsets import UD_TAGS

IGNORED = "-"
SPAN_LAYERS = ("chunk", "entity", "entity2")
_ALIASES = {"pos": "xpos", "tag": "xpos", "form": "word", "token": "word", "ner": "entity"}
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


def column_names(
    file: Opened, rows: Sequence[Sequence[str]], declared: Sequence[str] = ()
) -> tuple[str, ...]:
    """A layer's name for each column, or `-`: as the user says, or the file, or by their looks."""
    if given := file.options.columns or declared:
        names = tuple(_ALIASES.get(name.lower(), name.lower()) for name in given)
        used = [name for name in names if name != IGNORED]
        if "word" not in used or len(set(used)) < len(used):
            fault = ParameterError if file.options.columns else InputError
            raise fault(f"the columns of {file.label} must include word, and no name twice")
        return names
    widths = [len(row) for row in rows]
    columns = list(zip_longest(*rows, fillvalue=""))[
        : max(set(widths), key=widths.count, default=1)
    ]
    names = _guessed(columns) if columns else ("word",)
    file.note(f"Took the columns of {{}} as {','.join(names)} (--columns names them)", minor=True)
    return names


def _guessed(columns: list[tuple[str, ...]]) -> tuple[str, ...]:
    numbered = len(columns) > 2 and all(value.isdigit() for value in columns[0])
    names = [IGNORED, "word"] if numbered else ["word"]
    words = [word.casefold() for word in columns[len(names) - 1]]

    def likeness(values: Sequence[str]) -> float:
        return sum(a.casefold() == b for a, b in zip(values, words, strict=True)) / len(words)

    # Of a lemma and a normalised spelling, the lemma is the less like the word.
    wordlike = {
        k: like for k, c in enumerate(columns) if k >= len(names) and (like := likeness(c)) > 0.35
    }
    lemma = min(wordlike, key=lambda k: (round(wordlike[k], 1), k), default=None)
    for k, values in enumerate(columns[len(names) :], len(names)):
        distinct = set(values) - {""}
        if k in wordlike:
            fitting = ["lemma"] if k == lemma else []
        elif mark_spans(values):
            tags = standard_tags(list(distinct), bare=are_bare(distinct))
            labels = {tag[2:] for tag in tags if tag[2:]}
            fitting = ["chunk"] if labels and labels <= _PHRASES else ["entity", "entity2"]
        elif len(distinct & UD_TAGS) > 0.8 * len(distinct):
            fitting = ["upos"]
        else:
            mostly_blank = sum(value in ("-", "_", "") for value in values) > len(values) / 2
            fitting = [] if mostly_blank else ["xpos"]
        names.append(next((name for name in fitting if name not in names), f"column{k + 1}"))
    return tuple(names)
