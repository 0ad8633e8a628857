// What the photographic operations share.

#include "spaces.cl"

// Values saturate far beyond any real scene, because an infinity would become NaN in the next matrix.
// Each limit survives the conversion to the other space.
#define MOST_LINEAR 1e30
#define MOST_LAB 1e13

// A clamp that keeps NaN.
INLINE lane kept_between(lane x, real low, real high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

CHANNELWISE pixel keep_between(pixel p, real low, real high)
{
    EACH_COLOUR(i) p.c[i] = kept_between(p.c[i], low, high);
    return p;
}

INLINE pixel with_lab(pixel p, lane lightness, lane a, lane b)
{
    p.c[0] = lightness;
    p.c[1] = a;
    p.c[2] = b;
    return keep_between(p, -MOST_LAB, MOST_LAB);
}

// The pixel at a new lightness, with a and b multiplied by `gain`.
INLINE pixel relit(pixel p, lane lightness, lane gain) { return with_lab(p, lightness, p.c[1] * gain, p.c[2] * gain); }

// Black must give exactly 0: a root would make a rounding error visible.
INLINE lane lightness_from_y(lane y)
{
    return y > 216.0 / 24389.0 ? 116.0 * lane_cbrt(y) - 16.0 : y * (24389.0 / 27.0);
}

INLINE lane y_from_lightness(lane lightness)
{
    return lightness > 8.0 ? lab_uncurve((lightness + 16.0) * (1.0 / 116.0)) : lightness * (27.0 / 24389.0);
}

INLINE pixel grey_to_lightness(pixel p)
{
    p.c[0] = lightness_from_y(p.c[0]);
    return p;
}

INLINE pixel grey_from_lightness(pixel p)
{
    p.c[0] = y_from_lightness(p.c[0]);
    return p;
}

// How a curve goes on past its end at (x0, y0). `tail` holds 1 / x0, y0 and the exponent.
INLINE lane curve_tail(lane x, global const real *tail)
{
    return lane_min(tail[1] * lane_exp2(lane_log2(x * tail[0]) * tail[2]), MOST_LAB / 100.0);
}
