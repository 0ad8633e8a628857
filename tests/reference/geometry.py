"""Exact geometry, sampling and scaling on (H, W, C) arrays, from their definitions."""

from fractions import Fraction
from math import ceil

import numpy as np

import magickcl as cl

#: Each class without parameters, and what it does.
REFLECTIONS = {
    cl.CLFlip(): lambda image: image[::-1],
    cl.CLFlop(): lambda image: image[:, ::-1],
    cl.CLTranspose(): lambda image: image.swapaxes(0, 1),
    cl.CLTransverse(): lambda image: image[::-1, ::-1].swapaxes(0, 1),
}


def extent(image, width, height, x, y, fill):
    rows, columns = np.ogrid[y : y + height, x : x + width]
    inside = (rows >= 0) & (rows < image.shape[0]) & (columns >= 0) & (columns < image.shape[1])
    return np.where(inside[..., None], image[rows % image.shape[0], columns % image.shape[1]], fill)


def over(image, colour):
    """Both are RGBA fractions with straight alpha."""
    behind = (1 - image[..., 3:]) * colour[3]
    alpha = image[..., 3:] + behind
    return np.dstack([(image[..., :3] * image[..., 3:] + behind * colour[:3]) / alpha, alpha])


def sample(image, width, height):
    def chosen(size, count):
        return [ceil((i + Fraction(1, 2)) * size / count) - 1 for i in range(count)]

    return image[chosen(image.shape[0], height)][:, chosen(image.shape[1], width)]


def scale(image, width, height):
    """Every channel alike: enlarged to a common multiple, and then averaged in blocks."""
    rows = image.repeat(height, 0).reshape(height, -1, *image.shape[1:]).mean(1)
    return rows.repeat(width, 1).reshape(height, width, -1, image.shape[2]).mean(2)
