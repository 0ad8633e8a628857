"""The module offers what PIL.ImageFilter does."""

import inspect
import pickle

import pytest
from PIL import ImageFilter as Pillow

from magickcl import ImageFilter
from tests.imagefilter.against_pillow import picture

pytestmark = pytest.mark.bridge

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
