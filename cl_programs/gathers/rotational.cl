// The mean of pixels along an arc about the image's centre, picked as ImageMagick picks them.
// Which pixel is nearest must not depend on float's rounding, so positions are 64 bits wide.
//
// -DTURN_IN_DOUBLES  `turns` holds cosines and sines as doubles; otherwise as longs, times 2^(bits - 1)
// -DSOURCE_BYTES     a pixel's size in the one buffer that the input is read from
// -DARC_BATCH        samples that are fetched together, and summed before they join the total

#ifdef TURN_IN_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define positions VECTOR(int)
#define longs VECTOR(long)
typedef union { positions all; int at[LANES]; } position_parts;
typedef struct { position_parts x, y; } spots;
typedef struct { int width, height, rule, bits; global const int *turns; } arcs;

// Where sample `j` of each pixel of a vector lies. The conversions round towards zero, as ImageMagick's do.
INLINE spots turned(arcs a, int x, int y, int j)
{
#pragma OPENCL FP_CONTRACT OFF
    const positions columns = (positions)(EACH_LANE(LANE_NUMBER, 0)) + x;
    spots to;
#ifdef TURN_IN_DOUBLES
    const double2 turn = ((global const double2 *)a.turns)[j];
    const double one_half = 0.5, centre_x = (a.width - 1) * one_half, centre_y = (a.height - 1) * one_half;
    const VECTOR(double) dx = VECTOR_OF(double, columns) - centre_x;
    const double dy = y - centre_y;
    to.x.all = VECTOR_OF(int, centre_x + dx * turn.x - dy * turn.y + one_half);
    to.y.all = VECTOR_OF(int, centre_y + dx * turn.y + dy * turn.x + one_half);
#else
    const long2 turn = ((global const long2 *)a.turns)[j];
    const longs u = 2 * VECTOR_OF(long, columns) - (long)(a.width - 1);
    const long v = 2L * y - (a.height - 1), one_half = 1L << (a.bits - 1);
    const longs across = a.width * one_half + u * turn.x - v * turn.y;
    const longs down = a.height * one_half + u * turn.y + v * turn.x;
    to.x.all = VECTOR_OF(int, (across + (across >> 63 & 2 * one_half - 1)) >> a.bits);
    to.y.all = VECTOR_OF(int, (down + (down >> 63 & 2 * one_half - 1)) >> a.bits);
#endif
    return to;
}

INLINE pixel pixel_sum(pixel p, pixel q)
{
    EACH_COLOUR(i) p.c[i] += q.c[i];
    p.a += q.a;
    return p;
}

INLINE pixel filled_outside(pixel p, pixel fill, spots at, arcs a)
{
    if (a.rule != EDGE_FILL) return p;
    const positions inside = (at.x.all >= 0) & (at.x.all < a.width) & (at.y.all >= 0) & (at.y.all < a.height);
    return choose_pixel(VECTOR_OF(integer, inside), p, fill);
}

#ifdef STRIPS

typedef struct { uchar bytes[SOURCE_BYTES]; } source_pixel;

INLINE int holds_spot(box held, global const spots *at, const int i)
{
    return ((uint)(at->x.at[i] - held.x) < (uint)held.width) & ((uint)(at->y.at[i] - held.y) < (uint)held.height);
}

// Copies whole pixels into a row of scratch memory, which is then read as if it were the input.
// That takes one load for each pixel, where gather instructions would take one for each channel.
INLINE pixel sum_samples(const context *k, global real *scratch, arcs a, pixel fill, int x, int y, int first,
                         int step, int count)
{
    global spots *at = (global spots *)scratch;
    global source_pixel *row = (global source_pixel *)(at + ARC_BATCH);
    const view source = k->in[0];
    const box held = overlap(source.at.window, box_of(0, 0, a.width, a.height));
    NO_UNROLL for (int n = 0; n < count; n++) at[n] = turned(a, x, y, first + n * step);
    NO_UNROLL for (int n = 0; n < count; n++) {
        global source_pixel *to = row + n * LANES;
        // A turned vector is straight, so its ends speak for all of it.
        if (holds_spot(held, at + n, 0) & holds_spot(held, at + n, LANES - 1)) {
            global const uchar *origin = address_in(source, 0, 0, SOURCE_BYTES);
            UNROLL for (int i = 0; i < LANES; i++)
                to[i] = ((global const source_pixel *)(origin + at[n].y.at[i] * source.at.pitch))[at[n].x.at[i]];
        } else {
            NO_UNROLL for (int i = 0; i < LANES; i++) {
                global const uchar *from = row_of(source, fold(at[n].y.at[i], a.height, a.rule));
                to[i] = ((global const source_pixel *)from)[column_of(source, fold(at[n].x.at[i], a.width, a.rule))];
            }
        }
    }
    context copied = *k;
    const view copies = {(global uchar *)row, {0, 0, {0, 0, count * LANES, 1}, count * LANES, 1}};
    copied.in[0] = copies;
    pixel sum = flat_pixel(0.0);
    NO_UNROLL for (int n = 0; n < count; n++)
        sum = pixel_sum(sum, filled_outside(load_direct(&copied, n * LANES, 0), fill, at[n], a));
    return sum;
}

#else

INLINE pixel sum_samples(const context *k, local real *scratch, arcs a, pixel fill, int x, int y, int first,
                         int step, int count)
{
    pixel sum = flat_pixel(0.0);
    NO_UNROLL for (int n = 0; n < count; n++) {
        const spots at = turned(a, x, y, first + n * step);
        pixel p = sum;
        // Each read is a vector of one repeated pixel, which the compiler reduces to that pixel.
        UNROLL for (int i = 0; i < LANES; i++) {
            const place one = {(ivector)(fold(at.x.at[i], a.width, a.rule)), fold(at.y.at[i], a.height, a.rule), 0, 0, 0};
            p = choose_pixel(LANE_NUMBERS == i, input_at(k, one), p);
        }
        sum = pixel_sum(sum, filled_outside(p, fill, at, a));
    }
    return sum;
}

#endif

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

INLINE pixel arc_mean(const context *k, SCRATCH real *scratch, arcs a, pixel fill, int x, int y, int samples,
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
        NO_UNROLL for (int n = 0; n < count; n += ARC_BATCH)
            sum = pixel_sum(sum, sum_samples(k, scratch, a, fill, x, y, n * step, step, min_int(ARC_BATCH, count - n)));
        EACH_COLOUR(i) sum.c[i] /= (real)count;
        sum.a /= (real)count;
        mean = choose_pixel(VECTOR_OF(integer, distances <= reaches[step]), sum, mean);
    }
    return mean;
}

INLINE void rotational_blur(const context *k, SCRATCH real *scratch, box b, int width, int height, int rule,
                            int samples, int bits, global const int *turns, global const int *reaches)
{
    const arcs a = {width, height, rule, bits, turns};
    const pixel fill = rule == EDGE_FILL ? load(k, b.x, -1) : flat_pixel(0.0);
#ifdef STRIPS
    const int first_x = 0, first_y = 0, across = LANES, down = 1;
#else
    const int first_x = get_local_id(0) * LANES, first_y = get_local_id(1), across = GROUP_X * LANES, down = GROUP_Y;
#endif
    NO_UNROLL for (int y = b.y + first_y; y < b.y + b.height; y += down)
        NO_UNROLL for (int x = b.x + first_x; x < b.x + b.width; x += across)
            store(k, x, y, arc_mean(k, scratch, a, fill, x, y, samples, (global const long *)reaches));
}
