// Calls the hook of stencil.cl for each vector of a block. The neighbourhood is width × height, with
// the pixel itself `left` and `top` from its corner.

#include "engine/stencil.cl"

INLINE void walk(const context *k, SCRATCH real *scratch, box b, int left, int top, int width, int height,
                 int capacity)
{
#ifdef STRIPS
    slider s = {0, 0};
    for (int y = b.y; y < b.y + b.height; y += ROWS) {
        const box from = box_of(b.x - left, y - top, b.width + width - 1, ROWS + height - 1);
        global const real *first = slide_to(k, &s, scratch, from, capacity) + top * ROW_STEP + left;
        NO_UNROLL for (int r = 0; r < min_int(ROWS, b.y + b.height - y); r++)
            NO_UNROLL for (int x = 0; x < b.width; x += LANES) {
                if (stopped(k)) return;
                const window w = {k, first + r * ROW_STEP + x, b.x + x, y + r};
                store(k, w.x, w.y, neighbourhood(w));
            }
    }
#else
    const int lead = ROUND_UP(left, LANES), x = get_local_id(0) * LANES;
#ifndef UNTILED
    const int columns = lead + ROUND_UP(GROUP_X * LANES + width - 1 - left, LANES);
    fill_tile(k, scratch, box_of(b.x - lead, b.y - top, columns, b.height + height - 1), 0, PLANES);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (x < b.width)
        NO_UNROLL for (int y = get_local_id(1); y < b.height; y += GROUP_Y) {
            const window w = {k, scratch + (y + top) * ROW_STEP + lead + x, b.x + x, b.y + y};
            store(k, w.x, w.y, neighbourhood(w));
        }
#endif
}
