import numpy as np
import pytest
from scipy.interpolate import BSpline, CubicSpline

from dihedb.folding.splines import level_controls, natural_spline


@pytest.mark.parametrize("count", [2, 3, 4, 63])
def test_the_natural_spline_is_scipys(count):
    points = np.cumsum(np.random.default_rng(count).uniform(0.3, 2, count))
    at = np.linspace(points[0], points[-1], 37)
    expected = CubicSpline(points, np.eye(count), bc_type="natural")(at).T
    assert natural_spline(points, at) == pytest.approx(expected, abs=1e-12)


def test_the_b_spline_meets_its_values_and_is_level_at_the_ends():
    values = np.random.default_rng(0).normal(size=(3, 10))
    spline = BSpline(np.arange(-3.0, 13), level_controls(values).T, 3)
    assert spline(np.arange(10)) == pytest.approx(values.T)
    assert spline([0, 9], nu=1) == pytest.approx(np.zeros((2, 3)), abs=1e-12)
