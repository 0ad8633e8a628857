"""Small, awkward jobs that between them reach every kernel entry of every family, on both schedules."""

import itertools
import os
import re
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import numpy as np

import magickcl as m
from magickcl import ImageFilter, video
from magickcl.calls import dispatch
from magickcl.calls.explain import explain
from magickcl.calls.recipe import Function
from magickcl.engine import plan
from magickcl.methods.interleave import with_rows_transposed
from magickcl.methods.no_data import NoData
from magickcl.methods.pillow import neighbours, points, sizing
from magickcl.ops.as_magick import AsMagick
from magickcl.ops.trail import followed
from magickcl.runtime.devices import selection
from magickcl.spec import Rect
from tests.engine.warps import Warp, turned
from tests.icc import press
from tests.images import noise

U8, U16, F32, F64 = np.uint8, np.uint16, np.float32, np.float64
# On images this small the direct sum would win.
FOURIER, QUICK = ("fourier",), ("byte products", "large image")
# With only the second, a processor uses its own instructions.
FIXED_POINT, LARGE = ("fixed point", "large image"), ("large image",)

_budgets = itertools.count(123_456_789)


class Case(NamedTuple):
    run: Callable[[], np.ndarray]
    explain: Callable[[], str] | None = None
    exact: bool = False  # no device may differ even by a quantum
    doubles: bool = False  # it is refused without them


def job(operation, height=11, width=37, channels=3, dtype=U8, *, exact=False, overrides=(), image=None):
    image = noise(height, width, channels, dtype) if image is None else image

    def called(method):
        with m.use(selection()[0].restricted(overrides=overrides)):
            return method(image)

    return Case(partial(called, operation.apply), partial(called, operation.explain), exact, dtype is F64)


exactly = partial(job, exact=True)


def as_pillow(function, *arguments, height=11, width=37, channels=3, doubles=False, overrides=()):
    """One of the functions behind `accelerate`."""
    recipe = Function(function, arguments)
    calls = SimpleNamespace(apply=partial(dispatch.apply, recipe), explain=partial(explain, recipe))
    return job(calls, height, width, channels, exact=True, overrides=overrides)._replace(doubles=doubles)


def blurred_around_holes(image):
    return followed(image.noted(NoData, value=0.0, is_present=True), (m.CLBlur(sigma=1), m.CLScale(19, 4)))


def mask(height, width):
    return np.random.default_rng(1).random((height, width)) + 0.1


def opaque_noise(height, width):
    return np.dstack([noise(height, width, 1), np.full((height, width), 255, U8)])


def frame_bytes(count):
    return noise(1, count, 1).tobytes()


def planes():
    return np.stack(video.rgb_to_yuv(*np.moveaxis(noise(5, 21, 3, F32), 2, 0)))


_HOLED = np.where(np.eye(3, 4), np.nan, mask(3, 4))
_HALF_BLACK = noise(9, 23, 1, F32) * (np.arange(23) < 8)[:, None]
_FAR_CORNERS = np.diag([1] + [0] * 199 + [1])
_LUT = ImageFilter.Color3DLUT.generate((3, 4, 2), lambda r, g, b: (g * b, r, 1 - g))
_TURNED = [[0.2, 0.7, 0.1], [0.1, 0.2, 0.7], [0.7, 0.1, 0.2]]

CASES = {
    "crop": exactly(m.CLCrop((-3, 2, 41, 15))),
    "flop": exactly(m.CLFlop() | m.CLBorder("red", 3, 1)),
    "roll": exactly(m.CLRoll(30, -4), width=97, channels=1),
    "transpose": exactly(m.CLTransverse(), 19, 21),
    "transpose-fused": exactly(m.CLNegate() | m.CLTransverse() | m.CLExtent(15, 9, -2, -1), 6, 7, 2),
    "trim": exactly(m.CLBorder("red", 2, 1) | m.CLTrim(corners=True), 3, 19),
    "ordered-dither": exactly(m.CLOrderedDither("o3x3,4")),
    "floodfill": exactly(m.CLFloodfill("red", 0.4, x=20, y=5)),
    "deskew": job(m.CLDeskew(0.1), channels=1),
    "depth": exactly(m.CLDepth(U16), channels=2),
    "float16": exactly(m.CLFlop() | m.CLDepth(np.float16), 3),
    "int16": job(m.CLStatistic("median", 3) | m.CLBlur(1, (1, 0)), image=noise(5, 19, 1, U16).view(np.int16)),
    "interleave": as_pillow(with_rows_transposed, 7, height=3, width=7 * 19, channels=1),
    "no-data": as_pillow(blurred_around_holes, height=7, channels=1)._replace(exact=False),
    "convolve": job(m.CLConvolve(mask(3, 3), edge="mirror")),
    "convolve-holes": job(m.CLConvolve(_HOLED, edge="transparent"), channels=2, dtype=F32),
    "convolve-wide": job(m.CLConvolve(mask(2, 37), edge="tile"), 7, 19, 1, U16),
    "convolve-one-pixel": job(m.CLConvolve(mask(4, 5)), 1, 1, 4),
    "convolve-double": job(m.CLConvolve(mask(3, 2)), channels=1, dtype=F64),
    "fourier": job(m.CLConvolve(mask(11, 13)), 9, 23, 1, overrides=FOURIER),
    "fourier-checked": job(m.CLConvolve(mask(11, 13), edge="tile"), image=_HALF_BLACK, overrides=FOURIER),
    "separable": job(m.CLGaussianBlur(5, 2), channels=2, dtype=U16),
    "separable-long": job(m.CLGaussianBlur(18, 9), 7, 19, 1),
    "fourier-float": job(m.CLConvolve(mask(11, 13)), image=noise(9, 23, 1, F32) + 1, overrides=FOURIER),
    "fourier-matte": job(m.CLConvolve(mask(11, 13)), 9, 23, 2, overrides=FOURIER),
    "bytes": job(m.CLConvolve(mask(3, 6) - 0.3, edge="mirror"), 9, 19, 1, overrides=QUICK),
    "bytes-warp": job(m.CLDistort("SRT", [2, 20], filter="point"), 13, 21, 3, overrides=QUICK),
    "bytes-opaque": job(m.CLConvolve(mask(17, 5)), image=opaque_noise(11, 19), overrides=QUICK),
    "bytes-translucent": job(m.CLConvolve(mask(5, 5)), 9, 19, 2, overrides=QUICK),
    "bytes-fixed-point": job(m.CLBlur(0, 1.7, edge="tile"), image=opaque_noise(11, 19), overrides=FIXED_POINT),
    "bytes-own-signed": job(m.CLConvolve(mask(7, 6) - 0.3), 9, 19, 1, overrides=LARGE),
    "bytes-own-unsigned": job(m.CLConvolve(mask(5, 6)), 9, 19, 1, overrides=LARGE),
    # Users' code makes the vectors 16 wide.
    "bytes-own-wide": job(
        m.CLConvolve([[1, 2, 1], [2, 4, 2], [0, 2, 1]]) | m.CLPointKernel("r *= 0.9f;"), overrides=LARGE
    ),
    "bytes-resize": job(m.CLResize((9, 5)), 23, 43, overrides=FIXED_POINT),
    "partial-sums": job(m.CLConvolve(np.ones((37, 70)), edge="mirror"), 5, 19, 1, F32),
    "coarse": job(m.CLBlur(0, 8), image=opaque_noise(37, 41), overrides=QUICK),
    "low-rank": job(m.CLConvolve(mask(17, 2) @ mask(2, 18), edge="mirror"), 9, 19, 1),
    "running-box": job(m.CLConvolve(np.ones((23, 30)), edge="tile"), 9, 23, 1),
    "running-box-wide": job(m.CLConvolve(np.ones((40, 37)), edge="mirror"), 5, 19, 2, U16),
    "running-disk": job(m.CLConvolve("Disk:4.3", edge="gray"), 9, 23, 1),
    "unsharp": job(m.CLUnsharpMask(2, 1, 0.7), channels=1),
    "motion": job(m.CLMotionBlur(9, 8, 140), channels=1),
    "rotational": job(m.CLRotationalBlur(25), 9, 19),
    "gather": job(Warp(turned(7, 1.1), (41, 9), "bilinear", "fill")),
    "elliptical": job(m.CLDistort("scale_rotate_translate", [0.9, 20]), 3, 7),
    "warp-horizon": job(m.CLDistort("perspective_projection", [1, 0, 0, 0, 1, 0, 0, 0.5], edge="black"), 4, 5),
    "warp-wave": job(m.CLWave(1.5, 7), 5, 19),
    "gather-nearest": job(Warp(turned(100, 0.7), (19, 9), "nearest", "reflect"), channels=1, dtype=F32),
    "gather-catrom": job(Warp(turned(-5, 0.6), (37, 5), "catrom", "tile"), dtype=U16),
    "local-contrast": job(m.CLLocalContrast(80, 30), 13, 29),
    "wavelet": job(m.CLWaveletDenoise(0.1), 7, 19, 1),
    "gradient": job(m.CLGradient(), channels=2),
    "resize-down": job(m.CLResize((23, 7))),
    "resize-blocks": job(m.CLResize((19, 3), "box"), 9, 38),
    "resize-up": job(m.CLResize((41, 13), "catrom"), 5, 17, 3, F32),
    "resize-long-across": job(m.CLResize((2, 2)), 2, 2101, 1),
    "resize-long-down": job(m.CLResize((3, 2)), 2101, 3, 1),
    "overlay": job(m.CLOverlay(noise(7, 19, 4, U16, seed=2), -3, 6, "multiply", 0.7), channels=4),
    "erode-small": exactly(m.CLMorphology("erode", "Square:1"), dtype=F32),
    "erode": exactly(m.CLMorphology("erode", "Disk:3", edge="mirror")),
    "dilate-rectangle": exactly(m.CLMorphology("dilate", "Rectangle:7x19+6+0", edge="white"), channels=1, dtype=U16),
    "thinning": exactly(m.CLMorphology("thinning", "3x3:0,0,0 -,1,- 1,1,1", edge="tile"), channels=1, dtype=F32),
    "dilate-until-stable": exactly(m.CLMorphology("dilate", "Square", -1), 3, 5, 1),
    "dilate-intensity": exactly(m.CLMorphology("dilate_intensity", "Plus:1"), 5, 7),
    "top-hat-in-pieces": exactly(m.CLMorphology("top_hat", _FAR_CORNERS, edge="tile"), 5, 7, 1, F32),
    "despeckle": exactly(m.CLDespeckle(), 5, 23, 1),
    "selective-blur": job(m.CLSelectiveBlur(1, 1, 0.3, edge="mirror"), 5, 19, 2),
    "enhance": job(m.CLEnhance(), image=noise(3, 19, 1) // 8),
    "kuwahara": job(m.CLKuwahara(1, 0), 5, 19, 1),
    "oil-paint": exactly(m.CLOilPaint(1, edge="tile"), image=noise(11, 19, 1) // 64),
    "adaptive-blur": job(m.CLAdaptiveBlur(1, 1), 3, 19, 1),
    "median-network": exactly(m.CLStatistic("median", 3)),
    "median-network-float": exactly(m.CLStatistic("median", 5, 3, edge="mirror"), channels=1, dtype=F32),
    "median-histogram": exactly(m.CLStatistic("median", 17, 3, edge="tile"), 5, 19, 1),
    "median-16-bit": exactly(m.CLStatistic("median", 17, 5), 3, 7, 1, U16),
    "median-search": exactly(m.CLStatistic("median", 17, 1), 3, 19, 1, F32),
    "mode-network": exactly(ImageFilter.ModeFilter(3), image=noise(7, 21, 1) // 64),
    "mode-histogram": exactly(ImageFilter.ModeFilter(11), image=noise(5, 13, 1) // 32),
    "deviation": job(m.CLStatistic("standard_deviation", 3), channels=1),
    "bilateral": job(m.CLBilateralBlur(3, 4, 40), 5, 19),
    "adaptive-threshold": exactly(m.CLAdaptiveThreshold(3), 5, 19, 1),
    "clahe": job(m.CLClahe(19, 3, 16, 2), 7, 41, 1),
    "canny": exactly(m.CLCanny(1, 0.5, 0.2, 0.8), 7, 19, 1),
    "distance": exactly(m.CLMorphology("distance", "Chebyshev:1,2570", edge="black"), 9, 19, 1),
    "equalize": job(m.CLEqualize(linked=False)),
    "equalize-floats": job(m.CLEqualize(), 5, 19, 2, F32),
    "stretch-floats": job(m.CLContrastStretch(0.1), 5, 19, 1, F32),
    "stretch-16-bit": job(m.CLContrastStretch(0.1), 5, 19, 1, U16),
    "auto-level": job(m.CLAutoLevel(linked=False), 5, 19, 2),
    "extremes": job(m.CLAutoLevel(), image=noise(5, 27) // 2 + 9),
    "auto-gamma": job(m.CLAutoGamma(), 5, 19, 1, F32),
    "auto-threshold": exactly(m.CLAutoThreshold("otsu"), 5, 19, 1),
    "cube": job(m.CLCube(m.Cube(mask(27, 3).reshape(3, 3, 3, 3), mask(5, 3))), 3, dtype=F32),
    "tone": job(m.CLLevel(0.1, 0.9, 1.4) | m.CLModulate(110, 80, 130) | m.CLSigmoidalContrast(True, 3, 3e4), 3),
    "evaluate": job(m.CLEvaluate("xor", 999) | m.CLEvaluate("log", 3) | m.CLEvaluate("pow", 2), 3, dtype=U16),
    "tone-steps": job(m.CLBlackThreshold(0.3) | m.CLSolarize(0.76) | m.CLPosterize(6), 3),
    "paint": job(m.CLOpaquePaint("navy", "#f008", 0.3) | m.CLTint("gold") | m.CLColorize("teal", 0.2), 3),
    "byte-tables": job(m.CLGamma(1.6), 3, 71),
    "colour": job(m.CLColorMatrix(_TURNED) | m.CLColorspace("Lab"), 3, dtype=U16),
    "grey": job(m.CLColorspace("gray"), 3, channels=4),
    "profile": job(m.CLProfile(press(), "Adobe RGB") | m.CLProfile("ProPhoto"), 3),
    "output-curves": job(m.CLColorOut(matrix=np.eye(3), curves=2.2), 3),
    "darkroom": job(m.CLExposure(0.3) | m.CLToneCurve([(0, 0), (0.4, 0.5), (1, 1)]) | m.CLVibrance(), 3),
    "darkroom-bayer": job(m.CLHighlights(0.7, "lch", pattern="RGGB"), channels=1, dtype=F32),
    "vignette": job(AsMagick(m.CLVignette(0, 1, 3, 1))),
    "vignette-wide": job(m.CLVignette(0, 20, 3, 1), channels=1),
    "shade": job(m.CLShade(False, 30, 40), channels=4),
    "point-kernel": job(m.CLPointKernel("r = gain * g + x / 99.0f;", gain=0.5), 3),
    "neighbourhood-kernel": job(m.CLNeighbourhoodKernel("value = at(-2, 1);", radius=2, per_channel=True), channels=1),
    "neighbourhood-untiled": job(m.CLNeighbourhoodKernel("r = at(-40, 39).g;", radius=40, edge="tile"), 3, 19),
    "pillow-kernel": exactly(ImageFilter.SHARPEN()),
    "pillow-box": exactly(ImageFilter.BoxBlur(2)),
    "pillow-gaussian": exactly(ImageFilter.GaussianBlur(1.7), 7, 19, 1),
    "pillow-box-float": job(ImageFilter.BoxBlur((2.5, 1)), 7, 19, 1, F32),
    "pillow-box-huge": job(ImageFilter.BoxBlur((300, 0)), 1, 7, 4, F32),
    "pillow-shrink": as_pillow(sizing.resized, (19, 4), 3, (0.5, 0, 70, 19), False, height=19, width=70),
    "pillow-shrink-bytes": as_pillow(
        sizing.resized, (37, 5), 3, (0, 0, 131, 5), False, height=5, width=131, channels=1, overrides=QUICK
    ),
    "pillow-reduce": as_pillow(sizing.reduced, (3, 2), Rect(0, 0, 37, 11), "all"),
    "pillow-enlarge": as_pillow(sizing.resized, (41, 13), 2, (0, 0, 37, 11), False),
    "pillow-kernel-in-order": as_pillow(neighbours.filtered, 3, 7, 0, tuple(range(-3, 6))),
    "pillow-transform": as_pillow(
        neighbours.transformed, (21, 5), (2, 0.3, -4, 0.1, 2, 0, 0.01, 0), 2, (9,) * 4, doubles=True
    ),
    "pillow-convert": as_pillow(points.CONVERSIONS["RGB", "YCbCr"], height=3),
    "pillow-lut": exactly(_LUT, 3),
    "uyvy": job(m.Chain(), image=video.UYVY(frame_bytes(5 * 76), 37, 5)),
    "yuv420": job(m.Chain(), image=video.YUV420(frame_bytes(5 * 37 + 6 * 19), 37, 5)),
    "yuv-planes": Case(planes),
}

#: One case for each kernel entry.
EACH_ENTRY = [
    *("convolve", "fourier", "low-rank", "running-box", "motion", "rotational", "local-contrast", "wavelet"),
    *("bytes", "bytes-warp", "resize-blocks", "gather", "elliptical"),
    *("bytes-fixed-point", "bytes-own-signed", "bytes-own-wide", "bytes-resize", "partial-sums", "colour", "extremes"),
    *("flop", "roll", "transpose", "trim"),
    *("resize-down", "resize-up", "resize-long-down", "erode", "equalize", "byte-tables", "neighbourhood-kernel"),
    *("erode-small", "clahe", "canny", "distance"),
    *("median-network", "median-histogram", "median-16-bit", "yuv420", "yuv-planes"),
    *("pillow-gaussian", "pillow-box-float", "pillow-box-huge", "pillow-transform"),
    *("pillow-shrink", "pillow-shrink-bytes"),
    *("interleave", "float16"),
    "auto-gamma",
    *("selective-blur", "oil-paint"),
    *("floodfill", "deskew"),
    *("vignette", "shade"),
]
_HANDFUL = ["convolve", "fourier", "bytes", "median-histogram", "bytes-resize", "rotational", "neighbourhood-kernel"]
#: The cases to run, and those for a platform that has no code of its own.
CHOSEN, FEW = [list(CASES)] * 2 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else (EACH_ENTRY, _HANDFUL)
#: A GPU computes the others as it does "convolve".
CHOSEN_FOR_GPU = [name for name in CHOSEN if not name.startswith(("bytes", "coarse", "partial", "extremes"))]


def planned_kernels(names, device):
    """The kernels that these cases would launch."""
    kernels, make = [], plan.Kernel

    def recorded(*arguments):
        kernels.append(make(*arguments))
        return kernels[-1]

    # Plans are kept by target, so a budget that is never used twice has them made anew.
    with m.use(device.restricted(memory=next(_budgets))), mock.patch.object(plan, "Kernel", recorded):
        for name in names:
            (CASES[name].explain or CASES[name].run)()
    return kernels


def tiling_budget(case, device):
    """A memory budget under which the case takes several tiles, or None if it can't be cut."""
    budget = device.target.memory
    while case.explain:
        try:
            with m.use(device.restricted(memory=budget)):
                text = case.explain()
        except m.DeviceError:
            break
        if "counts the whole image" in text:  # the counters are larger than these images
            break
        found = re.search(r"tiles: (\d+) .* in ([\d,]+) of", text)
        if int(found[1]) > 1:
            return budget
        needed = int(found[2].replace(",", ""))
        if needed > budget:  # it has given way to a fixed block
            break
        budget = needed - 1
    return None


def assert_same_pixels(name, found, expected):
    """Devices may round a near tie differently."""
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    allowed = 0 if CASES[name].exact else 1e-5 if found.dtype.kind == "f" else 1
    np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=0, atol=allowed, err_msg=name)
