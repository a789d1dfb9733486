"""The centre and spread of a list of numbers."""

import numpy as np
from numpy.typing import ArrayLike

from lexiscope.runtime.arrays import Floats


def summary(values: ArrayLike) -> dict[str, float | None]:
    """Mean, median, mode, range, and the sample variance Σ(x - mean)² / (n - 1) with its root.

    Of several equally common values the mode is the smallest. What too few values leave
    undefined is None.

    >>> found = summary([17, 125, 99, 300, 80, 36, 43, 65, 78, 259, 62, 36, 40, 120, 45])
    >>> [round(found[name], 3) for name in ("mean", "median", "mode", "variance", "sd")]
    [93.667, 65.0, 36.0, 6729.524, 82.034]
    """
    x = np.asarray(values, dtype=np.float64)
    found: dict[str, float | None]
    found = dict.fromkeys(("mean", "median", "mode", "variance", "sd", "minimum", "maximum"))
    if x.size:
        distinct, counts = np.unique(x, return_counts=True)
        found.update(mean=float(x.mean()), median=float(np.median(x)))
        found.update(mode=float(distinct[counts.argmax()]))
        found.update(minimum=float(distinct[0]), maximum=float(distinct[-1]))
    if x.size > 1:
        found.update(variance=float(x.var(ddof=1)), sd=float(x.std(ddof=1)))
    return found


def z_scores(values: Floats) -> Floats:
    """(x - mean) / sd, with the sample standard deviation. NaN if the values do not vary."""
    if values.size < 2 or np.ptp(values) == 0:
        return np.full(values.size, np.nan)
    return (values - values.mean()) / values.std(ddof=1)
