// The mean of pixels along an arc about the image's centre, picked as ImageMagick picks them.
// Which pixel is nearest must not depend on float's rounding, so positions are 64 bits wide.
//
// -DTURN_IN_DOUBLES  `turns` holds cosines and sines as doubles; otherwise as longs, times 2^(bits - 1)

#include "engine/block_walk.cl"
#include "engine/gather_fetch.cl"

#ifdef TURN_IN_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Samples that are summed before they join the total, which keeps its rounding small.
#define PARTIAL_SUM 16

typedef struct { int width, height, bits; global const int *turns; } arcs;
typedef struct { ints x, y; } spots;

// Where sample `j` of each pixel of a vector lies. The conversions round towards zero, as ImageMagick's do.
INLINE spots turned(arcs a, int x, int y, int j)
{
#pragma OPENCL FP_CONTRACT OFF
    const ints columns = (ints)(EACH_LANE(LANE_NUMBER, 0)) + x;
    spots to;
#ifdef TURN_IN_DOUBLES
    const double2 turn = ((global const double2 *)a.turns)[j];
    const double one_half = 0.5, centre_x = (a.width - 1) * one_half, centre_y = (a.height - 1) * one_half;
    const VECTOR(double) dx = VECTOR_OF(double, columns) - centre_x;
    const double dy = y - centre_y;
    to.x = VECTOR_OF(int, centre_x + dx * turn.x - dy * turn.y + one_half);
    to.y = VECTOR_OF(int, centre_y + dx * turn.y + dy * turn.x + one_half);
#else
    const long2 turn = ((global const long2 *)a.turns)[j];
    const longs u = 2 * VECTOR_OF(long, columns) - (long)(a.width - 1);
    const long v = 2L * y - (a.height - 1), one_half = 1L << (a.bits - 1);
    const longs across = a.width * one_half + u * turn.x - v * turn.y;
    const longs down = a.height * one_half + u * turn.y + v * turn.x;
    to.x = VECTOR_OF(int, (across + (across >> 63 & 2 * one_half - 1)) >> a.bits);
    to.y = VECTOR_OF(int, (down + (down >> 63 & 2 * one_half - 1)) >> a.bits);
#endif
    return to;
}

INLINE pixel sum_samples(const context *k, SCRATCH real *scratch, arcs a, int x, int y, int first, int step, int count)
{
    batch samples;
    pixel sum = flat_pixel(0.0), sample;
    NO_UNROLL for (int done = 0; done < count; done += FETCH_BATCH) {
        const int more = min_int(FETCH_BATCH, count - done);
        EACH_IN_BATCH(n, more) {
            const spots at = turned(a, x, y, first + (done + n) * step);
            aim(k, &samples, n, at.x, at.y);
        }
        fetch(k, scratch, &samples, more, 0);
        EACH_IN_BATCH(n, more) {
            patch_row(k, scratch, &samples, n, 0, &sample);
            sum = pixel_sum(sum, sample);
        }
    }
    return sum;
}

// Nearer the centre, only every step-th sample is taken. `reaches[s]` is the largest squared distance,
// in half pixels, at which the step is s or more. It never grows with s, and ends at -1.
INLINE int step_at(global const long *reaches, int samples, long distance)
{
    int low = 1, high = 2;
    for (; distance <= reaches[high]; high = min_int(2 * high, samples)) low = high;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (distance <= reaches[middle]) low = middle;
        else high = middle;
    }
    return low;
}

INLINE pixel arc_mean(const context *k, SCRATCH real *scratch, arcs a, int x, int y, int samples,
                      global const long *reaches)
{
    const long v = 2L * y - (a.height - 1), left = 2L * x - (a.width - 1);
    const longs u = left + 2 * (longs)(EACH_LANE(LANE_NUMBER, 0)), distances = u * u + v * v;
    const long right = left + 2 * (LANES - 1);
    const long nearest = left > 0 ? left : right < 0 ? right : left & 1, farthest = -left > right ? left : right;
    const int last = step_at(reaches, samples, nearest * nearest + v * v);
    pixel mean = flat_pixel(0.0);
    // Most vectors have one step. Each longer one replaces the result of the pixels that it reaches.
    NO_UNROLL for (int step = step_at(reaches, samples, farthest * farthest + v * v); step <= last; step++) {
        const int count = (samples + step - 1) / step;
        pixel sum = flat_pixel(0.0);
        NO_UNROLL for (int n = 0; n < count; n += PARTIAL_SUM)
            sum = pixel_sum(sum, sum_samples(k, scratch, a, x, y, n * step, step, min_int(PARTIAL_SUM, count - n)));
        EACH_COLOUR(i) sum.c[i] /= (real)count;
        sum.a /= (real)count;
        mean = choose_pixel(VECTOR_OF(integer, distances <= reaches[step]), sum, mean);
    }
    return mean;
}

INLINE void rotational_blur(const context *k, SCRATCH real *scratch, box b, int width, int height,
                            int samples, int bits, global const int *turns, global const int *reaches)
{
    const arcs a = {width, height, bits, turns};
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, LANES)
        store(k, x, y, arc_mean(k, scratch, a, x, y, samples, (global const long *)reaches));
}
