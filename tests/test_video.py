"""Video frames against float64 formulas and OpenCV."""

import cv2
import numpy as np
import pytest

import magickcl
from magickcl import CLConvolve, CLCrop, CLOverlay, CLResize
from magickcl.calls import dispatch
from magickcl.video import UYVY, YUV420, rgb_to_yuv
from tests.images import assert_close, noise
from tests.reference.resize import resize
from tests.reference.video import padded_bytes, random_planes, to_rgb, uyvy_rows


def frame_of(kind, width, height, **options):
    planes = random_planes(width, height, rows_sharing=1 if kind is UYVY else 2)
    data = uyvy_rows(*planes).tobytes() if kind is UYVY else b"".join(one.tobytes() for one in planes)
    return kind(data, width, height, **options), planes


@pytest.mark.parametrize("kind", [UYVY, YUV420])
def test_rgb(schedule, kind):
    for size in [(1, 1), (2, 2), (33, 7), (64, 16), (531, 19)]:
        for standard, full_range in [("bt601", False), ("bt601", True), ("bt709", False), ("bt709", True)]:
            frame, planes = frame_of(kind, *size, standard=standard, full_range=full_range)
            assert frame.size == size
            assert_close(frame.rgb(), to_rgb(*planes, standard, full_range), quanta=0.501)


@pytest.mark.smoke
def test_agrees_with_opencv():
    # OpenCV takes luma under 16 for 16.
    y, u, v = random_planes(96, 20, rows_sharing=1)
    y = np.maximum(y, 16)
    packed = uyvy_rows(y, u, v).reshape(20, 96, 2)
    planar = np.concatenate([y.ravel(), u[::2].ravel(), v[::2].ravel()]).reshape(30, 96)
    for ours, data, code, most in [
        (UYVY(packed, 96, 20).rgb(), packed, cv2.COLOR_YUV2RGB_UYVY, 1),
        (UYVY(packed, 96, 20).bgr(), packed, cv2.COLOR_YUV2BGR_UYVY, 1),
        (UYVY(packed, 96, 20).luma(expand=False), packed, cv2.COLOR_YUV2GRAY_UYVY, 0),
        (YUV420(planar, 96, 20).rgb(), planar, cv2.COLOR_YUV2RGB_I420, 1),
        (YUV420(planar, 96, 20).luma(expand=False), planar, cv2.COLOR_YUV2GRAY_I420, 0),
    ]:
        np.testing.assert_allclose(ours.astype(int), cv2.cvtColor(data, code), rtol=0, atol=most)


@pytest.mark.parametrize("kind", [UYVY, YUV420])
def test_luma(kind):
    frame, (y, _, _) = frame_of(kind, 37, 9)
    assert_close(frame.luma(), (y[..., None] - 16.0) / 219, quanta=0.501)
    np.testing.assert_array_equal(frame_of(kind, 37, 9, full_range=True)[0].luma(), y)


def test_every_way_to_give_uyvy():
    frame, planes = frame_of(UYVY, 37, 9)
    rows = uyvy_rows(*planes)
    padded = padded_bytes(rows, 5)
    wide = np.frombuffer(padded, np.uint8).reshape(9, 81)
    for data, stride in [
        (padded, 81),
        (padded[:-5], 81),
        (bytearray(padded), 81),
        (memoryview(b"." + padded)[1:], 81),
        (wide, 81),
        (wide, None),
        (wide[:, :76].reshape(9, 38, 2), None),
        (np.asfortranarray(rows), None),
        (rows[::-1].copy()[::-1], None),
    ]:
        np.testing.assert_array_equal(UYVY(data, 37, 9, stride=stride).rgb(), frame.rgb())


def test_every_way_to_give_420():
    frame, (y, u, v) = frame_of(YUV420, 37, 9)
    parts = padded_bytes(y, 11), padded_bytes(u, 5), padded_bytes(v, 5)
    for data, strides in [
        ((y, u, v), {}),
        ([np.pad(one, ((0, 3), (0, 7))) for one in (y, u, v)], {}),
        (parts, {"stride": 48}),
        (b"".join(parts), {"stride": 48}),
        (y.tobytes() + parts[1] + parts[2], {"chroma_stride": 24}),
    ]:
        np.testing.assert_array_equal(YUV420(data, 37, 9, **strides).rgb(), frame.rgb())


@pytest.mark.parametrize("kind", [UYVY, YUV420])
def test_crops_start_anywhere(schedule, kind):
    frame, _ = frame_of(kind, 301, 21)
    for left, top, right, bottom in [(1, 1, 300, 20), (2, 3, 301, 21), (7, 0, 8, 1), (8, 2, 291, 9)]:
        result = CLCrop((left, top, right, bottom)).apply(frame)
        np.testing.assert_array_equal(result, frame.rgb()[top:bottom, left:right])


@pytest.mark.parametrize("kind", [UYVY, YUV420])
def test_tiled_equals_untiled(schedule, kind):
    frame, _ = frame_of(kind, 701, 301)
    wrapping = CLConvolve(np.ones((3, 3)), edge="tile")
    whole, wrapped = frame.rgb(), wrapping.apply(frame)
    with magickcl.use(schedule.restricted(memory=1 << 18)):
        np.testing.assert_array_equal(frame.rgb(), whole)
        np.testing.assert_array_equal(wrapping.apply(frame), wrapped)


def test_a_frame_is_an_image():
    frame, planes = frame_of(YUV420, 64, 30)
    operation = CLResize((20, 11))
    assert_close(operation.apply(frame), resize(to_rgb(*planes), (20, 11)))
    np.testing.assert_array_equal(magickcl.upload(frame).numpy(), frame.rgb())
    assert "unpack_frame" in operation.explain(frame)


def test_map_takes_a_buffer_that_is_refilled(schedule):
    rows = [uyvy_rows(*random_planes(40, 6, 1, seed)) for seed in range(5)]

    def capture(buffer):
        for one in rows:
            buffer[:] = one.tobytes()
            yield UYVY(buffer, 40, 6)

    results = list(CLCrop((2, 0, 40, 6)).map(capture(bytearray(480))))
    np.testing.assert_array_equal(results, [UYVY(one, 40, 6).rgb()[:, 2:] for one in rows])


def test_frames_share_the_plan_of_an_operation_that_holds_an_image():
    operation, (frame, _) = CLOverlay(noise(4, 4, 4)), frame_of(UYVY, 8, 8)
    bridge, target = dispatch.bridge_for(UYVY), magickcl.devices()[0].target
    opened = [dispatch.opened(bridge, one) for one in (frame, frame_of(UYVY, 8, 8)[0])]
    first, second = (operation.lowered(images, target, adapter) for images, adapter in opened)
    assert first is second


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: UYVY(bytes(31), 4, 4), ValueError, "need 32 bytes, and it has 31"),
        (lambda: UYVY(bytes(24), 3, 4), ValueError, "need 32 bytes"),
        (lambda: UYVY(bytes(32), 4, 4, stride=7), ValueError, "stride"),
        (lambda: UYVY(np.zeros((3, 8), np.uint8), 4, 4), ValueError, "4 rows of 8"),
        (lambda: UYVY(np.zeros((4, 4, 3), np.uint8), 4, 4), ValueError, "shape"),
        (lambda: UYVY(np.zeros(32), 4, 4), TypeError, "float64"),
        (lambda: UYVY("text", 1, 1), TypeError, "bytes-like"),
        (lambda: UYVY(b"", 0, 4), ValueError, "width"),
        (lambda: UYVY(b"", 2**31, 4), ValueError, "limit"),
        (lambda: UYVY(bytes(4), 2, 1, standard="pal"), ValueError, "bt601, bt709"),
        (lambda: YUV420(bytes(5), 3, 3), ValueError, "need 17 bytes"),
        (lambda: YUV420((bytes(9), bytes(4)), 3, 3), ValueError, "three planes"),
        (lambda: YUV420((bytes(9), bytes(4), bytes(3)), 3, 3), ValueError, "V plane is too short"),
        (lambda: YUV420(bytes(99), 3, 3, chroma_stride=1), ValueError, "chroma_stride"),
        (lambda: rgb_to_yuv(*np.zeros((3, 2, 2), np.uint8)), TypeError, "uint8"),
        (lambda: rgb_to_yuv(*np.zeros((2, 2, 2)), np.zeros((2, 3))), ValueError, "blue"),
        (lambda: rgb_to_yuv(*np.zeros((3, 2, 2)), matrix=[1, 2, 3]), ValueError, "three rows"),
        (lambda: rgb_to_yuv(*np.zeros((3, 2, 2)), matrix=np.full((3, 3), np.nan)), ValueError, "weight"),
    ],
)
def test_bad_input(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_planes_agree_with_opencv(schedule):
    for size in [(1, 1), (9, 37), (200, 333)]:
        array = noise(*size, dtype=np.float32)
        planes = np.moveaxis(array, 2, 0)
        whole = np.dstack(rgb_to_yuv(*planes.copy()))
        # OpenCV's factors for chroma have three digits.
        np.testing.assert_allclose(whole, cv2.cvtColor(array, cv2.COLOR_RGB2YUV), rtol=0, atol=5e-4)
        expected = cv2.cvtColor(array, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]
        np.testing.assert_allclose(np.dstack(rgb_to_yuv(*planes, matrix="bt601")), expected, rtol=0, atol=5e-4)
        with magickcl.use(schedule.restricted(memory=1 << 17)):
            np.testing.assert_array_equal(np.dstack(rgb_to_yuv(*planes)), whole)


def test_planes_with_a_matrix_of_ones_own():
    array, matrix = noise(9, 37, dtype=np.float64), np.arange(9).reshape(3, 3) - 3.3
    result = rgb_to_yuv(*np.moveaxis(array, 2, 0), matrix=matrix, centre=0)
    np.testing.assert_allclose(np.dstack(result), array @ matrix.T, rtol=0, atol=1e-13)


def test_a_frame_is_clamped_even_if_only_relabelled():
    frame, _ = frame_of(UYVY, 8, 8)
    found = (magickcl.CLAssume(white=1) | magickcl.CLDepth(np.float32)).apply(frame)
    np.testing.assert_allclose(found, frame.rgb(), atol=0.51)
