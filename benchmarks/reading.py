"""From text to a word list, in process."""

import re
from collections import Counter
from functools import partial

import polars as pl

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import race, versus

TOKEN = r"\w+|[^\w\s]"


def with_re(texts):
    counts, pattern = Counter(), re.compile(TOKEN)
    for text in texts:
        counts.update(pattern.findall(text.lower()))
    return counts


def with_categorical(path):
    lines = pl.read_lines(path).to_series().str.to_lowercase()
    return lines.str.extract_all(TOKEN).explode().cast(pl.Categorical).value_counts(sort=True)


def with_streaming(path):
    tokens = pl.first().str.to_lowercase().str.extract_all(TOKEN).explode().alias("token")
    counted = pl.scan_lines(path).select(tokens).group_by("token").len()
    return counted.sort("len", descending=True).collect(engine="streaming")


def word_list(path):
    return ls.frequencies(ls.read(path))


def file_with_re(path):
    return with_re([path.read_text("utf-8")])


def reading():
    gcide, russian, short = inputs.gcide(), inputs.russian(), inputs.short_texts()
    word_list(russian)
    ways = (word_list, file_with_re, with_categorical, with_streaming)
    ours, plain, categorical, streaming = race(*(partial(way, gcide) for way in ways))
    yield versus("GCIDE", ours, "`re.findall` and `Counter`", plain, 5)
    yield versus("GCIDE", ours, "Polars `extract_all` and `Categorical`", categorical, 2)
    yield versus("GCIDE", ours, "Polars `extract_all`, streaming engine", streaming, 2)
    for job, path in {
        "Russian, 3.5 MB": russian,
        "The same ten times over": inputs.tenfold(russian),
    }.items():
        ours, plain = race(partial(word_list, path), partial(file_with_re, path))
        yield versus(job, ours, "`re.findall` and `Counter`", plain, 3)
    files = sorted((folder := inputs.manuals("tenfold")).rglob("*.txt"))
    ours, plain = race(
        partial(word_list, folder),
        lambda: with_re(path.read_text("utf-8") for path in files),
    )
    yield versus(f"The manuals, {len(files):,} files", ours, "`re.findall` and `Counter`", plain, 2)
    ours, plain = race(lambda: ls.frequencies(ls.from_texts(short)), lambda: with_re(short))
    yield versus("100,000 short texts in memory", ours, "`re.findall` and `Counter`", plain, 3)


TABLES = {"reading": reading}
