import pytest

from zhtop.diagnosis import cadence


@pytest.mark.parametrize(("now", "rate"), [(25, 6), (50, 6), (120, 1)])
def test_a_rate_falls_off_once_the_next_is_overdue(now, rate):
    assert cadence.per_minute([0, 10, 20], now) == rate


@pytest.mark.parametrize(("period", "seconds"), [(10, 120), (100, 300), (3600, 1800)])
def test_it_has_stopped_after_three_periods_within_bounds(period, seconds):
    assert cadence.quiet_after([0, period, 2 * period]) == seconds
