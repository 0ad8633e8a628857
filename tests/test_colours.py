import pytest

from magickcl import colours


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("None", (0, 0, 0, 0)),
        (" Light Blue ", (173, 216, 230, 255)),
        ("gray50", (127, 127, 127, 255)),
        ("#fff0", (255, 255, 255, 0)),
        ("#111122223333", (17, 34, 51, 255)),
        ("rgba(0, 51, 100%, .2)", (0, 51, 255, 51)),
        ("rgb(1 2 3 / 20%)", (1, 2, 3, 51)),
        ("graya(20%,0.2)", (51, 51, 51, 51)),
        ("hsl(480,100%,50%)", (0, 255, 0, 255)),
        ("hsb(240,100%,20%)", (0, 0, 51, 255)),
        ("cmyk(0,100%,255,20%)", (204, 0, 0, 255)),
    ],
)
def test_a_colour_keeps_its_alpha(text, expected):
    assert [255 * level for level in colours.parse(text)] == pytest.approx(expected)


@pytest.mark.parametrize(
    "text", ["", "whit", "#12345", "#ggg", "rgb(1,2)", "rgb(1,2,x)", "gray101", "red5", "lab(1,2,3)"]
)
def test_a_mistake_is_named(text):
    with pytest.raises(ValueError, match="expected a colour"):
        colours.parse(text)


@pytest.mark.wand
def test_every_name_means_what_it_does_to_imagemagick():
    from PIL import ImageColor
    from wand.color import Color

    shades = [f"{one.partition(':')[0]}{number}" for one in colours._SHADES.split() for number in range(1, 5)]
    names = {*ImageColor.colormap, *colours._NAMES, *shades, *(f"gray{number}" for number in range(101))}
    for name in names - {"rebeccapurple"}:  # which ImageMagick 6 lacks
        with Color(name) as theirs:
            assert colours.parse(name) == pytest.approx((theirs.red, theirs.green, theirs.blue, theirs.alpha)), name
