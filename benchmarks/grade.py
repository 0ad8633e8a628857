"""The darkroom chain's settings, and the same grade as array expressions for the peers."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

import magickcl as cl
from magickcl.methods.spaces import TO_XYZ_D50
from magickcl.spec import Array

EV, BALANCE, VIBRANCE = -0.3, (1.1, 1.0, 0.9), 40
NODES = ((0, 0), (0.25, 0.22), (0.75, 0.8), (1, 1))
GAINS = [2**EV * gain for gain in BALANCE]
TO_XYZ = TO_XYZ_D50 / TO_XYZ_D50.sum(axis=1, keepdims=True)
# Split toning's defaults: red shadows and yellow-green highlights, at half saturation.
TINTS = ((1.0, -1.0, -1.0), (0.6, 1.0, -1.0))
COMPRESS = 33 / 220


def chain() -> cl.Operation:
    sensor = cl.CLExposure(EV) | cl.CLWhiteBalance(BALANCE)
    return sensor | cl.CLToneCurve(NODES) | cl.CLVibrance(VIBRANCE) | cl.CLSplitToning()


@cache
def curve_gains(entries: int) -> Array:
    """The tone curve as a table of L′ / L."""
    lab = np.zeros((1, entries, 3), np.float32)
    lab[..., 0] = np.maximum(np.linspace(0, 100, entries), 1)
    curved = (cl.CLAssume(space="LabD50") | cl.CLToneCurve(NODES)).apply(lab)
    return curved[0, :, 0] / lab[0, :, 0]


def linear_table() -> Array:
    """From 8-bit sRGB to exposed and balanced linear light: (256, 3)."""
    encoded = np.arange(256) / 255
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    return (linear[:, None] * GAINS).astype(np.float32)


def split_toned(xp: Any, planes: list[Any]) -> list[Any]:
    high = xp.maximum(xp.maximum(planes[0], planes[1]), planes[2])
    lightness = (high + xp.minimum(xp.minimum(planes[0], planes[1]), planes[2])) * 0.5
    share = xp.clip(2 * (xp.abs(lightness - 0.5) - COMPRESS), 0, 1)
    reach = 0.5 * xp.minimum(lightness, 1 - lightness)
    tints = [
        lightness + reach * xp.where(lightness < 0.5, np.float32(low), np.float32(top))
        for low, top in zip(*TINTS, strict=True)
    ]
    return [xp.clip(plane + share * (tint - plane), 0, 1) for plane, tint in zip(planes, tints, strict=True)]
