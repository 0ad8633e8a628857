// Photographic operations on linear RGB and on mosaics.

#include "darkroom.cl"

CHANNELWISE pixel shift_and_gain(pixel p, global const real *blacks, global const real *gains)
{
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = (p.c[i] - blacks[i]) * gains[i];
    return keep_between(p, -MOST_LINEAR, MOST_LINEAR);
}

// `sites` has a value for each place in a 2 × 2 cell, row by row.
INLINE lane site_value(place at, global const real *sites)
{
    global const real *row = sites + 2 * (at.y & 1);
    return (at.x & 1) == 0 ? (lane)(row[0]) : (lane)(row[1]);
}

INLINE pixel shift_and_gain_sites(pixel p, place at, global const real *blacks, global const real *gains)
{
    p.c[0] = kept_between((p.c[0] - site_value(at, blacks)) * site_value(at, gains), -MOST_LINEAR, MOST_LINEAR);
    return p;
}

// Both pixels and the result are XYZ, with no white point. `weights` are the original's shares of L, C and h.
INLINE pixel blend_lch(pixel clipped, pixel original, global const real *weights)
{
    const pixel from = to_lab(clipped), to = to_lab(original);
    const lane start = lane_sqrt(from.c[1] * from.c[1] + from.c[2] * from.c[2]);
    const lane chroma = lane_mix(start, lane_sqrt(to.c[1] * to.c[1] + to.c[2] * to.c[2]), weights[1]);
    // The hue is that of the mixed colour. Mixed angles would jump wherever the shorter way round changes.
    const lane mixed_a = lane_mix(from.c[1], to.c[1], weights[2]), mixed_b = lane_mix(from.c[2], to.c[2], weights[2]);
    const lane size = lane_sqrt(mixed_a * mixed_a + mixed_b * mixed_b), gain = chroma / size;
    const lane a = size > 1e-12 ? mixed_a * gain : chroma, b = size > 1e-12 ? mixed_b * gain : 0.0;
    return from_lab(with_lab(clipped, lane_mix(from.c[0], to.c[0], weights[0]), a, b));
}

// At one hue and saturation, HSL's colour is l + min(l, 1 - l) · direction. The two tables are directions.
INLINE pixel split_tone(pixel p, global const real *shadow, global const real *highlight, real balance, real gap)
{
    const lane level = 0.5 * (brightest(p) + darkest(p)), reach = lane_max(lane_min(level, 1.0 - level), 0.0);
    const lane share = lane_min(2.0 * (lane_abs(level - balance) - gap), 1.0);
    UNROLL for (int i = 0; i < 3; i++) {
        const lane tint = level + reach * (level < balance ? (lane)(shadow[i]) : (lane)(highlight[i]));
        p.c[i] = share > 0.0 ? (1.0 - share) * p.c[i] + share * tint : p.c[i];
    }
    return p;
}
