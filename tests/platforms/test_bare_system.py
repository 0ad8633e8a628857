"""The wheel installs and filters in a Debian root that has Python and nothing else."""

import os
import shutil
import stat
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageFilter
from skimage import data

from tests.platforms import guests
from tests.platforms.wheel import build_wheel

pytestmark = pytest.mark.platform

_TOOLCHAIN = ("as", "cc", "gcc*", "clang*", "ld", "ld.*ld", "ld.bfd", "crt*.o", "stdio.h", "libOpenCL*", "*.icd")
_SCRIPT = """
import sys, magickcl
from PIL import Image
Image.open("/photograph.png").filter(magickcl.ImageFilter.GaussianBlur(2)).save(sys.argv[1])
"""


def test_the_wheel_needs_no_toolchain_and_no_driver(tmp_path):
    debian, root = guests.tool("debian"), tmp_path / "root"
    guests.need(os.geteuid() == 0, "root, for chroot")
    subprocess.run(["cp", "-a", debian / "root", root], check=True)
    assert not [file for pattern in _TOOLCHAIN for file in root.rglob(pattern) if file.is_file()]
    os.mknod(root / "dev/null", stat.S_IFCHR, os.makedev(1, 3))
    (root / "dev/null").chmod(0o666)
    wheel = build_wheel(root / "wheels")
    photograph = Image.fromarray(data.coffee())
    photograph.save(root / "photograph.png")

    def inside(user, home, *command):
        chroot = [guests.program("/usr/sbin/chroot"), f"--userspec={user}:{user}", root]
        return guests.output_of([*chroot, *command], env={"PATH": "/usr/bin", "HOME": home})

    inside(0, "/root", "python3", "-m", "venv", "/app")
    offline = ["--no-index", "--find-links=/wheels", "--no-compile"]
    inside(0, "/root", "/app/bin/pip", "install", *offline, f"/wheels/{wheel.name}")
    expected = np.asarray(photograph.filter(ImageFilter.GaussianBlur(2)))
    for user, home, cache in [(0, "/root", "root/.cache/magickcl"), (65534, "/nonexistent", "tmp/magickcl-65534")]:
        inside(user, home, "/app/bin/python", "-c", _SCRIPT, f"/tmp/{user}.png")
        with Image.open(root / f"tmp/{user}.png") as result:
            np.testing.assert_array_equal(np.asarray(result), expected)
        assert list((root / cache).glob("*/*.so"))
        assert "(built-in)" in inside(user, home, "/app/bin/magickcl", "doctor")
    shutil.rmtree(root)  # it takes 800 MB, and pytest keeps the last runs' folders
