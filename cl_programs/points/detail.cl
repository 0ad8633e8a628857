// The point steps of local contrast and of wavelet denoising.

#include "points/relight.cl"

INLINE vector detail_luma(pixel p, global const real *shares, const int colours)
{
    return colours == 1 ? p.c[0] : shares[0] * p.c[0] + shares[1] * p.c[1] + shares[2] * p.c[2];
}

INLINE pixel luma_plane(pixel p, global const real *shares, const int colours)
{
    p.c[0] = detail_luma(p, shares, colours);
    return p;
}

// Scales the colours so that luma moves away from its surroundings.
INLINE pixel local_contrast(pixel p, pixel around, global const real *shares, real strength, const int as_magick,
                            const int colours)
{
    const vector luma = detail_luma(p, shares, colours), change = strength * (luma - around.c[0]);
    if (!as_magick) return relighted(p, luma, detail_luma(absolute_colours(p), shares, colours), luma + change);
    UNROLL for (int i = 0; i < 3; i++) p.c[i] += luma != 0.0 ? p.c[i] / luma * change : 0.0;
    return p;
}

// Takes from `value` a share of the detail between two levels, as far as it is within ±`noise`.
INLINE vector without_noise(vector value, vector fine, vector coarse, real noise, real share)
{
    return value - share * vector_clamp(fine - coarse, -noise, noise);
}

INLINE pixel shrink_detail(pixel p, pixel fine, pixel coarse, real noise, real share)
{
    EACH_COLOUR(i) p.c[i] = without_noise(p.c[i], fine.c[i], coarse.c[i], noise, share);
    p.a = without_noise(p.a, fine.a, coarse.a, noise, share);
    return p;
}

INLINE vector hat(vector before, vector centre, vector after) { return 0.25 * before + 0.5 * centre + 0.25 * after; }
