"""Discrete distributions from counts, and the information in them."""

import re
from typing import Any

import numpy as np
import polars as pl

from lexiscope.errors import InputError, ParameterError
from lexiscope.formulas import information as bits
from lexiscope.formulas.explanation import Explanation, number
from lexiscope.runtime.arrays import Floats
from lexiscope.runtime.notes import log
from lexiscope.stats.result import Figure, Result, by_cell, grid
from lexiscope.stats.sources import Data


def _shares(cells: Floats, name: str) -> Floats:
    if not (total := cells.sum()):
        raise InputError(f"every value of {name} is 0")
    if cells.max() < 1 and abs(total - 1) > 1e-9:
        log.warning(
            "The probabilities of %s add up to %s, and were scaled to 1.", name, number(total)
        )
    return cells / total


def _outcomes(data: Any, source: dict[str, Any]) -> tuple[list[str], list[str], Floats]:
    rows, columns, cells = Data.of(data, **source).counts()
    return (columns, rows, cells.T) if len(rows) == 1 else (rows, columns, cells)


def distribution(data: Any, **source: Any) -> Result:
    """The probabilities in a table of counts. For one column, each `outcome`'s `probability` and
    `surprisal_bits`. For more, each cell's `joint` one, the margins `p_row` and `p_column`,
    `row_given_column`, `column_given_row`, and the `pmi_bits` by which it departs from
    independence."""
    rows, columns, cells = _outcomes(data, source)
    p = _shares(cells, "the table")
    steps = Explanation("Probabilities from counts", [grid("Counts", rows, columns, cells)])
    steps.step(
        f"P({rows[0]}, {columns[0]})" if columns[1:] else f"P({rows[0]})",
        "{count} / {N}",
        p[0, 0],
        cells[0, 0],
        cells.sum(),
    )
    table = by_cell(rows, columns, count=cells, joint=p)
    if not (cells % 1).any() and cells.max() <= 2**53:
        table = table.cast({"count": pl.Int64})
    if len(columns) == 1:
        table = table.select(
            outcome="row",
            count="count",
            probability="joint",
            surprisal_bits=pl.col("joint").log(2).abs(),
        )
        bars = table.select(group="outcome", value="probability")
        return Result(table, steps, Figure("bars", bars, "Probability"))
    joint, of_row, of_column = pl.col("joint"), pl.col("p_row"), pl.col("p_column")
    table = table.with_columns(
        p_row=np.repeat(p.sum(axis=1), len(columns)), p_column=np.tile(p.sum(axis=0), len(rows))
    )
    table = table.with_columns(
        row_given_column=joint / of_column,
        column_given_row=joint / of_row,
        pmi_bits=(joint / of_row / of_column).log(2),
    )
    if p[0, 0]:
        steps.step(
            f"P({columns[0]} | {rows[0]})",
            "{joint} / {P(row)}",
            p[0, 0] / p[0].sum(),
            p[0, 0],
            p[0].sum(),
        )
    return Result(table.fill_nan(None), steps)


def information(data: Any, **source: Any) -> Result:
    """What a table of counts holds, as each `metric` and its `value`, in bits.

    Returns:
        For one column its `entropy` and `perplexity`. For more, the entropies of the rows and the
        columns, joint and conditional, their `mutual_information`, and whether they are exactly
        `independent`. For two, as distributions p and q over the rows, also `cross_entropy`,
        `kl_divergence` each way and `js_divergence`. Where outcomes are numbers, their
        `expectation` and `variance`.
    """
    rows, columns, cells = _outcomes(data, source)
    steps = Explanation("Information, in bits", [grid("", rows, columns, cells)])
    found = dict[str, float]()
    are_shares = len(columns) == 2 and np.allclose(cells.sum(axis=0), 1, atol=0.01)
    p = cells / cells.sum() if are_shares else _shares(cells, "the table")
    margins = (
        {"": p.sum(axis=1)}
        if len(columns) == 1
        else {"_rows": p.sum(axis=1), "_columns": p.sum(axis=0)}
    )
    for (which, own), names in zip(margins.items(), (rows, columns), strict=False):
        found[f"entropy{which}"] = bits.entropy(own)
        steps.sum_step(f"entropy{which}", "{p} × log₂(1 / {p})", bits.entropy(own), p=own)
        values = pl.Series(names).cast(pl.Float64, strict=False)
        if (values.abs() < 1e100).fill_null(False).all():
            x = values.to_numpy()
            found |= {f"expectation{which}": own @ x, f"variance{which}": own @ (x - own @ x) ** 2}
            steps.sum_step(f"expectation{which}", "{p} × {x}", own @ x, p=own, x=x)
    if len(columns) == 1:
        found["perplexity"] = 2 ** found["entropy"]
    else:
        apart, joint = np.outer(*margins.values()), bits.entropy(p)
        shared = max(float(bits.relative_terms(p, apart).sum()), 0) * (
            not np.allclose(p, apart, 1e-9, 0)
        )
        found |= {
            "joint_entropy": joint,
            "rows_given_columns": found["entropy_rows"] - shared,
            "columns_given_rows": found["entropy_columns"] - shared,
        }
        found |= {"mutual_information": shared, "independent": float(shared == 0)}
        terms = {
            "H(rows)": found["entropy_rows"],
            "H(columns)": found["entropy_columns"],
            "H(both)": joint,
        }
        steps.step("mutual_information", "{H(rows)} + {H(columns)} − {H(both)}", shared, **terms)
    if len(columns) == 2 and cells.any(axis=0).all():
        first, second = (cells / cells.sum(axis=0)).T
        kl, back = (
            float(bits.relative_terms(a, b).sum()) for a, b in ((first, second), (second, first))
        )
        found["entropy_p"], found["entropy_q"] = bits.entropy(first), bits.entropy(second)
        found["cross_entropy"] = found["entropy_p"] + kl
        found["perplexity"] = 2 ** found["cross_entropy"]
        found["kl_divergence"], found["kl_divergence_reversed"] = kl, back
        found["js_divergence"] = bits.jensen_shannon_terms(first, second).sum()
        steps.sum_step("kl_divergence", "{p} × log₂({p} / {q})", kl, p=first, q=second)
    return Result.of(
        [{"metric": name, "value": float(value)} for name, value in found.items()], steps
    )


def _prior_first(columns: list[str]) -> list[int]:
    """The places of the priors and then the likelihoods: by their names, or else as they come."""

    def named(pattern: str) -> list[int]:
        return [k for k, name in enumerate(columns) if re.search(pattern, name, re.IGNORECASE)]

    answers, likelihoods = named("posterior"), named(r"likelihood|\||given")
    for k in answers:
        log.warning("Left out the column %s, which is no evidence.", columns[k])
    places = [k for k in range(len(columns)) if k not in answers]
    priors = [k for k in named(r"prior|base.?rate|prevalence") if k in places]
    if len(priors) > 1:
        raise InputError("the table has several columns of priors; choose with --column")
    first = (priors or [k for k in places if k not in likelihoods])[:1]
    return first and first + [k for k in places if k not in first]


def bayes(data: Any, **source: Any) -> Result:
    """Bayes's rule, on a row for each hypothesis: its prior, as a count or a probability, and its
    likelihood for each piece of evidence, which are taken to be independent. The priors are
    the column of that name, or else the first."""
    rows, columns, cells = Data.of(data, **source).counts()
    places = _prior_first(columns)
    columns, cells = [columns[k] for k in places], cells[:, places]
    if len(columns) < 2 or cells[:, 1:].max() > 1:
        raise ParameterError("the table needs a column of priors, and then likelihoods from 0 to 1")
    prior, likelihood = _shares(cells[:, 0], columns[0]), cells[:, 1:].prod(axis=1)
    if not (evidence := float(prior @ likelihood)):
        raise InputError("the evidence has probability 0 under every hypothesis")
    steps, posterior = Explanation("Bayes's rule"), prior * likelihood / evidence
    steps.sum_step(
        "P(evidence)", "{prior} × {likelihood}", evidence, prior=prior, likelihood=likelihood
    )
    for name, a, b, c in zip(rows[:20], prior, likelihood, posterior, strict=False):
        steps.step(
            f"P({name} | evidence)", "{prior} × {likelihood} / {P(evidence)}", c, a, b, evidence
        )
    table = pl.DataFrame(
        {"hypothesis": rows, "prior": prior, "likelihood": likelihood, "posterior": posterior}
    )
    bars = table.select(group="hypothesis", value="posterior")
    return Result(table, steps, Figure("bars", bars, "Posterior probability"))


def huffman(data: Any, **source: Any) -> Result:
    """A Huffman code for a column of counts or probabilities: each `symbol`'s `code` and `length`,
    with the code's `mean_length` beside the `entropy`."""
    rows, columns, cells = _outcomes(data, source)
    if len(columns) > 1:
        raise InputError("a code is for one column of counts; choose it with --column")
    p = _shares(cells[:, 0], columns[0])
    lengths = bits.huffman_lengths(p)
    steps = Explanation("A Huffman code: join the two least likely, again and again")
    steps.sum_step(
        "mean length", "{p} × {length}", float(p @ lengths), p=p, length=lengths.astype(float)
    )
    steps.sum_step("entropy", "{p} × log₂(1 / {p})", bits.entropy(p), p=p)
    return Result(bits.code_table(rows, p), steps)
