"""Nothing is lost or damaged in silence."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from tests.images import noise


def picture(seed=0):
    return Image.fromarray(noise(16, 24, seed=seed))


@pytest.mark.parametrize("options", ["-strip", "-quality 80", "convert -strip", "-resize 50%"])
def test_the_last_name_of_a_pattern_is_not_taken_for_the_output(cli, options):
    picture(0).save("a.jpg")
    picture(1).save("b.jpg")
    before = Path("b.jpg").read_bytes()
    assert "name the input before" in cli(f"{options} a.jpg b.jpg", status=2)
    assert Path("b.jpg").read_bytes() == before
    cli("-quality 70 a.jpg -strip b.jpg")
    assert Path("b.jpg").read_bytes() != before


@pytest.mark.parametrize("big", [False, True])
def test_a_tiff_that_is_cut_short_is_refused(cli, big):
    with tifffile.TiffWriter("pages.tif", bigtiff=big) as tiff:
        for seed in range(20):
            tiff.write(noise(16, 24, seed=seed), metadata=None)
    with tifffile.TiffFile("pages.tif") as tiff:
        half = Path("pages.tif").read_bytes()[: tiff.pages[10].offset]
    Path("pages.tif").write_bytes(half)
    assert "pages.tif: the file is cut short" in cli("mogrify -negate pages.tif", status=1)
    assert Path("pages.tif").read_bytes() == half
    cli("pages.tif[3] saved.png")
    np.testing.assert_array_equal(Image.open("saved.png"), noise(16, 24, seed=3))


@pytest.mark.parametrize("name", ["stereo.jpg", "stack.tif"])
def test_pictures_that_cannot_be_read_are_reported_and_never_replaced(cli, name):
    picture().save("stereo.jpg", "MPO", save_all=True, append_images=[picture(1), picture(2)])
    tifffile.imwrite(
        "stack.tif", np.moveaxis(noise(16, 24), 2, 0), imagej=True, truncate=True, metadata={"axes": "ZYX"}
    )
    before = Path(name).read_bytes()
    assert f"{name}: only the first of its 3 pictures" in cli(f"mogrify -negate {name}", status=1)
    assert Path(name).read_bytes() == before
    assert f"{name}: only the first of its 3 pictures" in cli(f"{name} first.png")
    assert cli(f"{name}[0] chosen.png") == ""


@pytest.mark.parametrize("depth", [8, 16])
def test_a_pngs_colour_chunks_keep_their_bytes(cli, depth):
    chunks = {
        b"gAMA": struct.pack(">I", 45455),
        b"cHRM": struct.pack(">8I", *range(30000, 30008)),
        b"cICP": b"\x0c\x0d\0\1",
    }
    info = PngImagePlugin.PngInfo()
    for name, data in chunks.items():
        info.add(name, data)
    picture().save("in.png", pnginfo=info)
    cli(f"in.png -negate -depth {depth} out.png")
    assert all(name + data in Path("out.png").read_bytes() for name, data in chunks.items())
    with Image.open("out.png") as image:
        assert image.info["gamma"] == 0.45455


def test_a_gifs_delays_are_rounded_to_the_nearest(cli):
    picture().save("in.png", save_all=True, append_images=[picture(1)], duration=17)
    cli("in.png out.gif")
    with Image.open("out.gif") as image:
        assert image.info["duration"] == 20


def test_the_help_prints_in_a_windows_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-m", "magickcl", "-help"], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"") and b"-resize" in done.stdout
