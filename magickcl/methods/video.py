"""The steps between video frames and images. Their inputs are a frame's planes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.lowering import Build
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Schedule
from magickcl.engine.stencil import CPU_LANES, GPU_LANES
from magickcl.methods import spaces
from magickcl.spec import Rect, round_up

Standard = Literal["bt601", "bt709"]
#: Each standard's weights for luma. BT.709's are as published, which ImageMagick's grey is not quite.
STANDARDS = {"bt601": spaces.LUMA_601, "bt709": (0.2126, 0.7152, 0.0722)}
# In limited range: the code of black, and how many codes luma and chroma span.
_BLACK, _LUMA_SPAN, _CHROMA_SPAN = 16, 219, 224
_NEUTRAL = 128


def _block(image: Picture, step: int) -> tuple[int, int]:
    return (1 << 16, 2) if image.on_cpu else (32 * step, 8)


@dataclass(frozen=True)
class Decoder:
    """R, G and B from planes Y, U and V at 4:2:0, or from one image of pixel pairs."""

    width: int
    standard: str
    full_range: bool  # luma runs from 0 to 255, not from 16 to 235

    def __call__(self, build: Build, image: Picture) -> Picture:
        """As a bridge's adapter. Many codes lie outside RGB, and the next step should see what rgb() would show."""
        decoded = self._decoded(image)
        clamped = decoded.clamped()
        result = build(clamped)
        is_only_stored = result.stage is clamped.stage and result.spec.dtype == image.spec.dtype  # which clamps too
        return result._replace(stage=decoded.stage) if is_only_stored else result

    def _decoded(self, image: Picture) -> Picture:
        planar = bool(image.siblings)

        def needs(area: Rect) -> tuple[Rect, ...]:
            left, top = area.x // 2, area.y // 2
            pairs = Rect(left, area.y, (area.right + 1) // 2 - left, area.height)
            chroma = pairs._replace(y=top, height=(area.bottom + 1) // 2 - top)
            return (area, chroma, chroma) if planar else (pairs,)

        defines = {"PLANAR": 1} if planar else {}
        schedule = Schedule(
            call("video/unpack.unpack_frame"), needs, _block(image, 2 * GPU_LANES), (32, 4), defines=defines
        )
        codes = image.neighbourhood(schedule, *image.siblings, width=self.width, colours=3)._replace(
            siblings=(), layout="rgb"
        )
        spans = [255] * 3 if self.full_range else [_LUMA_SPAN, _CHROMA_SPAN, _CHROMA_SPAN]
        matrix = np.linalg.inv(spaces.luma_chroma_matrix(STANDARDS[self.standard])) * 255 / spans
        return spaces.mixed(codes, matrix, -matrix @ [0 if self.full_range else _BLACK, _NEUTRAL, _NEUTRAL])


def expanded_luma(image: Picture) -> Picture:
    """Limited-range luma, stretched to run from black to white."""
    return image.point(call("points/matte.add_bias", bias=-_BLACK)).relabelled(white=_LUMA_SPAN).scaled_to(255.0)


def mixed_planes(image: Picture, rows: tuple[float, ...]) -> Picture:
    """Three planes from three, side by side in one grey image. `rows` has weights and an offset for each."""
    pitch = round_up(image.spec.width, CPU_LANES)

    def needs(area: Rect) -> tuple[Rect, ...]:
        within_one = area.x % pitch + area.width <= pitch
        return (area._replace(x=area.x % pitch) if within_one else area._replace(x=0, width=pitch),) * 3

    entry = call("video/planes.mix_planes", pitch=pitch, rows=rows)
    schedule = Schedule(entry, needs, _block(image, GPU_LANES), (32, 4))
    return image.neighbourhood(schedule, *image.siblings, width=3 * pitch)
