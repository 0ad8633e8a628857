"""Settings are read as Wand and ImageMagick read them."""

import numpy as np
import pytest
from wand.api import library
from wand.exceptions import WandError
from wand.image import CHANNELS, ClosedImageError, Image

from magickcl.bridges import wand as bridge
from tests.magick import MAJOR, from_wand, to_wand

pytestmark = pytest.mark.wand


@pytest.fixture
def image():
    return to_wand(np.full((4, 6, 5), 0.2), "cmyk")


def negated(image, channel):
    clone = image.clone()
    clone.negate(channel=channel)
    changed = (from_wand(clone) != from_wand(image)).any(axis=(0, 1))
    return "".join(np.array(list("rgbka"))[changed])


@pytest.mark.parametrize("channel", [None, *CHANNELS, "RGBA", "Red,Blue", "cmyk", 5])
def test_channels_are_those_that_wand_changes(image, channel):
    assert bridge.channels_of(image, channel) == negated(image, channel)


def test_the_images_own_mask_is_honoured_and_kept(image):
    if MAJOR >= 7:
        library.MagickSetImageChannelMask(image.wand, CHANNELS["green"])
    assert bridge.channels_of(image, None) == negated(image, None) == ("g" if MAJOR >= 7 else "rgbk")
    assert bridge.channels_of(image, "red") == negated(image, "red")


@pytest.mark.parametrize(("channel", "error"), [("zzz", ValueError), (-1, ValueError), (1.5, TypeError)])
def test_bad_channels_raise_as_in_wand(image, channel, error):
    for function in (negated, bridge.channels_of):
        with pytest.raises(error):
            function(image, channel)


@pytest.mark.parametrize("channel", [None, "rgb", "all_channels"])
def test_synced_tells_whether_hidden_colour_is_left_out(channel):
    image = to_wand(np.array([[[1.0, 1, 1, 0], [0, 0, 0, 1]]]))
    synced = bridge.synced(image, channel)
    image.morphology("convolve", "3x1:0.25,0.5,0.25", channel=channel)
    assert synced == (from_wand(image)[0, 1, 0] == 0)


def test_edges(image):
    assert bridge.edge_of(image) == "edge"
    for name in ("edge", "mirror", "tile", "black", "white", "gray", "transparent"):
        image.virtual_pixel = name
        assert bridge.edge_of(image) == name
    image.virtual_pixel = "dither"
    with pytest.raises(bridge.NotAccelerated, match="dither"):
        bridge.edge_of(image)


def test_artifacts_are_not_confused_with_properties(image):
    image.metadata["convolve:scale"] = "2"
    image.artifacts["convolve:bias"] = "50%"
    assert bridge.artifact(image, "convolve:bias") == "50%"
    assert bridge.artifact(image, "convolve:scale") is None


def test_deactivated_alpha_is_ignored_or_refused(image):
    bridge.require_plain(image)
    image.alpha_channel = "deactivate"
    if MAJOR < 7:
        assert not bridge.read(image).spec.alpha
    else:
        with pytest.raises(bridge.NotAccelerated, match="deactivate"):
            bridge.require_plain(image)


@pytest.mark.parametrize(
    "function",
    [
        bridge.read,
        bridge.describe,
        bridge.edge_of,
        bridge.channels_of,
        bridge.require_plain,
        lambda image: bridge.artifact(image, "name"),
        lambda image: list(bridge.frames(image)),
        Image.blur,
    ],
)
def test_closed_and_empty_images_raise_as_in_wand(image, function):
    image.close()
    with pytest.raises(ClosedImageError):
        function(image)
    with pytest.raises(WandError):
        function(Image())


def test_other_objects_are_refused():
    with pytest.raises(TypeError, match="ndarray"):
        bridge.read(np.zeros((2, 2)))


def movie(format):
    image = to_wand(np.full((4, 6, 3), 0.2))
    image.sequence.extend([to_wand(np.full((4, 6, 3), value)) for value in (0.4, 0.6)])
    return Image(blob=image.make_blob(format))


def state(image):
    return image.iterator_get(), [(frame.size, frame.signature) for frame in image.sequence]


@pytest.mark.parametrize("format", ["gif", "tiff"])
def test_frames_are_those_that_wand_resizes(format):
    ours, theirs = movie(format), movie(format)
    assert ours.animation == (format == "gif")
    theirs.resize(3, 2)
    for frame in bridge.frames(ours):
        library.MagickResizeImage(frame.wand, 3, 2, 0, 1.0)
    assert state(ours) == state(theirs)


def test_an_animation_is_untouched_if_the_loop_stops_early():
    image = movie("gif")
    for frame in bridge.frames(image):
        frame.negate()
        break
    assert state(image) == state(movie("gif"))
