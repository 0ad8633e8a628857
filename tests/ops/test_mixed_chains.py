"""Where families of operations meet."""

import numpy as np
import pytest
from PIL import Image

import magickcl as cl
from magickcl import CLColorspace, ImageFilter
from tests.images import assert_close, fractions, noise

MOSAIC = np.full((2, 2), 20000, np.uint16)
BALANCE = cl.CLWhiteBalance((1, 1, 1.5), pattern="RGGB")


@pytest.mark.parametrize(
    "step",
    [
        cl.CLGamma(1.2, channel="r"),
        cl.CLNegate(channel="r"),
        cl.CLOverlay(noise(3, 4, seed=1), operator="multiply", channel="r"),
        cl.CLCrop((1, 0, 5, 5)),
    ],
    ids=lambda step: type(step).__name__,
)
def test_a_step_in_lab_does_the_same_at_every_depth(step):
    image, chain = noise(5, 7), CLColorspace("Lab") | step | CLColorspace("sRGB")
    assert_close(chain.apply(image), fractions(chain.apply(np.float32(image / 255))))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_crop_in_lab_pads_as_a_separate_call_does(dtype):
    image, lab, crop = noise(5, 7, 3, dtype), cl.CLColorspace("Lab"), cl.CLCrop((-1, 0, 5, 5))
    np.testing.assert_array_equal(
        (lab | crop).apply(image)[:, 0], (cl.CLAssume("Lab") | crop).apply(lab.apply(image))[:, 0]
    )


@pytest.mark.parametrize("container", [np.asarray, Image.fromarray])
def test_a_mosaic_is_linear_in_any_container(container):
    balanced = BALANCE.apply(cl.upload(container(MOSAIC)))
    assert balanced.pillow().getpixel((1, 1)) == 30000
    assert cl.CLExposure(1).apply(balanced).numpy()[0, 0] == 40000
    assert (np.asarray((BALANCE | cl.CLOverlay(container(MOSAIC))).apply(container(MOSAIC))) == 20000).all()


def test_a_pillow_image_can_be_declared_linear():
    scan = Image.new("I;16", (2, 2), 1000)
    scan.info["icc_profile"] = b"linear"
    graded = (cl.CLAssume(space="linear") | cl.CLExposure(1)).apply(scan)
    assert (graded.mode, graded.getpixel((0, 0)), graded.info) == ("I;16", 2000, scan.info)
    with pytest.raises(ValueError, match="no mode"):
        CLColorspace("linear").apply(scan)


def test_a_kernels_offset_follows_the_depth():
    image = noise(6, 7, 1)
    deep = cl.CLDepth(np.uint16) | ImageFilter.CONTOUR | cl.CLDepth(np.uint8)
    assert_close(deep.apply(image), fractions(ImageFilter.CONTOUR().apply(image)))


def test_premultiplied_pixels_act_as_their_straight_twins():
    image = Image.new("RGBa", (1, 1), (100, 100, 100, 128))
    assert cl.upload(image).numpy().tolist() == [[[199, 199, 199, 128]]]
    assert cl.CLExposure(2).apply(image).getpixel((0, 0)) == (128,) * 4


@pytest.mark.parametrize("space", ["Lab", "sRGB"])
def test_an_output_profile_is_not_misread_as_srgb(space):
    image, wide = Image.new("RGB", (1, 1), "red"), cl.CLColorOut("Rec.2020")
    with pytest.raises(ValueError, match="CLColorOut"):
        (wide | CLColorspace(space)).apply(image)
    with pytest.raises(ValueError, match="CLColorOut"):
        CLColorspace(space).apply(wide.apply(cl.upload(image)))


def test_a_colour_key_goes_when_the_colours_change():
    image = Image.new("L", (3, 3))
    image.info["transparency"] = 0
    assert cl.CLNegate().apply(image).info == {}
    assert cl.CLCrop((0, 0, 2, 2)).apply(image).info == image.info


def test_differences_leave_an_opaque_image_visible():
    assert cl.CLStatistic("gradient").apply(Image.new("RGBA", (3, 3), "red")).getpixel((1, 1)) == (0, 0, 0, 255)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_byte_tables_give_what_the_arithmetic_gives(channels):
    image = noise(9, 333, channels)
    chain = cl.CLLevel(0.1, 0.8, 1.3) | cl.CLNegate(channel="ra") | cl.CLExposure(0.5)
    with cl.use("cpu"):
        # A crop keeps the kernel from being a table.
        computed = (cl.CLCrop((0, 0, 333, 8)) | chain).apply(image)
        assert (chain.apply(image)[:8] == computed).all()
        assert "through_tables" in chain.explain(image)


@pytest.mark.wand
@pytest.mark.parametrize("space", ["YCbCr", "YUV"])
def test_a_round_trip_through_luma_and_chroma_on_wand(space):
    from tests.magick import from_wand, to_wand

    pixels = noise(4, 5, 3, np.uint16)
    result = (CLColorspace(space) | CLColorspace("sRGB")).apply(to_wand(pixels))
    assert_close(pixels, from_wand(result))


def test_a_bare_pillow_kernel_works_as_its_instance():
    image, bare = noise(6, 7), ImageFilter.SHARPEN
    np.testing.assert_array_equal(bare.apply(image), bare().apply(image))
    np.testing.assert_array_equal(next(bare.map([image])), bare().apply(image))
    assert bare.explain(image) == bare().explain(image)
