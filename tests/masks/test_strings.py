import tracemalloc

import numpy as np
import pytest

from magickcl import limits
from magickcl.masks import Mask, as_mask, as_masks

NAN = float("nan")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3x2+0+1: 1,nan,3  -,5,6", Mask([[1, NAN, 3], [NAN, 5, 6]], 0, 1)),
        ("nan,1,\n1/4,−2,", Mask([[NAN, 1], [0.25, -2]])),
        ("Sobel:90", Mask([[1, 2, 1], [0, 0, 0], [-1, -2, -1]])),
        ("diamond", Mask([[NAN, 1, NAN], [1, 1, 1], [NAN, 1, NAN]])),
        ("line_ends:3", Mask([[0, 0, 0], [0, 1, 1], [0, 0, 0]])),
        ("Rectangle:3x1+2+0", Mask([[1, 1, 1]], 2, 0)),
    ],
)
def test_one_kernel(text, expected):
    assert as_mask(text) == expected


def test_oblong_kernels_turn_by_quarters():
    masks = as_masks("3x2>: 1,2,3 4,5,6")
    assert len(masks) == 4
    assert masks[1] == Mask([[4, 1], [5, 2], [6, 3]], 1, 1)


def test_large_binomials_do_not_overflow():
    assert as_mask("Binomial:12").weights.sum() == 16**12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ; ", "empty"),
        ("3x3:", "needs 9 values, not 0"),
        ("2x1: 1,2,3", "more values"),
        ("3x1+3+0: 1,2,3", r"origin \+3\+0 lies outside"),
        ("1,2,x,4", "value 3: 'x' is not a number"),
        ("1,2,inf,4", "value 3: 'inf' is infinite"),
        ("1,1e999,1/0,4", "value 2: '1e999' is infinite"),
        ("1,,2,3,4", "missing between two commas"),
        ("2x1: -,nan", "only holes"),
        ("Gausian:0x2", r"did you mean Gaussian\?.*Binomial, Blur"),
        ("Gaussian:wide", "expected numbers"),
        ("Laplacian:4", "no type 4; choose from 0, 1, 2, 3, 5, 7, 15, 19"),
        ("Blur:0x2,45", "only a 3x3 mask turns by 45°"),
        ("Sobel;Disk:x;Nothing", "kernel 'Nothing'"),
        ("Corners", "list of 4 kernels"),
    ],
)
def test_bad_strings_say_what_is_wrong(text, message):
    with pytest.raises(ValueError, match=message):
        as_mask(text)


@pytest.mark.parametrize("prefix", ["@", " @", "Unity;@"])
def test_a_string_never_reads_a_file(tmp_path, prefix):
    path = tmp_path / "mask.txt"
    path.write_text("3x1: 1,2,1")
    with pytest.raises(ValueError, match="never reads a file"):
        as_masks(f"{prefix}{path}")


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}:0x1e9" for name in ("Gaussian", "LoG", "DoG", "Blur", "Comet", "Ring", "Rectangle")),
        *(f"{name}:1e9" for name in ("Gaussian", "Blur", "Comet", "Binomial", "Disk", "Square", "Euclidean")),
        *("Gaussian:1024x1", "LoG:4000x1", "Disk:1024", "Peaks:1e300", "100000x100000: 1", "8192x1: 1"),
        pytest.param("Unity;" * (limits.MAX_KERNELS + 1), id="long list"),
    ],
)
def test_kernels_past_a_limit_are_refused_before_allocation(text):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="past the limit"):
            as_masks(text)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_kernels_at_the_limits_are_built():
    assert as_mask(f"Blur:{limits.MAX_RADIUS}x{limits.MAX_SIGMA}").width == limits.MAX_MASK_SIDE
    assert np.size(as_mask("Square:1023").weights) == limits.MAX_MASK_TAPS
