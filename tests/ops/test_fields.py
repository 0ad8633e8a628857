import numpy as np
import pytest

from magickcl.ops.fields import check_integer, check_number


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64, np.uint8, np.int64])
def test_numpy_scalars_are_numbers_whatever_the_bounds(kind):
    assert check_number("gain", kind(2), -1e300, 1e300) == check_integer("size", kind(2), -1, 2**70) == 2


@pytest.mark.parametrize("value", [np.float32("inf"), np.float16("nan"), 10**400])
def test_numbers_must_be_finite(value):
    with pytest.raises(ValueError, match="gain must be finite"):
        check_number("gain", value)
