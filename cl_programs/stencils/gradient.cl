// The length of the gradient that a pair of masks measures, in one pass.

#include "engine/stencil.cl"

INLINE vector gradient_length(vector across, vector down, real scale, real limit)
{
    const vector size = scale * vector_sqrt(across * across + down * down);
    return size > limit ? limit : size;
}

// Sobel, Scharr and Prewitt: corners of 1, and `middle` between them. The two masks share their diagonals.
INLINE pixel gradient_3x3(window w, real middle, real scale, real limit)
{
    pixel p = flat_pixel(0.0);
    UNROLL for (int c = 0; c < COLOURS; c++) {
        const vector falling = tap_plane(w, c, 1, 1) - tap_plane(w, c, -1, -1);
        const vector rising = tap_plane(w, c, 1, -1) - tap_plane(w, c, -1, 1);
        const vector across = middle * (tap_plane(w, c, 1, 0) - tap_plane(w, c, -1, 0)) + (falling + rising);
        const vector down = middle * (tap_plane(w, c, 0, 1) - tap_plane(w, c, 0, -1)) + (falling - rising);
        p.c[c] = gradient_length(across, down, scale, limit);
    }
    return p;
}

// Each of `count` taps has two `offsets`, x and y, and two `weights`, one from each mask.
INLINE pixel gradient_of_pair(window w, global const int *offsets, global const real *weights, int count, real scale,
                              real limit)
{
    pixel across = flat_pixel(0.0), down = across;
    for (int n = 0; n < 2 * count; n += 2) {
        const pixel p = tap(w, offsets[n], offsets[n + 1]);
        EACH_COLOUR(c) {
            across.c[c] += weights[n] * p.c[c];
            down.c[c] += weights[n + 1] * p.c[c];
        }
    }
    EACH_COLOUR(c) across.c[c] = gradient_length(across.c[c], down.c[c], scale, limit);
    return across;
}
