// Smoothing and thinning on a CPU, a band of rows for each task. Peaks that are weak beside the greatest so far are
// left out, so the list depends on the order of the tasks, but the edges don't.
// -DSTRIP  the width of the block that is smoothed at once
// -DBAND   the most rows in a band

#include "canny/gradient.cl"
#include "canny/peak_rows.cl"
#include "convolve/direct_strips.cl"

#define STEP (STRIP + 16)
#if LANES == 16
typedef ushort lane_flags;
#else
typedef uchar lane_flags;
#endif
#define CORNERS_AT(at) vector_at(at), vector_at(at + 1), vector_at(at + STEP), vector_at(at + STEP + 1)

INLINE void repeat_column(global real *to, global const real *from, int rows)
{
    for (int y = 0; y < rows; y++) to[y * STEP] = from[y * STEP];
}

INLINE void repeat_row(global real *to, global const real *from)
{
    for (int x = 0; x < STRIP; x += LANES) *(global vector *)(to + x) = vector_at(from + x);
}

// Fills `strengths` for the box `b` of a smoothed image of the size of `all`. It reaches one pixel past the image.
INLINE void find_strengths(const context *k, global real *smooth, global real *strengths, box b, box all)
{
    const int right = all.width - b.x, bottom = all.height - b.y, rows = b.height - 1;
    if (edge_rule(k) == EDGE_FILL) {
        if (right < b.width) for (int y = 0; y < b.height; y++) smooth[y * STEP + right] = edge_fill(k).c[0].s0;
        if (bottom < b.height) for (int x = 0; x < b.width; x++) smooth[bottom * STEP + x] = edge_fill(k).c[0].s0;
    } else if (edge_rule(k) != EDGE_TILE) {
        if (right < b.width) repeat_column(smooth + right, smooth + right - 1, b.height);
        if (bottom < b.height) repeat_row(smooth + bottom * STEP, smooth + (bottom - 1) * STEP);
    }
    for (int y = 0; y < rows; y++)
        NO_UNROLL for (int at = y * STEP; at < y * STEP + b.width; at += LANES)
            *(global vector *)(strengths + at) = strength_of(CORNERS_AT(smooth + at));
    // Beyond the image lies the nearest strength within it.
    if (b.x < 0) repeat_column(strengths, strengths + 1, rows);
    if (right < b.width) repeat_column(strengths + right, strengths + right - 1, rows);
    if (b.y < 0) repeat_row(strengths, strengths + STEP);
    if (bottom < rows) repeat_row(strengths + bottom * STEP, strengths + (bottom - 1) * STEP);
}

// Sets a bit for each of `count` pixels that is a peak of at least `least`.
INLINE void mark_peaks(lane_flags *bits, global const real *smooth, global const real *strengths, int count, real least)
{
    NO_UNROLL for (int x = 0; x < count; x += LANES) {
        const ivector wanted = (vector_at(strengths + x) >= least) & (LANE_NUMBERS < count - x);
        if (!any_of(wanted)) continue;
        vector around[3][3];
        UNROLL for (int n = 0; n < 9; n++) around[n / 3][n % 3] = vector_at(strengths + x + (n / 3 - 1) * STEP + n % 3 - 1);
        bits[x / LANES] = lane_bits(wanted & is_peak(around, CORNERS_AT(smooth + x)));
    }
}

// `lower` is a weak edge's share of the greatest strength. The arguments from `left` on go to convolve().
INLINE void find_peaks(const context *k, global real *scratch, box unused, int image_width, int image_height, int band,
                       real lower, int left, int top, int width, int height, int capacity, global const real *weights)
{
    volatile global int *greatest = (volatile global int *)row_of(k->out, image_height);
    if (k->phase == 0) {
        *greatest = 0;
        return;
    }
    // The middle of a photograph tends to have stronger edges than its top, so it goes first.
    const int bands = (image_height + band - 1) / band, y = (k->part + bands / 2) % bands * band;
    const int rows = min_int(band, image_height - y);
    global real *smooth = scratch, *strengths = smooth + (BAND + 4) * STEP;
    int counts[BAND] = {0};
    float best = 0.0;
    for (int r = 0; r < rows; r++) ((global any_bits *)row_of(k->out, y + r))[(image_width - 1) / 64] = 0;
    for (int x = 0; x < image_width && !stopped(k); x += STRIP - LANES) {
        const int columns = min_int(STRIP - LANES, image_width - x);
        const box b = box_of(x - 1, y - 1, columns + 3, rows + 3);
        context aside = *k;
        const frame held = {0, STEP * sizeof(real), b, image_width, image_height};
        aside.out.memory = (global uchar *)smooth, aside.out.at = held;
        aside.area = box_of(b.x, b.y, STRIP, b.height);
        convolve(&aside, strengths + (BAND + 4) * STEP, b, left, top, width, height, capacity, image_height, weights);
        find_strengths(k, smooth, strengths, b, box_of(0, 0, image_width, image_height));
        // Positive floats sort as their bits do. A double may have been rounded up.
        const real least = limit_of(0.999 * lower, as_float(atomic_max(greatest, as_int(best))));
        for (int r = 0; r < rows; r++) {
            const int first = (r + 1) * STEP + 1;
            union { lane_flags at[STRIP / LANES]; ulong words[STRIP / 64]; } bits = {{0}};
            mark_peaks(bits.at, smooth + first, strengths + first, columns, least);
            global uchar *row = row_of(k->out, y + r);
            for (int i = 0; i * LANES < columns; i++) ((global lane_flags *)row)[x / LANES + i] = bits.at[i];
            global real *listed = strengths_in(row, image_width);
            int count = counts[r];
            NO_UNROLL for (int word = 0; word < STRIP / 64; word++)
                for (ulong left_over = bits.words[word]; left_over; left_over &= left_over - 1) {
                    const real strength = listed[count++] = strengths[first + 64 * word + LOWEST_BIT(left_over)];
                    best = strength > best && strength < 0x1p127 ? strength : best;
                }
            counts[r] = count;
        }
    }
    atomic_max(greatest, as_int(best));
}
