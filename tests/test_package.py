"""The wheel is whole, and works away from the checkout."""

import configparser
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.platforms.wheel import build_wheel

ROOT = Path(__file__).parents[1]
SCRIPT = """
import magickcl
from PIL import Image
print(magickcl.__file__)
print(Image.new("RGB", (9, 9), (1, 2, 3)).filter(magickcl.CLConvolve([[1, 1, 1]])).getpixel((0, 0)))
"""


def files_in(folder, pattern):
    return {path.relative_to(ROOT).as_posix() for path in (ROOT / folder).rglob(pattern)}


def test_the_wheel_holds_everything_and_filters(tmp_path):
    with zipfile.ZipFile(build_wheel(tmp_path)) as wheel:
        wheel.extractall(tmp_path / "site")
        wanted = files_in("magickcl", "*.py") | files_in("magickcl", "*.pyi") | {"magickcl/py.typed"}
        assert wanted | {f"magickcl/{name}" for name in files_in("cl_programs", "*.cl")} <= set(wheel.namelist())
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    }
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout.splitlines() == [str(tmp_path / "site/magickcl/__init__.py"), "(1, 2, 3)"], run.stderr


@pytest.mark.parametrize(
    ("system", "machine", "has_pyopencl", "has_intel"),
    [
        ("linux", "x86_64", True, True),
        ("linux", "aarch64", True, False),
        ("darwin", "x86_64", True, False),
        ("darwin", "arm64", True, False),
        ("win32", "AMD64", True, True),
        ("win32", "ARM64", False, False),
    ],
)
def test_packages_are_required_only_where_they_have_wheels(system, machine, has_pyopencl, has_intel):
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    lines = setup["options"]["install_requires"] + setup["options.extras_require"]["intel"]
    here = {"sys_platform": system, "platform_machine": machine}
    wanted = map(Requirement, lines.strip().splitlines())
    names = {one.name for one in wanted if not one.marker or one.marker.evaluate(here)}
    assert "ziglang" in names
    assert ("pyopencl" in names) == has_pyopencl
    assert any(name.startswith("intel") for name in names) == has_intel
