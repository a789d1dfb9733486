"""The words that set a text apart from a reference, with the lines and the working behind each."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list
from lexiscope.corpus.grouping import labelled
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.terms import Terms
from lexiscope.corpus.views import contrasts
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.formulas import association
from lexiscope.formulas.document_keyness import DocumentTest
from lexiscope.formulas.explanation import Explanation, explain_measure, explain_table
from lexiscope.formulas.keyness import SIMPLE_MATHS_CONSTANT, chi_square_p
from lexiscope.formulas.multiple_tests import benjamini_hochberg
from lexiscope.lexis.concordance import lines_of
from lexiscope.lexis.contrasting import Compared, Counting, require_words, sides
from lexiscope.lexis.cooccurrence import ngram_hits
from lexiscope.lexis.keyword_working import explain_document_test
from lexiscope.lexis.rows import all_arguments, as_listed, row_of
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Floats, Mask, Positions
from lexiscope.runtime.notes import counted, log, progress, quiet
from lexiscope.runtime.ranking import row_limit

KEYNESS = (
    "documents",
    "log-likelihood",
    "chi-square",
    "simple-maths",
    "log-ratio",
    "conservative-log-ratio",
)
DIRECTIONS = ("both", "positive", "negative")
SIDES = ("target", "reference")
_CANDIDATES = "The leading candidates could be due to chance."


@annotating
def keywords(
    corpus: Corpus,
    reference: Any = None,
    *,
    target: str | Sequence[str] = (),
    n: int = 1,
    measure: str = "documents",
    alpha: float = 0.05,
    direction: str = "both",
    min_count: int = 5,
    top: int | None = None,
    stopwords: StopWords = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """Every term, the positive keywords first, then the negative ones, then those that are neither.

    Those that are neither come in the order of their evidence, so if no term is key, the first rows
    are the leading candidates.

    Args:
        reference: A corpus, or a frequency list as a table or its file.
        target: Conditions, as for `Corpus.where`, on the documents to take as the target; the
            rest are the reference if there is no other.
        measure: `documents` tests with the document as the unit, if they are enough, and ranks by
            the end of the log ratio's interval that is nearest 0, times the spread through the
            text. The others treat tokens as independent, and are for comparison with older work.
        alpha: The false-discovery rate.
        direction: Give only the terms that are commoner in the target (`positive`), or rarer.
        min_count: Test the terms that occur this often on the two sides together.
        by: Set each group against all the others.

    Returns:
        `term`; `key` (`positive`, `negative` or null); `count` and `reference_count`, the same
        `per_million` and in `documents`; their `ratio`; the `log_ratio` with its 95% interval from
        `low` to `high`; the `score` that ranks them; `p_value` and `p_adjusted`.
    """
    options = dict(locals())
    require_choice("direction", direction, DIRECTIONS)
    if not by:
        return _table(_of_one_target(options), direction, top)
    if reference is not None or target:
        raise ParameterError(
            "by sets each group against the others, so it takes no target or reference"
        )
    compared = _counting(options).against_the_rest(corpus)
    if not corpus.document_words.any():
        raise InputError("the corpus has no words")
    tables, untested, without_keywords = [], 0, 0
    with quiet(), progress("Going through the groups", corpus.n_tokens) as advance:
        for values, part, rest in contrasts(corpus, as_list(by)):
            if part.document_words.any():
                require_words(part, rest)
                judged = _judged(compared(part, rest), measure, alpha)
                tables.append(labelled(_table(judged, direction, top), values, corpus))
                untested += judged.adjusted is None and judged.measure == KEYNESS[0]
                without_keywords += not judged.is_key.any()
            advance(part.n_tokens)
    if untested:
        log.info(
            "%s had too few documents for a test, so p_adjusted is empty there.",
            counted(untested, "group"),
        )
    if without_keywords:
        log.info(
            "No term is significant in %s. %s", counted(without_keywords, "group"), _CANDIDATES
        )
    return pl.concat(tables)


class _Judged(NamedTuple):
    compared: Compared
    measure: str
    scores: Floats
    p_values: Floats | None
    adjusted: Floats | None
    is_key: Mask
    test: DocumentTest | None

    def order(self) -> Positions:
        strength = np.abs(np.log(self.scores) if self.measure == "simple-maths" else self.scores)
        order = np.arange(strength.size)
        if self.test is not None:
            order = self.test.adjusted.order
            strength = np.where(self.is_key, strength, -self.test.adjusted.p_values)
        elif self.adjusted is None and not self.is_key.all():  # the others all score 0
            evidence = np.abs(association.log_likelihood(self.compared.contrast.table))
            strength = np.where(self.is_key, strength, evidence)
        kinds = np.where(self.is_key, ~self.compared.contrast.is_positive, 2).astype(np.uint8)
        order = order[np.argsort(-strength[order], kind="stable")]
        return order[np.argsort(kinds[order], kind="stable")]

    def interval(self, rows: Positions) -> tuple[Floats, Floats]:
        if self.test is not None:
            return self.test.interval(rows)
        contrast = self.compared.contrast
        log_ratio, margin = contrast.log_ratio[rows], contrast.log_ratio_margin()[rows]
        return log_ratio - margin, log_ratio + margin


def _counting(options: dict[str, Any]) -> Counting:
    """Checks the options too, before the work."""
    require_at_least(1, n=options["n"], min_count=options["min_count"])
    if not 0 < options["alpha"] <= 1:
        raise ParameterError(f"alpha must be above 0 and at most 1, got {options['alpha']}")
    association.measure_name(options["measure"], KEYNESS)
    chosen = {field.name: options[field.name] for field in fields(Counting)}
    return Counting(**{**chosen, "stopwords": stop_words(options["stopwords"])})


def _of_one_target(options: dict[str, Any]) -> _Judged:
    counting = _counting(options)
    both = sides(options["corpus"], options["reference"], as_list(options["target"]))
    return _judged(counting.compared(*both), options["measure"], options["alpha"])


def _judged(found: Compared, measure: str, alpha: float) -> _Judged:
    measure = association.measure_name(measure, KEYNESS)
    contrast, p_values, adjusted, test = found.contrast, None, None, None
    if measure == "simple-maths":
        scores = contrast.simple_maths()
    elif measure != KEYNESS[0]:
        scores = association.scores(measure, contrast.table) if found.terms.len() else np.empty(0)
        if measure in ("log-likelihood", "chi-square"):
            p_values = chi_square_p(scores)
            adjusted = benjamini_hochberg(p_values)
            log.info("%s treats tokens as independent, so its p-values are far too small.", measure)
    elif found.untested:
        scores = contrast.conservative()
        scores *= contrast.spread(scores != 0)
        log.info(
            "No test, so p_adjusted is empty: %s. Ranked by a conservative log ratio times "
            "the spread through the text.",
            found.untested,
        )
    else:
        test = DocumentTest(contrast)
        p_values, adjusted, scores = test.p, test.adjusted.p_values, test.scores()
    is_key = scores != (measure == "simple-maths") if adjusted is None else adjusted <= alpha
    if adjusted is not None:
        _note_keywords(is_key, contrast.is_positive, alpha)
    elif is_key.size and not is_key.any():
        log.info("No keywords among %s. %s", counted(is_key.size, "term"), _CANDIDATES)
    return _Judged(found, measure, scores + 0.0, p_values, adjusted, is_key, test)


def _note_keywords(is_key: Mask, is_positive: Mask, alpha: float) -> None:
    among = f"among {counted(is_key.size, 'term')}, at a false-discovery rate of {alpha:g}"
    if is_key.size and not is_key.any():
        log.info("No keywords %s. %s", among, _CANDIDATES)
        return
    positive, negative = (f"{np.sum(is_key & side):,}" for side in (is_positive, ~is_positive))
    log.info("%s positive and %s negative keywords %s.", positive, negative, among)


def _table(judged: _Judged, direction: str, top: int | None) -> pl.DataFrame:
    contrast, order = judged.compared.contrast, judged.order()
    if direction != "both":
        order = order[contrast.is_positive[order] == (direction == "positive")]
    order = order[: row_limit(top, order.size, "terms")]
    a, b, log_ratio = contrast.target, contrast.reference, contrast.log_ratio[order]

    def column(values: Any, dtype: Any) -> pl.Series:
        return pl.Series([None] * order.size if values is None else values[order], dtype=dtype)

    kinds = np.where(judged.is_key, ~contrast.is_positive, 2)[order]
    low, high = judged.interval(order)
    return pl.DataFrame(
        {
            "term": judged.compared.terms.gather(order),
            "key": pl.Series(["positive", "negative", None]).gather(kinds),
            "count": a.counts[order].astype(np.int64),
            "reference_count": b.counts[order].astype(np.int64),
            "per_million": a.counts[order] * 1e6 / a.total,
            "reference_per_million": b.counts[order] * 1e6 / b.total,
            "documents": judged.compared.documents[0][order],
            "reference_documents": column(judged.compared.documents[1], pl.Int64),
            "ratio": 2**log_ratio,
            "log_ratio": log_ratio,
            "low": low,
            "high": high,
            "score": judged.scores[order],
            "p_value": column(judged.p_values, pl.Float64),
            "p_adjusted": column(judged.adjusted, pl.Float64),
        }
    )


@annotating
def keyword_lines(
    corpus: Corpus,
    term: str,
    reference: Any = None,
    *,
    side: str = "target",
    context: int = 8,
    **options: Any,
) -> pl.DataFrame:
    """The concordance behind a row of `keywords` with these options.

    Args:
        side: `target` gives as many lines as the row's `count`, and `reference` as many as its
            `reference_count`.
    """
    require_choice("side", side, SIDES)
    o = all_arguments(keywords, corpus, reference, **options)
    if side == "target":
        texts = corpus.where(*as_list(o["target"])) if o["target"] else corpus
    elif isinstance(other := sides(corpus, reference, as_list(o["target"]))[1], Corpus):
        texts = other
    else:
        raise ParameterError("the reference is a frequency list, which has no lines")
    matching = {name: o[name] for name in ("layer", "case_sensitive", "punctuation")}
    terms = Terms.of(texts, **matching)
    ids = [terms.vocabulary.index_of(word) for word in as_listed(term, o).split(" ", o["n"] - 1)]
    found = Spans.joined([]) if None in ids else ngram_hits(terms, [int(k or 0) for k in ids])
    return lines_of(texts, found, context)


@annotating
def explain_keyword(
    corpus: Corpus, term: str | None = None, reference: Any = None, **options: Any
) -> Explanation:
    """The observed and expected tables of a row of `keywords`, by default the first, and the
    formulas of its log ratio, score and test with the numbers in."""
    o = all_arguments(keywords, corpus, reference, **options)
    with quiet():
        judged = _of_one_target(o)
    terms, contrast = judged.compared.terms, judged.compared.contrast
    row, table = row_of(term, terms, judged.order(), o), contrast.table
    steps = explain_table(terms[row], table, row, [("target", "reference"), (terms[row], "other")])
    o11, r1, o21, r2 = (values[row] for values in table.rows)
    rates = {"O": o11, "R₁": r1, "O₂₁": o21, "R₂": r2}
    steps.step(
        "log ratio",
        "log₂((max({O}, ½) / {R₁}) / (max({O₂₁}, ½) / {R₂}))",
        contrast.log_ratio[row],
        **rates,
    )
    if judged.measure == "simple-maths":
        formula = "(10⁶ × {O} / {R₁} + {k}) / (10⁶ × {O₂₁} / {R₂} + {k})"
        steps.step("simple-maths", formula, judged.scores[row], k=SIMPLE_MATHS_CONSTANT, **rates)
    elif judged.measure != KEYNESS[0]:
        explain_measure(steps, judged.measure, table, row, judged.scores[row])
    elif judged.test is None:
        bound, lost = contrast.conservative()[row], 1 - contrast.spread_of(row)
        explain_measure(steps, "conservative-log-ratio", table, row, bound)
        steps.step("score", "{bound} × (1 − {DP})", judged.scores[row], bound=bound, DP=lost)
    if judged.test is not None:
        explain_document_test(steps, judged.test, row, judged.scores[row])
    elif judged.p_values is not None and judged.adjusted is not None:
        p, rank = judged.p_values[row], np.count_nonzero(judged.p_values <= judged.p_values[row])
        formula = "{p} × {terms} / {rank}, or the least of that for any later rank, and at most 1"
        steps.step(
            "p adjusted", formula, judged.adjusted[row], p=p, terms=terms.len(), rank=float(rank)
        )
    return steps
