"""Blur along circles about the image's centre."""

from __future__ import annotations

from dataclasses import dataclass

from magickcl.engine.gather import buffered
from magickcl.engine.picture import Picture
from magickcl.methods.edges import with_edge
from magickcl.methods.rotational import Arcs
from magickcl.ops.fields import number
from magickcl.ops.filters import LinearFilter


@dataclass(frozen=True)
class CLRotationalBlur(LinearFilter):
    """Blur along arcs about the centre, as if the image had turned during the exposure."""

    angle: float = number(0.0, "the whole sweep in degrees, half of it each way", -3600, 3600)

    def lower(self, image: Picture) -> Picture:
        if not self.angle:
            return with_edge(image, self.edge)[0]
        # Every pixel is read many times, so earlier steps are computed only once.
        return self.filtered(buffered(image), Arcs.of(image.spec.width, image.spec.height, self.angle))
