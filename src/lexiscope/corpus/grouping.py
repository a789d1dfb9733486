"""Running an analysis on each group of a corpus."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import as_list
from lexiscope.corpus.keeping import sharing
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import InputError
from lexiscope.runtime.notes import counted, listed, log, progress, quiet


def by_group[Analysis: Callable[..., pl.DataFrame]](analysis: Analysis) -> Analysis:
    """Make an analysis's parameter `by` work: its rows for each group, after the group's values.

    Any layer that it lacks is added once, to the whole corpus.
    """

    @annotating
    @wraps(analysis)
    def grouped(corpus: Corpus, *arguments: Any, by: Any = (), **options: Any) -> pl.DataFrame:
        if not (fields := as_list(by)) or not corpus.n_documents:
            return analysis(corpus, *arguments, **options)
        table = each_group(corpus, fields, lambda part: analysis(part, *arguments, **options))
        if options.get("top"):
            log.info("At most %s rows of each group; --top 0 gives all.", options["top"])
        return table

    return cast(Analysis, grouped)


def each_group(
    corpus: Corpus,
    fields: Sequence[str],
    analysis: Callable[[Corpus], pl.DataFrame],
    *,
    skip_failures: bool = False,
) -> pl.DataFrame:
    """Each group's rows after its values. `skip_failures` is for questions that some groups are
    expected to have no answer to: a warning then names those."""
    tables, failures = [], []
    with quiet(), sharing(), progress("Going through the groups", corpus.n_tokens) as advance:
        for values, part in corpus.groups(fields):
            try:
                tables.append(labelled(analysis(part), values, corpus))
            except InputError as error:
                failures.append((", ".join(f"{k}={value}" for k, value in values.items()), error))
                if not skip_failures:
                    break
            advance(part.n_tokens)
    if failures and not (skip_failures and tables):
        raise InputError("{}: {}".format(*failures[0])) from failures[0][1]
    if failures:
        groups, names = counted(len(failures), "group"), listed([name for name, _ in failures], 20)
        log.warning("No rows for %s (%s). In %s: %s", groups, names, *failures[0])
    return pl.concat(tables, how="vertical_relaxed")


def labelled(table: pl.DataFrame, values: dict[str, Any], corpus: Corpus) -> pl.DataFrame:
    """A group's table after columns of its values. One that the table has per document moves."""
    labels = []
    for name, value in values.items():
        dtype = corpus.documents.schema.get(name, pl.String)
        if name in table and "document" in table and table[name].dtype == dtype:
            table = table.drop(name)
        labels.append(pl.Series(f"{name}_group" if name in table else name, [value], dtype=dtype))
    return pl.DataFrame(labels)[[0] * table.height].hstack(table)
