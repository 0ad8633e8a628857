import numpy as np
import pytest

from magickcl.masks import as_mask, blur_weights, gaussian_weights, optimal_width_1d, optimal_width_2d


@pytest.mark.parametrize(
    ("radius", "sigma", "widths"),
    [(0, 0, (3, 3)), (0, 1, (9, 9)), (0, 2, (17, 15)), (0, 5, (41, 35)), (0, 10, (79, 61)), (2.1, 9, (7, 7))],
)
def test_optimal_widths(radius, sigma, widths):
    assert (optimal_width_1d(radius, sigma), optimal_width_2d(radius, sigma)) == widths


def test_the_builders_are_the_named_kernels():
    factor = gaussian_weights(2.7, 1.5)
    assert np.array_equal(np.outer(factor, factor), as_mask("Gaussian:2.7x1.5").weights)
    assert np.array_equal(blur_weights(0, 2), as_mask("Blur:0x2").weights[0])


@pytest.mark.parametrize("weights", [blur_weights, gaussian_weights])
def test_weights_are_symmetric_and_sum_to_one(weights):
    assert weights(0, 0).tolist() == [0, 1, 0]
    for sigma in (0.2, 1, 7.3, 1000):
        row = weights(0, sigma)
        assert np.array_equal(row, row[::-1])
        assert row.sum() == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize(
    ("radius", "sigma", "message"),
    [(0, 1e9, "sigma 1e.09 is past"), (np.inf, 1, "radius inf is past"), (1, np.nan, "sigma must be")],
)
def test_bad_arguments(radius, sigma, message):
    with pytest.raises(ValueError, match=message):
        blur_weights(radius, sigma)
