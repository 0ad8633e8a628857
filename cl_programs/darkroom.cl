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

INLINE pixel keep_between(pixel p, real low, real high)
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

// What `curved`, which is lab_curve(t), lacks. The bits give 1 / (3 · square) within 3%, which is enough.
INLINE lane lab_remainder(lane t, lane curved)
{
#ifdef DOUBLE
    return 0.0;
#else
    const lane square = curved * curved;
    return t > 216.0 / 24389.0 ? (t - square * curved) * from_bits(0x7e26c000 - bits_of(square)) : 0.0;
#endif
}

// Lab from XYZ divided by the white point. On the way back, an error in a or b grows a hundredfold in the
// dark channel of a bright colour, so 16 bits need the cube roots to more places than a float holds.
INLINE pixel to_fine_lab(pixel p)
{
    lane f[3], rest[3];
    UNROLL for (int i = 0; i < 3; i++) {
        f[i] = lab_curve(p.c[i]);
        rest[i] = lab_remainder(p.c[i], f[i]);
    }
    p.c[0] = p.c[1] > 216.0 / 24389.0 ? 116.0 * f[1] + (116.0 * rest[1] - 16.0) : p.c[1] * (24389.0 / 27.0);
    p.c[1] = 500.0 * ((f[0] - f[1]) + (rest[0] - rest[1]));
    p.c[2] = 200.0 * ((f[1] - f[2]) + (rest[1] - rest[2]));
    return p;
}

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
