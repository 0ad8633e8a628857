"""The module offers what PIL.ImageFilter does."""

import inspect
import pickle

import numpy as np
import pytest
from PIL import ImageFilter as Pillow

from magickcl import ImageFilter
from tests.ops.pillow.against_pillow import assert_matches, picture

NAMES = [name for name, one in vars(Pillow).items() if isinstance(one, type) and issubclass(one, Pillow.Filter)]
ARGUMENTS = {
    "Kernel": ((3, 3), [1, 2, 1] * 3),
    "RankFilter": (3, 2),
    "BoxBlur": ((1, 2.5),),
    "Color3DLUT": (2, [0.5] * 24),
}
CONCRETE = [name for name in NAMES if name not in ("Filter", "MultibandFilter", "BuiltinFilter")]


def test_it_has_every_name():
    assert sorted(ImageFilter.__all__) == sorted(NAMES)


@pytest.mark.parametrize("name", CONCRETE)
def test_signatures_and_attributes_are_pillows(name):
    classes = getattr(ImageFilter, name), getattr(Pillow, name)
    found, expected = (
        [(one.name, one.kind, one.default) for one in inspect.signature(kind).parameters.values()] for kind in classes
    )
    assert found == expected
    ours, pillows = (kind(*ARGUMENTS.get(name, ())) for kind in classes)
    for attribute in dir(pillows):
        if not attribute.startswith("_") and not callable(getattr(pillows, attribute)):
            assert getattr(ours, attribute) == getattr(pillows, attribute)


@pytest.mark.parametrize("name", ["Kernel", "SHARPEN", "BoxBlur", "Color3DLUT"])
def test_used_filters_can_be_pickled(name):
    image, original = picture("RGB", 20, 9), getattr(ImageFilter, name)(*ARGUMENTS.get(name, ()))
    expected = image.filter(original).tobytes()
    assert image.filter(pickle.loads(pickle.dumps(original))).tobytes() == expected


@pytest.mark.parametrize("name", ["SHARPEN", "GaussianBlur", "Color3DLUT"])
def test_an_empty_image_stays_empty(name):
    found = picture("RGB", 0, 3).filter(getattr(ImageFilter, name)(*ARGUMENTS.get(name, ())))
    assert (found.mode, found.size) == ("RGB", (0, 3))


@pytest.mark.parametrize("name", NAMES)
def test_each_class_is_pillows_with_the_same_ancestors(name):
    for other in NAMES:
        if issubclass(getattr(Pillow, name), getattr(Pillow, other)):
            assert issubclass(getattr(ImageFilter, name), getattr(Pillow, other))
            assert issubclass(getattr(ImageFilter, name), getattr(ImageFilter, other))


CHANGES = [
    ("BoxBlur", "radius", [3, 1]),
    ("GaussianBlur", "radius", 5),
    ("UnsharpMask", "radius", 1),
    ("UnsharpMask", "percent", 40),
    ("UnsharpMask", "threshold", 60),
    ("RankFilter", "rank", 7),
    ("MedianFilter", "size", 5),
    ("MinFilter", "rank", 1),
    ("MaxFilter", "size", 5),
    ("ModeFilter", "size", 15),
    ("SMOOTH", "filterargs", ((3, 3), 1, 0, (1, *[0] * 8))),
]


@pytest.mark.parametrize(("name", "attribute", "value"), CHANGES)
def test_a_changed_attribute_takes_effect_but_not_in_an_earlier_chain(name, attribute, value):
    image = picture("RGB", 30, 20)
    ours, pillows = (getattr(module, name)(*ARGUMENTS.get(name, ())) for module in (ImageFilter, Pillow))
    before, chain = image.filter(ours), ours | ImageFilter.BoxBlur(0)
    setattr(ours, attribute, value)
    setattr(pillows, attribute, value)
    assert_matches(image, ours, pillows)
    assert ours.apply(image) == image.filter(ours) != before
    assert image.filter(chain) == before


@pytest.mark.parametrize(("name", "attribute", "value"), CHANGES)
def test_subclasses_work_as_in_pillow(name, attribute, value):
    def subclass(module):
        class Twice(getattr(module, name)):
            def __init__(self):
                super().__init__(*ARGUMENTS.get(name, ()))
                setattr(self, attribute, value)
                self.passes = 2

            def filter(self, image):
                for _ in range(self.passes):
                    image = super().filter(image)
                return image

        return Twice

    assert_matches(picture("RGB", 30, 20), subclass(ImageFilter), subclass(Pillow))


def test_a_bad_attribute_is_refused_when_the_filter_is_used():
    blur = ImageFilter.BoxBlur(2)
    blur.radius = -1
    with pytest.raises(ValueError, match="radius"):
        picture("L", 4, 4).filter(blur)


@pytest.mark.parametrize(("name", "radius"), [("BoxBlur", (2, 4096)), ("GaussianBlur", 1001), ("UnsharpMask", 1001)])
def test_pillow_runs_radii_that_are_past_our_limit(name, radius):
    image, ours = picture("RGB", 30, 20), getattr(ImageFilter, name)(radius)
    assert_matches(image, ours, getattr(Pillow, name)(radius))
    with pytest.raises(ValueError, match=r"only in image\.filter"):
        ours.apply(np.asarray(image))


def test_a_subclass_of_a_rank_filter_gets_one_band_at_a_time():
    from PIL import Image
    from PIL import ImageFilter as Pillows

    from magickcl import ImageFilter as Ours
    from tests.images import noise

    image = Image.fromarray(noise(9, 12))
    own = {"filter": lambda self, band: Pillows.MedianFilter.filter(self, band)}
    theirs, ours = (image.filter(type("Own", (module.MedianFilter,), own)()) for module in (Pillows, Ours))
    assert ours.tobytes() == theirs.tobytes()
