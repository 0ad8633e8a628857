"""Proves a device with real operations. A driver may hang or abort, so this is meant for a process of its own."""

from __future__ import annotations

import numpy as np

from magickcl.runtime.devices import Device, use

STARTED, OPENED, PASSED = "trial started", "device opened", "trial passed"


def run_trial(device: Device) -> None:
    """Raise unless the open `device` gives the right pixels."""
    from magickcl.ops.convolution import CLConvolve

    image = np.random.default_rng(0).integers(0, 64, (9, 37, 3), np.uint8) * 4
    padded = np.pad(image.astype(int), ((0, 0), (1, 1), (0, 0)), "edge")
    with use(device):
        found = CLConvolve([[1, 2, 1]]).apply(image)
    if not np.array_equal(found, (padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]) // 4):
        raise RuntimeError("a convolution gave wrong pixels")


def main(platform: str, name: str, driver: str) -> None:
    from magickcl.runtime.opencl import discovery

    print(STARTED, flush=True)
    index = [one.signature for one in discovery.candidates()].index((platform, name, driver))
    discovery.open_untried(index)
    print(OPENED, flush=True)
    run_trial(discovery.listed()[index])
    print(PASSED, flush=True)
