import pickle
from fractions import Fraction

import numpy as np
import pytest

from magickcl.masks import Mask, as_mask, as_masks

NAN = float("nan")


@pytest.mark.parametrize(
    "value",
    [
        [[1, 2], [3, 4]],
        ((1.0, 2.0), (3.0, 4.0)),
        [1, 2, 3, 4],
        [np.array([1, 2]), np.array([3, 4])],
        [Fraction(1), 2, 3, 4],
        np.array([[1, 3], [2, 4]], ">u2").T,
        np.arange(1, 5, dtype=np.float32),
        "1,2,3,4",
        Mask([[1, 2], [3, 4]]),
    ],
)
def test_every_form_gives_the_same_mask(value):
    mask = as_mask(value)
    assert mask.weights.tolist() == [[1, 2], [3, 4]]
    assert mask.weights.dtype == np.float64
    assert (mask.width, mask.height, mask.x, mask.y) == (2, 2, 0, 0)
    assert hash(mask) == hash(Mask([1, 2, 3, 4]))


def test_booleans_are_weights_and_masked_entries_are_holes():
    assert as_mask(np.array([[True, False]])) == Mask([[1, 0]])
    assert as_mask(np.ma.masked_equal([[1, 9, 2]], 9)) == Mask([[1, NAN, 2]])


def test_a_mask_cannot_be_changed():
    source = np.ones((3, 3))
    mask = as_mask(source)
    source[0, 0] = 5
    assert mask.weights[0, 0] == 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        mask.weights.flags.writeable = True
    with pytest.raises(AttributeError):
        mask.x = 0


def test_equality_is_by_weights_shape_and_origin():
    assert Mask([[-0.0, -NAN, 1]]) == Mask([[0.0, NAN, 1]])
    assert len({Mask([[1, 2]]), Mask([[1], [2]]), Mask([[1, 2]], x=1), Mask([[1, 3]])}) == 4


def test_pickling_keeps_the_value_and_the_protection():
    mask = as_mask("3x2+2+1: 1,-,3 4,5,6")
    copy = pickle.loads(pickle.dumps(mask))
    assert copy == mask
    assert not copy.weights.flags.writeable


def test_reflection_turns_the_origin_too():
    assert as_mask("3x2+0+0: 1,2,3 4,5,6").reflected() == as_mask("3x2+2+1: 6,5,4 3,2,1")


@pytest.mark.parametrize(
    ("scale", "expected"),
    [("2", [-2, 4, 6]), ("!", [-0.25, 0.5, 0.75]), ("^", [-1, 0.4, 0.6]), ("50,100%", [-0.5, 2, 1.5])],
)
def test_scaling(scale, expected):
    assert Mask([[-1, 2, 3]]).scaled(scale).weights[0] == pytest.approx(expected)


@pytest.mark.parametrize(("scale", "message"), [("1,2,3", "two numbers"), ("1e308", "infinite")])
def test_bad_scales(scale, message):
    with pytest.raises(ValueError, match=message):
        Mask([9]).scaled(scale)


def test_a_list_of_masks_stays_a_list():
    masks = as_masks("Sobel:>")
    assert as_masks(list(masks)) == masks
    with pytest.raises(ValueError, match="list of 4 kernels"):
        as_mask(masks)


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ([], ValueError, "empty"),
        ([[]], ValueError, "empty"),
        ([[1, 2], [3]], ValueError, "row 2 has 1 values and row 1 has 2"),
        ([[1, 2], 3], ValueError, "row 2 of the mask is 3"),
        ([1, [2, 3]], ValueError, "mixes numbers and lists"),
        ([1, 2, 1], ValueError, "must be square"),
        ([[[1]]], ValueError, "two dimensions"),
        (np.ones((3, 3, 3)), ValueError, r"shape \(3, 3, 3\)"),
        ([[1, 2], [float("inf"), 1]], ValueError, "row 2, column 1 is infinite"),
        ([[10**400]], ValueError, "infinite"),
        ([[NAN, NAN]], ValueError, "only holes"),
        ([[1j]], TypeError, "complex"),
        ([["1"]], TypeError, "text"),
        ([[1, None]], TypeError, "row 1, column 2 is None"),
        (None, TypeError, "not NoneType"),
        (3, TypeError, "not int"),
        (range(10**12), TypeError, "not range"),
        ([[0] * 10**5] * 10**5, ValueError, "limit"),
        (np.broadcast_to(np.uint8(1), (10**6, 10**6)), ValueError, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_masks_say_what_is_wrong(value, error, message):
    with pytest.raises(error, match=message):
        as_mask(value)
