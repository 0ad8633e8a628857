// From three planes to three others, side by side in one grey image: plane i begins at column i · pitch.

#include "engine/block_walk.cl"

// `rows` holds three weights and an offset for each plane. `pitch` and blocks are in whole vectors.
INLINE void mix_planes(const context *k, SCRATCH real *scratch, box b, int pitch, global const real *rows)
{
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, LANES) {
        const int plane = (x >= pitch) + (x >= 2 * pitch), from = x - plane * pitch;
        global const real *row = rows + 4 * plane;
        const vector red = load(k, from, y).c[0], green = load1(k, from, y).c[0], blue = load2(k, from, y).c[0];
        store(k, x, y, flat_pixel(row[0] * red + (row[1] * green + (row[2] * blue + row[3]))));
    }
}
