"""What a type checker makes of a user's program."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import magickcl
from magickcl.ops.fields import rules_of

PROGRAM = """
from pathlib import Path
import numpy as np
from PIL import Image
from magickcl import CLBlur, CLMorphology, CLResize, DeviceImage, upload

blur = CLBlur(sigma=2, edge="mirror") | CLResize((4, 4), "catrom")
picture: Image.Image = blur.apply(Image.new("L", (9, 9)))
blur.apply(np.zeros((9, 9))).sum()
resident: DeviceImage = blur.apply(upload(picture))
blur.apply("photo.jpg")  # refused
blur.apply(Path("photo.jpg"))  # refused
blur.map([b"photo.jpg"])  # refused
CLBlur(sigma=2, edge="mirorr")  # refused
CLMorphology("errode", "Disk")  # refused
"""


def test_paths_and_misspelt_choices_are_refused(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    found = subprocess.run(
        [sys.executable, "-m", "mypy", program],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    ).stdout
    refused = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# refused")}
    assert set(map(int, re.findall(r"program.py:(\d+): error", found))) == refused, found


def literals_in(hint):
    return set(get_args(hint)) if get_origin(hint) is Literal else set().union(*map(literals_in, get_args(hint)))


def test_every_choice_is_annotated_with_its_names():
    operations = [getattr(magickcl, name) for name in dir(magickcl) if name.startswith("CL")]
    choices = [(one, name, rule.choices) for one in operations for name, rule in rules_of(one).items() if rule.choices]
    assert len(choices) > 20
    for operation, name, names in choices:
        assert literals_in(get_type_hints(operation)[name]) == set(names), (operation, name)
