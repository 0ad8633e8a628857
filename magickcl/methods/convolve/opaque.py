"""Quick methods can't keep colour accurate under faint alpha. Here they get the opaque blocks of an image."""

from __future__ import annotations

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Neighbourhood, Schedule, Shift
from magickcl.engine.stencil import CPU_LANES, Footprint
from magickcl.methods.convolve.taps import is_step
from magickcl.spec import UCHAR, round_up

# Below this, planning a quick method and building its kernel would not repay themselves.
MIN_PIXELS = 1 << 17


def stored_bytes(image: Picture) -> Picture | None:
    """On a CPU: the picture if its values are the bytes of a large image, or what it was before being premultiplied."""
    if not image.on_cpu or image.real.itemsize > 4 or image.spec.width * image.spec.height < MIN_PIXELS:
        return None
    stage = image.stage
    if is_step(stage, "premultiply") and stage.inputs[0].spec.white == 255:
        image = image._replace(stage=stage.inputs[0])
    stage = image.stage
    while isinstance(stage, Shift):
        stage = stage.inputs[0]
    return image if stage.format and stage.format.dtype == UCHAR else None


def where_opaque(
    source: Picture, quick: Schedule, exact: Picture, reads: Footprint, steps: tuple[int, int], min_alpha: float
) -> Picture:
    """`exact`, a core, with `quick` in its place in the blocks for which `source` is opaque.

    Each pixel of `source` spans `steps` of the result, and `reads` is the neighbourhood that `quick` takes of it.
    """
    core = exact.stage
    assert isinstance(core, Neighbourhood)
    slow, width, height = core.schedule.retry or core.schedule, exact.spec.width, exact.spec.height
    # Even shares of the image's width, and tall enough that the margins matter little.
    widest = min(quick.block[0], slow.block[0])
    across = min(widest, round_up(-(-width // -(-width // widest)), CPU_LANES))
    schedule = quick.or_else(slow, (across, min(max(128, 2 * slow.block[1]), 2048)))
    entry = call(
        "convolve/opaque.where_opaque",
        block_width=schedule.block[0],
        block_height=schedule.block[1],
        image_width=width,
        image_height=height,
        strip_width=quick.block[0],
        step_x=steps[0],
        step_y=steps[1],
        min_alpha=min_alpha,
        **reads._asdict(),
    )
    schedule = schedule._replace(entry=entry, hooks={"quick": quick.entry})
    return exact._replace(stage=Neighbourhood(core.spec, schedule, [source.stage, core.inputs[-1]], core.edge))
