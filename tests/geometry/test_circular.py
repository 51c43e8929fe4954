import numpy as np
import pytest
from scipy import stats

from dihedb.geometry.circular import (
    bin_centres,
    distance,
    fit_von_mises,
    median_and_error,
    von_mises_bins,
    wrap,
)


def binned(mean, kappa, bins):
    edges = np.radians(np.linspace(-180, 180, bins + 1))
    return np.diff(stats.vonmises(kappa, np.radians(mean)).cdf(edges))


def test_angles_wrap_into_the_half_open_circle():
    assert wrap([-180, 180, 190, -190, 720]).tolist() == [180, 180, -170, 170, 0]
    assert distance([179, -90], [-179, 90]).tolist() == [2, 180]


@pytest.mark.parametrize("mean", [-63.3, 0.0, 178.6, -179.0])
def test_the_median_is_finer_than_a_bin_also_across_the_seam(mean):
    median, error = median_and_error(binned(mean, 20, 36))
    assert distance(median, mean) < 0.1
    # Moving mass to a bin's centre, and spreading it again, each add a variance of width² / 12.
    variance = np.degrees(stats.vonmises(20).std()) ** 2 + 10**2 / 6
    assert error == pytest.approx(np.sqrt(variance * 2 / np.pi), rel=0.01)


def test_no_angle_has_a_lower_expected_error_than_the_median():
    distributions = np.random.default_rng(0).dirichlet(np.full(36, 0.2), 200)
    points = bin_centres(1800)
    errors = np.repeat(distributions, 50, axis=1) / 50 @ distance(points[:, None], points)
    _, least = median_and_error(distributions)
    assert least == pytest.approx(errors.min(axis=1), abs=0.1)


def test_one_full_bin_and_a_flat_distribution_have_their_closed_forms():
    assert median_and_error(np.eye(36)[0]) == pytest.approx((-175, 2.5))
    assert median_and_error(np.full(36, 1 / 36))[1] == pytest.approx(90)


@pytest.mark.parametrize("kappa", [0.3, 1.2, 3, 8, 30])
def test_a_von_mises_fit_recovers_scipys_parameters(kappa):
    mean, fitted = fit_von_mises(binned(170, kappa, 72))
    assert mean == pytest.approx(170, abs=0.01)
    assert fitted == pytest.approx(kappa, rel=0.05)


def test_binned_von_mises_agrees_with_scipy():
    mass = von_mises_bins(np.array([-175.0]), np.array([60.0]), 72)
    assert mass[0] == pytest.approx(binned(-175, 60, 72), abs=5e-4)
