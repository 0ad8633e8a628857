// Shrinking in which each result is the mean of a block of its own: FACTOR columns, a power of two, by `rows` rows.

#include "engine/block_walk.cl"

INLINE vector sums_of_pairs(vector first, vector second)
{
#ifdef STRIPS
#define EVERY_SECOND(i, from) 2 * i + from
    return __builtin_shufflevector(first, second, EACH_LANE(EVERY_SECOND, 0)) +
           __builtin_shufflevector(first, second, EACH_LANE(EVERY_SECOND, 1));
#else
    return (vector)(first.even + first.odd, second.even + second.odd);
#endif
}

INLINE void store_means(const context *k, int x, int y, int rows, real weight, const int direct)
{
    vector sums[PLANES][FACTOR];
    UNROLL for (int c = 0; c < PLANES; c++) UNROLL for (int i = 0; i < FACTOR; i++) sums[c][i] = 0.0;
    NO_UNROLL for (int row = y * rows; row < (y + 1) * rows; row++)
        UNROLL for (int i = 0; i < FACTOR; i++) {
            const pixel p = direct ? load_direct(k, x * FACTOR + i * LANES, row) : load(k, x * FACTOR + i * LANES, row);
            UNROLL for (int c = 0; c < PLANES; c++) sums[c][i] += weight * plane_of(p, c, COLOURS);
        }
    pixel p = flat_pixel(0.0);
    UNROLL for (int c = 0; c < PLANES; c++) {
        UNROLL for (int count = FACTOR / 2; count > 0; count /= 2)
            UNROLL for (int i = 0; i < count; i++) sums[c][i] = sums_of_pairs(sums[c][2 * i], sums[c][2 * i + 1]);
        p = with_plane(p, c, COLOURS, sums[c][0]);
    }
    store(k, x, y, p);
}

INLINE void average_blocks(const context *k, SCRATCH real *scratch, box b, int rows, real weight)
{
    const box direct = direct_part(k, box_of(b.x * FACTOR, b.y * rows, b.width * FACTOR, b.height * rows));
    const int served = direct.x == b.x * FACTOR && direct.height == b.height * rows ? max_int(direct.width, 0) : 0;
    const int last_direct = b.x + served / FACTOR - LANES;
    EACH_ROW_OF(b, y)
        EACH_STEP_OF(b, x, LANES) {
            if (x <= last_direct) store_means(k, x, y, rows, weight, 1);
            else store_means(k, x, y, rows, weight, 0);
        }
}
