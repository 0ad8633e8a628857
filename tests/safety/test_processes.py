"""Child processes filter, or raise with the remedy. They never hang."""

import pytest

IN_CHILD = """
def in_child(*works):
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        for work in works:
            try:
                print(work())
            except DeviceError as error:
                print("refused" if '"spawn"' in str(error) else error)
        sys.exit()  # a whole shutdown, which lets go of everything inherited
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_pools_before_after_and_during_the_parents_use(machine, method):
    script = f"""
    import multiprocessing
    def in_pool(operation):
        with multiprocessing.get_context({method!r}).Pool(1) as pool:
            print(*pool.starmap(works, [(1, "numpy", SMALL, operation), (2, "pillow", LARGE, operation)]))
    def keep_filtering():
        with budget_for("pillow", LARGE):
            while not stop.is_set():
                assert works(3, "pillow", LARGE, used)
    if __name__ == "__main__":
        used, stop = smoothing(), threading.Event()
        in_pool(used)
        assert all(works(seed, operation=used) for seed in range(3))
        in_pool(used)
        threading.Thread(target=keep_filtering).start()
        try:
            in_pool(used)
        finally:
            stop.set()
    """
    assert machine.run(script).split() == ["True"] * 6


def test_a_cpu_image_and_a_device_chosen_by_the_parent_work_in_a_forked_child(machine):
    script = """
array = noise(1500, 1500)
use(current().restricted(units=4))
resident = magickcl.upload(array)
in_child(lambda: is_smoothed(smoothing().apply(resident), array), lambda: works(0, "pillow", (1500, 1500)))
"""
    assert machine.run(IN_CHILD + script).split() == ["True"] * 2


def test_what_the_parent_left_on_a_gpu_is_refused_in_a_forked_child(opencl):
    script = """
use_schedule("tiles")
array = noise(*LARGE)
resident = magickcl.upload(array)
begun = smoothing().map([array] * 6)
next(begun)
in_child(resident.numpy, resident.wait, lambda: smoothing().apply(resident), lambda: next(begun), works)
print(is_smoothed(smoothing().apply(resident), array), [is_smoothed(one, array) for one in begun] == [True] * 5)
"""
    assert opencl.run(IN_CHILD + script).split() == ["refused"] * 4 + ["True"] * 3


@pytest.mark.wand
def test_a_forked_child_changes_only_its_own_wand_image(machine):
    script = """
import magickcl.wand
array = noise(*SMALL)
image = image_of("wand", array)
assert works(0, "wand")
in_child(lambda: magickcl.wand.convolve(image, smoothing().mask) and is_smoothed(image, array))
print(np.allclose(levels_of(image), array))
"""
    assert machine.run(IN_CHILD + script, OMP_NUM_THREADS="1").split() == ["True"] * 2
