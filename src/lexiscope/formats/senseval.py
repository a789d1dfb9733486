"""Senseval's lexical samples, as concordance lines with their senses.

Many of the files in use are not well-formed XML, so their few elements are found by pattern.
"""

import html
import re

import polars as pl

from lexiscope.errors import InputError

START = re.compile(rb"<lexelt[\s>]|<instance\s[^<>]*>\s*<(?:answer|context)")

_PARTS = re.compile(r"<(lexelt|instance|answer|context)\b[^<>]*>")
_TAG = r"""</?[A-Za-z](?:[^<>"']|"[^"<>]*"|'[^'<>]*')*>"""


def _attribute(tag: str, name: str) -> str | None:
    found = re.search(rf"""\b{name}\s*=\s*(["'])(.*?)\1""", tag)
    return html.unescape(found[2]).strip() or None if found else None


def senseval_lines(text: str, label: str) -> tuple[pl.DataFrame, int]:
    """`document`, `word`, `sense`, `left`, `match` and `right` for each instance, and whether it
    `has_tokens`; and how many instances have several senses, of which the first is taken."""
    rows, word, name, senses, several, at = [], None, None, list[str | None](), 0, 0
    opened = None  # where an instance starts whose context is yet to come

    def fault(place: int, what: str) -> InputError:
        line = text.count("\n", 0, place) + 1
        return InputError(f"{label}, line {line:,}: {what}")

    while found := _PARTS.search(text, at):
        at = found.end()
        if found[1] == "lexelt":
            word = re.sub(r"[.-][nvajr]$", "", _attribute(found[0], "item") or "") or None
        elif found[1] == "instance":
            if opened is not None:
                break
            name, senses, opened = _attribute(found[0], "id"), [], at
        elif found[1] == "answer":
            senses.append(_attribute(found[0], "senseid"))
        else:
            end = text.find("</context>", at)
            if end < 0 or "<instance" in (context := text[at:end]):
                raise fault(at, "the context has no end")
            left, *rest = re.split(r"<head\b[^<>]*>", context, maxsplit=1)
            match, closing, right = "".join(rest).partition("</head>")
            if not closing:
                raise fault(at, "the context has no <head>")
            rows.append((name, word, senses[0] if senses else None, left, match, right))
            several, at, opened, senses = several + (len(set(senses)) > 1), end, None, []
    if opened is not None:
        raise fault(opened, "the instance has no <context>")
    if not rows:
        raise InputError(f"{label} has no <instance> with a <context>")
    names = ["document", "word", "sense", "left", "match", "right"]
    table = pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
    bare = pl.col(names[3:]).str.replace_all("</wf>", " ", literal=True).str.replace_all(_TAG, "")
    table = table.with_columns(
        bare.str.replace_all(r"\s+", " "), has_tokens=pl.col("match").str.contains("<wf")
    )
    return table.with_columns(_unescaped(table[name]) for name in names[3:]), several


def _unescaped(texts: pl.Series) -> pl.Series:
    rows = texts.str.contains("&", literal=True).arg_true()
    return texts.clone().scatter(rows, pl.Series(map(html.unescape, texts[rows]), dtype=pl.String))
