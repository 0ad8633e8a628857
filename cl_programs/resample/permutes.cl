// Resampling on a CPU where a vector of results reads at most 32 columns, as in any enlargement: permutes then
// replace the transposes of resample/common.cl. The horizontal pass comes first, into a ring of rows PITCH wide.

#include "engine/window.cl"
#include "resample/common.cl"

typedef int16 unaligned_indices __attribute__((aligned(4)));

// One row of the ring from `line`, whose planes are `columns` apart. Here `across.weights` has a row for each tap.
INLINE void widen_row(global real *row, global const real *line, int columns, axis across, int left, int width)
{
    NO_UNROLL for (int x = 0; x < width; x += LANES) {
        const int start = across.first[left + x];
        global const real *from = line + start - across.first[left], *weights = across.weights + left + x;
        ivector index = VECTOR_OF(integer, *(global const unaligned_indices *)(across.first + left + x) - start);
        vector sums[PLANES];
        EACH_PLANE(c) sums[c] = 0.0;
        NO_UNROLL for (int t = 0; t < across.taps; t++, index += 1, weights += across.pitch)
            EACH_PLANE(c) sums[c] = add_tap(sums[c], vector_at(weights), from_sample(lookup32(from + c * columns, index)));
        EACH_PLANE(c) *(global vector *)(row + c * PITCH + x) = end_pass(sums[c]);
    }
}

// `ring_rows` is a power of two. The tables along x have a vector to spare.
INLINE void resample(const context *k, global real *scratch, box b, int columns, int ring_rows, int x_taps, int x_pitch,
                     global const int *x_first, global const real *x_weights, int y_taps, global const int *y_first,
                     global const real *y_weights)
{
    const axis across = {x_taps, x_pitch, x_first, x_weights};
    global real *line = scratch + ring_rows * ROW_STEP;
    const int left = x_first[b.x], count = x_first[b.x + b.width - 1] + x_taps - left;
    int next = 0;
    for (int y = b.y; y < b.y + b.height; y++) {
        const int top = y_first[y];
        for (next = max_int(next, top); next < top + y_taps; next++) {
            fill_row(k, line, columns, left, next, count);
            widen_row(scratch + (next & (ring_rows - 1)) * ROW_STEP, line, columns, across, b.x, b.width);
        }
        global const real *weights = y_weights + (long)y * y_taps;
        NO_UNROLL for (int x = 0; x < b.width; x += LANES) {
            vector sums[PLANES];
            EACH_PLANE(c) sums[c] = 0.0;
            NO_UNROLL for (int t = 0; t < y_taps; t++) {
                global const real *row = scratch + ((top + t) & (ring_rows - 1)) * ROW_STEP + x;
                EACH_PLANE(c) sums[c] = add_tap(sums[c], (vector)(weights[t]), *(global const vector *)(row + c * PITCH));
            }
            pixel p = flat_pixel(0.0);
            EACH_PLANE(c) p = with_plane(p, c, COLOURS, to_sample(end_pass(sums[c])));
            store(k, b.x + x, y, p);
        }
    }
}
