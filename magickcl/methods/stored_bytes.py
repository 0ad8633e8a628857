"""Whether a picture suits the quick methods that compute on 8-bit samples as they are stored."""

from __future__ import annotations

from magickcl.engine.picture import Picture
from magickcl.spec import UCHAR

# Below this, planning a quick method and building its kernel would not repay themselves.
_MIN_PIXELS = 1 << 17


def stored_bytes(image: Picture, weight: float = 1) -> Picture | None:
    """On a CPU: the picture if its values are the bytes of a large image, or what it was before being premultiplied.

    Work that costs `weight` times as much as usual makes a smaller image count as large.
    """
    is_large = image.spec.width * image.spec.height * weight >= _MIN_PIXELS or "large image" in image.target.overrides
    if not (is_large and image.on_cpu) or image.real.itemsize > 4:
        return None
    if (straight := image.stage.straight) and straight.spec.white == 255:
        image = image._replace(stage=straight)
    held = image.stage.source_format
    return image if held and held.dtype == UCHAR else None
