"""Builds the project's wheel from a copy, so that nothing is left in the checkout."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def build_wheel(destination):
    with tempfile.TemporaryDirectory() as source:
        for folder in ("magickcl", "cl_programs"):
            shutil.copytree(ROOT / folder, Path(source, folder))
        for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, source)
        build = "import sys; from setuptools import build_meta; build_meta.build_wheel(sys.argv[1])"
        subprocess.run([sys.executable, "-c", build, destination], cwd=source, check=True, capture_output=True)
    return next(destination.glob("magickcl-*.whl"))
