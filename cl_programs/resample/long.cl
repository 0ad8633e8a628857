// Resampling along one axis, for reductions too strong for resample/common.cl. It uses no scratch memory.

#include "engine/block_walk.cl"

// Compensated (Kahan) sums, which stay accurate over any number of taps.
typedef struct { vector total[PLANES], error[PLANES]; } long_sum;

INLINE void add_weighted(long_sum *sum, vector weight, pixel p)
{
    UNROLL for (int c = 0; c < PLANES; c++) {
        const vector term = (weight != 0.0 ? weight * plane_of(p, c, COLOURS) : 0.0) + sum->error[c];
        const vector total = sum->total[c] + term, error = term - (total - sum->total[c]);
        sum->error[c] = error - error == 0.0 ? error : 0.0;  // an infinity must not turn into NaN
        sum->total[c] = total;
    }
}

INLINE pixel sum_vertically(const context *k, int x, int top, int taps, global const real *weights)
{
    long_sum sum = {0};
    for (int t = 0; t < taps; t++) add_weighted(&sum, (vector)(weights[t]), load(k, x, top + t));
    pixel p = flat_pixel(0.0);
    UNROLL for (int c = 0; c < PLANES; c++) p = with_plane(p, c, COLOURS, sum.total[c]);
    return p;
}

// One result, repeated over a vector. The vectors run along its taps, and zeros follow its weights.
INLINE pixel sum_horizontally(const context *k, int left, int y, int taps, global const real *weights)
{
    long_sum sum = {0};
#define WEIGHT(i, t) weights[t + i]
    for (int t = 0; t < taps; t += LANES) add_weighted(&sum, (vector)(EACH_LANE(WEIGHT, t)), load(k, left + t, y));
    pixel p = flat_pixel(0.0);
    UNROLL for (int c = 0; c < PLANES; c++) {
        const vector_parts parts = {sum.total[c]};
        real total = 0.0;
        UNROLL for (int i = 0; i < LANES; i++) total += parts.at[i];
        p = with_plane(p, c, COLOURS, (vector)(total));
    }
    return p;
}

INLINE void resample_axis(const context *k, SCRATCH real *scratch, box b, const int vertical, int taps, int pitch,
                          global const int *first, global const real *weights)
{
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, LANES) {
        pixel p = flat_pixel(0.0);
        if (vertical) p = sum_vertically(k, x, first[y], taps, weights + (long)y * pitch);
        else
            NO_UNROLL for (int i = 0; i < min_int(LANES, b.x + b.width - x); i++) {
                const pixel one = sum_horizontally(k, first[x + i], y, taps, weights + (long)(x + i) * pitch);
                p = choose_pixel(LANE_NUMBERS == i, one, p);
            }
        store(k, x, y, p);
    }
}
