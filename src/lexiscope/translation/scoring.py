"""Alignments of words and of sentences against a gold standard."""

import os
import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.parallel.reading import lines_of
from lexiscope.formats.word_lists import text_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log
from lexiscope.translation.bitext import Bitext, Links

type LinkLines = pl.DataFrame | PathLike | Iterable[str]
type _Bead = tuple[frozenset[int], frozenset[int]]
_PLACE = ["pair", "source", "target"]


def _lines(given: PathLike | Iterable[str], name: str) -> tuple[str, pl.Series]:
    """With the name that an error should give them."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given), lines_of(text_of(given))
    return name, pl.Series(list(given), dtype=pl.String).fill_null("")


def link_table(given: LinkLines, name: str) -> tuple[pl.DataFrame, int]:
    """A row for each `i-j`, or `ipj` or `i?j` which is not `sure`; and the number of lines."""
    if isinstance(given, pl.DataFrame):
        if "links" not in given:
            raise InputError(f"{name} have no column `links`; `align_words` gives that")
        given = given["links"]
    name, lines = _lines(given, name)
    items = lines.str.extract_all(r"\S+").to_frame("item").with_row_index("pair").explode("item")
    parts = pl.col("item").str.extract_groups(
        r"^(?<source>[0-9]{1,6})(?<mark>[-p?P])(?<target>[0-9]{1,6})$"
    )
    table = items.drop_nulls().with_columns(parts.alias("parts")).unnest("parts")
    for pair, item in table.filter(pl.col("mark").is_null()).select("pair", "item").head(1).rows():
        raise InputError(f"{name}, line {pair + 1:,}: {item[:40]!r} is not a link such as 0-2")
    links = table.group_by(pl.col(_PLACE).cast(pl.Int32)).agg(sure=(pl.col("mark") == "-").any())
    return links.sort(_PLACE), lines.len()


def links_for(given: LinkLines, bitext: Bitext) -> Links:
    """Someone else's links, once they are known to fit these pairs."""
    table, size = link_table(given, "the links")
    if size != bitext.size:
        raise InputError(
            f"there are {counted(size, 'line')} of links for {counted(bitext.size, 'pair')}"
        )
    if table.is_empty():
        raise InputError("there are no links")
    links = Links(*(table[name].to_numpy() for name in _PLACE))
    source, target = (side.lengths[links.pair] for side in bitext)
    for pair in links.pair[(links.source >= source) | (links.target >= target)][:1]:
        raise InputError(
            f"line {pair + 1:,} has a link past the end of its pair; links count from 0, "
            "the source's word first"
        )
    return links


def gold_table(gold: LinkLines, gold_from: int | None) -> tuple[pl.DataFrame, int]:
    """Counted from 0. Gold standards often count from 1, and then no link has a 0."""
    table, size = link_table(gold, "the gold links")
    if table.is_empty():
        raise InputError("the gold standard has no links")
    has_zero = 0 in table["source"] or 0 in table["target"]
    if gold_from is None:
        if not has_zero and size < 3:
            raise InputError("cannot tell if the gold links count from 0 or 1; give --gold-from")
        if gold_from := int(not has_zero):
            log.info("No gold link has a 0, so they were taken to count from 1.")
    elif gold_from not in (0, 1) or (gold_from and has_zero):
        raise InputError(f"the gold links cannot be counted from {gold_from}")
    return table.with_columns(pl.col("source", "target") - gold_from), size


def score_links(links: LinkLines, gold: LinkLines, *, gold_from: int | None = None) -> pl.DataFrame:
    """Precision, recall, F1 and the alignment error rate of Och and Ney (2003).

        precision = |A ∩ P| / |A|,  recall = |A ∩ S| / |S|
        AER = 1 - (|A ∩ S| + |A ∩ P|) / (|A| + |S|)

    A is the links, S the sure gold links (`i-j`), and P those and the possible ones (`ipj`).

    Args:
        links, gold: A file with a line for each pair, such lines, or the table of `align_words`.
        gold_from: The number of the gold standard's first word: 1 if none of its links has a 0.

    >>> score_links(["0-0 1-2 2-2"], ["0-0 1-1 2p2"]).row(3)
    ('aer', 0.4)
    """
    (found, size), (right, wanted) = link_table(links, "the links"), gold_table(gold, gold_from)
    if size != wanted:
        raise InputError(
            f"there are {counted(size, 'line')} of links and {wanted:,} of gold links; pairs that "
            "are only to learn from go in --train"
        )
    both = right.join(found, on=_PLACE, how="semi")
    sure, n_sure = int(both["sure"].sum()), int(right["sure"].sum())
    precision, recall = both.height / max(found.height, 1), sure / max(n_sure, 1)
    error = 1 - (sure + both.height) / max(found.height + n_sure, 1)
    return _metrics({**_with_f1("", precision, recall), "aer": error})


def bead_lines(beads: pl.DataFrame) -> pl.Series:
    """Each bead as `[0, 1]:[0]`, the form of Bleualign's and Vecalign's gold files."""
    sides = (
        pl.int_ranges(f"{side}_start", f"{side}_stop").cast(pl.List(pl.String)).list.join(", ")
        for side in ("source", "target")
    )
    return beads.select(pl.format("[{}]:[{}]", *sides)).to_series()


def score_beads(
    beads: pl.DataFrame | PathLike | Iterable[str], gold: PathLike | Iterable[str]
) -> pl.DataFrame:
    """Strict and lax precision, recall and F1 of a sentence alignment (Sennrich and Volk 2010).

    A bead is strictly right if the other alignment has it exactly, and laxly if it overlaps one
    there on both sides. As in Vecalign's scorer, recall is over beads with two sides.

    Args:
        beads: The table of `align_sentences`, or like `gold`.
        gold: A file, or its lines, such as `[3, 4]:[3]`.
    """
    found = _beads(bead_lines(beads) if isinstance(beads, pl.DataFrame) else beads)
    right = _beads(gold)
    paired, wanted = ([bead for bead in own if all(bead)] for own in (found, right))
    precisions, recalls = _shares_in(found, right), _shares_in(wanted, paired)
    return _metrics(
        _with_f1("strict_", precisions[0], recalls[0]) | _with_f1("lax_", precisions[1], recalls[1])
    )


def _beads(given: PathLike | Iterable[str]) -> list[_Bead]:
    name, lines = _lines(given, "the beads")
    beads = []
    for number, line in enumerate(lines, 1):
        if found := re.match(r"\s*\[([\d, ]*)\]\s*:\s*\[([\d, ]*)\]", line):
            source, target = (
                frozenset(map(int, re.findall(r"\d{1,18}", own))) for own in found.groups()
            )
            beads.append((source, target))
        elif line.strip():
            raise InputError(f"{name}, line {number:,}: not a bead such as [3, 4]:[3]")
    if not beads:
        raise InputError("there are no beads to compare")
    return [bead for bead in beads if any(bead)]


def _shares_in(beads: list[_Bead], others: list[_Bead]) -> tuple[float, float]:
    exact, partners = set(others), {i: target for source, target in others for i in source}
    strict = [bead in exact for bead in beads]
    lax = [any(target & partners.get(i, frozenset()) for i in source) for source, target in beads]
    size = max(len(beads), 1)
    return sum(strict) / size, int(np.logical_or(strict, lax).sum()) / size


def _with_f1(prefix: str, precision: float, recall: float) -> dict[str, float]:
    f1 = 2 * precision * recall / (precision + recall or 1)
    return {f"{prefix}precision": precision, f"{prefix}recall": recall, f"{prefix}f1": f1}


def _metrics(values: dict[str, float]) -> pl.DataFrame:
    return pl.DataFrame({"metric": list(values), "value": list(values.values())})
