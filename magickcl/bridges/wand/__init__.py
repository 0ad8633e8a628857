"""The bridge to Wand, on ImageMagick 6 and 7. Importing it loads ImageMagick."""

# ruff: noqa: F401
from magickcl.bridges.wand.api import DEFAULT_CHANNELS, HDRI, MAJOR, QUANTUM, WHITE
from magickcl.bridges.wand.format import describe
from magickcl.bridges.wand.pixels import (
    WandPixels,
    edit,
    layout_for,
    layout_of,
    read,
    require_writable,
    wrap,
    write,
    write_part,
)
from magickcl.bridges.wand.settings import (
    NotAccelerated,
    artifact,
    channel_mask,
    channels_in,
    channels_of,
    edge_of,
    encodes_intensity,
    frames,
    levels_of,
    marked_upright,
    orientation_of,
    profile,
    require_plain,
    synced,
)
from magickcl.bridges.wand.steps import adapter, sources
