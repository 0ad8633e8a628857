"""What is timed: every operation, with typical settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from PIL import ImageFilter as PillowFilter

import magickcl as cl
from benchmarks import grade, warps
from benchmarks.inputs import photograph, sticker
from magickcl import video
from magickcl.masks import as_mask, blur_weights
from magickcl.profiles import named
from magickcl.spec import Array
from tests import icc

Parameters = dict[str, Any]
#: The example of docs/custom-kernels.md.
BILATERAL = """
float3 centre = (float3)(r, g, b), sum = 0;
float total = 0;
for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
        float3 other = (float3)(at(dx, dy).r, at(dx, dy).g, at(dx, dy).b), gap = other - centre;
        float weight = exp(-dot(gap, gap) / (2 * colour * colour) - (dx * dx + dy * dy) / (2 * space * space));
        sum += weight * other;
        total += weight;
    }
r = sum.x / total; g = sum.y / total; b = sum.z / total;
"""


@dataclass
class Task:
    """A workload, made concrete for one input."""

    operation: cl.Operation
    kind: str = ""  # the function of the peers that does the same
    parameters: Parameters = field(default_factory=dict)
    wand: tuple[str, Parameters] | None = None  # our function, and Wand's method of the same name
    margin: int = 0  # border that isn't compared, since peers' edge rules differ
    tolerance: float = 2.0  # in 255ths of white; a peer that is further off computes something else
    agreeing: float = 0.999  # the share of samples that must be within that
    peers_white: float = 1.0  # for float results that peers give in other units
    taps: int = 0  # multiply-adds for each sample, where that is the limit
    by_alpha: bool = False  # peers must weight colour by alpha, each through its function `by_alpha`
    frame: Callable[[Array], Any] | None = None  # for video: what the array's bytes are to us


@dataclass
class Workload:
    family: str
    name: str
    task: Callable[[Array], Task]
    channels: tuple[int, ...] = (1, 3, 4)
    dtypes: tuple[str, ...] = ("uint8", "uint16", "float32")
    neighbourhood: bool = True
    pixels: Callable[[int, int, int, str], Array] = photograph


def _dense(side: int, matte: bool) -> Callable[[Array], Task]:
    mask = np.random.default_rng(side).random((side, side))
    mask /= mask.sum()
    wand = ("convolve", {"mask": mask}) if matte else None
    taps = side * side if side < 12 else 0
    return lambda _: Task(cl.CLConvolve(mask, matte=matte), "convolve", {"mask": mask}, wand, side // 2, taps=taps)


def _method(name: str, /, kind: str = "", margin: int = 0, peers: Parameters | None = None, **options: Any) -> Any:
    """One of Wand's methods, and the class that has its name and parameters."""
    operation = getattr(cl, "CL" + name.title().replace("_", ""))
    own = options | ({"fuzz": options["fuzz"] / 65535} if "fuzz" in options else {})  # Wand takes a level.
    return lambda _: Task(operation(**own), kind, peers or options, (name, options), margin)


def _like(kind: str, task: Callable[[Array], Task], **changes: Any) -> Callable[[Array], Task]:
    """For an operation that peers lack: they get it as its mask or as a table, worked out beforehand."""

    def made(array: Array) -> Task:
        own = task(array)
        if kind != "convolve":
            return replace(own, kind=kind, parameters={"curve": own.operation}, **changes)
        impulse = np.pad(np.ones((1, 1), np.float32), 40)
        mask = own.operation.apply(impulse)[::-1, ::-1]
        reach = int(abs(np.argwhere(mask) - 40).max())
        mask = mask[40 - reach : 41 + reach, 40 - reach : 41 + reach]
        return replace(own, kind=kind, parameters={"mask": mask}, margin=reach, **changes)

    return made


def _pillow(name: str, kind: str, margin: int, *arguments: Any, **peers: Any) -> Callable[[Array], Task]:
    """One of the drop-in filters."""
    theirs = getattr(PillowFilter, name)(*arguments)
    return lambda _: Task(getattr(cl.ImageFilter, name)(*arguments), kind, peers | {"_pillow": theirs}, None, margin)


def _resize(factor: float, filter: str) -> Callable[[Array], Task]:
    def task(array: Array) -> Task:
        size = (max(1, int(array.shape[1] * factor)), max(1, int(array.shape[0] * factor)))
        wand = ("resize", {"width": size[0], "height": size[1], "filter": filter})
        return Task(cl.CLResize(size, filter), "resize", {"size": size, "filter": filter}, wand, 8, 3)

    return task


def _crop(array: Array) -> Task:
    height, width = array.shape[:2]
    box = (width // 9, height // 9, width, height)
    return Task(cl.CLCrop(box), "crop", {"box": box}, ("crop", {"left": box[0], "top": box[1]}))


def _over(array: Array) -> Task:
    other = sticker(array.shape[1], array.shape[0], array.dtype.name)
    return Task(cl.CLOverlay(other), "over", {"other": other}, ("composite", {"image": other}))


def _layer(operator: str, sigma: float) -> Callable[[Array], Task]:
    """A blur laid on its input. Under `over` it has a mask."""

    def task(array: Array) -> Task:
        mask = sticker(array.shape[1], array.shape[0], "uint8")[..., 3] if operator == "over" else None
        peers = {"sigma": sigma, "weights": blur_weights(0, sigma), "mask": mask}
        return Task(cl.CLLayer(cl.CLBlur(sigma=sigma), operator, mask), "layer", peers)

    return task


def _vignette(sigma: float, array: Array) -> Task:
    inset = min(50, min(array.shape[:2]) // 4)
    task: Task = _method("vignette", sigma=sigma, x=inset, y=inset)(array)
    return task


def _five(array: Array) -> Task:
    """Crop, halve, convolve, desaturate in HSV, and overlay."""
    height, width = (max(2, side * 9 // 20 * 2) for side in array.shape[:2])
    box, size = (0, 0, width, height), (width // 2, height // 2)
    mask = np.random.default_rng(5).random((5, 5))
    mask /= mask.sum()
    other = sticker(max(1, size[0] // 2), max(1, size[1] // 2), array.dtype.name)
    chain = cl.CLCrop(box) | cl.CLResize(size, "box") | cl.CLConvolve(mask)
    chain |= cl.CLModulate(95, 70, colorspace="HSV") | cl.CLOverlay(other)
    parameters = {"box": box, "size": size, "mask": mask, "gains": (1, 0.7, 0.95), "other": other}
    # Peers round to 8 bits after each step, hue included.
    return Task(chain, "five", parameters, margin=3, tolerance=8)


def _simple(operation: Callable[[], cl.Operation], kind: str = "", **task: Any) -> Callable[[Array], Task]:
    return lambda _: Task(operation(), kind, **task)


def _convolutions() -> Iterator[Workload]:
    for side in (3, 5, 7, 9, 11, 15, 31, 63, 127, 255):
        family = "convolve" if side <= 9 else "medium masks" if side <= 31 else "large masks"
        yield Workload(family, f"dense {side}", _dense(side, True))
        yield Workload(family, f"dense {side}, no matte", _dense(side, False), channels=(4,))
    for sigma in (2, 10, 30, 100):
        weights = blur_weights(0, sigma)
        peers = {"sigma": sigma, "weights": weights}
        yield Workload("gaussian", f"blur σ={sigma}", _method("blur", "blur", 0, peers, sigma=sigma))


def _translucent() -> Iterator[Workload]:
    """Alpha that varies everywhere, which is our slowest case."""
    for one in _convolutions():
        if one.name in ("dense 3", "dense 9", "dense 31", "dense 127", "blur σ=2", "blur σ=10"):
            yield Workload(
                "translucent",
                f"translucent {one.name}",
                lambda array, task=one.task: replace(task(array), by_alpha=True, wand=None),
                channels=(4,),
                pixels=lambda width, height, _, dtype: sticker(width, height, dtype),
            )


def _structured_masks() -> Iterator[Workload]:
    def convolve(mask: Array, kind: str = "convolve", **peers: Any) -> Callable[[Array], Task]:
        # Those with negative weights sum to zero.
        mask = mask / mask.sum() if mask.min() >= 0 else mask
        return lambda _: Task(cl.CLConvolve(mask, normalize=False), kind, peers or {"mask": mask}, None, len(mask) // 2)

    def bell(sigma: float) -> Array:
        weights: Array = np.exp(-(x**2 + y**2) / (2 * sigma**2))
        return weights / float(weights.sum())

    y, x = np.ogrid[-10:11, -10:11]
    tasks = {f"box {side}": convolve(np.ones((side, side)), "box", radius=side // 2) for side in (15, 63, 255)}
    tasks |= {f"Disk:{radius}": convolve(np.nan_to_num(as_mask(f"Disk:{radius}").weights)) for radius in (7, 15)}
    tasks["difference of Gaussians 21"] = convolve(bell(2) - bell(3.2))
    tasks["Gabor 21"] = convolve(bell(3.5) * np.sin(0.5 * x + 0.3 * y))
    for name, task in tasks.items():
        yield Workload("structured masks", name, task)


def _linear() -> Iterator[Workload]:
    weights = blur_weights(0, 2)
    unsharp = _method("unsharp_mask", "unsharp", 0, {"sigma": 2, "weights": weights}, sigma=2)
    yield Workload("linear", "unsharp_mask", unsharp)
    settings: dict[str, Parameters] = {
        "gaussian_blur": {"sigma": 2},
        "sharpen": {"sigma": 1},
        "edge": {"radius": 1},
        "emboss": {"sigma": 1},
        "motion_blur": {"sigma": 6, "angle": 30},
        "rotational_blur": {"angle": 3},
        "local_contrast": {},
        "wavelet_denoise": {"threshold": 0.05},
    }
    for name, options in settings.items():
        task = _method(name, **options)
        is_one_mask = name in ("sharpen", "edge", "motion_blur")
        if name == "gaussian_blur":
            task = _method(name, "blur", 0, {"sigma": 2, "weights": weights}, **options)
        yield Workload("linear", name, _like("convolve", task) if is_one_mask else task, channels=(1, 3))
    yield Workload("linear", "gradient", _simple(cl.CLGradient, "gradient", margin=1), channels=(1, 3))


def _non_linear() -> Iterator[Workload]:
    for side in (3, 5, 15, 101):
        dtypes = ("uint8", "uint16", "float32") if side <= 5 else ("uint8",)
        yield Workload(
            "rank", f"MedianFilter {side}", _pillow("MedianFilter", "median", 0, side, side=side), dtypes=dtypes
        )
    for side in (3, 15, 101):
        yield Workload("rank", f"MaxFilter {side}", _pillow("MaxFilter", "maximum", 0, side, side=side))
    yield Workload("rank", "ModeFilter 5", _pillow("ModeFilter", "", 0, 5), dtypes=("uint8",))
    yield Workload(
        "rank", "statistic median 3", _method("statistic", "median", 0, {"side": 3}, stat="median", width=3, height=3)
    )
    for method, kernel in (("dilate", "Disk:5"), ("open", "Square:2")):
        shape = ~np.isnan(as_mask(kernel).weights)
        task = _method("morphology", "morphology", 0, {"method": method, "shape": shape}, method=method, kernel=kernel)
        yield Workload("morphology", f"{method} {kernel}", task)
    snippet = partial(cl.CLNeighbourhoodKernel, BILATERAL, radius=4, colour=0.1, space=3)
    yield Workload("custom", "bilateral snippet 9", _simple(snippet), channels=(3,))
    for sigma in (10, 100):
        yield Workload("effects", f"vignette σ={sigma}", partial(_vignette, sigma), channels=(3,))
    yield Workload("effects", "shade", _method("shade", azimuth=120, elevation=45), channels=(1, 3))
    yield Workload("effects", "charcoal", _method("charcoal", radius=1, sigma=1), channels=(1, 3))
    yield Workload("effects", "shadow", _method("shadow", alpha=80, sigma=5), channels=(4,))
    yield Workload("morphology", "despeckle", _method("despeckle"), channels=(1, 3))
    in_levels = ("selective_blur", {"sigma": 1.5, "threshold": 6000})
    selective = _simple(partial(cl.CLSelectiveBlur, sigma=1.5, threshold=6000 / 65535), wand=in_levels)
    yield Workload("adaptive", "selective_blur", selective, channels=(1, 3))
    adaptive: dict[str, Parameters] = {
        "enhance": {},
        "kuwahara": {"radius": 3},
        "oil_paint": {"radius": 3},
        "mode": {"width": 5},
        "adaptive_blur": {"sigma": 2},
        "adaptive_sharpen": {"sigma": 2},
    }
    for name, options in adaptive.items():
        yield Workload("adaptive", name, _method(name, **options), channels=(1, 3))


def _analysis() -> Iterator[Workload]:
    """Each library has its own variant of these, so their results need only be alike."""

    def alike(task: Callable[[Array], Task], **loosened: float) -> Callable[[Array], Task]:
        return lambda array: replace(task(array), **loosened)

    def distance(kernel: str, metric: str, array: Array) -> Task:
        operation, wand = cl.CLMorphology("distance", kernel), ("morphology", {"method": "distance", "kernel": kernel})
        if metric == "manhattan":
            return Task(operation, "distance", {"metric": metric}, wand)
        return Task(cl.CLDepth("float32") | operation, "distance", {"metric": metric}, wand, 0, 8, peers_white=1000)

    def shapes(width: int, height: int, channels: int, dtype: str) -> Array:
        return cl.CLThreshold(0.3).apply(photograph(width, height, channels, dtype))

    eight = ("uint8",)
    for side in (5, 9, 21):
        task = _method("bilateral_blur", "bilateral", side, width=side, intensity=25, spatial=side / 4)
        yield Workload(
            "analysis", f"bilateral {side}", alike(task, tolerance=8, agreeing=0.99), (1, 3), ("uint8", "float32")
        )
    task = _method("clahe", "clahe", width=0, height=0, number_bins=256, clip_limit=3)
    yield Workload("analysis", "clahe", alike(task, tolerance=12, agreeing=0.95), (1, 3), eight)
    yield Workload("analysis", "canny", alike(_method("canny", "canny", sigma=1), agreeing=0.85), (1, 3), eight)
    for side in (11, 51):
        window = {"width": side, "height": side, "offset": -2698}
        operation = partial(cl.CLAdaptiveThreshold, side, side, -2698 / 65535)
        task = _simple(operation, "local_threshold", parameters=window, wand=("adaptive_threshold", window))
        yield Workload("analysis", f"adaptive_threshold {side}", alike(task, agreeing=0.99), (1,), eight)
    for kernel, metric in (
        ("Manhattan:1,257", "manhattan"),
        ("Euclidean:1,65.535", "3x3"),
        ("Euclidean:2,65.535", "5x5"),
    ):
        yield Workload("analysis", f"distance {metric}", partial(distance, kernel, metric), (1,), eight, pixels=shapes)


def _drop_in() -> Iterator[Workload]:
    eight = ("uint8",)
    for name in ("SMOOTH", "SMOOTH_MORE"):
        size, scale, _, values = getattr(PillowFilter, name).filterargs
        mask = np.reshape(values, size) / scale
        yield Workload("ImageFilter", name, _pillow(name, "convolve", 2, mask=mask), dtypes=eight)
    for radius in (7, 50):
        yield Workload(
            "ImageFilter", f"BoxBlur {radius}", _pillow("BoxBlur", "box", 0, radius, radius=radius), dtypes=eight
        )
    for sigma in (2, 10):
        task = _pillow("GaussianBlur", "blur", 3 * sigma, sigma, sigma=sigma, weights=blur_weights(3 * sigma, sigma))
        yield Workload("ImageFilter", f"GaussianBlur {sigma}", task, dtypes=eight)
    yield Workload("ImageFilter", "UnsharpMask", _pillow("UnsharpMask", "", 0), dtypes=eight)
    table = PillowFilter.Color3DLUT.generate(17, lambda r, g, b: (r**0.8, (g + b) / 2, b * b)).table
    yield Workload("ImageFilter", "Color3DLUT", _pillow("Color3DLUT", "", 0, 17, table), (3, 4), eight, False)


def _geometry_and_colour() -> Iterator[Workload]:
    yield Workload("resize", "lanczos to 1/4", _resize(0.25, "lanczos"))
    yield Workload("resize", "box to 1/2", _resize(0.5, "box"))
    yield Workload("resize", "lanczos to 3/2", _resize(1.5, "lanczos"))
    yield Workload("copy", "crop", _crop, neighbourhood=False)
    for name in ("flip", "flop", "transpose"):
        yield Workload("copy", name, _method(name, name), neighbourhood=False)
    yield Workload("copy", "negate", _method("negate", "negate"), (1, 3), neighbourhood=False)
    yield Workload("colour", "over", _over, (3, 4), neighbourhood=False)
    for sigma in (2, 8):
        yield Workload("layers", f"masked blur σ={sigma}", _layer("over", sigma), (1, 3))
        yield Workload("layers", f"minus blur σ={sigma}", _layer("minus_src", sigma), (1, 3))
    for space, kind in (("HSV", "hsv"), ("gray", "gray"), ("Lab", "lab"), ("YCbCr", "ycbcr")):
        wand = ("transform_colorspace", {"colorspace_type": space.lower()})
        task = _simple(lambda space=space: cl.CLColorspace(space), kind, wand=wand, tolerance=3)
        yield Workload("colour", f"to {space}", task, (3,), ("uint8",), False)
    sepia = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]]
    yield Workload("colour", "color_matrix", _method("color_matrix", "matrix", matrix=sepia), (3,), neighbourhood=False)


def _profiles() -> Iterator[Workload]:
    def converted(names: tuple[str, str], array: Array) -> Task:
        made = {"table": icc.scanner, "CMYK": icc.press}
        source, target = (made[name]() if name in made else named(name) for name in names)
        start = cl.CLAssume("CMYK" if array.shape[2] == 4 else None)
        # ImageCms interpolates across the edge of sRGB's gamut.
        return Task(start | cl.CLProfile(target, source), "profile", {"source": source, "target": target}, tolerance=8)

    def inks(width: int, height: int, channels: int, dtype: str) -> Array:
        return cl.CLProfile(icc.press()).apply(photograph(width, height, 3, dtype))

    for names in (("Display P3", "sRGB"), ("Adobe RGB", "sRGB"), ("table", "sRGB"), ("sRGB", "CMYK")):
        yield Workload("profiles", " to ".join(names), partial(converted, names), (3,), ("uint8",), False)
    yield Workload("profiles", "CMYK to sRGB", partial(converted, ("CMYK", "sRGB")), (4,), ("uint8",), False, inks)


def _warps() -> Iterator[Workload]:
    def bilinear(tilt: float, array: Array) -> Task:
        matrix = warps.projection(array, tilt)
        operation = cl.CLDistort("perspective_projection", matrix.ravel()[:8].tolist(), filter="point")
        return Task(operation, "warp", {"matrix": warps.between_centres(matrix)}, tolerance=4)

    for name, tilt in (("affine", 0.0), ("perspective", 0.2)):
        yield Workload("warps", f"bilinear {name}", partial(bilinear, tilt), (1, 3))
    for name, (method, options) in warps.METHODS.items():
        yield Workload("warps", name, _method(method, **options), (3, 4))


def _video() -> Iterator[Workload]:
    def packed(array: Array) -> Any:
        return video.UYVY(array, array.shape[1], len(array))

    def planar(array: Array) -> Any:
        return video.YUV420(array, array.shape[1], len(array) * 2 // 3)

    for name, frame, channels in (("uyvy", packed, 2), ("i420", planar, 1)):
        yield Workload("video", f"{name} to RGB", _simple(cl.Chain, name, frame=frame), (channels,), ("uint8",), False)


def _tone() -> Iterator[Workload]:
    settings: dict[str, Parameters] = {
        "level": {"black": 0.1, "white": 0.9, "gamma": 1.2},
        "gamma": {"adjustment_value": 1.8},
        "brightness_contrast": {"brightness": 5, "contrast": 20},
        "sigmoidal_contrast": {"strength": 5, "midpoint": 32768},
        "function": {"function": "polynomial", "arguments": [-1, 2, 0]},
    }
    for name, options in settings.items():
        # A curve of 8-bit values is a look-up table to every peer.
        yield Workload("tone", name, _like("curve", _method(name, **options)), (1, 3), neighbourhood=False)
    yield Workload("tone", "modulate", _like("cube", _method("modulate", saturation=120)), (3, 4), neighbourhood=False)
    paints = {
        "evaluate": {"operator": "log", "value": 5},
        "posterize": {"levels": 6},
        "black_threshold": {"threshold": "gray30"},
        "colorize": {"color": "gold", "alpha": "gray30"},
        "tint": {"color": "gold", "alpha": "white"},
        "sepia_tone": {},
        "opaque_paint": {"target": "white", "fill": "teal", "fuzz": 9000},
        "transparent_color": {"color": "white", "alpha": 0, "fuzz": 9000},
    }
    for name, options in paints.items():
        task = _method(name, **options)
        is_curve = name in ("evaluate", "posterize", "colorize", "tint")
        yield Workload("paint", name, _like("curve", task) if is_curve else task, (3,), neighbourhood=False)
    for name in ("threshold", "equalize", "auto_level", "auto_threshold"):
        yield Workload("tone", name, _method(name, name), (1, 3), neighbourhood=False)
    for name in ("contrast", "normalize", "auto_gamma"):
        yield Workload("tone", name, _method(name), (1, 3), neighbourhood=False)
    ramp, lattice = np.linspace(0, 1, 256)[None, :, None] ** np.array([0.7, 1, 1.4]), np.indices((33,) * 3).T / 32
    yield Workload("tables", "clut", _like("curve", _simple(partial(cl.CLClut, ramp))), (3,), neighbourhood=False)
    cube = partial(cl.CLCube, cl.Cube(0.7 * lattice**0.8 + 0.3 * lattice[..., ::-1]))
    yield Workload("tables", "cube", _like("cube", _simple(cube)), (3,), neighbourhood=False)
    stretch = _method("linear_stretch", black_point=0.02, white_point=0.02)
    yield Workload("tone", "linear_stretch", stretch, (1, 3), neighbourhood=False)
    yield Workload(
        "tone", "contrast_stretch", _method("contrast_stretch", black_point=0.05), (1, 3), neighbourhood=False
    )


def _darkroom() -> Iterator[Workload]:
    yield Workload("chains", "five operations", _five, (3,), ("uint8", "float32"))
    yield Workload("chains", "grade", _simple(grade.chain, "graded", tolerance=12), (3,), ("uint8",), False)
    for step in (
        cl.CLExposure(0.5),
        cl.CLWhiteBalance((1.1, 1, 0.9)),
        cl.CLHighlights(0.8, "lch"),
        cl.CLFilmInvert(),
        cl.CLVibrance(50),
        cl.CLColisa(0.2, 0.1, 0.1),
        cl.CLColorCorrection(10, 10),
        cl.CLColorContrast(1.3),
        cl.CLLabColorize(0.1),
        cl.CLSplitToning(),
        cl.CLLabLevels(0.1, 0.45, 0.9),
        cl.CLZoneSystem((0, 0.35, -1, 1)),
        cl.CLToneCurve(grade.NODES),
        cl.CLColorOut("Display P3"),
        cl.CLOverexposed(),
    ):
        kind = "curve" if isinstance(step, cl.CLExposure | cl.CLWhiteBalance | cl.CLFilmInvert) else "cube"
        task = _like(kind, _simple(lambda step=step: step))
        yield Workload("darkroom", type(step).__name__, task, (3, 4), neighbourhood=False)


def workloads() -> list[Workload]:
    filters = (_convolutions, _translucent, _structured_masks, _linear, _non_linear, _analysis, _drop_in)
    families = (*filters, _geometry_and_colour, _profiles, _warps, _video, _tone, _darkroom)
    return [workload for family in families for workload in family()]
