"""The confidence intervals and the significance test that votes, evals and benchmarks report."""

from math import comb, sqrt
from statistics import NormalDist

_Z_95 = NormalDist().inv_cdf(0.975)


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for the share `hits / total` of independent trials. With no trials it is 0 to 1."""
    spread = _Z_95**2
    centre = (hits + spread / 2) / (total + spread)
    half = _Z_95 * sqrt(hits * (total - hits) / (total or 1) + spread / 4) / (total + spread)
    return centre - half if hits else 0.0, centre + half if hits < total else 1.0


def mcnemar_p_value(gained: int, lost: int) -> float:
    """Return the two-sided p-value of McNemar's exact test for two methods that were run on the same cases.

    `gained` and `lost` count the cases that only one of them got right. Were the methods equally good, each such
    case would be a fair coin toss.
    """
    tosses = gained + lost
    return min(1.0, 2 * sum(comb(tosses, heads) for heads in range(min(gained, lost) + 1)) / (1 << tosses))


def paired_difference_interval(gained: int, lost: int, cases: int) -> tuple[float, float]:
    """Return the 95% interval for the difference in accuracy of two methods that were run on the same cases.

    This is Wald's interval with one case added to `gained` and to `lost` (Bonett and Price), so its width is never 0.
    """
    up, down = (gained + 1) / (cases + 2), (lost + 1) / (cases + 2)
    half = _Z_95 * sqrt((up + down - (up - down) ** 2) / (cases + 2))
    return max(-1.0, up - down - half), min(1.0, up - down + half)
