"""Gaussian weights and window widths, as a 16-bit build of ImageMagick computes them."""

from __future__ import annotations

import itertools
import math

import numpy as np

from magickcl.limits import MAX_RADIUS, MAX_SIGMA, check_mask_size
from magickcl.masks.mask import EPSILON, Weights, balanced

QUANTUM_RANGE = 65535

# Blur and Comet add up this many samples a tap, which keeps narrow curves accurate.
_SAMPLES_PER_TAP = 3


def optimal_width_1d(radius: float, sigma: float) -> int:
    """The odd width that covers `radius` or, if that is 0, every visible tap of a 1-D Gaussian."""
    return _optimal_width(radius, sigma, dimensions=1)


def optimal_width_2d(radius: float, sigma: float) -> int:
    """The odd width that covers `radius` or, if that is 0, every visible tap of a 2-D Gaussian."""
    return _optimal_width(radius, sigma, dimensions=2)


def blur_weights(radius: float, sigma: float) -> Weights:
    """The 1-D weights of `Blur:{radius}x{sigma}`, which sum to 1."""
    width = _window(radius, sigma, dimensions=1)
    taps = _binned_bell(_centred(width * _SAMPLES_PER_TAP), sigma)
    return _normalised(taps + taps[::-1])  # Symmetric to the last bit, whatever the order of the sums.


def gaussian_weights(radius: float, sigma: float) -> Weights:
    """The 1-D weights, summing to 1, whose outer product is `Gaussian:{radius}x{sigma}`."""
    reach, rate = _window(radius, sigma, dimensions=2) // 2, -0.5 / max(abs(sigma), EPSILON) ** 2
    # In plain floats, which for the usual few taps are ten times as quick.
    half = [tap if (tap := math.exp(rate * distance**2)) >= EPSILON else 0.0 for distance in range(reach + 1)]
    return np.divide(half[:0:-1] + half, 2 * math.fsum(half) - 1)


def comet_weights(width: float, sigma: float) -> Weights:
    """The 1-D weights of `Comet:{width}x{sigma}`: half a Gaussian, from its peak on."""
    check_mask_size(width, 1)
    automatic = optimal_width_1d(width if width < 1 else 0, sigma) // 2 + 1
    taps = int(width) if width >= 1 else automatic
    return _normalised(_binned_bell(np.arange(taps * _SAMPLES_PER_TAP, dtype=np.float64), sigma))


def gaussian_grid(radius: float, sigma: float) -> Weights:
    """The 2-D weights of `Gaussian:{radius}x{sigma}`."""
    factor = gaussian_weights(radius, sigma)
    check_mask_size(factor.size, factor.size)
    return np.outer(factor, factor)


def difference_of_gaussians(radius: float, sigma: float, subtracted_sigma: float) -> Weights:
    """The 2-D weights of `DoG:{radius},{sigma},{subtracted_sigma}`."""
    distances = _distances(radius, max(abs(sigma), abs(subtracted_sigma)))
    return _normalised(_density(distances, sigma) - _density(distances, subtracted_sigma))


def laplacian_of_gaussian(radius: float, sigma: float) -> Weights:
    """The 2-D weights of `LoG:{radius}x{sigma}`."""
    distances = _distances(radius, sigma)
    if abs(sigma) <= EPSILON:
        return _bell(distances, sigma)
    return _normalised((2 - (distances / sigma) ** 2) / sigma**2 * _density(distances, sigma))


def _optimal_width(radius: float, sigma: float, dimensions: int) -> int:
    for name, value, limit in (("radius", radius, MAX_RADIUS), ("sigma", sigma, MAX_SIGMA)):
        if math.isnan(value):
            raise ValueError(f"{name} must be a number, not NaN")
        if abs(value) > limit:
            raise ValueError(f"{name} {value:g} is past the limit of {limit}")
    if radius > EPSILON:
        return 2 * math.ceil(radius) + 1
    rate, window_sum = -0.5 / max(abs(sigma), EPSILON) ** 2, 1.0
    for distance in itertools.count(1):
        tap = math.exp(rate * distance**2)
        window_sum += 2 * tap
        if distance > 1 and tap / window_sum**dimensions < 1 / QUANTUM_RANGE:
            break
    return 2 * distance - 1


def _window(radius: float, sigma: float, dimensions: int) -> int:
    """A kernel's width. Unlike the optimal width, it rounds a radius down."""
    return _optimal_width(radius // 1 if 1 <= radius <= MAX_RADIUS else radius, sigma, dimensions)


def _centred(count: int) -> Weights:
    return np.arange(count, dtype=np.float64) - count // 2


def _distances(radius: float, sigma: float) -> Weights:
    offsets = _centred(_window(radius, sigma, dimensions=2))
    check_mask_size(offsets.size, offsets.size)
    return np.hypot.outer(offsets, offsets)


def _bell(distances: Weights, sigma: float) -> Weights:
    """A Gaussian with a peak of 1; an impulse when sigma is 0."""
    with np.errstate(under="ignore"):
        return np.exp(-0.5 * (distances / max(abs(sigma), EPSILON)) ** 2)


def _binned_bell(positions: Weights, sigma: float) -> Weights:
    samples = _bell(positions / _SAMPLES_PER_TAP, sigma)
    return np.asarray(samples.reshape(-1, _SAMPLES_PER_TAP).sum(axis=1))


def _density(distances: Weights, sigma: float) -> Weights:
    """A 2-D Gaussian with a volume of 1."""
    return _bell(distances, sigma) / (2 * math.pi * sigma**2 if abs(sigma) > EPSILON else 1)


def _normalised(weights: Weights) -> Weights:
    # Flush the far tails to zero, since denormals are slow on a device.
    return balanced(np.where(np.abs(weights) < EPSILON, 0.0, weights))
