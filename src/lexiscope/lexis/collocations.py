"""Words that keep company: the ranked table, and the lines and the working behind any row of it."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.terms import Terms, types_among
from lexiscope.counts.windows import MAX_WINDOW
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.formulas import association
from lexiscope.formulas.association import Contingency
from lexiscope.formulas.explanation import Explanation, explain_measure, explain_table
from lexiscope.lexis import cooccurrence
from lexiscope.lexis.cooccurrence import Candidates, Sieve
from lexiscope.lexis.rows import all_arguments, row_of
from lexiscope.query.searching import search
from lexiscope.query.tags import tag_patterns
from lexiscope.runtime.arrays import Floats, Positions
from lexiscope.runtime.cluster import Scheduler, resources, with_resources
from lexiscope.runtime.memory import Size
from lexiscope.runtime.notes import counted, log, quiet
from lexiscope.runtime.ranking import by_falling_score, row_limit
from lexiscope.runtime.spill import joined, joined_columns, table_in_blocks

NODE_WINDOW = 5
MOST_WORDS = 20
_ROWS_AT_ONCE = 1 << 15


@with_resources
@by_group
def collocations(
    corpus: Corpus,
    *,
    node: str | None = None,
    cql: bool = False,
    window: int | None = None,
    left: int | None = None,
    right: int | None = None,
    n: int = 2,
    pattern: str | None = None,
    measure: str | None = None,
    min_count: int = 5,
    top: int | None = None,
    stopwords: StopWords = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
    memory: Size | None = None,
    scheduler: Scheduler = None,
) -> pl.DataFrame:
    """Words that go together, the most strongly associated first. By default, adjacent pairs.

    `min_count` and `stopwords` only take rows away; they never change a table.

    Args:
        node: Give the words around this query's hits; `cql` if it is in CQL.
        window: Tokens on each side of the node, 5 by default; `left` and `right` set one side.
            Without a node, take all ordered pairs up to this far apart.
        n: Take this many words in a row.
        pattern: Only words with these tags: `ADJ NOUN,NOUN NOUN`, or `justeson-katz`; with a
            node, the collocate's tag.
        measure: One of `lexiscope.formulas.association.MEASURES`. By default `salience`; `log-dice`
            with a node; `frequency` with patterns of several lengths.
        stopwords: Leave out rows with one of these words: a language, a file or the words.
        memory, scheduler: As for `frequencies`.

    Returns:
        `term`, `count`, the count `expected` by chance, `score`, and in how many `documents`.
        With a window, the `mean_offset` and `sd_offset` of the second word from the first or
        from the node.
    """
    found = _found(**locals())
    order = found.order(row_limit(top, sum(scores.size for scores in found.scores), "rows"))
    return table_in_blocks(order.size, lambda part: found.rows(order[part]))


class _Found(NamedTuple):
    terms: Terms
    parts: list[Candidates]
    """One for each length. Their rows are numbered in one run."""
    measure: str
    scores: list[Floats]

    def spellings(self) -> pl.Series:
        return pl.concat([self.terms.spell(part.columns) for part in self.parts])

    def order(self, top: int) -> Positions:
        columns = ([own, part.counts] for own, part in zip(self.scores, self.parts, strict=True))
        scores, counts = joined_columns(columns)
        return by_falling_score(scores, counts, top)

    def rows(self, numbers: Positions) -> pl.DataFrame:
        tables, places, first = [], [], 0
        for part, scores in zip(self.parts, self.scores, strict=True):
            places.append(np.flatnonzero((numbers >= first) & (numbers < first + scores.size)))
            own, first = numbers[places[-1]] - first, first + scores.size
            columns = {
                "term": self.terms.spell([column[own] for column in part.columns]),
                "count": part.counts[own],
                "expected": part.table[own].e11,
                "score": scores[own],
                "documents": part.documents[own],
                **{name: column[own] for name, column in part.offsets.items()},
            }
            tables.append(pl.DataFrame(columns, nan_to_null=True))
        return pl.concat(tables)[np.argsort(np.concatenate(places), kind="stable")]


def _scores(measure: str, table: Contingency) -> Floats:
    starts = range(0, table.n.size, _ROWS_AT_ONCE)
    each = (association.scores(measure, table[k : k + _ROWS_AT_ONCE]) for k in starts)
    return joined(each, np.float64)


def _found(corpus: Corpus, *, node: str | None, n: int, pattern: str | None, **o: Any) -> _Found:
    window, left, right = (o[name] for name in ("window", "left", "right"))
    require_at_least(1, min_count=o["min_count"], window=window)
    require_at_least(0, left=left, right=right)
    if not 2 <= n <= MOST_WORDS or max(window or 0, left or 0, right or 0) > MAX_WINDOW:
        raise ParameterError(
            f"n must be from 2 to {MOST_WORDS}, and a window at most {MAX_WINDOW:,}"
        )
    if node is None and (left is not None or right is not None or o["cql"]):
        raise ParameterError("left, right and cql are for a node")
    if (n > 2 and (node or window or pattern)) or (window and pattern and node is None):
        raise ParameterError("choose one of n, window and pattern; a node may have the last two")
    matching = {name: o[name] for name in ("layer", "case_sensitive", "punctuation")}
    terms, is_stop = Terms.of(corpus, **matching), None
    if stopped := stop_words(o["stopwords"]):
        is_stop = np.isin(
            np.arange(terms.size), terms.term_of_type[types_among(terms.layer, stopped)]
        )
    sieve = Sieve(o["min_count"], is_stop)
    patterns = [] if pattern is None else tag_patterns(corpus, pattern)
    lengths = sorted({len(tags) for tags in patterns})
    if lengths and (lengths != [1] if node is not None else lengths[0] < 2):
        raise ParameterError(
            "a pattern has one tag for a node's collocates, and otherwise two or more"
        )
    if node is not None:
        if not any(reaches := _reaches(o)):
            raise ParameterError("the window is empty on both sides")
        layer = "word" if o["cql"] else o["layer"]
        nodes = search(corpus, node, cql=o["cql"], **{**matching, "layer": layer})
        log.info("The node has %s.", counted(len(nodes), "hit"))
        tags = [own[0] for own in patterns]
        parts = [cooccurrence.around(terms, nodes, *reaches, tags, sieve)]
    elif window and window > 1:
        parts = [cooccurrence.within_distance(terms, window, sieve)]
    else:
        parts = [
            cooccurrence.in_a_row(
                terms, length, [tags for tags in patterns if len(tags) == length], sieve
            )
            for length in lengths or [n]
        ]
    usual = "log-dice" if node is not None else "frequency" if len(parts) > 1 else "salience"
    measure = association.measure_name(o["measure"] or usual)
    if o["measure"] is None:
        log.info("Ranked by %s.", measure)
    return _Found(terms, parts, measure, [_scores(measure, part.table) for part in parts])


def _reaches(options: dict[str, Any]) -> tuple[int, int]:
    """How many tokens before a node and after it are in its window."""
    usual = options.get("window") or NODE_WINDOW
    left, right = (usual if options.get(s) is None else options[s] for s in ("left", "right"))
    return left, right


def _row(corpus: Corpus, term: str | None, options: dict[str, Any]) -> tuple[_Found, int, int]:
    """Which part and row has a term, or the best score."""
    given = all_arguments(collocations, corpus, **options)
    with quiet(), resources(options.get("memory"), options.get("scheduler")):
        found = _found(**given)
    place = row_of(term, found.spellings(), found.order(1), given)
    part = 0
    while place >= found.scores[part].size:
        part, place = part + 1, place - found.scores[part].size
    return found, part, place


@annotating
def collocation_lines(
    corpus: Corpus, term: str, *, context: int = 8, **options: Any
) -> pl.DataFrame:
    """The concordance behind a row of `collocations` with these options: as many lines as its
    count.

    Around a node there is a line for each token of the collocate, with its `offset`.
    """
    found, part, row = _row(corpus, term, {**options, "min_count": 1, "measure": "frequency"})
    own = found.parts[part]
    return own.lines([int(column[row]) for column in own.columns], context)


def offsets(corpus: Corpus, term: str, *, node: str, **options: Any) -> pl.DataFrame:
    """How often a collocate stands at each `offset` from the node; negative is before it."""
    lines = collocation_lines(corpus, term, node=node, context=0, **options)
    left, right = _reaches(options)
    counts = np.bincount(lines["offset"].to_numpy() + left, minlength=left + right + 1)
    table = pl.DataFrame({"offset": np.arange(-left, right + 1), "count": counts})
    return table.filter(pl.col("offset") != 0)


@annotating
def explain_collocation(corpus: Corpus, term: str | None = None, **options: Any) -> Explanation:
    """The observed and expected tables of a row of `collocations`, by default the first, and its
    measure's formula with the numbers in."""
    found, part, row = _row(corpus, term, options)
    own = found.parts[part]
    words = [found.terms.vocabulary[int(column[row])] for column in own.columns]
    sides, title = [(word, f"not {word}") for word in words], " ".join(words)
    if (node := options.get("node")) is not None:
        sides, title = [(f"near {node}", "elsewhere"), *sides], f"{title}, near {node}"
    explanation = explain_table(title, own.table, row, sides)
    explain_measure(explanation, found.measure, own.table, row, found.scores[part][row])
    return explanation
