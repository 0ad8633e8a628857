// Photographic operations on Lab, with L from 0 to 100.

#include "darkroom/common.cl"

INLINE pixel vibrance(pixel p, real per_chroma)
{
    const vector boost = per_chroma * vector_sqrt(p.c[1] * p.c[1] + p.c[2] * p.c[2]);
    return relit(p, p.c[0] * (1.0 - 0.25 * boost), 1.0 + boost);
}

// Each axis has a gain and an offset. a and b also take a share of L, and stay within ± `limit`.
INLINE pixel regrade_lab(pixel p, global const real *gains, global const real *offsets, global const real *drifts,
                         real limit)
{
    const vector a = gains[1] * p.c[1] + (drifts[0] * p.c[0] + offsets[1]);
    const vector b = gains[2] * p.c[2] + (drifts[1] * p.c[0] + offsets[2]);
    return with_lab(p, gains[0] * p.c[0] + offsets[0], kept_between(a, -limit, limit), kept_between(b, -limit, limit));
}

// Contrast is an S-curve of steepness `bend`, or a flattening by `fade`. `root` is √(1 + bend).
INLINE pixel colisa(pixel p, real bend, real root, real fade, global const real *tail, real gamma, real saturation)
{
    const vector x = kept_between(p.c[0] * 0.01, 0.0, MAX_LAB), u = 2.0 * x - 1.0;
    const vector length = vector_sqrt(1.0 + bend * u * u);
    // The curve's distance from its nearer end, in a form that doesn't cancel near black.
    const vector rise = 2.0 * x * (1.0 - x) / (length * (length + vector_abs(u) * root));
    const vector contrasted = x >= 1.0 ? curve_tail(x, tail) : 0.5 * fade + (1.0 - fade) * (u < 0.0 ? rise : 1.0 - rise);
    return relit(p, 100.0 * vector_pow(contrasted, gamma), saturation);
}
