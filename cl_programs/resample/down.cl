// The vertical pass alone, on a CPU: see resample/common.cl. Nothing needs to be transposed.

#include "resample/common.cl"

INLINE void resample_down(const context *k, global real *scratch, box b, int taps, int pitch, global const int *first,
                          global const real *weights)
{
    const axis down = {taps, pitch, first, weights};
    const int last = b.y + b.height - 1;
    NO_UNROLL for (int y = b.y; y <= last; y += ROWS) {
        long origins[ROWS];
        locate_weights(origins, down, y, last);
        const int top = first[y], bottom = first[min_int(y + ROWS - 1, last)] + taps;
        const box direct = direct_part(k, box_of(b.x, top, b.width, bottom - top));
        const int last_direct = direct.height == bottom - top ? direct.x + direct.width - LANES : -1;
        NO_UNROLL for (int x = b.x; x < b.x + b.width; x += LANES) {
            vector sums[PLANES][ROWS];
            if (x >= direct.x && x <= last_direct) sum_rows(sums, k, down, origins, x, top, bottom, 1);
            else sum_rows(sums, k, down, origins, x, top, bottom, 0);
            EACH(r, ROWS) {
                pixel p = flat_pixel(0.0);
                EACH_PLANE(c) p = with_plane(p, c, COLOURS, to_sample(end_pass(sums[c][r])));
                if (y + r <= last) store(k, x, y + r, p);
            }
        }
    }
}
