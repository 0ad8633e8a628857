// Resampling on a CPU: see resample/common.cl.
// -DRUN  a power of two. Longer sums are added up in runs of this length, which keeps floats accurate.

#include "resample/common.cl"

OUTLINE void transpose(global vector *square)
{
    vector m[LANES];
    EACH(r, LANES) m[r] = square[r];
    transpose_square(m);
    EACH(r, LANES) square[r] = m[r];
}

// Rows y to `last` of the columns `left` to `left + count`, as squares of LANES rows.
INLINE void pass_down(const context *k, global vector *band, int columns, axis down, int left, int count, int y, int last)
{
    NO_UNROLL for (int row = y; row <= last; row += ROWS) {
        long origins[ROWS];
        locate_weights(origins, down, row, last);
        const int top = down.first[row], bottom = down.first[min_int(row + ROWS - 1, last)] + down.taps;
        const box direct = direct_part(k, box_of(left, top, count, bottom - top));
        const int last_direct = direct.height == bottom - top ? direct.x + direct.width - LANES : -1;
        // Runs end at fixed rows of the image, so that the sums don't depend on where blocks begin.
        NO_UNROLL for (int from = top, to; from < bottom; from = to) {
            to = down.taps > RUN ? min_int((from | (RUN - 1)) + 1, bottom) : bottom;
            NO_UNROLL for (int x = left; x < left + count; x += LANES) {
                vector sums[PLANES][ROWS];
                if (x >= direct.x && x <= last_direct) sum_rows(sums, k, down, origins, x, from, to, 1);
                else sum_rows(sums, k, down, origins, x, from, to, 0);
                global vector *out = band + (x - left) + (row - y);
                if (from > top) EACH_PLANE(c) EACH(r, ROWS) sums[c][r] += out[c * columns + r];
                EACH_PLANE(c) EACH(r, ROWS) out[c * columns + r] = sums[c][r];
            }
        }
    }
    // Stale rows are computed on and thrown away, and denormals among them would be slow.
    for (int x = 0; x < count; x += LANES)
        for (int c = 0; c < PLANES; c++) {
            global vector *square = band + c * columns + x;
            for (int r = last - y + 1; r < LANES; r++) square[r] = 0.0;
            transpose(square);
        }
}

// One square for each plane: LANES rows of the columns from x on.
INLINE void pass_across(global vector *squares, const global vector *band, int columns, int left, axis across, int x,
                        int last)
{
    NO_UNROLL for (int from = 0; from < across.taps; from += RUN)
        NO_UNROLL for (int i = 0; i < LANES; i += 4) {
            vector sums[PLANES][4];
            sum_columns(sums, band, columns, left, across, x + i, last, from, min_int(from + RUN, across.taps));
            if (from) EACH_PLANE(c) EACH(j, 4) sums[c][j] += squares[c * LANES + i + j];
            EACH_PLANE(c) EACH(j, 4) squares[c * LANES + i + j] = sums[c][j];
        }
    EACH_PLANE(c) transpose(squares + c * LANES);
}

INLINE void resample(const context *k, global real *scratch, box b, int columns, int x_size, int x_taps,
                     global const int *x_first, global const real *x_weights, int y_taps, int y_pitch,
                     global const int *y_first, global const real *y_weights)
{
    const axis across = {x_taps, x_taps, x_first, x_weights}, down = {y_taps, y_pitch, y_first, y_weights};
    global vector *squares = (global vector *)scratch, *band = squares + PLANES * LANES;
    const int last_x = b.x + b.width - 1, count = ROUND_UP(x_first[last_x] + x_taps - x_first[b.x], LANES);
    // The last block starts early rather than overhang the image, where loads are slow.
    const int left = max_int(0, min_int(x_first[b.x], x_size - count));
    for (int y = b.y; y < b.y + b.height && !stopped(k); y += LANES) {
        const int rows = min_int(LANES, b.y + b.height - y);
        pass_down(k, band, columns, down, left, count, y, y + rows - 1);
        NO_UNROLL for (int x = b.x; x <= last_x; x += LANES) {
            pass_across(squares, band, columns, left, across, x, last_x);
            NO_UNROLL for (int r = 0; r < rows; r++) {
                pixel p = flat_pixel(0.0);
                EACH_PLANE(c) p = with_plane(p, c, COLOURS, squares[c * LANES + r]);
                store(k, x, y + r, p);
            }
        }
    }
}
