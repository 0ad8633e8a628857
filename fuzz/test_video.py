"""Video frames of any size and stride."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from magickcl.video import UYVY, YUV420
from tests.images import assert_close
from tests.reference.video import padded_bytes, random_planes, to_rgb, uyvy_rows

widths, heights, paddings = st.integers(1, 300), st.integers(1, 20), st.integers(0, 9)


@given(widths, heights, paddings)
def test_uyvy(schedule, width, height, padding):
    planes = random_planes(width, height, rows_sharing=1)
    rows = uyvy_rows(*planes)
    data, stride = padded_bytes(rows, padding), rows.shape[1] + padding
    assert_close(UYVY(data, width, height, stride=stride).rgb(), to_rgb(*planes), quanta=0.501)
    with pytest.raises(ValueError, match="too short"):
        UYVY(data[: -padding - 1], width, height, stride=stride)


@given(widths, heights, paddings)
def test_420(schedule, width, height, padding):
    planes = random_planes(width, height)
    data = b"".join(padded_bytes(one, padding) for one in planes)
    strides = {"stride": width + padding, "chroma_stride": planes[1].shape[1] + padding}
    assert_close(YUV420(data, width, height, **strides).rgb(), to_rgb(*planes), quanta=0.501)
    with pytest.raises(ValueError, match="too short"):
        YUV420(data[: -padding - 1], width, height, **strides)
