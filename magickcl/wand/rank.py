"""Wand's statistics of a neighbourhood."""

from __future__ import annotations

from wand import assertions
from wand.image import STATISTIC_TYPES, BaseImage

from magickcl.bridges import wand as bridge
from magickcl.ops.statistic import MagickStatistic
from magickcl.wand.inplace import Channel, in_place


def statistic(
    image: BaseImage,
    stat: str = "undefined",
    width: int | None = None,
    height: int | None = None,
    channel: Channel = None,
) -> bool:
    """`CLStatistic` in place. As in ImageMagick, "undefined" is the mean, and a side of 0 is 1."""
    assertions.string_in_list(STATISTIC_TYPES, "wand.image.STATISTIC_TYPES", statistic=stat)
    assertions.assert_integer(width=width, height=height)
    operation = MagickStatistic(
        "mean" if stat == "undefined" else stat,
        width or 1,
        height or 1,
        edge=bridge.edge_of(image),
        channel=bridge.channels_of(image, channel),
    )
    return in_place(image, operation)
