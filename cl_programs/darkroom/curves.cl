// Curves of lightness: levels, zones and splines.

#include "darkroom/common.cl"
#include "points/relight.cl"

// `levels` holds black as an L, the reciprocal of the span to white, and the exponent.
INLINE pixel lab_levels(pixel p, global const real *levels)
{
    const vector level = kept_between((p.c[0] - levels[0]) * levels[1], 0.0, MAX_LINEAR);
    const vector lightness = kept_between(100.0 * vector_pow(level, levels[2]), 0.0, MAX_LAB);
    // In-range colours have a chroma under 32 times their lightness. Limiting the rest avoids a pole at L = 0.
    const vector min_lightness = vector_max(vector_max(vector_abs(p.c[1]), vector_abs(p.c[2])) * (1.0 / 32.0), 0.01);
    return relit(p, lightness, lightness * vector_recip(vector_max(p.c[0], min_lightness)));
}

// Bins 1 to `last` + 1 are L from 0 to 100. Bin 0 takes what shouldn't count: hidden pixels and NaN.
INLINE pixel lightness_bin(pixel p, real last)
{
    p.c[0] = p.a > 0.0 ? kept_between(p.c[0] * (0.01 * last), 0.0, last) + 1.5 : 0.0;
    return p;
}

// Each of the `zones` has its first L in `starts`, and its height in `heights`.
INLINE pixel zone_system(pixel p, real zones, global const real *starts, global const real *heights)
{
    const vector u = p.c[0] * (0.01 * zones);
    const ivector zone = truncated(vector_clamp(u, 0.0, zones - 1.0));
    const vector lightness = lookup32(starts, zone) + (u - to_vector(zone)) * lookup32(heights, zone);
    return relit(p, lightness, u < 1.0 ? heights[0] * (0.01 * zones) : lightness * vector_recip(p.c[0]));
}

// A spline is six rows of 32, as Spline.table() lays it out: each segment's start, the four coefficients
// of its cubic, and then these.
enum { SPLINE_SEGMENTS = 160, SPLINE_END, SPLINE_TAIL, SPLINE_LEFT_TAIL = SPLINE_TAIL + 3 };

INLINE vector spline_at(vector x, global const real *spline)
{
    const vector inside = kept_between(x, spline[0], spline[SPLINE_END]);
    const int segments = (int)spline[SPLINE_SEGMENTS];
    ivector segment = 0;
    NO_UNROLL for (int i = 1; i < segments; i++) segment = inside >= spline[i] ? (ivector)(i) : segment;
    const vector t = inside - lookup32(spline, segment);
    vector y = lookup32(spline + 128, segment);
    UNROLL for (int row = 3; row > 0; row--) y = y * t + lookup32(spline + 32 * row, segment);
    return x > spline[SPLINE_END] ? curve_tail(x, spline + SPLINE_TAIL) : kept_between(y, 0.0, 1.0);
}

INLINE vector curved_lightness(vector lightness, global const real *spline)
{
    return 100.0 * spline_at(lightness * 0.01, spline);
}

INLINE vector curved_chroma(vector axis, global const real *spline)
{
    const vector x = axis * (1.0 / 256.0) + 0.5;
    return 256.0 * (x < spline[0] ? curve_tail(1.0 - x, spline + SPLINE_LEFT_TAIL) : spline_at(x, spline)) - 128.0;
}

INLINE vector curved_y(vector y, global const real *spline)
{
    return kept_between(y_from_lightness(curved_lightness(lightness_from_y(y), spline)), 0.0, MAX_LAB);
}

INLINE pixel curve_linked(pixel p, global const real *spline, real dark_gain)
{
    const vector lightness = curved_lightness(p.c[0], spline);
    return relit(p, lightness, p.c[0] > 1.0 ? lightness * vector_recip(p.c[0]) : dark_gain);
}

INLINE pixel curve_axes(pixel p, global const real *spline, global const real *spline_a, global const real *spline_b)
{
    const vector a = curved_chroma(p.c[1], spline_a), b = curved_chroma(p.c[2], spline_b);
    return with_lab(p, curved_lightness(p.c[0], spline), a, b);
}

INLINE pixel curve_channels(pixel p, global const real *spline)
{
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = curved_y(p.c[i], spline);
    return p;
}

// The norm is a weighted sum of the three colours and the largest of them.
INLINE vector norm_of(pixel p, global const real *weights)
{
    return weights[0] * p.c[0] + weights[1] * p.c[1] + weights[2] * p.c[2] + weights[3] * brightest(p);
}

INLINE pixel curve_norm(pixel p, global const real *spline, global const real *weights)
{
    const vector norm = norm_of(p, weights);
    p = relighted(p, norm, norm_of(absolute_colours(p), weights), curved_y(norm, spline));
    return keep_between(p, -MAX_LINEAR, MAX_LINEAR);
}
