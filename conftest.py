"""Fixtures and Hypothesis settings for tests/ and fuzz/."""

import os

import pytest
from hypothesis import HealthCheck, settings

import magickcl
from magickcl.runtime.devices import built_in

# The `schedule` fixture only picks a device, so examples may share it. A first example includes a build.
_SHARED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=25, derandomize=True, **_SHARED)
settings.register_profile("long", max_examples=1000, derandomize=False, print_blob=True, **_SHARED)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def device_for(schedule):
    """A real device of that kind if there is one. Otherwise an OpenCL one imitates it: for "tiles", a modest GPU."""
    wanted = os.environ.get("MAGICKCL_DEVICE", "").lower()
    if schedule == "strips" and wanted in ("", "gpu"):
        return built_in()
    listed = [one for one in magickcl.devices() if wanted in f"{one.kind} {one}".lower()]
    for device in listed:
        if device.target.schedule == schedule:
            return device
    if schedule == "strips":
        return listed[0].restricted(schedule="strips", shares_host_memory=True, units=2)
    with_driver = [one for one in listed if one.target.device is not None] or [opencl_device()]
    return with_driver[0].restricted(schedule="tiles", local_memory=32 << 10, max_group=256)


def opencl_device():
    """The best device that has a driver. Only outside CI may there be none."""
    found = [one for one in magickcl.devices() if one.target.device is not None]
    if not found and os.environ.get("CI") != "true":
        pytest.skip("this needs an OpenCL device")
    return found[0]


@pytest.fixture(params=["strips", "tiles"])
def schedule(request):
    """Runs a test once on each schedule, and is the device in use."""
    device = device_for(request.param)
    with magickcl.use(device):
        yield device
