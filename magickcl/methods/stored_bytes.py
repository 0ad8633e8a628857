"""Whether a picture suits the quick methods for 8-bit samples."""

from __future__ import annotations

from magickcl.engine.lowering import Spending
from magickcl.engine.picture import Picture
from magickcl.spec import UCHAR

# Below this, planning a quick method and building its kernel would not repay themselves.
_MIN_PIXELS = 1 << 17


def in_byte_range(image: Picture, weight: float = 1) -> Picture | None:
    """On a CPU: the picture if it is large and its values lie in 8 bits' range, or else it before being premultiplied.

    Work that costs `weight` times as much as usual makes a smaller image count as large.
    """
    is_large = image.spec.width * image.spec.height * weight >= _MIN_PIXELS or "large image" in image.target.overrides
    if not (is_large and image.on_cpu) or image.real.itemsize > 4:
        return None
    if (straight := image.stage.straight) and straight.spec.white == 255:
        image = image._replace(stage=straight)
    return image if image.stage.is_bounded_by(UCHAR) else None


def stored_bytes(image: Picture) -> Picture | None:
    """The same, if those values are the bytes of a buffer. Methods that need this gain less than the coarse grid."""
    source = None if image.note(Spending).is_sparing else in_byte_range(image)
    held = source and source.stage.source_format
    return source if held and held.dtype == UCHAR else None
