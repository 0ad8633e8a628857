"""Compositing one image onto another."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

from magickcl.calls.snapshot import snapshot
from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.limits import MAX_SIDE
from magickcl.methods import spaces
from magickcl.methods.blends import BLENDS
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.choices import Operator
from magickcl.ops.depth import CLClamp
from magickcl.ops.fields import REQUIRED, choice, custom, flag, integer, number
from magickcl.spec import Rect

# In the order of the enum in cl_programs/points/overlay.cl. A share is the part of an image that
# survives: none, all, or what lies within or without the other image.
_SHARES = _NONE, _ALL, _WITHIN, _WITHOUT = range(4)
#: Each operator's shares of the overlay and of the base.
OPERATORS = {
    **dict.fromkeys((*BLENDS, "src_over"), (_ALL, _WITHOUT)),
    "plus": (_ALL, _ALL),
    "clear": (_NONE, _NONE),
    **dict.fromkeys(("src", "copy", "replace"), (_ALL, _NONE)),
    **dict.fromkeys(("in", "src_in"), (_WITHIN, _NONE)),
    **dict.fromkeys(("out", "src_out"), (_WITHOUT, _NONE)),
    **dict.fromkeys(("atop", "src_atop"), (_WITHIN, _WITHOUT)),
    "dst": (_NONE, _ALL),
    "dst_over": (_WITHOUT, _ALL),
    "dst_in": (_NONE, _WITHIN),
    "dst_out": (_NONE, _WITHOUT),
    "dst_atop": (_WITHOUT, _WITHIN),
    "xor": (_WITHOUT, _WITHOUT),
}
_PASTES = ("copy", "replace")


@dataclass(frozen=True)
class CLOverlay(ChannelOperation):
    """Composite another image onto this one, with a Porter-Duff operator or a blend mode."""

    shares_plans = False
    mixes_channels = True

    other: Any = custom(REQUIRED, "the image to lay on top, of any kind, depth and size", snapshot)
    x: int = integer(0, "where the overlay's left edge lies", -MAX_SIDE, MAX_SIDE)
    y: int = integer(0, "where the overlay's top edge lies", -MAX_SIDE, MAX_SIDE)
    operator: Operator = choice("over", "how the two are combined", OPERATORS)
    opacity: float = number(1.0, "multiplies the overlay's alpha", 0, 1)
    _: KW_ONLY
    clip: bool = flag(False, "keep the image outside the overlay, even under operators that clear it")

    @property
    def _keeps_base(self) -> bool:
        """Whether the base survives wherever the overlay is transparent."""
        return OPERATORS[self.operator][1] in (_ALL, _WITHOUT)

    @property
    def keeps_outside(self) -> bool:
        """Whether nothing changes outside the overlay's rectangle."""
        return self._keeps_base or self.clip or self.operator in _PASTES

    def lower(self, image: Picture) -> Picture:
        top_share, base_share = OPERATORS[self.operator]
        top, base = self.top_for(image), image
        if top.spec.colours > base.spec.colours:
            base = spaces.coloured(base)
        if self._lowers_alpha(top):
            base = base.with_alpha()
        if self._keeps_base and self.opacity == 0:
            return base
        if base_share == _ALL and (top_share == _NONE or (top_share == _WITHOUT and not base.spec.alpha)):
            return base
        # A rectangle wider than the overlay is padded at every offset, so all offsets share one kernel.
        corner, size = self._corner(image), top.spec
        area = Rect(-corner[0], -corner[1], max(image.spec.width, size.width + 1), image.spec.height)
        function = call(
            "points/overlay.composite",
            opacity=self.opacity,
            white=image.white,
            per_white=1 / image.white,
            top_share=top_share,
            base_share=base_share,
            blend=BLENDS.index(self.operator) if self.operator in BLENDS else 0,
        )
        result = base.point(function, top.with_alpha().shifted(area))
        return self.confined(result, base) if self.keeps_outside and not self._keeps_base else result

    @property
    def needs_fractions(self) -> bool:
        return self.operator in BLENDS

    def added_to(self, image: Picture) -> Picture:
        result = super().added_to(image)
        if result is image or not (self.keeps_outside and image.spec.premultiplied and not image.decoded):
            return result
        # Dividing by alpha and multiplying again would not restore every premultiplied pixel.
        return self.confined(result.premultiplied(), image)

    def top_for(self, image: Picture) -> Picture:
        """The overlay, in the space, encoding and scale of `image`."""
        top = self.other.beside(image)
        if top.spec.white is None and top.spec.dtype == image.spec.dtype:
            top = top.relabelled(white=image.home.white)
        if top.spec.white is None and image.spec.white is not None:
            raise ValueError(
                f"this {top.spec.dtype} overlay has no agreed white; "
                "declare it with CLAssume(white=...).apply(magickcl.upload(overlay))"
            )
        return spaces.matched(top, image)

    def confined(self, inside: Picture, outside: Picture) -> Picture:
        """`inside` within the overlay's rectangle, and `outside` elsewhere."""
        (left, top), size = self._corner(outside), self.other.spec
        function = call("points/overlay.confine", left=left, top=top, width=size.width, height=size.height)
        return inside.point(function, outside)

    def _corner(self, image: Picture) -> tuple[int, int]:
        """No further off than just outside the image, so that coordinates can't overflow."""
        size = self.other.spec
        return min(max(self.x, -size.width), image.spec.width), min(max(self.y, -size.height), image.spec.height)

    def _lowers_alpha(self, top: Picture) -> bool:
        if self.operator in _PASTES:
            return top.spec.alpha or self.opacity < 1
        top_share, base_share = OPERATORS[self.operator]
        return not (base_share == _ALL or (base_share == _WITHOUT and top_share in (_ALL, _WITHIN)))


@dataclass(frozen=True)
class MagickComposite(CLOverlay):
    """As ImageMagick does it: the image gains no alpha, and HDRI results may be clamped."""

    clamps: bool = False
    transparency: float | None = None  # a watermark's, which is subtracted from its alpha

    def top_for(self, image: Picture) -> Picture:
        top = super().top_for(image)
        if self.transparency is None:
            return top
        top = CLClamp().lower(top) if image.spec.dtype.kind == "f" else top
        return top.with_alpha().point(call("points/overlay.fade", amount=self.transparency * top.white))

    def lower(self, image: Picture) -> Picture:
        result = super().lower(image)
        result = self.confined(CLClamp().lower(result), result) if self.clamps else result
        return result if result.spec.alpha == image.spec.alpha else result.relabelled(alpha=False)
