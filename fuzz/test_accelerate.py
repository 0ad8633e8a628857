"""Under `accelerate`, Pillow's methods give Pillow's bytes for any arguments."""

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from tests.accelerated.compare import compare, picture

sizes = st.tuples(st.integers(1, 300), st.integers(1, 120))
pictures = st.builds(
    lambda mode, size, seed: picture(mode, *size, seed), st.sampled_from(["L", "RGB"]), sizes, st.integers(0, 9)
)
shares = st.one_of(st.floats(0, 1), st.sampled_from([0, 0.25, 0.5, 1]))
numbers = st.one_of(st.floats(-2, 2), st.sampled_from([0, 0.5, 1, -1]))


def box_in(image, fractions, kind=float):
    (left, right), (top, bottom) = sorted(fractions[:2]), sorted(fractions[2:])
    return tuple(kind(share * side) for share, side in zip((left, top, right, bottom), image.size * 2, strict=True))


@given(
    pictures,
    sizes,
    st.sampled_from(Image.Resampling),
    st.none() | st.tuples(*[shares] * 4),
    st.none() | st.floats(1, 3),
)
def test_resize(image, size, filter, box, gap):
    compare(lambda: image.resize(size, filter, box and box_in(image, box), gap))


@given(pictures, st.tuples(st.integers(1, 9), st.integers(1, 9)), st.none() | st.tuples(*[shares] * 4))
def test_reduce(image, factors, box):
    compare(lambda: image.reduce(factors, box and box_in(image, box, int)))


@given(pictures, st.floats(-400, 400), st.sampled_from([0, 2, 3]), st.booleans(), st.sampled_from([None, "salmon"]))
def test_rotate(image, angle, filter, expand, fill):
    compare(lambda: image.rotate(angle, filter, expand, fillcolor=fill))


@given(sizes, st.tuples(*[numbers] * 8), st.sampled_from([0, 2, 3]), st.booleans())
def test_transform(size, data, filter, perspective):
    image, method = picture("RGB", 90, 70), Image.Transform.PERSPECTIVE if perspective else Image.Transform.AFFINE
    scaled = [one * scale for one, scale in zip(data, (1, 1, 40, 1, 1, 40, 1 / 64, 1 / 64), strict=True)]
    compare(lambda: image.transform(size, method, scaled, filter))


@given(pictures, st.sampled_from([3, 5]), st.lists(numbers, min_size=25, max_size=25), st.none() | numbers, numbers)
def test_kernels(image, side, weights, scale, offset):
    compare(lambda: image.filter(ImageFilter.Kernel((side, side), weights[: side * side], scale, 50 * offset)))


@given(pictures, numbers)
def test_blend(image, alpha):
    other = picture(image.mode, *image.size, seed=11)
    compare(lambda: Image.blend(image, other, alpha))


@given(sizes, st.tuples(st.integers(-99, 99), st.integers(-99, 99)), st.sampled_from(["1", "L", "RGBA"]))
def test_paste(size, corner, mask_mode):
    def pasted():
        image = picture("RGB", 90, 70)
        image.paste(picture("RGB", *size, seed=1), corner, picture(mask_mode, *size, seed=2))
        return image

    compare(pasted)
