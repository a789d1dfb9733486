"""How far raters agree beyond chance. Artstein and Poesio (2008), "Inter-coder agreement for
computational linguistics"; Krippendorff (2011), "Computing Krippendorff's alpha-reliability"."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.fields import column_named
from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formulas.explanation import Explanation
from lexiscope.formulas.resampling import interval
from lexiscope.runtime.arrays import Floats, Positions, narrowest, offsets_of, ranges, run_offsets
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.threads import run_all
from lexiscope.stats.labels import IDENTIFIER, ITEM, labels_of, may_number_rows
from lexiscope.stats.result import Figure, Result, check_options
from lexiscope.stats.sources import Data
from lexiscope.stats.without_assumptions import check_resamples

SCALES = ("nominal", "ordinal", "interval", "ratio")
_MOST_RATIO_VALUES, _MOST_PAIRS = 3000, 50_000_000
_RATER = ("rater", "coder", "annotator", "judge", "worker")
_RATED = re.compile("|".join(_RATER), re.IGNORECASE)


def _not_raters(table: pl.DataFrame, has_header: bool) -> list[str]:
    """Columns that number the items, and those of text that shares no label with another column."""
    labels = {own.name: set(labels_of(own).str.to_lowercase().drop_nulls()) for own in table}
    uses = Counter(label for own in labels.values() for label in own)
    is_shared = {name: any(uses[label] > 1 for label in own) for name, own in labels.items()}
    are_words = any(is_shared[own.name] and not own.dtype.is_numeric() for own in table)

    def numbers_items(column: pl.Series) -> bool:
        """A rater may happen to count upwards too, but then the others use those labels."""
        is_first = column.name == table.columns[0]
        if table.height < 4 or not may_number_rows(column, is_first=is_first):
            return False
        used = labels[column.name]
        is_apart = 3 * sum(uses[label] == 1 for label in used) >= len(used)
        if not has_header:
            return is_apart or (is_first and column.is_sorted())
        return is_apart and not _RATED.match(column.name)

    def is_other(column: pl.Series) -> bool:
        is_named = IDENTIFIER.fullmatch(column.name) or ITEM.fullmatch(column.name)
        if has_header and is_named and not _RATED.match(column.name) and column.is_unique().all():
            return True
        if column.dtype.is_numeric() and not are_words:
            return numbers_items(column)
        return not is_shared[column.name]

    return [column.name for column in table if is_other(column)]


def _as_ratings(column: pl.Series, among_numbers: bool) -> pl.Series:
    """Beside raters who write 1 and 0, true and false are those."""
    if column.dtype.is_numeric():
        return column
    labels, truths = labels_of(column), {"true": 1.0, "false": 0.0}
    lowered = labels.str.to_lowercase()
    if among_numbers and lowered.drop_nulls().is_in(list(truths)).all():
        return lowered.replace_strict(truths, default=None, return_dtype=pl.Float64)
    return labels


def _ratings(given: Data) -> pl.DataFrame:
    """Rows of `item`, `rater` and `label`, from such rows or from a column for each rater."""
    table = given.figures.table.select(given.chosen or pl.all())
    for name in given.figures.faults.keys() & table.columns:
        given.figures.numbers(name)
    has_bits = any(
        own.dtype.is_numeric() and own.drop_nulls().is_in([0.0, 1.0]).all() for own in table
    )
    table = pl.DataFrame(_as_ratings(own, has_bits) for own in table)
    rater = next(filter(None, (column_named(name, table.columns) for name in _RATER)), None)
    if rater and table.width == 3:
        item, label = table.drop(rater)
        long = pl.DataFrame(
            {"item": labels_of(item), "rater": labels_of(table[rater]), "label": label}
        ).drop_nulls()
        for row in long.filter(long.drop("label").is_duplicated()).head(1).rows():
            raise InputError(f"{row[1]} has rated the item {row[0]} twice")
        return long
    others = [] if given.chosen else _not_raters(table, given.figures.has_header)
    if others and table.width - len(others) > 1:
        log.warning("Not taken as a rater: the column %s.", listed(others))
        table = table.drop(others)
    if len(set(table.dtypes)) > 1:
        table = pl.DataFrame(map(labels_of, table))
    long = table.with_row_index("\0").unpivot(index="\0", variable_name="rater", value_name="label")
    return long.rename({"\0": "item"}).drop_nulls()


class _Coded(NamedTuple):
    """Ratings in the order of their items, with every pair of ratings of one item."""

    items: Positions
    raters: Positions
    codes: Positions
    sizes: Positions
    first: Positions
    second: Positions
    values: Floats
    scale: str

    def _distances(self, a: Floats, b: Floats) -> Floats:
        return ((a - b) / (np.where(a + b > 0, a + b, 1) if self.scale == "ratio" else 1)) ** 2

    def disagreements(self, times: Floats | None = None) -> dict[str, tuple[float, float]]:
        """Each coefficient's observed and expected disagreement, with each item so many times."""
        times = np.ones(self.sizes.size) if times is None else times
        k, codes, n_items = self.values.size, self.codes, times.sum()
        own = times.take(self.items)
        totals = np.bincount(codes, own, k)
        n = totals.sum()
        values = np.cumsum(totals) - totals / 2 if self.scale == "ordinal" else self.values
        a, b = codes.take(self.first), codes.take(self.second)
        pairs = self.sizes * (self.sizes - 1) // 2
        unlike = np.add.reduceat(a != b, starts := offsets_of(pairs)[:-1], dtype=float)
        far = unlike
        if self.scale != "nominal":
            far = np.add.reduceat(self._distances(values.take(a), values.take(b)), starts)
        if self.scale == "nominal":
            apart = n**2 - totals @ totals
        elif self.scale == "ratio":
            apart = totals @ self._distances(values[:, None], values) @ totals
        else:
            apart = 2 * n * totals @ (values - totals @ values / n) ** 2
        observed = 2 * times / (self.sizes - 1) @ far / n
        found = {f"Krippendorff's α, {self.scale}": (float(observed), float(apart / (n * (n - 1))))}
        differ = float(times / pairs @ unlike / n_items)
        pooled = np.bincount(codes, (times / self.sizes).take(self.items), k) / n_items
        if self.raters.max() == 1:
            one, other = (np.bincount(codes[rater::2], times, k) / n_items for rater in (0, 1))
            found |= {
                "Cohen's κ": (differ, 1 - float(one @ other)),
                "Scott's π": (differ, 1 - float(pooled @ pooled)),
            }
        return found | {"Fleiss's κ": (differ, 1 - float(pooled @ pooled))}

    def coefficients(self, times: Floats | None = None) -> Floats:
        observed, expected = np.array(list(self.disagreements(times).values())).T
        return 1 - observed / np.where(expected > 1e-12, expected, np.nan)


def _scaled(long: pl.DataFrame, scale: str, order: Sequence[str]) -> tuple[Floats, Positions]:
    """The distinct ratings as numbers, and which of them each row has."""
    labels = long["label"]
    if order:
        places = {str(name).lower(): k for k, name in enumerate(order)}
        if unlisted := sorted(set(labels := labels_of(labels).str.to_lowercase()) - places.keys()):
            raise InputError(f"order does not have {listed(unlisted)}")
        labels = labels.replace_strict(places)
    elif not labels.dtype.is_numeric():
        if scale != "nominal":
            raise InputError(
                f"an {scale} scale needs numbers; give the labels from low to high with --order"
            )
        labels = labels_of(labels).rank("dense")
    values, codes = np.unique(labels.to_numpy().astype(float), return_inverse=True)
    if values.size < 2:
        raise InputError("every rating is the same, so agreement by chance is perfect too")
    if scale == "ratio" and (values[0] < 0 or values.size > _MOST_RATIO_VALUES):
        raise InputError(
            "a ratio scale takes no values below 0, and at most "
            f"{_MOST_RATIO_VALUES:,} different ones"
        )
    return values, codes


def _coded(long: pl.DataFrame, values: Floats, scale: str) -> _Coded:
    items, raters = (
        long[name].rank("dense").to_numpy().astype(np.int64) - 1 for name in ("item", "rater")
    )
    edges, places = run_offsets(items), np.arange(items.size)
    if (np.diff(edges) ** 2).sum() > 2 * _MOST_PAIRS:
        raise InputError(
            f"there are over {_MOST_PAIRS:,} pairs of ratings; are the raters in the rows?"
        )
    ends = edges[items + 1]
    first, second = np.repeat(places, ends - places - 1), ranges(places + 1, ends)
    return _Coded(
        items, raters, long["code"].to_numpy(), np.diff(edges), first, second, values, scale
    )


def _resampled(long: pl.DataFrame, coded: _Coded, resamples: int, seed: int) -> Floats:
    """The coefficients when the items are redrawn, and when each rater's labels are shuffled."""
    # Items that were rated alike are one kind, and a redrawing only says how many of each it has.
    kinds = long.group_by("item", maintain_order=True).agg("rater", "code")
    kinds = kinds.group_by("rater", "code", maintain_order=True).agg(pl.first("item"), pl.len())
    examples = long.filter(pl.col("item").is_in(kinds["item"].implode()))
    few = _coded(examples, coded.values, coded.scale)
    shares = kinds["len"].to_numpy() / coded.sizes.size
    raters = coded.raters.astype(narrowest(int(coded.raters.max())))  # NumPy sorts it by counting
    by_rater = np.argsort(raters, kind="stable")

    def one(number: int) -> list[Floats]:
        rng, codes = np.random.default_rng([seed, number]), coded.codes.copy()
        mixed = rng.permutation(codes.size)
        codes[by_rater] = codes[mixed[np.argsort(raters[mixed], kind="stable")]]
        times = rng.multinomial(coded.sizes.size, shares).astype(float)
        return [few.coefficients(times), coded._replace(codes=codes).coefficients()]

    return np.array(run_all(one, range(resamples), "Resampling")).swapaxes(0, 1)


def agreement(
    data: Any,
    *,
    scale: str = "nominal",
    order: Sequence[str] = (),
    resamples: int = 999,
    seed: int = 0,
    level: float = 0.95,
    **source: Any,
) -> Result:
    """Krippendorff's alpha and Fleiss's kappa, and for two raters Cohen's kappa and Scott's pi.

    Args:
        data: A row for each item and a column for each rater, blank where there is no rating; or a
            row for each rating, with its item, `rater` and label.
        scale: For alpha: `nominal`, `ordinal`, `interval` or `ratio`. The others are nominal.
        order: The labels from low to high, if they are not numbers.

    Returns:
        Each `coefficient` as `statistic`, 1 − `observed` / `expected` disagreement; its interval by
        redrawing the `items`; the `p_value` of shuffling each rater's labels; and the `raters`.
    """
    check_options(level)
    check_resamples(resamples, seed)
    require_choice("scale", scale, SCALES)
    given = Data.of(data, **source)
    if given.is_corpus or given.by:
        raise ParameterError("agreement takes a table of ratings, and no groups")
    everything = _ratings(given)
    long = everything.filter(pl.len().over("item") > 1).sort("item", "rater")
    if (n := long["item"].n_unique()) < 2:
        raise InputError(
            f"{given.figures.label} has {counted(n, 'item')} with two "
            "ratings or more, and this needs 2"
        )
    if lone := everything.height - long.height:
        log.warning("Left out %s with only one rating.", counted(lone, "item"))
    values, codes = _scaled(long, scale, order)
    coded = _coded(long := long.with_columns(code=codes), values, scale)
    found, seen = coded.disagreements(), coded.coefficients()
    redrawn, shuffled = _resampled(long, coded, resamples, seed)
    beyond = (shuffled >= seen - 1e-12).sum(axis=0)
    raters = listed(everything["rater"].unique(maintain_order=True).to_list(), 8)
    rows, steps = [], Explanation(f"Agreement of {raters} on {n:,} items")
    for (name, (observed, expected)), value, draws, count in zip(
        found.items(), seen, redrawn.T, beyond, strict=True
    ):
        low, high = interval(np.append(draws[~np.isnan(draws)], value), level)
        steps.step(name, "1 − {observed disagreement} / {expected}", value, observed, expected)
        row = {
            "coefficient": name,
            "statistic": value,
            "low": low,
            "high": high,
            "p_value": (count + 1) / (resamples + 1),
        }
        rows.append(
            {**row, "observed": observed, "expected": expected, "items": n, "raters": raters}
        )
    table = Result.of(rows, steps).table
    shown = table.select("low", "high", label="coefficient", value="statistic")
    return Result(table, steps, Figure("intervals", shown, "Agreement beyond chance"))
