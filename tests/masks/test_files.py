import numpy as np
import pytest

from magickcl.masks import Mask, as_mask, as_masks, read_mask, read_masks

EXPECTED = Mask([[1, 2.5, -1], [0, 1250, 0.125]])


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "mask.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "1,2.5,-1\n0,1250,0.125",
        "\ufeff1,2.5,-1\r\n0,1250,0.125\r\n\r\n",
        "1, 2.5, −1,\r0, 1.25E+03, 1/8,\r",
        "  1   2.5  -1\n\n  0  1250  .125\n",
        "1\t2.5\t-1\n0\t1250\t0.125\n",
        "1;2,5;-1\n0;1.250;0,125\n",
        "1 2,5 -1\n0 1250 0,125\n",
        '"1","2,5","-1"\n"0","1250","0,125"\n',
        '1,2.5,-1\n0,"1,250",0.125\n',
        "sep=;\n1;2.5;-1\n0;1250;0.125\n",
        ",,,,\n,1,2.5,-1,\n,0,1250,0.125,\n,,,,\n",
        "# by hand\n1 2.5 -1 # top\n0 1250 0.125 // bottom\n",
        "My mask, version 2\n\nleft,middle,right\n1,2.5,-1\n0,1250,0.125\nEnd of table\n",
        "Sobel\n1 2.5 -1\n0 1250 0.125\n",
        "top,1,2.5,-1\nbottom,0,1250,0.125\n",
        ",0,1,2\n0,1,2.5,-1\n1,0,1250,0.125\n",
        '"","V1","V2","V3"\n"1",1,2.5,-1\n"2",0,1250,0.125\n',
        "[[1, 2.5, -1], [0, 1250, 0.125]]",
        "[\n  [1, 2.5, -1],\n  [0, 1250, 0.125]\n]\n",
        "[[ 1.  2.5 -1. ]\n [ 0.  1250.  0.125]]",
        "k = [1 2.5 -1; 0 1250 0.125];",
        "| 1 | 2.5 | -1 |\n| 0 | 1250 | 0.125 |\n",
        "a,b,c\n-,-,-\n1,2.5,-1\n0,1250,0.125\n",
        "| a | b | c |\n|---|:-:|--:|\n| 1 | 2.5 | -1 |\n| 0 | 1250 | 0.125 |\n",
        "|a|b|c|\n|-|-|-|\n|1|2.5|-1|\n|0|1250|0.125|\n",
        "+---+------+-------+\n| 1 | 2.5 | -1 |\n+---+------+-------+\n| 0 | 1250 | 0.125 |\n+---+------+-------+\n",
        "a b c\n=== ==== =====\n1 2.5 -1\n---------\n0 1250 0.125\n",
        "# a comment\n3x2:\n 1, 2.5, -1\n 0, 1250, 0.125\n",
    ],
)
def test_files_as_people_save_them(saved, text):
    assert read_mask(saved(text)) == EXPECTED


def test_numpy_text_files(tmp_path):
    weights = np.random.default_rng(0).normal(size=(4, 5))
    weights[0, 0] = np.nan
    np.savetxt(tmp_path / "mask.txt", weights, header="random")
    assert read_mask(tmp_path / "mask.txt") == Mask(weights)


@pytest.mark.parametrize(
    "text", ["Gaussian:0x2\n", "DoG:0,1,2", "Disk", "3x1+0+0: 1,-,2\n", "Sobel;\n2x1>: 1,2\n", "Corners"]
)
def test_kernel_text(saved, text):
    assert read_masks(saved(text)) == as_masks(text)


def test_dashes_are_holes_unless_they_underline_names(saved):
    assert read_mask(saved("a,b,c\n-,-,-\n1,2,1\n")) == as_mask("3x1: 1,2,1")
    for above in ("", "Holes\n", "a,b,c\n-,-,-\n"):
        assert read_mask(saved(f"{above}-,-,-\n1,2,1\n-,-,-\n")) == as_mask("3x3: -,-,- 1,2,1 -,-,-")


def test_one_row_and_one_column(saved):
    assert read_mask(saved("1,2,1\n")) == as_mask("3x1: 1,2,1")
    assert read_mask(saved("1\n2\n1\n")) == as_mask("1x3: 1,2,1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "no rows of numbers"),
        ("1,2,1\n\n2,4\n", "line 3 has 2 values and line 1 has 3"),
        ("1,,1\n2,4,2\n", "line 1, value 2 is empty"),
        ("l,2,1\n2,4,2\n", "line 1, value 1: 'l' is not a number"),
        ("NA,1,NA\n1,1,1\n", "'NA' is not a number"),
        ("x,x,x\n1,1,1\n", "'x' is not a number"),
        ("one,two,1\n1,1,1\n", "'one' is not a number"),
        ("#DIV/0!,1\n1,1\n", "'#DIV/0!' is not a number"),
        ("1,2,1,2,4,2,1,2,1\n", "'3x3:' or '9x1:'"),
        ("0,1,2\n1,2,1\n2,4,2\n1,2,1\n", "column numbers or weights"),
        ("row,a,b,c\n1,1,2,1\n2,2,4,2\n3,1,2,1\n", "row numbers or weights"),
        ("[1 2 1; 2 4 2] / 12", "arithmetic"),
        ("0,25\n0,5\n0,25\n", "decimal comma"),
        ("1,250;1\n1;1\n", "decimal mark or group thousands"),
        pytest.param("1\n" * 9000, "past the limit", id="too tall"),
    ],
)
def test_wrong_or_ambiguous_files_name_the_cause(saved, text, message):
    with pytest.raises(ValueError, match=f"mask.csv: .*{message}"):
        read_mask(saved(text))


def test_other_encodings_are_named(saved):
    with pytest.raises(ValueError, match="save it as UTF-8"):
        read_mask(saved("1,2,1", "utf-16"))
