// What the photographic operations share.

#include "points/spaces.cl"

// Values saturate far beyond any real scene, because an infinity would become NaN in the next matrix.
// Each limit survives the conversion to the other space.
#define MAX_LINEAR 1e30
#define MAX_LAB 1e13

// A clamp that keeps NaN.
INLINE vector kept_between(vector x, real low, real high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

CHANNELWISE pixel keep_between(pixel p, real low, real high)
{
    EACH_COLOUR(i) p.c[i] = kept_between(p.c[i], low, high);
    return p;
}

INLINE pixel with_lab(pixel p, vector lightness, vector a, vector b)
{
    p.c[0] = lightness;
    p.c[1] = a;
    p.c[2] = b;
    return keep_between(p, -MAX_LAB, MAX_LAB);
}

// The pixel at a new lightness, with a and b multiplied by `gain`.
INLINE pixel relit(pixel p, vector lightness, vector gain) { return with_lab(p, lightness, p.c[1] * gain, p.c[2] * gain); }

// Black must give exactly 0: a root would make a rounding error visible.
INLINE vector lightness_from_y(vector y)
{
    return y > 216.0 / 24389.0 ? 116.0 * vector_cbrt(y) - 16.0 : y * (24389.0 / 27.0);
}

INLINE vector y_from_lightness(vector lightness)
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

// Extrapolates a curve past its end at (x0, y0). `tail` holds 1 / x0, y0 and the exponent.
INLINE vector curve_tail(vector x, global const real *tail)
{
    return vector_min(tail[1] * vector_exp2(vector_log2(x * tail[0]) * tail[2]), MAX_LAB / 100.0);
}
