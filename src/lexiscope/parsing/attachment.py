"""Whether a prepositional phrase belongs to the verb or to its object: eat pizza with a fork."""

from typing import Any

import numpy as np
import polars as pl

from lexiscope.errors import InputError, require_choice
from lexiscope.formats.tables.grids import Grid, as_table
from lexiscope.formats.tables.reading import read_cells
from lexiscope.learn.fingerprints import USUAL_REPEATS, tell_of_unseen
from lexiscope.learn.scores import Score, score_table
from lexiscope.runtime.notes import log
from lexiscope.text.normalizing import stemmed

METHODS = ("backed-off", "association")
COLUMNS = ["verb", "noun", "preposition", "noun2"]
_LEVELS = [
    [COLUMNS],
    [[name for name in COLUMNS if name != left_out] for left_out in ("verb", "noun", "noun2")],
    [[name, "preposition"] for name in ("verb", "noun", "noun2")],
    [["preposition"]],
]
_LABELS = {"n": "N", "noun": "N", "v": "V", "verb": "V"}
_HEADINGS = {
    "verb": ("verb", "v"),
    "noun": ("noun", "noun1", "n", "n1", "object", "obj"),
    "preposition": ("preposition", "prep", "p"),
    "noun2": ("noun2", "n2", "pobj", "noun", "n"),
}


def _named_columns(heading: list[str]) -> list[int] | None:
    """Where a header has each of the four words. Of two columns `noun`, the second is `noun2`."""
    names = ["".join(filter(str.isalnum, name.lower())) for name in heading]
    places: list[int] = []
    for aliases in _HEADINGS.values():
        found = [k for own in aliases for k, name in enumerate(names) if name == own]
        if not (found := [k for k in found if k not in places]):
            return None
        places.append(found[0])
    return places


def _sides(column: pl.Expr) -> pl.Expr:
    return column.cast(pl.String).str.to_lowercase().replace_strict(_LABELS, default=None)


def _has_sides(table: pl.DataFrame, name: str) -> bool:
    return bool(table.select(_sides(pl.col(name)).is_not_null().mean() >= 0.5).item())


def _cases(source: Any, *, labelled: bool) -> pl.DataFrame:
    """Rows of an optional number, the four words and perhaps N or V, under a header or none."""
    cells = read_cells(source)
    label = cells.label if isinstance(cells, Grid) else "the table"
    table = as_table(cells, header=False) if isinstance(cells, Grid) else cells
    is_grid = isinstance(cells, Grid) and not table.is_empty()
    if places := _named_columns([str(own) for own in (table.row(0) if is_grid else table.columns)]):
        table, named = table[int(is_grid) :], [table.columns[k] for k in places]
        answers = [own for own in table.columns if own not in named and _has_sides(table, own)]
        table = table.select(*named, *answers[-1:])
    sides = _sides(pl.nth(-1))
    has_labels = table.width > 4 and _has_sides(table, table.columns[-1])
    if (
        table.width - bool(has_labels) not in (4, 5)
        or (labelled and not has_labels)
        or table.is_empty()
    ):
        raise InputError(
            f"{label} needs the columns verb, noun, preposition, noun{' and N or V' * labelled}"
        )
    words = dict(zip(COLUMNS, table.columns[-4 - has_labels :], strict=False))
    table = table.select(**words, **{"gold": sides} if has_labels else {}).cast(pl.String)
    if str(table["preposition"][0]).lower() in _HEADINGS["preposition"]:
        table = table[1:]
    for row in table.filter(pl.any_horizontal(pl.all().is_null())).head(1).rows():
        shown = " ".join(filter(None, row))
        raise InputError(
            f"{label}: a case needs four words{' and N or V' * has_labels}, and one has {shown}"
        )
    return table


def _generalised(cases: pl.DataFrame) -> pl.DataFrame:
    """Years, numbers and names each as one word, and verbs as their stems."""
    nouns = pl.col("noun", "noun2")
    nouns = nouns.str.replace(r"^[12]\d{3}$", "YEAR").str.replace(r"^[\d.,/\\]+$", "NUM")
    nouns = nouns.str.replace(r"^\p{Lu}\p{Ll}.*", "NAME")
    verbs = stemmed(cases["verb"].str.to_lowercase(), "english")
    return cases.with_columns(nouns, pl.col("preposition").str.to_lowercase(), verb=verbs)


def _counts(
    known: pl.DataFrame, cases: pl.DataFrame, keys: list[str]
) -> tuple[pl.Series, pl.Series]:
    """For each case, how many known ones share these words, and how many of them go to the noun."""
    totals = known.group_by(keys).agg(n=pl.len(), to_noun=(pl.col("gold") == "N").sum())
    found = cases.join(totals, on=keys, how="left", maintain_order="left").fill_null(0)
    return found["n"].cast(pl.Float64), found["to_noun"].cast(pl.Float64)


def _backed_off(known: pl.DataFrame, cases: pl.DataFrame) -> pl.Series:
    """P(N) among the known cases that share all four words; or else three, two or one, always with
    the preposition. A tie backs off too. Collins and Brooks (1995), "Prepositional phrase
    attachment through a backed-off model"."""
    shares = []
    for level in _LEVELS:
        n, to_noun = (
            pl.sum_horizontal(own)
            for own in zip(*(_counts(known, cases, keys) for keys in level), strict=True)
        )
        shares.append(pl.when(2 * to_noun != n).then(to_noun / n))
    return pl.select(pl.coalesce(*shares, 0.5)).to_series()


def _association(known: pl.DataFrame, cases: pl.DataFrame) -> pl.Series:
    """The odds of N are P(p | noun) / (P(p | verb) P(no p | noun)), each smoothed towards the
    preposition's own rate. Hindle and Rooth (1993), "Structural ambiguity and lexical
    relations"."""
    n, to_noun = _counts(known, cases, ["preposition"])
    rates = {}
    for word, overall in (("noun", to_noun), ("verb", n - to_noun)):
        (seen, _), (with_it, nouns) = (
            _counts(known, cases, [word, *more]) for more in ([], ["preposition"])
        )
        attached = nouns if word == "noun" else with_it - nouns
        rates[word] = (attached + (overall + 0.5) / (known.height + 1)) / (seen + 1)
    return rates["noun"] / (rates["noun"] + rates["verb"] * (1 - rates["noun"]))


def attach(
    training: Any, cases: Any, *, method: str = "backed-off", score: bool = False
) -> pl.DataFrame:
    """Decide where prepositional phrases attach.

    Args:
        training: A table or its file, with a verb, its object, a preposition, that one's noun, and
            `V` or `N`. A first column of numbers is passed over; under a header that names them,
            the columns may be in any order. `cases` need no answers.
        method: `backed-off`, or `association`, which ignores the second noun.
        score: Give only the `accuracy`, and that of always answering `N`. If over 5% of the
            cases are in `training` too, `accuracy_unseen` follows, on the rest.

    Returns:
        The cases, with the probability `p_noun` and the answer `predicted`.
    """
    require_choice("method", method, METHODS)
    known, table = _cases(training, labelled=True), _cases(cases, labelled=score)
    estimate = _backed_off if method == METHODS[0] else _association
    table = table.with_columns(p_noun=estimate(_generalised(known), _generalised(table)))
    table = table.with_columns(
        predicted=pl.when(pl.col("p_noun") >= 0.5).then(pl.lit("N")).otherwise(pl.lit("V"))
    )
    if not score:
        return table
    answers: dict[str, Any] = {"accuracy": table["predicted"], "always_noun": "N"}
    rows: list[Score] = [
        (name, (table["gold"] == own).mean(), table.height) for name, own in answers.items()
    ]
    new = table.join(known, on=[name for name in known.columns if name != "gold"], how="anti")
    if new.is_empty():
        log.warning("The training table has every case, so this is its fit to them, and no test.")
    elif new.height < (1 - USUAL_REPEATS) * table.height:
        rows.append(("accuracy_unseen", (new["gold"] == new["predicted"]).mean(), new.height))
        tell_of_unseen(np.arange(table.height) < new.height, "case", {rows[-1][0]: rows[-1][1]})
    return score_table(rows)
