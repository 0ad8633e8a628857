// Photographic operations on linear RGB and on mosaics.

#include "darkroom/common.cl"

CHANNELWISE pixel shift_and_gain(pixel p, global const real *blacks, global const real *gains)
{
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = (p.c[i] - blacks[i]) * gains[i];
    return keep_between(p, -MAX_LINEAR, MAX_LINEAR);
}

// `sites` has a value for each place in a 2 × 2 cell, row by row.
INLINE vector site_value(place at, global const real *sites)
{
    global const real *row = sites + 2 * (at.y & 1);
    return (at.x & 1) == 0 ? (vector)(row[0]) : (vector)(row[1]);
}

INLINE pixel shift_and_gain_sites(pixel p, place at, global const real *blacks, global const real *gains)
{
    p.c[0] = kept_between((p.c[0] - site_value(at, blacks)) * site_value(at, gains), -MAX_LINEAR, MAX_LINEAR);
    return p;
}

// Both pixels and the result are XYZ, with no white point. `weights` are the original's shares of L, C and h.
INLINE pixel blend_lch(pixel clipped, pixel original, global const real *weights)
{
    const pixel from = to_lab(clipped), to = to_lab(original);
    const vector start = vector_sqrt(from.c[1] * from.c[1] + from.c[2] * from.c[2]);
    const vector chroma = vector_mix(start, vector_sqrt(to.c[1] * to.c[1] + to.c[2] * to.c[2]), weights[1]);
    // The hue is that of the mixed colour. Interpolating the angles would jump where they are opposite.
    const vector mixed_a = vector_mix(from.c[1], to.c[1], weights[2]), mixed_b = vector_mix(from.c[2], to.c[2], weights[2]);
    const vector size = vector_sqrt(mixed_a * mixed_a + mixed_b * mixed_b), gain = chroma / size;
    const vector a = size > 1e-12 ? mixed_a * gain : chroma, b = size > 1e-12 ? mixed_b * gain : 0.0;
    return from_lab(with_lab(clipped, vector_mix(from.c[0], to.c[0], weights[0]), a, b));
}

// At one hue and saturation, HSL's colour is l + min(l, 1 - l) · direction. The two tables are directions.
INLINE pixel split_tone(pixel p, global const real *shadow, global const real *highlight, real balance, real gap)
{
    const vector level = 0.5 * (brightest(p) + darkest(p)), reach = vector_max(vector_min(level, 1.0 - level), 0.0);
    const vector share = vector_min(2.0 * (vector_abs(level - balance) - gap), 1.0);
    UNROLL for (int i = 0; i < 3; i++) {
        const vector tint = level + reach * (level < balance ? (vector)(shadow[i]) : (vector)(highlight[i]));
        p.c[i] = share > 0.0 ? (1.0 - share) * p.c[i] + share * tint : p.c[i];
    }
    return p;
}
