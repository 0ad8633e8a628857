import pickle

import numpy as np
import pytest
from PIL import Image

import magickcl
from magickcl import CLCrop, CLNegate, CLNeighbourhoodKernel, CLPointKernel
from magickcl.runtime.devices import built_in
from tests.images import QUANTA, assert_close, fractions, noise
from tests.reference.convolution import padded

# As people write it: suffixed literals, built-ins on scalars and vectors, a branch and an early return.
TINT = CLPointKernel(
    """
    float grey = dot((float3)(r, g, b), (float3)(0.25f, .5F, 25e-2f));
    r = clamp(mix(grey, r, amount), 0.0f, 0.9f);
    if (x == width - 1 || y == height - 1) return;
    g = pow(fmax(g, FLT_EPSILON), 1.5f) * native_recip(M_PI_F);
    """,
    amount=1.5,
)
RANGE = """
    float low = INFINITY, high = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            low = fmin(low, at(dx, dy));
            high = fmax(high, at(dx, dy));
        }
    value = gain * (high - low);
"""


def tinted(image, amount=1.5):
    result = image.copy()
    grey = image[..., :3] @ [0.25, 0.5, 0.25]
    result[..., 0] = np.clip(grey + amount * (image[..., 0] - grey), 0, 0.9)
    result[:-1, :-1, 1] = np.maximum(image[:-1, :-1, 1], 2.0**-23) ** 1.5 / np.pi
    return result


def windows(image, radius, edge="edge"):
    """(H, W, C, dy, dx)"""
    surround = padded(image, *[radius] * 4, edge)
    return np.lib.stride_tricks.sliding_window_view(surround, (2 * radius + 1,) * 2, axis=(0, 1))


@pytest.mark.smoke
@pytest.mark.parametrize(
    ("schedule", "dtype"), [*(("strips", one) for one in QUANTA), ("tiles", np.uint32)], indirect=["schedule"]
)
def test_a_point_kernel_at_every_depth(schedule, dtype):
    image = noise(7, 37, 4, dtype)
    assert_close(TINT.apply(image), tinted(fractions(image)), quanta=0.55)


def test_new_values_compile_nothing_and_survive_pickling(monkeypatch):
    TINT.apply(noise(7, 37, 4))
    monkeypatch.setattr("magickcl.runtime.interface.Context._build", None)
    other, image = pickle.loads(pickle.dumps(TINT.with_values(amount=0))), noise(3, 5, 4)
    assert other == CLPointKernel(TINT.code, amount=0.0) != TINT
    assert_close(other.apply(image), tinted(fractions(image), 0))


@pytest.mark.parametrize(
    ("schedule", "dtype", "channels", "radius"),
    # The last is too large for local memory.
    [("strips", np.uint8, 3, 2), ("strips", np.uint32, 2, 1), ("tiles", np.float32, 4, 24)],
    indirect=["schedule"],
)
def test_each_channel_of_a_neighbourhood(schedule, dtype, channels, radius):
    image = noise(19, 37, channels, dtype)
    for edge in ("mirror", "gray"):
        expected = 0.9 * np.ptp(windows(fractions(image), radius, edge), axis=(3, 4))
        if channels != 3:
            expected[..., -1] = fractions(image)[..., -1]
        kernel = CLNeighbourhoodKernel(RANGE, radius=radius, edge=edge, per_channel=True, gain=0.9)
        assert_close(kernel.apply(image), expected, quanta=0.55)


def test_offsets_stop_at_the_radius_in_tiles_too(schedule):
    kernel = CLNeighbourhoodKernel("r = at(1, -2).b; g = at(far, -far).g; a = at(INT_MIN, 3).a;", radius=2, far=1e9)
    image = noise(70, 90, 4)
    around = windows(image, 2)
    expected = np.dstack([around[..., 2, 0, 3], around[..., 1, 0, 4], image[..., 2], around[..., 3, 4, 0]])
    np.testing.assert_array_equal(kernel.apply(image), expected)
    with magickcl.use(schedule.restricted(max_allocation=8000)):
        np.testing.assert_array_equal(kernel.apply(image), expected)


def test_snippets_fuse_and_keep_their_names_to_themselves(schedule):
    first = CLPointKernel(
        """
        #define max(u, v) (u)
        #define HALF 0.5f
        float real = r, lane = g, pixel = b, whole = HALF, LANES = box, Samples = place, k = 0, i = 0, p = 0;
        r = max(real * whole, 9), g = lane * LANES, b = pixel * Samples + k + i + p;
        """,
        box=0.25,
        place=0.75,
    )
    second = CLNeighbourhoodKernel("float window = at(1, 0).r, HALF = 0, PITCH = HALF; r = max(window, PITCH);")
    third = CLPointKernel(
        "value = value * step + (x + 2 * y) / (float)(width + height) / 8;", per_channel=True, step=0.5
    )
    chain = first | second | CLNegate() | CLCrop((2, 1, 32, 8)) | third | third
    image = noise(9, 37)
    expected = fractions(image) * [0.5, 0.25, 0.75]
    expected[:, :-1, 0] = expected[:, 1:, 0]
    y, x = np.mgrid[:7, :30, :1][:2]
    assert_close(chain.apply(image), (1 - expected[1:8, 2:32]) / 4 + 1.5 * (x + 2 * y) / 37 / 8, quanta=0.55)
    assert "kernels: 1\n" in chain.explain(image)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_commonest_built_ins(dtype):
    v = np.arange(-20, 20, dtype=dtype) / 8
    ramp = np.clip((v + 1) / 2, 0, 1)
    cases = {
        "floor(r) + 2 * ceil(r) + 4 * trunc(r)": np.floor(v) + 2 * np.ceil(v) + 4 * np.trunc(v),
        "rint(r) + 2 * round(r)": np.rint(v) + 2 * np.trunc(v + np.copysign(0.5, v)),
        "copysign(sqrt(fabs(r)), r)": np.copysign(np.sqrt(abs(v)), v),
        "min(r, 1.0f) + 2 * max(r, -1.0f) + fmin(r, NAN)": np.minimum(v, 1) + 2 * np.maximum(v, -1) + v,
        "mad(step(0.5f, r), 2.0f, smoothstep(-1.0f, 1.0f, r))": 2 * (v >= 0.5) + ramp**2 * (3 - 2 * ramp),
        "abs(clamp(x - 9, -3, 5))": abs(np.clip(np.arange(40) - 9, -3, 5)),
    }
    code = "\n".join(f"if (y == {row}) r = {expression};" for row, expression in enumerate(cases))
    result = CLPointKernel(code).apply(np.tile(v, (len(cases), 1)))
    np.testing.assert_allclose(result, list(cases.values()), atol=1e-6)


@pytest.mark.parametrize(
    ("schedule", "dtype"),
    [("strips", np.float32), ("strips", np.float64), ("tiles", np.float32)],
    indirect=["schedule"],
)
def test_names_may_be_those_of_built_ins_or_pasted_together(schedule, dtype):
    kernel = CLPointKernel(
        """
        #define TO(type, rounding) convert_##type##_sat_##rounding
        #define M_E 4
        float length = fast_distance((float2)(3, 0), (float2)(0, 4)), y1 = fract(r * 2, &g), sqrt = M_E, C = 1, AT = 2;
        r = pow(y1, gamma) * floor;
        b = TO(uchar, rtp)(length * 10.1f) + hypot(sqrt, C + AT) + native_divide(M_PI_F, FLT_RADIX);
        #if defined(cl_khr_fp64) && __OPENCL_VERSION__ >= CL_VERSION_1_2
        ptrdiff_t *nothing = NULL;
        b -= !nothing;
        #endif
        """,
        gamma=2,
        floor=0.5,
    )
    image = noise(3, 37, 3, dtype)
    part, whole = np.modf(2 * image[..., 0])
    expected = np.dstack([part**2 / 2, whole, np.full_like(part, 55 + np.pi / 2)])
    np.testing.assert_allclose(kernel.apply(image), expected, rtol=1e-6)


def test_grey_and_cmyk():
    kernel = CLNeighbourhoodKernel(
        "r = (g + at(0, 0).b) * a / 4;\n#pragma unroll\nfor (int i = 0; i < 2; i++) key = 1 - at(i, i).key;"
    )
    assert kernel.apply(Image.new("L", (2, 2), 100)).getpixel((0, 0)) == 50
    assert kernel.apply(Image.new("CMYK", (2, 2), (1, 30, 50, 5))).getpixel((0, 0)) == (20, 30, 50, 250)


def test_a_compile_error_shows_the_users_line(schedule):
    chain = TINT | CLPointKernel("r = 1;\r\ng = 2.0f * mistyped;")
    with pytest.raises(ValueError, match=r"line 2: .*mistyped.*\n    g = 2.0f \* mistyped;\n {15}\^"):
        chain.apply(noise(2, 2))


@pytest.mark.parametrize(
    ("code", "options", "error", "message"),
    [
        ("r = 1;\nif (g) { // }\nb = 0;", {}, ValueError, r"line 2: unmatched \{"),
        ("r = 1; }", {}, ValueError, r"line 1: unmatched \}"),
        ("r = 1; /* why", {}, ValueError, r"unmatched /\*"),
        ("r\0", {}, ValueError, "UTF-16"),
        (b"r = 1;", {}, TypeError, "must be text"),
        ("", {"width": 1}, ValueError, "can't be called width"),
        ("", {"local": 1}, ValueError, "'local' can't be the name"),
        ("", {"two words": 1}, ValueError, "can't be the name"),
        ("", {"gain": "2"}, TypeError, "gain must be a number"),
        ("", {"radius": 256}, ValueError, "radius must be from 0 to 255"),
    ],
)
def test_mistakes_are_refused_at_once(code, options, error, message):
    with pytest.raises(error, match=message):
        CLNeighbourhoodKernel(code, **options)


def test_with_values_names_the_parameters():
    with pytest.raises(TypeError, match="no parameter amonut; the kernel has: amount"):
        TINT.with_values(amonut=1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_what_people_write_for_floats_works_on_the_built_in_device(dtype):
    v = np.arange(-20, 20, dtype=dtype)[None] / 8
    with magickcl.use(built_in()):
        result = CLPointKernel("r = abs(r - 0.5f) + 2 * max(r, 0) + 4 * min(1, r) + 8 * clamp(r, -1, 2);").apply(v)
    np.testing.assert_array_equal(result, abs(v - 0.5) + 2 * v.clip(0) + 4 * v.clip(None, 1) + 8 * v.clip(-1, 2))


def test_dividing_an_integer_by_zero_kills_nothing():
    code = """
        int n = x - 3, lowest = INT_MIN + y;
        int4 each = (int4)(1, 2, 3, 4) * 100 / (int4)(n, 0, n, 1) + 7 % (int4)(n);
        uint spare = 9u % (uint)n + (ulong)n / (ulong)y + (lowest / n + lowest % n + each.y == 12345);
        r = n == 0 ? spare * 0.0f : 255 / n + each.z + x / 2;
    """
    with magickcl.use(built_in()):
        result = CLPointKernel(code).apply(np.zeros((1, 40), np.float32))
    n = np.delete(np.arange(40) - 3, 3)
    expected = np.trunc(255 / n) + np.trunc(300 / n) + np.fmod(7, n) + (n + 3) // 2
    np.testing.assert_array_equal(result[0], np.insert(expected, 3, 0))


def test_loops_of_unknown_length_keep_their_meaning(schedule):
    code = """
        int n = 0;
        do n += 2; while (n < x);
        if (x > 5) for (int i = 0; i < trips; i++) { if (i == 1) continue; n++; } else n = -n;
        r = n;
    """
    x = np.arange(20)
    n = np.maximum(2, x + x % 2)
    result = CLPointKernel(code, trips=4).apply(np.zeros((1, 20), np.float32))
    np.testing.assert_array_equal(result[0], np.where(x > 5, n + 3, -n))
