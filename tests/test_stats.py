import pytest

from whyso.stats import mcnemar_p_value, wilson_interval


def test_wilson_interval_matches_scipy():
    assert wilson_interval(3, 10) == pytest.approx((0.10779126740630102, 0.6032218525388546))


def test_wilson_interval_reaches_the_ends_exactly():
    assert (wilson_interval(0, 7)[0], wilson_interval(7, 7)[1], wilson_interval(0, 0)) == (0, 1, (0, 1))


@pytest.mark.parametrize(("gained", "lost", "p"), [(2, 10, 158 / 4096), (10, 2, 158 / 4096), (0, 0, 1), (900, 900, 1)])
def test_mcnemar_p_value_is_exact(gained, lost, p):
    assert mcnemar_p_value(gained, lost) == p
