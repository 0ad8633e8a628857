"""ImageMagick's linear filters in float64, each from its dense mask or its definition. White is 1."""

import math

import numpy as np

from magickcl.masks import blur_weights, gaussian_weights, optimal_width_1d, optimal_width_2d
from tests.reference.convolution import convolve, has_alpha, padded, slide, with_alpha, without_hidden
from tests.reference.tone import relighted

LUMA = (0.212656, 0.715158, 0.072186)


def _for_edge(image, edge):
    return with_alpha(image) if edge == "transparent" else image


def _bell(width, sigma):
    steps = np.arange(width) - width // 2
    return np.exp(-np.add.outer(steps**2, steps**2) / (2 * max(sigma, 1e-12) ** 2))


def _reach(radius, sigma, width_for):
    return radius or max(width_for(0, sigma) // 2, math.ceil(3.5 * sigma))


def blur(image, radius=0, sigma=0, **options):
    row = blur_weights(_reach(radius, sigma, optimal_width_1d), sigma)
    return convolve(image, np.outer(row, row), **options)


def gaussian_mask(radius, sigma):
    mask = _bell(len(gaussian_weights(_reach(radius, sigma, optimal_width_2d), sigma)), sigma)
    return mask / mask.sum()


def gaussian_blur(image, radius=0, sigma=0, **options):
    return convolve(image, gaussian_mask(radius, sigma), **options)


def sharpen_mask(radius, sigma):
    mask = -_bell(optimal_width_2d(_reach(radius, sigma, optimal_width_2d), sigma), sigma)
    mask.flat[mask.size // 2] = -2 * mask.sum()
    return mask / mask.sum()


def sharpen(image, radius=0, sigma=0, **options):
    return convolve(image, sharpen_mask(radius, sigma), **options)


def edge_mask(radius):
    mask = -np.ones((optimal_width_1d(radius, 0.5),) * 2)
    mask.flat[mask.size // 2] = mask.size - 1
    return mask


def emboss_mask(radius, sigma):
    width = optimal_width_1d(radius, sigma)
    mask = -_bell(width, sigma) * np.eye(width)[::-1]
    mask.flat[mask.size // 2] = 1
    return mask / mask.sum()


def unsharp_mask(image, radius=0, sigma=1, amount=1, threshold=0, edge="edge"):
    image = _for_edge(image, edge)
    detail = image - blur(image, radius, sigma, edge=edge)
    return np.where(abs(2 * detail) < threshold, image, image + amount * detail)


def motion_blur(image, radius=0, sigma=0, angle=0, **options):
    steps = np.arange(optimal_width_1d(radius, sigma))
    turn = math.radians(angle)
    x, y = (np.ceil(steps * part - 0.5).astype(int) for part in (math.cos(turn), math.sin(turn)))
    mask = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1))
    np.add.at(mask, (y - y.min(), x - x.min()), np.exp(-(steps**2) / (2 * max(sigma, 1e-12) ** 2)))
    return convolve(image, np.where(mask > 0, mask, np.nan), (-x.min(), -y.min()), **options)


def rotational_blur(image, angle, edge="edge"):
    image = _for_edge(image, edge)
    height, width, _ = image.shape
    cx, cy, sweep = (width - 1) / 2, (height - 1) / 2, math.pi * angle / 180
    corner = np.hypot(cx, cy)
    count = max(2, int(abs(4 * sweep * math.sqrt(corner) + 2)))
    dx, dy = np.meshgrid(np.arange(width) - cx, np.arange(height) - cy)
    steps = np.clip(corner / np.maximum(np.hypot(dx, dy), 1e-9), 1, count - 1).astype(int)
    margin = int(corner) + 2
    surround = padded(image, margin, margin, margin, margin, edge)
    if has_alpha(image):
        surround[..., :-1] *= surround[..., -1:]
    total, taken, apart = np.zeros(image.shape), np.zeros(steps.shape), sweep / (count - 1)
    for j in range(count):
        turn = apart * j - apart * (count - 1) / 2
        x = (cx + dx * math.cos(turn) - dy * math.sin(turn) + 0.5).astype(int)
        y = (cy + dx * math.sin(turn) + dy * math.cos(turn) + 0.5).astype(int)
        total += surround[y + margin, x + margin] * (j % steps == 0)[..., None]
        taken += j % steps == 0
    mean = total / taken[..., None]
    if has_alpha(image):
        mean[..., :-1] /= np.where(mean[..., -1:] > 1e-6, mean[..., -1:], np.inf)
    return mean


def local_contrast(image, radius=10, strength=12.5, edge="edge"):
    image = _for_edge(image, edge).copy()
    colours = 1 if image.shape[2] < 3 else 3
    luma = image[..., :1] if colours == 1 else (image[..., :3] @ LUMA)[..., None]
    reach = int(max(image.shape[:2]) * 0.002 * radius)
    tent = np.zeros((1, 2 * reach + 1))
    for i in range(2 * reach + 1):
        tent[0, i] = (reach + 1 - abs(i - reach)) / (reach + 1) ** 2

    def blurred(plane, edge):
        down = slide(padded(plane, 0, reach, 0, reach, edge), tent.T)
        return slide(np.pad(down, ((0, 0), (reach, reach), (0, 0)), "reflect"), tent)

    alpha = image[..., -1:] if has_alpha(image) else np.ones(luma.shape)
    weight = blurred(alpha, "black" if edge == "transparent" else "white" if edge in ("black", "gray") else edge)
    around = blurred(luma * alpha, "black" if edge == "transparent" else edge) / np.where(weight > 1e-6, weight, np.inf)
    size = abs(luma) if colours == 1 else (abs(image[..., :3]) @ LUMA)[..., None]
    if reach:
        image[..., :colours] = relighted(image[..., :colours], luma, size, luma + (luma - around) * strength / 100)
    return image


def wavelet_denoise(image, threshold, softness=0, edge=None):
    image = _for_edge(
        without_hidden(image) if threshold and softness != 1 and min(image.shape[:2]) > 1 else image, edge
    )
    fine = padded(image, 31, 31, 31, 31, edge) if edge else np.pad(image, ((31, 31), (31, 31), (0, 0)), "reflect")
    details = 0
    for level, share in enumerate((0.8002, 0.2735, 0.1202, 0.0585, 0.0291)):
        if 2**level >= min(image.shape[:2]):
            break
        coarse = fine
        for axis in (0, 1):
            coarse = (np.roll(coarse, 2**level, axis) + 2 * coarse + np.roll(coarse, -(2**level), axis)) / 4
        detail, noise = fine - coarse, threshold * share
        details += np.where(abs(detail) > noise, detail - np.sign(detail) * noise * (1 - softness), detail * softness)
        fine = coarse
    result = (fine + details)[31:-31, 31:-31]
    if has_alpha(image):
        result[..., -1] = image[..., -1]
    return result
