"""ImageMagick's tone curves and its adjustments of brightness, saturation and hue."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.limits import MAX_COEFFICIENTS
from magickcl.methods.magick import EPSILON, Q16, follows_magick, safe_reciprocal
from magickcl.ops.base import Operation
from magickcl.ops.choices import FunctionName, HueModel
from magickcl.ops.fields import REQUIRED, choice, flag, number, number_list
from magickcl.ops.tone_base import IntensityOperation, ToneOperation, as_rgb, gamma_encoded

# Far past any use, and low enough that products of parameters stay within float.
_LARGEST = 1e6


def _split(image: Picture, **points: float) -> dict[str, float]:
    """Each fraction of white at the picture's scale: as `name`, the nearest real, and what that leaves."""
    parts: dict[str, float] = {}
    for name, fraction in points.items():
        nearest = float(image.real.type(fraction * image.white))
        parts |= {name: nearest, f"{name}_rest": fraction * image.white - nearest}
    return parts


def straight_line(image: Picture, slope: float, offset: float) -> Picture:
    """`offset` is a fraction of white."""
    if (slope, offset) == (1, 0):
        return image
    return _line(image, slope, offset and offset * image.white, {"start": 0.0, "start_rest": 0.0})


def _line(image: Picture, slope: float, offset: float, start: dict[str, float]) -> Picture:
    return image.point(call("points/tone.tone_line", slope=slope, offset=offset, **start).with_error_gain(abs(slope)))


def _levelled(image: Picture, black: float, white: float, gamma: float, clamp: bool) -> Picture:
    start, slope = _split(image, start=black), safe_reciprocal(white - black)
    if gamma != 1:
        image = image.point(
            call("points/tone.tone_power", white=image.white, slope=slope / image.white, power=1 / gamma, **start)
        )
    elif (black, white) != (0, 1):
        image = _line(image, slope, 0.0, start)
    return image.point(call("engine/pixels.clamp_all", low=0.0, high=image.white)) if clamp else image


@dataclass(frozen=True)
class CLLevel(ToneOperation):
    """Stretch the range between two levels to run from black to white, then apply a gamma."""

    black: float = number(0.0, "the level that becomes black, as a fraction of white", -_LARGEST, _LARGEST)
    white: float | None = number(None, "the level that becomes white; by default 1 - black", -_LARGEST, _LARGEST)
    gamma: float = number(1.0, "above 1 lightens the midtones, below 1 darkens them", 1e-3, 1e3)
    _: KW_ONLY
    clamp: bool = flag(False, "limit the result to black and white, also in floats")
    inverse: bool = flag(False, "go the other way, as CLLevelize does")

    def lower(self, image: Picture) -> Picture:
        white = 1 - self.black if self.white is None else self.white
        if self.inverse:
            return _levelled(CLLevelize(self.black, white, self.gamma).lower(image), 0.0, 1.0, 1.0, self.clamp)
        return _levelled(image, self.black, white, self.gamma, self.clamp)


@dataclass(frozen=True)
class CLLevelize(ToneOperation):
    """Undo a gamma, then squeeze the range from black to white between two levels. It is the inverse of CLLevel."""

    black: float = number(0.0, "what black becomes, as a fraction of white", -_LARGEST, _LARGEST)
    white: float | None = number(None, "what white becomes; by default it stays", -_LARGEST, _LARGEST)
    gamma: float = number(1.0, "above 1 darkens the midtones, below 1 lightens them", 1e-3, 1e3)

    def lower(self, image: Picture) -> Picture:
        span = (1 if self.white is None else self.white) - self.black
        image = _levelled(image, 0.0, 1.0, 1 / self.gamma, clamp=False)
        return straight_line(image, span, self.black)


@dataclass(frozen=True)
class CLGamma(ToneOperation):
    """Raise each value to the power 1 / adjustment_value."""

    adjustment_value: float = number(1.0, "above 1 lightens the midtones, below 1 darkens them", 1e-3, 1e3)
    _: KW_ONLY
    clamp: bool = flag(False, "limit the result to black and white, also in floats")

    def lower(self, image: Picture) -> Picture:
        return _levelled(image, 0.0, 1.0, self.adjustment_value, self.clamp)


@dataclass(frozen=True)
class CLNegate(ToneOperation):
    """Replace each value with white minus that value."""

    grayscale: bool = flag(False, "change only the pixels that are grey")

    def lower(self, image: Picture) -> Picture:
        if self.grayscale:
            return image.point(call("points/tone.negate_greys", white=image.white))
        return image.point(call("points/tone.negate", white=image.white).with_error_gain(1))


@dataclass(frozen=True)
class CLThreshold(IntensityOperation):
    """Make whatever is above a level white, and the rest black."""

    threshold: float = number(0.5, "the level, as a fraction of white", -_LARGEST, _LARGEST)

    def lower(self, image: Picture) -> Picture:
        source = gamma_encoded(image) if self.by_intensity else image
        function = "points/tone.threshold_intensity" if self.by_intensity else "points/tone.threshold_each"
        # Wand scales its threshold by one more than white.
        level = _split(source, level=self.threshold * (Q16 + 1) / Q16)
        result = source.point(call(function, white=image.white, **level))
        # Black and white are the same with and without gamma.
        return image._replace(stage=result.stage).known_bilevel()


@dataclass(frozen=True)
class CLContrast(Operation):
    """Add or remove a fixed step of contrast, keeping hue and saturation."""

    sharpen: bool = flag(True, "add contrast rather than remove it")

    def prepare(self, image: Picture) -> Picture:
        return as_rgb(image)

    def lower(self, image: Picture) -> Picture:
        share, clamps = 0.5 if self.sharpen else -0.5, follows_magick(image)
        return image.point(call("points/tone.sine_contrast", per_white=1 / image.white, share=share, clamps=clamps))


@dataclass(frozen=True)
class CLBrightnessContrast(ToneOperation):
    """Shift the values, then stretch them about middle grey."""

    brightness: float = number(0.0, "the shift, in percent of white", -100, 100)
    contrast: float = number(0.0, "-100 leaves flat grey, and 100 only black and white", -100, 100)

    def lower(self, image: Picture) -> Picture:
        if not self.brightness and not self.contrast:
            return image
        slope = 1 + self.contrast / 100 if self.contrast < 0 else 100 * safe_reciprocal(100 - self.contrast)
        pivot = _split(image, start=0.5 - self.brightness / 100)
        return _line(image, slope, image.white / 2, pivot)


@dataclass(frozen=True)
class CLSigmoidalContrast(ToneOperation):
    """Add or remove contrast with an S-shaped curve that keeps black and white."""

    sharpen: bool = flag(True, "add contrast; otherwise apply the inverse curve")
    strength: float = number(0.0, "0 changes nothing, 3 is usual, and 20 is a lot", 0, 1e4)
    midpoint: float = number(Q16 / 2, "where the curve is steepest, in 16-bit levels; by default middle grey", 0, Q16)

    def lower(self, image: Picture) -> Picture:
        if self.strength < EPSILON:
            return image
        white, middle, slope = image.white, self.midpoint / Q16, self.strength / 2
        first, last = math.tanh(-slope * middle), math.tanh(slope * (1 - middle))
        if self.sharpen:
            gain = white / (last - first)
            return image.point(
                call("points/tone.sigmoid", slope=slope / white, first=first, gain=gain, **_split(image, middle=middle))
            )
        ends = {"first": first, "rise": (last - first) / white, "foot": 1 + first, "head": 1 - last}
        inverse = "points/tone.inverse_sigmoid" if follows_magick(image) else "points/tone.extended_inverse_sigmoid"
        return image.point(call(inverse, white=white, middle=middle * white, reach=white / slope, **ends))


_DEFAULT_ARGUMENTS: dict[str, tuple[float, ...]] = {
    "sinusoid": (1, 0, 0.5, 0.5),
    "arcsin": (1, 0.5, 1, 0.5),
    "arctan": (1, 0.5, 1, 0.5),
}


@dataclass(frozen=True)
class CLFunction(ToneOperation):
    """Pass each value through a polynomial, a sinusoid, an arcsine or an arctangent."""

    function: FunctionName = choice(REQUIRED, "the kind of curve", ("polynomial", *_DEFAULT_ARGUMENTS))
    arguments: tuple[float, ...] = number_list(
        (),
        "polynomial: coefficients, highest power first; sinusoid: frequency, phase in degrees, amplitude, bias; "
        "arcsin: width, centre, range, bias; arctan: slope, centre, range, bias",
        low=-_LARGEST,
        high=_LARGEST,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        least, most = (1, MAX_COEFFICIENTS) if self.function == "polynomial" else (0, 4)
        if not least <= len(self.arguments) <= most:
            raise ValueError(f"{self.function} takes {least} to {most} arguments, not {len(self.arguments)}")

    def lower(self, image: Picture) -> Picture:
        given = self.arguments
        if self.function == "polynomial" and given[-2:] == (1, 0) and not any(given[:-2]):
            return image
        white = image.white
        if self.function == "polynomial":
            scaled = [white * one for one in given]
            polynomial = call("points/tone.tone_polynomial", per_white=1 / white, coefficients=scaled, count=len(given))
            return image.point(polynomial._replace(cost=8 * len(given) if len(given) > 8 else 0))
        rate, position, size, bias = given + _DEFAULT_ARGUMENTS[self.function][len(given) :]
        if self.function == "sinusoid":
            values = {"frequency": rate / white, "phase": position / 360 % 1, "amplitude": size * white}
        elif self.function == "arctan":
            values = {"slope": math.pi * rate / white, "gain": size * white / math.pi, **_split(image, middle=position)}
        else:
            slope = safe_reciprocal(rate)
            ends = _split(image, start=position - 0.5 / slope, end=position + 0.5 / slope)
            values = {"slope": slope / white, "gain": size * white / math.pi, **ends}
        return image.point(call(f"points/tone.tone_{self.function}", bias=bias * white, **values))


@dataclass(frozen=True)
class CLModulate(Operation):
    """Scale brightness and saturation, and turn the hue."""

    mixes_channels = True

    brightness: float = number(100.0, "in percent", 0, _LARGEST)
    saturation: float = number(100.0, "in percent", 0, _LARGEST)
    hue: float = number(100.0, "100 changes nothing; 0 and 200 are half a turn", -_LARGEST, _LARGEST)
    _: KW_ONLY
    colorspace: HueModel = choice("HSL", "the model whose components are scaled; HSB is HSV", ("HSL", "HSV", "HSB"))

    def prepare(self, image: Picture) -> Picture:
        return as_rgb(image)

    def lower(self, image: Picture) -> Picture:
        turn = (self.hue - 100) / 200 % 1
        if self.brightness == 100 and (image.spec.colours == 1 or (self.saturation == 100 and not turn)):
            return image
        modulate = call(
            "points/modulate.modulate",
            white=image.white,
            brightness=self.brightness / 100,
            saturation=self.saturation / 100,
            turn=turn,
            lightness=self.colorspace == "HSL",
            turns=turn != 0,
            keeps_hue=not follows_magick(image),
        )
        # In HSL, an error near white or black can become a strong colour.
        is_linear, saturation = self.colorspace != "HSL" and not turn, self.saturation / 100
        gain = self.brightness / 100 * (saturation + abs(1 - saturation)) if is_linear else math.inf
        return image.point(modulate.with_error_gain(gain))
