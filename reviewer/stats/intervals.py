"""95% intervals."""

from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple

from reviewer.model.samples import Tally

Z = 1.959963984540054
_T_SERIES = (
    (Z**3 + Z) / 4,
    (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
    (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
)


class Interval(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"[{self.low:.2f}, {self.high:.2f}]"


def wilson(rate: float, size: float, quantile: float = Z) -> Interval:
    spread = quantile**2 / size
    centre = (rate + spread / 2) / (1 + spread)
    half = quantile * sqrt(rate * (1 - rate) / size + spread / (4 * size)) / (1 + spread)
    return Interval(centre - half if rate > 0 else 0.0, centre + half if rate < 1 else 1.0)


def task_interval(tally: Tally) -> Interval | None:
    return None if tally.rate is None else wilson(tally.rate, tally.scored)


def t_quantile(degrees: int) -> float:
    """From 30 degrees on, Fisher's series is within 1e-7, and saves loading SciPy."""
    if degrees >= 30:
        return Z + sum(term / degrees**power for power, term in enumerate(_T_SERIES, 1))
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975))


def accuracy_interval(clusters: Iterable[list[Tally]]) -> Interval | None:
    """Return the interval on the mean pass rate, with each cluster of tasks as one unit.

    Samples of one task are not independent, so this is Wilson's interval on an effective size,
    with Student's t. One unit says nothing of the spread between units: that gives 0 to 1.
    """
    units: list[list[float]] = []
    samples = 0
    for cluster in clusters:
        if rates := [tally.rate for tally in cluster if tally.rate is not None]:
            units.append(rates)
            samples += sum(tally.scored for tally in cluster)
    if len(units) < 2:
        return Interval(0.0, 1.0) if units else None
    m, tasks = len(units), sum(map(len, units))
    accuracy = sum(map(sum, units)) / tasks
    # The cluster-robust variance of the mean; with one task a cluster it is var(p) / m.
    squares = sum((sum(rates) - len(rates) * accuracy) ** 2 for rates in units)
    variance = squares * m / (m - 1) / tasks**2
    size = accuracy * (1 - accuracy) / variance if variance > 1e-18 else m
    return wilson(accuracy, min(max(size, m), samples), t_quantile(m - 1))
