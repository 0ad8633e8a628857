// Counts pixels into bins. The hook `bins_of(p)` returns a pixel whose first COUNTED colours are bin
// numbers, each counted in a histogram of its own. Workers spread over `copies` sets of counters.

INLINE void count_lane(const context *k, global uint *counters, int bins, int x, int y, int pixels)
{
    const pixel p = bins_of(load(k, x, y));
    UNROLL for (int c = 0; c < COUNTED; c++) {
        const ilane_parts bin = {truncated(lane_clamp(plane_of(p, c, 4), 0.0, (real)(bins - 1)))};
        global uint *histogram = counters + c * bins;
#ifdef STRIPS
        if (pixels >= LANES) {
            UNROLL for (int i = 0; i < LANES; i++) histogram[bin.at[i]]++;
        } else {
            NO_UNROLL for (int i = 0; i < pixels; i++) histogram[bin.at[i]]++;
        }
#else
        UNROLL for (int i = 0; i < LANES; i++)
            if (i < pixels) atomic_inc(histogram + bin.at[i]);
#endif
    }
}

INLINE void tally(const context *k, SCRATCH real *scratch, box b, int bins, int copies)
{
    global uint *counters = (global uint *)k->out.memory + (long)((uint)k->worker % copies) * COUNTED * bins;
#ifdef STRIPS
    for (int y = b.y; y < b.y + b.height; y++)
        for (int x = 0; x < b.width; x += LANES) count_lane(k, counters, bins, b.x + x, y, b.width - x);
#else
    const int x = get_local_id(0) * LANES;
    for (int y = get_local_id(1); y < b.height; y += GROUP_Y) count_lane(k, counters, bins, b.x + x, b.y + y, b.width - x);
#endif
}
