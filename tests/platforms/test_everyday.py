"""Threads, interrupts, the cache and the command line, as Windows and as ARM Linux, each with its own compiler."""

import numpy as np
import pytest
from PIL import Image

import magickcl
from tests.images import noise
from tests.platforms import guests

pytestmark = pytest.mark.platform


@pytest.mark.parametrize(
    ("start", "system"), [(guests.windows, "Windows AMD64"), (guests.aarch64, "Linux aarch64")], ids=["wine", "qemu"]
)
def test_a_new_installation(start, system, tmp_path):
    guest = start(tmp_path)
    assert guest.play("everyday", MAGICKCL_THREADS="3").split() == ["pillow", "threads", "deep_stack", "interrupt"]
    assert guest.libraries()
    assert guest.play("without_building").split() == ["pillow"]

    report = guest.python("-m", "magickcl", "doctor")
    assert system in report
    assert guest.cache.name in report
    assert "FAILED" not in report

    # 16 bits take the codecs that Pillow lacks.
    image = noise(30, 40, 1, np.uint16)[..., 0]
    Image.fromarray(image).save(tmp_path / "für dich.png")
    guest.python("-m", "magickcl", "für dich.png", "-negate", "画像.png")
    with Image.open(tmp_path / "画像.png") as result:
        np.testing.assert_array_equal(np.asarray(result), magickcl.CLNegate().apply(image))


def test_windows_has_every_c_function(tmp_path):
    """Some that C names, such as hypotf and ldexpf, are only in Microsoft's headers."""
    assert guests.windows(tmp_path).play("missing_from_ucrt").strip() == "[]"


def test_windows_ends_the_compiler_with_the_process(tmp_path):
    assert guests.windows(tmp_path).play("killed_while_building").strip() == "True"
