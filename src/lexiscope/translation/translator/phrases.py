"""Phrase pairs that agree with the links, and their scores (Koehn, Och and Marcu 2003)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from lexiscope.errors import require_within
from lexiscope.formats.parallel.reading import Pairs, read_pairs
from lexiscope.formats.parallel.writing import put_lines
from lexiscope.formats.targets import writing_bytes
from lexiscope.runtime.arrays import Floats, Ids, Keys, Positions, blocks, offsets_of, ranges
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.ranking import row_limit
from lexiscope.runtime.threads import run_all, stream
from lexiscope.translation.bitext import Bitext, Links, Side, bitext_of
from lexiscope.translation.scoring import LinkLines, links_for
from lexiscope.translation.words.aligning import default_links, is_unspaced

LONGEST_PHRASE = 12
SCORES = ("p_source", "lexical_source", "p_target", "lexical_target")
"""In Moses's order. `p_source` is the probability of the source given the target."""
_ESCAPES = {
    **{"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;"},
    **{"'": "&apos;", '"': "&quot;", "[": "&#91;", "]": "&#93;"},
}
_NO_LINK, _AT_ONCE = 2**31 - 1, 1 << 16


@kernel
def _extract(
    source_offsets: Positions,
    target_offsets: Positions,
    source_reach: Ids,
    target_reach: Ids,
    longest: int,
    out: Ids,
) -> int:
    """Write each phrase pair's start and length on both sides, while there is room; count all.

    A token's `reach` is the first and the last token that it links to.
    """
    count = 0
    for pair in range(source_offsets.size - 1):
        for start in range(source_offsets[pair], source_offsets[pair + 1]):
            low, high = _NO_LINK, -1
            for last in range(start, min(start + longest, source_offsets[pair + 1])):
                low, high = min(low, source_reach[last, 0]), max(high, source_reach[last, 1])
                agrees = high >= 0 and high - low < longest
                for j in range(low, high + 1 if agrees else 0):
                    agrees &= target_reach[j, 0] >= start and target_reach[j, 1] <= last
                first = low  # the target may take in words without links at either end
                while agrees and high - first < longest:
                    for end in range(high, min(first + longest, target_offsets[pair + 1])):
                        if end > high and target_reach[end, 1] >= 0:
                            break
                        if count < out.shape[0]:
                            out[count, 0], out[count, 1] = start, last + 1 - start
                            out[count, 2], out[count, 3] = first, end + 1 - first
                        count += 1
                    first -= 1
                    agrees = first >= target_offsets[pair] and target_reach[first, 1] < 0
    return count


def _reach(own: Positions, other: Positions, size: int) -> Ids:
    first, last = np.full(size, _NO_LINK, np.int32), np.full(size, -1, np.int32)
    np.minimum.at(first, own, other.astype(np.int32))
    np.maximum.at(last, own, other.astype(np.int32))
    return np.column_stack([first, last])


def _hashes(side: Side, longest: int) -> Keys:
    """Of the phrase of each length, less 1, at each token."""
    words = np.append(side.ids, [0] * longest).astype(np.uint64) + np.uint64(1)
    hashes, own = np.empty((longest, side.ids.size), np.uint64), np.zeros(side.ids.size, np.uint64)
    for k in range(longest):
        own = (own ^ own >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9) + words[k:][: own.size]
        hashes[k] = own = own * np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _lexical_sums(side: Side, other: Side, own_ends: Positions, other_ends: Positions) -> Floats:
    """The running sum of each token's ln w: the mean w(word | partner) over its links, or else
    w(word | empty). No link leaves a phrase pair, so its weight is a difference of these."""
    n_links = np.bincount(own_ends, minlength=side.ids.size)
    loose, other_loose = n_links == 0, np.bincount(other_ends, minlength=other.ids.size) == 0
    words, partners = side.ids[own_ends].astype(np.int64), other.ids[other_ends]
    _, entry, counts = np.unique(words << 32 | partners, return_inverse=True, return_counts=True)
    totals = np.bincount(np.append(partners, other.ids[other_loose]))
    weights = np.bincount(own_ends, counts[entry] / totals[partners], side.ids.size)
    weights[loose] = np.bincount(side.ids[loose])[side.ids[loose]] / max(loose.sum(), 1)
    return np.append(0, np.cumsum(np.log(weights / n_links.clip(1))))


def scored_phrases(bitext: Bitext, links: Links, longest: int) -> pl.DataFrame:
    """A row for each distinct phrase pair, with its scores and the place of its best instance."""
    ends = links.tokens(bitext)
    reaches = [_reach(ends[k], ends[1 - k], bitext[k].ids.size) for k in (0, 1)]
    hashes = [_hashes(side, longest) for side in bitext]
    sums = [_lexical_sums(bitext[k], bitext[1 - k], ends[k], ends[1 - k]) for k in (0, 1)]

    def instances(block: tuple[int, int]) -> pl.DataFrame:
        given = *(side.offsets[block[0] : block[1] + 1] for side in bitext), *reaches, longest
        spans = np.empty((_extract(*given, np.empty((0, 4), np.int32)), 4), np.int32)
        _extract(*given, spans)
        columns: dict[str, Any] = {}
        for k, name in enumerate(bitext._fields):
            starts, lengths = spans[:, 2 * k], spans[:, 2 * k + 1]
            columns |= {
                name: hashes[k][lengths - 1, starts],
                f"{name}_start": starts,
                f"{name}_length": lengths.astype(np.uint8),
                f"lexical_{name}": (sums[k][starts + lengths] - sums[k][starts]).astype(np.float32),
            }
        return pl.DataFrame(columns)

    parts = run_all(instances, blocks(bitext.source.offsets, 1 << 16), "Extracting phrases")
    table = pl.concat(parts).lazy()
    order = "source", "target", -(pl.col("lexical_source") + pl.col("lexical_target"))
    is_new = (pl.col("source") != pl.col("source").shift()) | (
        pl.col("target") != pl.col("target").shift()
    )
    count = pl.col("count")
    return (
        table.sort(*order, "source_start", "target_start")
        .with_row_index("row")
        .with_columns(end=pl.len())
        .filter(is_new.fill_null(True))
        .with_columns(count=pl.col("row").shift(-1).fill_null(pl.col("end")) - pl.col("row"))
        .drop("row", "end")
        .with_columns(
            source_count=count.sum().over("source"), target_count=count.sum().over("target")
        )
        .with_columns(
            pl.col("lexical_source", "lexical_target").exp().clip(1e-37, 1),
            p_source=(count / pl.col("target_count")).cast(pl.Float32),
            p_target=(count / pl.col("source_count")).cast(pl.Float32),
        )
        .collect()
    )


def spelt(phrases: pl.DataFrame, bitext: Bitext) -> pl.DataFrame:
    """With the phrases' words in place of their hashes."""
    if phrases.is_empty():
        return phrases.cast({"source": pl.String, "target": pl.String})
    columns = []
    for name, side in bitext._asdict().items():
        starts = phrases[f"{name}_start"].to_numpy().astype(np.int64)
        stops, spaced = starts + phrases[f"{name}_length"].to_numpy(), side.words + " "
        bounds = offsets_of(spaced.str.len_bytes().to_numpy().take(side.ids))
        text = pl.lit(spaced.gather(side.ids).str.join("").cast(pl.Binary).item())
        places = pl.Series(bounds[starts]), pl.Series(bounds[stops] - bounds[starts] - 1)
        columns.append(text.bin.slice(*map(pl.lit, places)).cast(pl.String).alias(name))
    return phrases.with_columns(columns)


def _inner_links(phrases: pl.DataFrame, bitext: Bitext, links: Links) -> pl.Series:
    sources, targets = links.tokens(bitext)
    link_offsets = offsets_of(np.bincount(sources, minlength=bitext.source.ids.size))

    def spell(part: pl.DataFrame) -> pl.Series:
        starts, others = part["source_start"].to_numpy(), part["target_start"].to_numpy()
        first, last = link_offsets[starts], link_offsets[starts + part["source_length"].to_numpy()]
        inside = ranges(first, last)
        owners = np.repeat(np.arange(part.height, dtype=np.int32), last - first)
        places = sources[inside] - starts[owners], targets[inside] - others[owners]
        return Links(owners, *places).texts(part.height)

    return pl.concat(stream(spell, list(phrases.iter_slices(_AT_ONCE)) or [phrases]))


def phrase_table(
    pairs: Pairs,
    *,
    links: LinkLines | None = None,
    max_phrase: int = 7,
    min_count: int = 1,
    tokenize: bool = False,
    top: int | None = None,
    languages: str | Sequence[str] = (),
    encoding: str | None = None,
) -> pl.DataFrame:
    """Every pair of phrases that no link leads out of, by source and then likeliest first.

    Args:
        pairs, languages, encoding: As for `read_pairs`. Tokens keep their case.
        links: A line of `i-j` for each pair, or their file. By default `align_words` finds them.
        max_phrase: The most tokens on either side.
        min_count: Leave out rarer phrase pairs, once all have been scored.
        tokenize: Cut running text into tokens. Text without spaces is always cut.

    Returns:
        `source`, `target`; `p_source`, the probability of the source given the target, and
        `lexical_source`, the same word by word; `p_target` and `lexical_target`; the `links`
        inside; and `target_count`, `source_count` and `count`.
    """
    require_within(1, LONGEST_PHRASE, max_phrase=max_phrase)
    texts = read_pairs(pairs, languages=languages, encoding=encoding)
    bitext = bitext_of(texts, tokenize=tokenize or is_unspaced(texts))
    found = default_links(bitext.alignable()) if links is None else links_for(links, bitext)
    phrases = scored_phrases(bitext, found, max_phrase).filter(pl.col("count") >= min_count)
    phrases = spelt(phrases, bitext).sort(
        "source", "count", "target", descending=[False, True, False]
    )
    phrases = phrases.head(row_limit(top, phrases.height, "phrase pairs"))
    inner = _inner_links(phrases, bitext, found).alias("links")
    return phrases.select(
        "source", "target", *SCORES, inner, "target_count", "source_count", "count"
    )


def write_moses(table: pl.DataFrame, output: PathLike) -> None:
    """Write a `phrase_table` in Moses's format, with the escapes of Moses's tokenizer."""
    source, target = (pl.col(side).str.replace_many(_ESCAPES) for side in ("source", "target"))
    table = table.with_columns(pair=pl.format("{} ||| {} |||", source, target))
    scores = pl.concat_str(pl.col(SCORES).round_sig_figs(6), separator=" ")
    counts = pl.concat_str("target_count", "source_count", "count", separator=" ")
    line = pl.format("{} {} ||| {} ||| {} ||| |||", "pair", scores, "links", counts)
    order = table["pair"].arg_sort()  # Moses's tools want the order of `LC_ALL=C sort`
    with writing_bytes(output) as file:
        for start in range(0, table.height, _AT_ONCE):
            put_lines(table[order[start : start + _AT_ONCE]].select(line).to_series(), file)
