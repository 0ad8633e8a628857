"""First use. Every script runs under `-W error` and must leave stderr empty."""

import subprocess
import sys

SIZES_AND_MASKS = """
rng = np.random.default_rng(0)
for number in range(50):
    assert works(number, "pillow", (20 + 7 * number, 400 - 5 * number))
    mask = rng.random((3, 3))
    assert (magickcl.CLConvolve(mask).apply(np.full((30, 40, 3), number, np.uint8)) == number).all()
print(current().open().builds)
"""


def test_a_cold_start_builds_a_handful_of_kernels_and_a_second_process_none(cold):
    def built():
        return {path: path.stat().st_mtime_ns for path in cold.cache.rglob("*.so")}

    assert 1 <= int(cold.run(SIZES_AND_MASKS)) <= 5
    first = built()
    assert 1 <= len(first) <= 10
    cold.run(SIZES_AND_MASKS)
    assert built() == first


def test_filtering_needs_neither_opencl_nor_imagemagick(cold):
    script = """
import sys
sys.modules["pyopencl"] = sys.modules["wand"] = None
import numpy, magickcl
chain = magickcl.CLBlur(sigma=2) | magickcl.CLModulate(saturation=120) | magickcl.ImageFilter.SHARPEN()
print(chain.apply(numpy.full((4, 4, 3), 9, "u1")).mean(), len(magickcl.devices()))
try:
    magickcl.use("gpu")
except magickcl.DeviceError as error:
    print(error)
"""
    command = [sys.executable, "-W", "error", "-c", script]
    done = subprocess.run(command, env=cold.environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("9.0 1\n")
    assert "pip install pyopencl" in done.stdout


def test_doctor_proves_the_device_and_survives_a_crashing_imagemagick(machine):
    wand = machine.folder / "broken" / "wand"
    wand.mkdir(parents=True)
    (wand / "__init__.py").write_text("import os; os.kill(os.getpid(), 9)")
    script = "sys.modules['pyopencl'] = None\nfrom magickcl.cli.doctor import doctor\nsys.exit(doctor())"
    output = machine.run(script, PYTHONPATH=f"{wand.parent}:{machine.environment['PYTHONPATH']}")
    assert "crashes when loaded. To add it, run: " in output
    assert "\n  ok     cpu " in output
    assert "Pillow " in output
