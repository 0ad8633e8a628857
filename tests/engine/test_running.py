"""Tiles, resident images and streams of images."""

import itertools
import pickle

import numpy as np
import pytest
from PIL import Image

import magickcl as cl
from magickcl.runtime.streams import resources_of
from tests.images import noise

BLUR = cl.CLConvolve(np.arange(9).reshape(3, 3))
WRAPPING = cl.CLConvolve(np.arange(9).reshape(3, 3), edge="tile")


@pytest.mark.smoke
def test_tiles_keep_to_the_budget_and_change_nothing(schedule, monkeypatch):
    image, chain = noise(700, 900), WRAPPING | WRAPPING
    whole = chain.apply(image)
    monkeypatch.setenv("MAGICKCL_MEMORY", "1MiB")
    resources = resources_of(schedule.open())
    pool = resources.host_memory if schedule.target.works_in_place else resources.device_memory
    resources.kept_tiles.clear()
    pool.trim()
    pool.peak = before = pool.held
    assert (chain.apply(image) == whole).all()
    assert (np.asarray(Image.fromarray(image).filter(chain)) == whole).all()
    assert 0 < pool.peak - before <= 1 << 20


def test_a_small_largest_allocation_is_respected(schedule):
    image = noise(300, 400)
    whole = WRAPPING.apply(image)
    with cl.use(schedule.restricted(max_allocation=1 << 16)):
        assert (WRAPPING.apply(image) == whole).all()


def test_work_that_cannot_be_tiled_is_refused_with_the_reason(schedule):
    with cl.use(schedule.restricted(memory=1 << 16)), pytest.raises(cl.DeviceError, match="MAGICKCL_MEMORY"):
        cl.CLRotationalBlur(180).apply(noise(400, 400))


def test_small_images_get_fresh_pixels_on_every_call(schedule):
    chain = WRAPPING | WRAPPING
    results = [chain.apply(np.full((9, 11, 3), value, np.uint8)) for value in range(5)]
    assert [np.unique(result).tolist() for result in results] == [[value] for value in range(5)]
    assert resources_of(schedule.open()).kept_tiles.count


def test_a_resident_image_is_a_snapshot_that_stays(schedule):
    image = noise(301, 403)
    expected = BLUR.apply(BLUR.apply(image))
    resident = cl.upload(image)
    image[:] = 0
    result = BLUR.apply(BLUR.apply(resident))
    assert isinstance(result, cl.DeviceImage)
    assert (result.shape, result.size, result.dtype) == ((301, 403, 3), (403, 301), np.uint8)
    result.wait().numpy()[:] = 0
    assert (result.numpy() == expected).all()
    assert (np.asarray(result.pillow()) == expected).all()
    with pytest.raises(TypeError, match="numpy"):
        pickle.dumps(result)


def test_a_resident_image_remembers_its_space():
    image = Image.fromarray(noise(9, 11))
    hsv = cl.CLColorspace("HSV").apply(cl.upload(image))
    assert (hsv.space, hsv.pillow().mode) == ("HSV", "HSV")
    assert abs(cl.CLColorspace("sRGB").apply(hsv).numpy().astype(int) - image).max() <= 4


def test_map_is_lazy_and_ordered_even_from_one_refilled_buffer(schedule):
    drawn = []

    def frames():
        buffer = np.empty((400, 500, 3), np.uint8)
        for value in itertools.count():
            drawn.append(value)
            buffer[:] = value
            yield buffer

    results = BLUR.map(frames())
    assert not drawn
    assert [np.unique(result).tolist() for result in itertools.islice(results, 12)] == [[n] for n in range(12)]
    assert len(drawn) <= 15


def test_map_gives_the_results_before_a_bad_image(schedule):
    results = BLUR.map([noise(5, 5), noise(6, 6), "no image"])
    assert [next(results).shape, next(results).shape] == [(5, 5, 3), (6, 6, 3)]
    with pytest.raises(TypeError, match="not str"):
        next(results)


def test_explain_shows_the_plan(schedule):
    text = (BLUR | cl.CLNegate() | BLUR).explain(noise(9, 11, 3, np.uint16))
    for fact in (schedule.name, "divisor 36", "kernels: 2", "-DCLQuantumType=ushort", "tiles: 1"):
        assert fact in text


@pytest.mark.parametrize("chained", [False, True])
def test_a_repeated_operation_on_resident_images_reads_and_writes_each_ones_own_memory(schedule, chained):
    images = [noise(19, 23, seed=seed) for seed in range(5)]
    residents = list(map(cl.upload, images))
    # The overlay is also one of the images.
    operation = BLUR | BLUR | cl.CLOverlay(residents[0], 3, 4, opacity=0.5) if chained else cl.CLConvolve([[1, 2, 3]])
    results = list(map(operation.apply, residents))
    for image, result in zip(images, results, strict=True):
        assert (result.numpy() == operation.apply(image)).all()


def test_numpy_takes_a_resident_image_for_its_pixels(schedule):
    resident = cl.upload(image := noise(5, 7))
    np.testing.assert_array_equal(np.asarray(resident), image, strict=True)
    assert np.asarray(resident, float).dtype == float
    with pytest.raises(ValueError, match="copy"):
        np.asarray(resident, copy=False)


@pytest.mark.parametrize("side", [20, 150])
@pytest.mark.parametrize("resident", [False, True])
def test_kept_launches_take_each_calls_own_values_and_images(schedule, side, resident):
    for number in range(1, 5):
        image, logo = noise(side, side + 9, seed=number)[:: (-1) ** number], noise(5, 5, 4, seed=number)
        chain = cl.CLCrop((number, 0, number + side, side)) | cl.CLGaussianBlur(2, number) | BLUR
        chain |= cl.CLOverlay(logo, number) if resident else cl.CLGamma(number + 1)
        with cl.use(schedule.restricted(memory=64 << 20)):  # too little for anything to be kept
            expected = chain.apply(image)
        np.testing.assert_array_equal(chain.apply(cl.upload(image) if resident else image), expected)
