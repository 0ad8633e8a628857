"""Turning it on and off, and when it stands back."""

import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from PIL import Image

import magickcl
from magickcl.accelerated import cores, points, switch
from magickcl.accelerated.hooks import Replacement
from tests.accelerated.compare import compare, picture, served

IMAGE = picture("RGB", 131, 97)


def state():
    return dict(vars(cores.CORE)), dict(vars(Image.Image)), dict(vars(Image.core))


def is_on():
    before = served()
    IMAGE.resize((40, 31))
    return served() > before


def test_undoing_restores_everything_in_any_order():
    before = state()
    first, second = (magickcl.accelerate(wand=False, min_pixels=0) for _ in range(2))
    assert is_on() and state() != before
    first.undo()
    first.undo()
    assert is_on()
    second.undo()
    assert not is_on() and state() == before


def test_a_block_undoes_it_after_an_error():
    with pytest.raises(KeyError), magickcl.accelerate(wand=False, min_pixels=0):
        raise KeyError
    assert not is_on()


def test_small_images_stay_with_pillow():
    assert compare(lambda: IMAGE.resize((40, 31)), min_pixels=None) == 0
    assert compare(lambda: IMAGE.resize((40, 31)), min_pixels=10**6) == 0


def test_references_taken_earlier_and_subclasses_are_served():
    class Photo(Image.Image):
        def _new(self, core):
            made = super()._new(core)
            made.info["by"] = "Photo"
            return made

    photo = IMAGE.copy()
    photo.__class__, resize = Photo, IMAGE.resize
    assert compare(lambda: resize((40, 31))) == compare(lambda: photo.resize((40, 31))) == 1


def test_results_are_ordinary_images(tmp_path):
    def edited():
        image = IMAGE.resize((400, 310))
        image.putpixel((1, 1), (1, 2, 3))
        image.putalpha(99)
        image.save(tmp_path / "out.png")
        with Image.open(tmp_path / "out.png") as file:
            return file.copy()

    assert compare(edited) == 1


def test_a_pillow_that_disagrees_keeps_its_own_results():
    replacement, before = Replacement(points.HOOKS["convert"], lambda core, mode: core.getband(0)), served()
    replacement.take_from(0)
    assert replacement.function(IMAGE.im, "L").histogram() == IMAGE.im.getband(0).histogram()
    assert served() == before


@pytest.mark.parametrize("mode", ["L", "HSV"])
def test_a_failing_device_leaves_it_to_pillow_and_warns_once(monkeypatch, mode):
    monkeypatch.setattr(cores, "built_in", lambda: None)
    with (
        pytest.warns(RuntimeWarning, match="Pillow's own code") as caught,
        magickcl.accelerate(wand=False, min_pixels=0),
    ):
        results = [IMAGE.convert(mode) for _ in range(2)]
    assert len(caught) == 1 and results == [IMAGE.convert(mode)] * 2


def test_a_paste_that_fails_part_way_is_not_done_twice(monkeypatch):
    image, mask = IMAGE.copy(), IMAGE.getchannel(0)
    with magickcl.accelerate(wand=False, min_pixels=0):
        image.paste(IMAGE, mask)
        monkeypatch.setattr(cores.Run, "into", Mock(side_effect=MemoryError))
        with pytest.raises(RuntimeError, match="only in part"):
            image.paste(IMAGE, mask)


def test_patches_by_other_code_survive():
    before = state()
    with magickcl.accelerate(wand=False, min_pixels=0):
        ours = Image.core.blend
        Image.core.blend = spy = Mock(wraps=ours)
        magickcl.accelerate(wand=False).undo()
    count = served()
    Image.blend(IMAGE, IMAGE.copy(), 0.3)
    assert (spy.call_count, served()) == (1, count)
    Image.core.blend = ours
    magickcl.accelerate(wand=False).undo()
    assert state() == before


def test_threads_work_while_another_switches():
    expected, stop = IMAGE.resize((40, 31)).convert("L").tobytes(), threading.Event()

    def work(_):
        return {IMAGE.resize((40, 31)).convert("L").tobytes() for _ in range(200)}

    def flicker():
        while not stop.is_set():
            with magickcl.accelerate(wand=False, min_pixels=0):
                stop.wait(0.001)

    with ThreadPoolExecutor(4) as pool:
        switching = pool.submit(flicker)
        try:
            assert list(pool.map(work, range(3))) == [{expected}] * 3
        finally:
            stop.set()
        switching.result()
    assert not switch._active


def test_importing_patches_nothing_and_a_forked_child_goes_on(machine):
    script = """
        import multiprocessing
        from PIL import Image
        from tests.accelerated.compare import picture, served

        def shrunk(_):
            before = served()
            return picture("RGB", 900, 700).resize((300, 200)).tobytes(), served() - before

        expected, calls = shrunk(0)
        magickcl.accelerate(wand=False)
        assert calls == 0 and shrunk(0) == (expected, 1)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(shrunk, range(4)) == [(expected, 1)] * 4)
    """
    assert machine.finish(machine.start(script)).strip() == "True"


@pytest.mark.parametrize("arguments", [{"min_pixels": -1}, {"min_pixels": "all"}, {"wand": "no"}], ids=str)
def test_bad_arguments(arguments):
    with pytest.raises((TypeError, ValueError), match=next(iter(arguments))):
        magickcl.accelerate(**arguments)
    assert not is_on()


@pytest.mark.wand
def test_wands_own_images_use_our_kernels(monkeypatch):
    import wand.image

    from magickcl.wand import linear
    from tests.images import noise
    from tests.magick import to_wand

    calls, in_place, before = [], linear.in_place, dict(vars(wand.image.BaseImage))
    monkeypatch.setattr(linear, "in_place", lambda *given: calls.append(1) or in_place(*given))
    with to_wand(noise(20, 30)) as ours, ours.clone() as theirs:
        with magickcl.accelerate():
            ours.blur(0, 2)
        theirs.blur(0, 2)
        assert (type(ours), calls) == (wand.image.Image, [1])
        assert ours.get_image_distortion(theirs, "peak_absolute") < 1e-3
    assert dict(vars(wand.image.BaseImage)) == before
