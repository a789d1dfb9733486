"""Whole commands, start-up included, in units of importing NumPy and Polars."""

import sys

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import LEXISCOPE, command, megabytes, scratch, seconds, size_of


def commands():
    def row(job, aim, *arguments, **settings):
        unit = command(sys.executable, "-c", "import numpy, polars").seconds
        usage = command(LEXISCOPE, *arguments, **settings)
        return {
            "Command": job,
            "Time": seconds(usage.seconds),
            "Units": f"{usage.seconds / unit:.1f}",
            "Aim, at most": str(aim or ""),
            "Peak memory": megabytes(usage.peak_bytes),
        }

    with scratch() as folder:
        novels, gcide, tenfold, page = (folder / name for name in ("n", "g", "t", "r.html"))
        yield row("`--help`", 1, "--help")
        yield row("`freq`, one novel", 7, "freq", inputs.NOVEL)
        yield row("`report`, 13 novels", 20, "report", inputs.NOVELS, "-o", page)
        first = {"runs": 1, "NUMBA_CACHE_DIR": str(folder / "cache")}
        yield row(
            "The same, as the very first run", 120, "report", inputs.NOVELS, "-o", page, **first
        )
        yield row("`index`, 13 novels", None, "index", inputs.NOVELS, "-o", novels)
        yield row("`freq`, the novels stored", 3, "freq", novels)
        yield row("`kwic water`, the novels stored", 3, "kwic", novels, "water")
        yield row("`index`, GCIDE", None, "index", inputs.gcide(), "-o", gcide)
        yield row("`freq`, GCIDE stored", 3, "freq", gcide)
        yield row("`kwic water`, GCIDE stored", 3, "kwic", gcide, "water")
        yield row(
            "`index`, GCIDE ten times over",
            None,
            "index",
            inputs.tenfold(inputs.gcide()),
            "-o",
            tenfold,
            runs=2,
        )
        for name, *rest in (["freq"], ["kwic", "water"], ["collocations"]):
            yield row(
                f"`{' '.join([name, *rest])}`, that stored", None, name, tenfold, *rest, runs=2
            )


def store_sizes():
    for name, source in {
        "One novel": inputs.NOVEL,
        "13 novels": inputs.NOVELS,
        "GCIDE": inputs.gcide(),
    }.items():
        with scratch() as folder:
            tokens = ls.index(source, folder / "stored").n_tokens
            per_token = size_of(folder / "stored") / tokens
        yield {"Corpus": name, "Tokens": f"{tokens:,}", "Bytes a token": f"{per_token:.1f}"}


TABLES = {"commands": commands, "store sizes": store_sizes}
