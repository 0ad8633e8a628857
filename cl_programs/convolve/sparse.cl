// A weighted sum of listed neighbours, which may lie far away. The list comes in pieces, each of which
// needs only a small window around the block, so scratch memory doesn't grow with the reach.

#include "engine/stencil.cl"

// Taps `first` to `end`, whose offsets count from (x, y) and are less than (width, height).
typedef struct { int x, y, width, height, first, end; } tap_piece;

#define EACH_SUM(n, c) UNROLL for (int n = 0; n < ABREAST; n++) UNROLL for (int c = 0; c < PLANES; c++)

// ABREAST vectors side by side.
INLINE void sum_piece(vector sum[ABREAST][PLANES], window w, tap_piece piece, global const int *offsets,
                      global const real *weights)
{
    EACH_SUM(n, c) sum[n][c] = 0.0;
    NO_UNROLL for (int t = piece.first; t < piece.end; t++) {
        const int dx = offsets[2 * t], dy = offsets[2 * t + 1];
        const real weight = weights[t];
        window from = w;
#ifdef STRIPS
        from.centre += dy * ROW_STEP + dx;
        EACH_SUM(n, c) sum[n][c] += weight * tap_plane(from, c, n * LANES, 0);
#else
        EACH_SUM(n, c) sum[n][c] += weight * tap_plane(from, c, dx, dy);
#endif
    }
}

INLINE pixel pixel_of_planes(const vector planes[PLANES])
{
    pixel p = flat_pixel(0.0);
    UNROLL for (int c = 0; c < PLANES; c++) p = with_plane(p, c, COLOURS, planes[c]);
    return p;
}

#ifdef STRIPS

// ROWS rows of the block. Their totals are at the start of `scratch`, and the window follows.
INLINE void sum_band(const context *k, global real *scratch, box b, int count, global const tap_piece *pieces,
                     global const int *offsets, global const real *weights)
{
    global real *rows = scratch + ROWS * ROW_STEP;
    NO_UNROLL for (int i = 0; i < count; i++) {
        const tap_piece piece = pieces[i];
        NO_UNROLL for (int r = 0; r < b.height + piece.height - 1; r++)
            fill_row(k, rows + r * ROW_STEP, PITCH, b.x + piece.x, b.y + piece.y + r, b.width + piece.width - 1);
        NO_UNROLL for (int r = 0; r < b.height; r++) {
            global vector *totals = (global vector *)(scratch + r * ROW_STEP);
            NO_UNROLL for (int x = 0; x < b.width; x += ABREAST * LANES) {
                const window w = {k, rows + r * ROW_STEP + x, 0, 0};
                global vector *total = totals + x / LANES * PLANES;
                vector sum[ABREAST][PLANES];
                sum_piece(sum, w, piece, offsets, weights);
                if (i > 0) EACH_SUM(n, c) sum[n][c] += total[n * PLANES + c];
                EACH_SUM(n, c) total[n * PLANES + c] = sum[n][c];
            }
            if (i == count - 1)
                NO_UNROLL for (int x = 0; x < b.width; x += LANES) {
                    vector total[PLANES];
                    UNROLL for (int c = 0; c < PLANES; c++) total[c] = totals[x / LANES * PLANES + c];
                    store(k, b.x + x, b.y + r, pixel_of_planes(total));
                }
        }
    }
}

#endif

INLINE void sparse_sum(const context *k, SCRATCH real *scratch, box b, int count, global const int *pieces,
                       global const int *offsets, global const real *weights)
{
#ifdef STRIPS
    NO_UNROLL for (int y = 0; y < b.height; y += ROWS)
        sum_band(k, scratch, box_of(b.x, b.y + y, b.width, min_int(ROWS, b.height - y)), count,
                 (global const tap_piece *)pieces, offsets, weights);
#else
    const int x = get_local_id(0) * LANES, y = get_local_id(1);
    const window w = {k, scratch + y * ROW_STEP + x, 0, 0};
    vector total[PLANES], sum[ABREAST][PLANES];
    UNROLL for (int c = 0; c < PLANES; c++) total[c] = 0.0;
    NO_UNROLL for (int i = 0; i < count; i++) {
        const tap_piece piece = ((global const tap_piece *)pieces)[i];
        const int columns = ROUND_UP(GROUP_X * LANES + piece.width - 1, LANES);
        fill_tile(k, scratch, box_of(b.x + piece.x, b.y + piece.y, columns, GROUP_Y + piece.height - 1), 0, PLANES);
        barrier(CLK_LOCAL_MEM_FENCE);
        sum_piece(sum, w, piece, offsets, weights);
        UNROLL for (int c = 0; c < PLANES; c++) total[c] += sum[0][c];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store(k, b.x + x, b.y + y, pixel_of_planes(total));
#endif
}
