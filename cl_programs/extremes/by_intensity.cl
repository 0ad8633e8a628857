// The whole pixel whose intensity is the extreme over a shape. Of equals, the first.

#include "engine/stencil.cl"
#include "points/intensity.cl"

// `runs` holds each run's row, first column and length. `sign` is 1 for the maximum and -1 for the minimum.
INLINE pixel by_intensity(window w, global const int *runs, int count, real sign)
{
    pixel best = tap(w, runs[1], runs[0]);
    vector record = -INFINITY;
    NO_UNROLL for (global const int *run = runs; run < runs + 3 * count; run += 3)
        NO_UNROLL for (int dy = run[0], dx = run[1], end = dx + run[2]; dx < end; dx++) {
            const pixel p = tap(w, dx, dy);
            const vector luma = (p.c[1] + luma_over_green(p, COLOURS)) * sign;
            best = choose_pixel(luma > record, p, best);
            record = vector_max(luma, record);
        }
    return best;
}
