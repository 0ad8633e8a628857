"""The wheel is whole, and works away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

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
    source = tmp_path / "source"
    for folder in ("magickcl", "cl_programs"):
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        wanted = files_in("magickcl", "*.py") | files_in("magickcl", "*.pyi") | {"magickcl/py.typed"}
        assert wanted | {f"magickcl/{name}" for name in files_in("cl_programs", "*.cl")} <= set(wheel.namelist())
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    }
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout.splitlines() == [str(tmp_path / "site/magickcl/__init__.py"), "(1, 2, 3)"], run.stderr
