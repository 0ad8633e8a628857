// Resampling on a GPU: see resample/common.cl. In each pass a work-item computes four rows of four columns.

#include "resample/common.cl"

// The nearest column at or before x from which loads are aligned, whatever crop comes first.
INLINE int aligned_column(const context *k, int x, int y)
{
    int found = x;
    EACH(back, LANES) if (direct_part(k, box_of(x + LANES - back, y, 1, 1)).width > 0) found = x - back;
    return found;
}

INLINE void resample(const context *k, local real *scratch, box b, int columns, int x_size, int x_taps,
                     global const int *x_first, global const real *x_weights, int y_taps, int y_pitch,
                     global const int *y_first, global const real *y_weights)
{
    const axis across = {x_taps, x_taps, x_first, x_weights}, down = {y_taps, y_pitch, y_first, y_weights};
    const int last_x = b.x + b.width - 1, last_y = b.y + b.height - 1, bands = (b.height + LANES - 1) / LANES;
    const int left = aligned_column(k, x_first[b.x], y_first[b.y]);
    vector sums[PLANES][4];

    const int vectors_in = (x_first[last_x] + x_taps - left + LANES - 1) / LANES;
    NO_UNROLL for (int item = get_local_id(0); item < bands * vectors_in; item += GROUP_X) {
        const int band = item / vectors_in, column = item % vectors_in * LANES, y = b.y + band * LANES;
        const int top = y_first[y], bottom = y_first[min_int(y + LANES - 1, last_y)] + y_taps;
        long origins[ROWS];
        locate_weights(origins, down, y, last_y);
        const box direct = direct_part(k, box_of(left + column, top, LANES, bottom - top));
        if (direct.width == LANES && direct.height == bottom - top)
            sum_rows(sums, k, down, origins, left + column, top, bottom, 1);
        else
            sum_rows(sums, k, down, origins, left + column, top, bottom, 0);
        EACH_PLANE(c) {
            transpose_square(sums[c]);
            EACH(i, 4) ((local vector *)scratch)[(band * PLANES + c) * columns + COLUMN_SLOT(column + i)] = end_pass(sums[c][i]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int vectors_out = (b.width + LANES - 1) / LANES;
    NO_UNROLL for (int item = get_local_id(0); item < bands * vectors_out; item += GROUP_X) {
        const int band = item / vectors_out, x = b.x + item % vectors_out * LANES;
        sum_columns(sums, (local vector *)scratch + band * PLANES * columns, columns, left, across, x, last_x, 0, x_taps);
        EACH_PLANE(c) transpose_square(sums[c]);
        // Shifting the rows up keeps the indices constant without unrolling, which would repeat store()'s code.
        NO_UNROLL for (int y = b.y + band * LANES; y < b.y + (band + 1) * LANES; y++) {
            pixel p = flat_pixel(0.0);
            EACH_PLANE(c) {
                p = with_plane(p, c, COLOURS, to_sample(end_pass(sums[c][0])));
                EACH(r, 3) sums[c][r] = sums[c][r + 1];
            }
            store(k, x, y, p);
        }
    }
}
