// Counts pixels into bins. The hook `bins_of(p)` returns a pixel whose first COUNTED planes are bin
// numbers, each counted in a histogram of its own. There are `copies` sets of counters, and a worker uses OWN_COPIES.
// If a GPU schedule has local memory, it must hold one set: each group counts there first.

INLINE ivector bin_numbers(pixel p, const int plane, int bins)
{
    return truncated(vector_clamp(plane_of(p, plane, 4), 0.0, (real)(bins - 1)));
}

INLINE global uint *own_counters(const context *k, int bins, int copies)
{
    return (global uint *)k->out.memory + (long)((uint)k->worker * OWN_COPIES % copies) * COUNTED * bins;
}

#ifdef STRIPS

INLINE int is_flat(ivector bin)
{
#if LANES == 8
    return !lane_bits(bin != bin.s0);
#else
    const VECTOR(uchar) differs = VECTOR_OF(uchar, bin != bin.s0);
    return (as_ulong2(differs).x | as_ulong2(differs).y) == 0;
#endif
}

INLINE void count_vector(global uint *histogram, int bins, const ivector_parts *bin, int pixels)
{
    if (pixels < LANES) {
        NO_UNROLL for (int i = 0; i < pixels; i++) histogram[bin->at[i]]++;
    } else if (is_flat(bin->all)) {
        histogram[bin->at[0]] += LANES;  // separate increments would each wait for the one before
    } else {
        UNROLL for (int i = 0; i < LANES; i++) (histogram + i % OWN_COPIES * COUNTED * bins)[((const volatile integer *)bin)[i]]++;
    }
}

// Vectors whose bins are found before any is counted. Reading a lane back just after its store would stall.
#define RUN 32

INLINE void count_pixels(const context *k, SCRATCH real *scratch, box b, int bins, int copies)
{
    global uint *counters = own_counters(k, bins, copies);
    ivector_parts found[COUNTED][RUN];
    for (int y = b.y; y < b.y + b.height; y++) {
        const box direct = direct_part(k, box_of(b.x, y, b.width, 1));
        const int last = direct.x == b.x && direct.height > 0 ? direct.width - LANES : -1;
        for (int start = 0; start < b.width; start += RUN * LANES) {
            const int end = min_int(start + RUN * LANES, b.width);
            NO_UNROLL for (int x = start, n = 0; x < end; x += LANES, n++) {
                const pixel p = bins_of(x <= last ? load_direct(k, b.x + x, y) : load(k, b.x + x, y));
                UNROLL for (int c = 0; c < COUNTED; c++) found[c][n].all = bin_numbers(p, c, bins);
            }
            NO_UNROLL for (int x = start, n = 0; x < end; x += LANES, n++)
                UNROLL for (int c = 0; c < COUNTED; c++) count_vector(counters + c * bins, bins, found[c] + n, end - x);
        }
    }
}

#else

#if SCRATCH_VECTORS > 1
#define COUNTERS local
#else
#define COUNTERS global
#endif

// A work-item adds a run of equal pixels at once, so that flat images don't contend for one counter.
INLINE void count_column(const context *k, COUNTERS uint *counters, box b, int bins)
{
    const int x = get_local_id(0) * LANES;
    if (x >= b.width) return;
    int last[COUNTED];
    uint run[COUNTED];
    UNROLL for (int c = 0; c < COUNTED; c++) last[c] = run[c] = 0;
    NO_UNROLL for (int y = get_local_id(1); y < b.height; y += GROUP_Y) {
        const pixel p = bins_of(load(k, b.x + x, b.y + y));
        UNROLL for (int c = 0; c < COUNTED; c++) {
            const ivector_parts bin = {bin_numbers(p, c, bins)};
            UNROLL for (int i = 0; i < LANES; i++) {
                if (bin.at[i] != last[c]) {
                    if (run[c]) atomic_add(counters + c * bins + last[c], run[c]);
                    last[c] = bin.at[i];
                    run[c] = 0;
                }
                run[c] += x + i < b.width;
            }
        }
    }
    UNROLL for (int c = 0; c < COUNTED; c++)
        if (run[c]) atomic_add(counters + c * bins + last[c], run[c]);
}

INLINE void count_pixels(const context *k, SCRATCH real *scratch, box b, int bins, int copies)
{
    global uint *counters = own_counters(k, bins, copies);
#if SCRATCH_VECTORS > 1
    local uint *shared = (local uint *)scratch;
    const int first = get_local_id(1) * GROUP_X + get_local_id(0);
    for (int i = first; i < COUNTED * bins; i += GROUP_X * GROUP_Y) shared[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    count_column(k, shared, b, bins);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first; i < COUNTED * bins; i += GROUP_X * GROUP_Y)
        if (shared[i]) atomic_add(counters + i, shared[i]);
#else
    count_column(k, counters, b, bins);
#endif
}

#endif
