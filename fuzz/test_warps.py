import contextlib

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

import magickcl as m
from magickcl.methods.warp import mappings
from magickcl.methods.warp.distortions import COUNTS
from magickcl.spec import Rect
from tests.images import assert_close, fractions, noise
from tests.reference import warps as reference

SIDES = st.integers(1, 40)
EDGES = st.sampled_from(["edge", "tile", "mirror"])
NUMBERS = st.floats(-3, 3) | st.integers(-1, 50) | st.floats(-1e12, 1e12)


@given(SIDES, SIDES, st.floats(-360, 360), st.floats(0.4, 5), st.floats(-0.004, 0.01), EDGES)
def test_any_tilt_on_any_size(height, width, angle, scale, tilt, edge):
    matrix = reference.turning(angle, scale, 0, 0)
    matrix[2, :2] = tilt * scale * matrix[0, :2]
    assume(abs(tilt) * scale * width < 0.3 and angle % 360 > 0.01)
    image = noise(height, width, 3, np.uint16)
    result = m.CLDistort("perspective_projection", matrix.ravel()[:8], edge=edge).apply(image)
    assert_close(result, reference.warped(fractions(image), reference.projective(matrix), (width, height), edge))


@given(st.data(), st.sampled_from(list(COUNTS)), st.booleans(), EDGES)
def test_any_arguments_keep_flat_flat_or_are_refused(data, method, best_fit, edge):
    count = data.draw(st.sampled_from(COUNTS[method] or (4, 8, 12, 16, 20)))
    arguments = data.draw(st.lists(NUMBERS, min_size=count, max_size=count))
    options = {"filter": "point"} if method == "depolar" else {"sky": "white"} if "perspective" in method else {}
    with contextlib.suppress(ValueError):
        operation = m.CLDistort(method, arguments, best_fit, viewport="9x4", edge=edge, **options)
        assert (operation.apply(np.full((5, 7, 3), 65535, np.uint16)) == 65535).all()


@given(st.data(), st.integers(2, 200), st.integers(2, 200), st.floats(-2, 2))
def test_a_tile_reads_within_its_hull(data, width, height, strength):
    left, top = data.draw(st.integers(0, width - 1)), data.draw(st.integers(0, height - 1))
    area = Rect(left, top, data.draw(SIDES), data.draw(SIDES)).overlap(Rect(0, 0, width, height))
    lens, tilt = (0.1 * strength, -0.05, 0.1, 1), np.array([[1, 0.2, 3], [0.1, 1, 0], [strength / 900, 0, 1]])

    def distortion(*arguments):
        return m.CLDistort(*arguments).distortion(width, height).warp

    rows, columns = np.mgrid[area.y : area.bottom, area.x : area.right].astype(float)
    for warp, mapping in [
        (distortion("perspective_projection", tilt.ravel()[:8]), reference.projective(tilt)),
        (distortion("barrel", lens), reference.barrel(width, height, lens)),
        (distortion("polar", []), reference.polar(width, height)),
        (distortion("depolar", []), reference.depolar(width, height)),
        (mappings.swirl(width, height, strength), reference.swirl(width, height, 360 * strength)),
        (mappings.implode(width, height, strength), reference.implode(width, height, strength)),
        (mappings.wave(width, height, 9 * strength, 1 / 70, True), reference.wave(9 * strength, 70)),
    ]:
        (x, y), reads = mapping(columns, rows), warp.reads(area, 0.5, 0.5)
        assert reads.x <= x.min() <= x.max() < reads.right, warp.mapping.function.name
        assert reads.y <= y.min() <= y.max() < reads.bottom, warp.mapping.function.name
