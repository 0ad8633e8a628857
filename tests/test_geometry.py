import pytest

from magickcl.geometry import GRAVITIES, numbers, parse, place, region, resized


@pytest.mark.parametrize(
    ("text", "values", "flags"),
    [
        ("0x2+1+0.05", (0, 2, 1, 0.05), "x"),
        ("100,120", (100, 120), ""),
        ("10%,90%", (10, 90), "%"),
        ("1, 2 3,-4/5", (1, 2, 3, -4, 5), ""),
        ("-10x-20", (-10, -20), "x"),
        ("100,,120", (100, None, 120), ""),
        ("+90", (90,), ""),
        ("+1+-2", (None, None, 1, -2), ""),
        ("X1e-3!", (None, 0.001), "x!"),
        (">", (), ">"),
    ],
)
def test_numbers(text, values, flags):
    assert numbers(text) == (values, frozenset(flags))


def test_left_out_numbers_take_defaults():
    assert [numbers("x0").get(position, 7) for position in range(3)] == [7, 0, 7]


@pytest.mark.parametrize("text", ["two", "1x2x3", "1.2.3", "1,2,3,4,5,6", "nan", "1e999", "1" * 300])
def test_bad_numbers(text):
    with pytest.raises(ValueError, match=r"expected numbers|too large"):
        numbers(text)


def test_parse():
    assert parse("640x480-10+20^") == (640, 480, -10, 20, frozenset("x^"))
    assert parse("+5") == (None, None, 5, None, frozenset())
    with pytest.raises(TypeError, match="as a string"):
        parse(50)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("50%", (200, 150)),
        ("100x100", (100, 75)),
        ("100x100^", (133, 100)),
        ("100x100!", (100, 100)),
        ("x30", (40, 30)),
        ("0x30", (40, 30)),
        ("800x800>", (400, 300)),
        ("1200@", (40, 30)),
        ("1200@<", (400, 300)),
        ("1:1", (300, 300)),
        ("0.01%", (1, 1)),
    ],
)
def test_resized(text, size):
    assert resized(text, 400, 300) == size


def test_region():
    assert region("100x50+10+20", 400, 300) == (10, 20, 110, 70)
    assert region("100x50-10+20", 400, 300, "SouthEast") == (310, 230, 400, 280)
    assert region("50%+0+0", 400, 300, "center") == (100, 75, 300, 225)


def test_place():
    assert place(None, (10, 10), (4, 2), 1, 2) == (1, 2)
    assert place("south_east", (10, 10), (4, 2), 1, 2) == (5, 6)
    assert place("Center", (10, 10), (14, 2)) == (-2, 4)
    with pytest.raises(ValueError, match="choose from northwest"):
        place("middle", (10, 10), (4, 2))


@pytest.mark.parametrize(
    ("function", "text", "message"),
    [
        (resized, "", "expected a geometry"),
        (resized, "big", "expected a geometry"),
        (resized, "0x0", "no size"),
        (resized, "16:0", "aspect ratio"),
        (resized, "1000000000x1000000000", "past the limit"),
        (resized, "1e308%", "past the limit"),
        (region, "10x10+400+0", "outside the 400x300 image"),
        (region, "2x2@", "several tiles"),
        (region, "1x1+1e30+0", "past the limit"),
    ],
)
def test_bad_geometry(function, text, message):
    with pytest.raises(ValueError, match=message):
        function(text, 400, 300)


RESIZES = """50% 33.3% 200x50% x50% 50x% 50%x20% 100 100x x100 100x100 100x100! 100x! x77! 100x100^ 100^ x100^
    100x100> 500x500> 500x500< 100x100< 100x500!> 100x500!< 100x100^> 16:9 1:2 1x1 100.6x100.4 200%> 50%<"""
CROPS = "50x40+10+5 50x40-10-5 500x500+3+3 50x25%+3+4 +10+20 -10-20 50x+3+3 x40+3+3 0x0+5+5 16:9+0+0 50x40+10"


def is_version_7():
    from wand.version import MAGICK_VERSION_INFO

    return MAGICK_VERSION_INFO[0] >= 7


@pytest.mark.wand
@pytest.mark.parametrize(("width", "height"), [(200, 133), (77, 300)])
def test_resized_is_imagemagicks(width, height):
    from wand.image import Image

    # Version 6 rounds an area's sides down.
    areas = ["10000@", "@5000", "90000@", "90000@>", "10000@>"] if is_version_7() else []
    for text in RESIZES.split() + areas:
        with Image(width=width, height=height, pseudo="xc:") as image:
            image.transform(resize=text)
            assert resized(text, width, height) == image.size, text


@pytest.mark.wand
@pytest.mark.parametrize("gravity", GRAVITIES)
def test_region_is_imagemagicks(gravity):
    import ctypes

    from wand.api import libmagick, library
    from wand.image import Image

    class Rectangle(ctypes.Structure):
        _fields_ = tuple((name, ctypes.c_ssize_t) for name in ("width", "height", "x", "y"))

    pointer = ctypes.c_void_p
    parse_gravity = ctypes.CFUNCTYPE(ctypes.c_uint, *[pointer] * 4)(("ParseGravityGeometry", libmagick))
    # Version 6 centres an odd size in an even one a pixel further on.
    odd_sizes = ["51x41+0+0", "1:1+0+0", "201x131-3+0"] if is_version_7() else []
    exception = libmagick.AcquireExceptionInfo()
    with Image(width=200, height=133, pseudo="xc:") as image:
        image.gravity = gravity.replace("th", "th_").rstrip("_")
        library.MagickSetImageGravity(image.wand, library.MagickGetGravity(image.wand))
        for text in CROPS.split() + odd_sizes:
            box = Rectangle()
            core = library.GetImageFromMagickWand(image.wand)
            parse_gravity(core, text.encode(), ctypes.byref(box), exception)
            right, bottom = box.x + (box.width or 200), box.y + (box.height or 133)
            expected = (max(box.x, 0), max(box.y, 0), min(right, 200), min(bottom, 133))
            assert region(text, 200, 133, gravity) == expected, text
    libmagick.DestroyExceptionInfo(exception)
