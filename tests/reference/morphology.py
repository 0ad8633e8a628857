"""Morphology and despeckle in float64, tap by tap. Images are (H, W, C), with white at 1 unless it is given."""

import numpy as np

from magickcl.masks import as_masks
from tests.reference.convolution import convolve, padded, with_alpha, without_hidden

LUMA = np.array([0.212656, 0.715158, 0.072186])
MERGES = {
    "lighten": np.maximum,
    "darken": np.minimum,
    "plus": np.add,
    "difference": lambda a, b: abs(a - b),
    "multiply": np.multiply,
    "exclusion": lambda a, b: a + b - 2 * a * b,
    "screen": lambda a, b: 1 - (1 - a) * (1 - b),
}


def neighbours(image, members, x, y, edge):
    """The image as seen at each true cell of a grid, in reading order."""
    height, width = members.shape
    surround = padded(image, x, y, width - 1 - x, height - 1 - y, edge)
    return [surround[v : v + image.shape[0], u : u + image.shape[1]] for v, u in np.argwhere(members)]


def extreme(image, members, x, y, edge, maximum):
    result, *others = neighbours(image, members, x, y, edge) or [np.full(image.shape, float(not maximum))]
    for other in others:
        result = np.maximum(result, other) if maximum else np.minimum(result, other)
    return result


def _primitive(image, name, mask, edge):
    if name in ("convolve", "dilate", "dilate_intensity"):
        mask = mask.reflected()
    weights, place = mask.weights, (mask.x, mask.y, edge)
    if name in ("convolve", "correlate"):
        return convolve(image, weights, place[:2], normalize=False, edge=edge)
    if name == "erode":
        return np.minimum(image, extreme(image, weights >= 0.5, *place, False))
    if name == "dilate":
        return extreme(image, weights > 0.5, *place, True)
    if name.endswith("intensity"):
        seen = np.array(neighbours(image, weights >= 0.5, *place))
        luma = seen[..., 0] if image.shape[2] < 3 else (seen[..., :3] * LUMA).sum(-1)
        best = luma.argmax(0) if name.startswith("dilate") else luma.argmin(0)
        return np.take_along_axis(seen, best[None, ..., None], 0)[0]
    match = np.maximum(0, extreme(image, weights > 0.7, *place, False) - extreme(image, weights < 0.3, *place, True))
    return {"hit_and_miss": match, "thinning": np.maximum(0, image - match), "thicken": image + match}[name]


def _method(image, original, method, mask, times, edge):
    def run(start, kernel, *names):
        for name in names:
            for _ in range(times):
                start = _primitive(start, name + "_intensity" * method.endswith("intensity"), kernel, edge)
        return start

    def opened(start):
        return run(start, mask, "erode", "dilate")

    def closed(start):
        return run(start, mask.reflected(), "dilate", "erode")

    base = method.removesuffix("_intensity")
    compounds = {
        "open": lambda: opened(image),
        "close": lambda: closed(image),
        "smooth": lambda: closed(opened(image)),
        "edge_in": lambda: abs(original - run(image, mask, "erode")),
        "edge_out": lambda: abs(original - run(image, mask, "dilate")),
        "edge": lambda: abs(run(image, mask, "dilate") - run(original, mask, "erode")),
        "top_hat": lambda: abs(original - opened(image)),
        "bottom_hat": lambda: abs(original - closed(image)),
    }
    return compounds[base]() if base in compounds else run(image, mask, base)


def morphology(image, method, kernel, iterations=1, compose=None, edge="edge"):
    """Every channel, with no upper clamp."""
    image = image if method in ("convolve", "correlate") or not iterations else without_hidden(image)
    image = with_alpha(image) if edge == "transparent" else image
    masks = as_masks(kernel)
    times = max(image.shape[:2]) if iterations < 0 else iterations
    rounds, times = (times, 1) if method in ("hit_and_miss", "thinning", "thicken") else (1, times)
    compose = compose or ("lighten" if method == "hit_and_miss" else "none")
    if compose != "none" and len(masks) > 1:
        result, *others = (_method(image, image, method, mask, times, edge) for mask in masks)
        for other in others:
            result = MERGES[compose](result, other)
        return result
    result = image
    for mask in masks * rounds:
        result = _method(result, image, method, mask, times, edge)
    return result


def despeckle(image, white):
    """On values in 0..white, so that whole numbers compare exactly."""
    level, image = white / 255, np.pad(without_hidden(image).astype(np.float64), ((40, 40), (40, 40), (0, 0)), "edge")

    def at(dx, dy):
        height, width = image.shape[:2]
        return np.pad(image, ((1, 1), (1, 1), (0, 0)))[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]

    for dx, dy in ((0, 1), (1, 0), (1, 1), (-1, 1)):
        for way, sign in ((1, 1), (-1, 1), (-1, -1), (1, -1)):
            u, v = way * dx, way * dy
            image = image + sign * level * (sign * (at(u, v) - image) >= 2 * level)
            behind, ahead = sign * (at(-u, -v) - image), sign * (at(u, v) - image)
            image = image + sign * level * ((behind >= 2 * level) & (ahead > 0))
    return image[40:-40, 40:-40]
