// Convolution through the frequency domain on a GPU, in three launches: along the rows; down the columns,
// through the mask's spectrum and back up; and back along the rows.
// In the workspace, a row of complex points takes the place of that row of both halves.
//
// -DROW_POINTS, -DCOLUMN_POINTS  complex points that a group transforms at once: a few whole rows or columns
// -DSPILLED  they don't fit local memory, and lie in the workspace

#include "convolve/fourier.cl"

// TRACKS_PEAKS adds a launch before these three. CHECKED adds two after them, for blocks with doubtful outputs.
#ifdef TRACKS_PEAKS
#define STEP (PHASE - 1)
#else
#define STEP PHASE
#endif
#define PREPARE -1
#define ROWS_IN 0
#define COLUMNS 1
#define ROWS_OUT 2
#define MARK 3
#define RECOMPUTE 4

#define POINTS (STEP == COLUMNS ? COLUMN_POINTS : ROW_POINTS)
#if SPILLED
#define HELD global
#define SYNC() barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define HELD local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define SYNC_ALL() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define EACH_SHARE(i, count) \
    UNROLL for (uint done = 0, i = get_local_id(0); done < (count); done += GROUP_X, i += GROUP_X)

INLINE uint bits_in(uint power_of_two) { return 31 - clz(power_of_two); }

INLINE void put_vector(workspace w, int plane, int lower, int row, int column, vector value)
{
    sheet(w, plane, lower)[row * w.pitch + column] = value;
}

INLINE vector get_vector(workspace w, int plane, int lower, int row, int column)
{
    return sheet(w, plane, lower)[row * w.pitch + column];
}

INLINE vector vector_from(workspace w, int plane, int lower, int row, uint x)
{
    return unaligned_at((global const real *)(sheet(w, plane, lower) + row * w.pitch) + x);
}

// A point's byte offset, swizzled so that neighbouring work-items use different banks at every level.
// place_of(a ^ b) == place_of(a) ^ place_of(b).
INLINE uint place_of(uint point)
{
    return (point ^ (point >> 4 & 3) * 5 ^ (point >> 6 & 1) * 12) * (uint)sizeof(real2);
}

#define AT(place) (*(HELD real2 *)(held + (place)))
// Split so that a work-item's own offset is computed once for all iterations of EACH_SHARE.
#define OWN(scale, offset) AT(place_of((uint)get_local_id(0) * scale) ^ place_of(done * scale + offset))

// One level: butterflies of `radix` points within each run of `span`, in 1 << `line_bits` interleaved lines.
// Swapping the real and imaginary parts on the way in and out turns the forward butterfly into its inverse.
INLINE void level(HELD uchar *held, uint line_bits, global const real *twiddles, uint span, const int radix, const int inverse)
{
    const uint gap = span / radix << line_bits, one = place_of(gap), two = place_of(2 * gap), four = place_of(4 * gap);
    SHARE(i, POINTS / radix) {
        const uint within = i & (gap - 1), first = place_of((i - within) * radix + within);
#define LEG(q) AT(first ^ ((q & 1 ? one : 0) ^ (q & 2 ? two : 0) ^ (q & 4 ? four : 0)))
        phasor z[8];
        UNROLL for (int q = 0; q < radix; q++) {
            const real2 point = LEG(q);
            z[q] = inverse ? complex_of(point.y, point.x) : complex_of(point.x, point.y);
        }
        if (inverse && span > radix) twiddle(z, radix, twiddles, span, within >> line_bits);
        butterfly(z, radix);
        if (!inverse && span > radix) twiddle(z, radix, twiddles, span, within >> line_bits);
        UNROLL for (int q = 0; q < radix; q++) LEG(q) = inverse ? (real2)(z[q].im, z[q].re) : (real2)(z[q].re, z[q].im);
    }
    SYNC();
}

// The inverse leaves out the division by the length.
INLINE void transform(HELD uchar *held, uint length, uint line_bits, global const real *twiddles, const int inverse)
{
    const uint radix_4_span = RADIX_4_SPAN(length);
    SYNC_ALL();
    if (inverse) {
        NO_UNROLL for (uint span = 4; span <= radix_4_span; span *= 4) level(held, line_bits, twiddles, span, 4, 1);
        NO_UNROLL for (uint span = 8 * radix_4_span; span <= length; span *= 8) level(held, line_bits, twiddles, span, 8, 1);
    } else {
        NO_UNROLL for (uint span = length; span > radix_4_span; span /= 8) level(held, line_bits, twiddles, span, 8, 0);
        NO_UNROLL for (uint span = radix_4_span; span > 1; span /= 4) level(held, line_bits, twiddles, span, 4, 0);
    }
}

// Point i of a rectangle of the workspace that is 1 << `bits` wide.
INLINE global real2 *point_in(workspace w, global vector *corner, uint bits, uint i)
{
    return (global real2 *)corner + ((i >> bits) * (2 * w.pitch) + (i & ((1 << bits) - 1)));
}

// Vector i, counting along consecutive rows.
INLINE global vector *vector_in(workspace w, global vector *rows, uint i)
{
    return rows + ((i >> bits_in(w.across / LANES)) * w.pitch + (i & (w.across / LANES - 1)));
}

INLINE void rows_forward(workspace w, int plane, int first_row, HELD uchar *held, global const real *twiddles)
{
    global vector *rows = sheet(w, plane, 0) + first_row * w.pitch;
    SYNC_ALL();
    EACH_SHARE(i, POINTS / LANES) {
        const vector_parts re = {vector_in(w, rows, i)[0]}, im = {vector_in(w, rows, i)[w.apart]};
        UNROLL for (int j = 0; j < LANES; j++) OWN(LANES, j) = (real2)(re.at[j], im.at[j]);
    }
    transform(held, w.across, 0, twiddles, 0);
    EACH_SHARE(i, POINTS) *point_in(w, rows, bits_in(w.across), i) = OWN(1, 0);
}

// A `separable` spectrum is a row's and then a column's.
INLINE void filter_columns(const context *k, workspace w, HELD uchar *held, global const real *twiddles,
                           global const real2 *spectrum, int separable)
{
    const uint bits = bits_in(POINTS) - bits_in(w.down), parts = w.across >> bits;
    const uint plane = k->part >> bits_in(parts), part = k->part & (parts - 1);
    global vector *corner = (global vector *)((global real2 *)sheet(w, plane, 0) + (part << bits));
    EACH_SHARE(i, POINTS) OWN(1, 0) = *point_in(w, corner, bits, i);
    transform(held, w.down, bits, twiddles, 0);
    EACH_SHARE(i, POINTS) {
        const real2 point = OWN(1, 0), factor = spectrum[separable ? w.across + (i >> bits) : part * POINTS + i];
        phasor z = times(complex_of(point.x, point.y), factor.x, factor.y);
        if (separable) {
            const real2 other = spectrum[(part << bits) + (i & ((1 << bits) - 1))];
            z = times(z, other.x, other.y);
        }
        OWN(1, 0) = (real2)(z.re, z.im);
    }
    transform(held, w.down, bits, twiddles, 1);
    EACH_SHARE(i, POINTS) if (i >> bits <= w.down - w.height) *point_in(w, corner, bits, i) = OWN(1, 0);
}

INLINE void rows_backward(workspace w, int plane, int first_row, HELD uchar *held, global const real *twiddles)
{
    global vector *rows = sheet(w, plane, 0) + first_row * w.pitch;
    EACH_SHARE(i, POINTS) OWN(1, 0) = *point_in(w, rows, bits_in(w.across), i);
    transform(held, w.across, 0, twiddles, 1);
    EACH_SHARE(i, POINTS / LANES) {
        vector_parts re, im;
        UNROLL for (int j = 0; j < LANES; j++) {
            const real2 point = OWN(LANES, j);
            re.at[j] = point.x;
            im.at[j] = point.y;
        }
        vector_in(w, rows, i)[0] = re.all;
        vector_in(w, rows, i)[w.apart] = im.all;
    }
    SYNC_ALL();
}

// Shared by a block's work-groups. It lies in the first plane's spare row.
typedef struct { int peaks[PLANES], excluded, probed, doubts; } findings;

INLINE volatile global findings *findings_of(workspace w) { return (global findings *)(sheet(w, 0, 0) + w.down * w.pitch); }

INLINE void load_rows(const context *k, workspace w, box b, int first_row, local int *group_peaks)
{
    const int bits = bits_in(w.across);
    input_peaks seen = no_peaks();
    SHARE(i, 2 * POINTS / LANES) {
        const int point = i * LANES % POINTS, lower = i >= POINTS / LANES;
        const int row = first_row + (point >> bits), column = (point & (w.across - 1)) / LANES;
        put_pixel(w, lower, row, column, block_input(k, w, b, lower, row, column), &seen);
    }
#ifdef TRACKS_PEAKS
    SHARE(c, PLANES) group_peaks[c] = 0;
    SYNC_ALL();
    EACH_PLANE(c) atomic_max(group_peaks + c, peak_bits(seen, c));
    SYNC_ALL();
    SHARE(c, PLANES) atomic_max(findings_of(w)->peaks + c, group_peaks[c]);
    if (any_of(seen.excluded)) atomic_or(&findings_of(w)->excluded, 1);
#endif
}

INLINE void store_rows(const context *k, workspace w, box b, int first_row, real min_trusted, int heaviest,
                       global const real *weights)
{
    const box wanted = overlap(b, k->area);
    const int bits = bits_in(w.across), patch = w.down - w.height + 1;
    int doubted = 0;
    SHARE(i, 2 * POINTS / LANES) {
        const int point = i * LANES % POINTS, lower = i >= POINTS / LANES, row = first_row + (point >> bits);
        const int x = wanted.x + (point & (w.across - 1)), y = b.y + row + lower * patch;
        if (row >= patch) continue;
#ifdef FIRST_GUARDED
        const int column = (point & (w.across - 1)) / LANES;
        ivector trusted = -1;
        if (!lower && column < kept_vectors(w))
            EACH_PLANE(c) if (c >= FIRST_GUARDED) trusted &= is_trusted(w, c, row, column, enough_for(w, c, min_trusted));
        if (any_of(~trusted)) doubted = 1;
#endif
        if (x >= wanted.x + wanted.width || y < wanted.y || y >= wanted.y + wanted.height) continue;
        pixel p = filtered(w, lower, row, x - b.x);
#if defined(CHECKED) && STEP == RECOMPUTE
        if (!has_doubts(w, p, min_trusted)) continue;
        p = checked(k, w, p, x, y, x - b.x, row, lower, min_trusted, heaviest, weights);
#elif defined(CHECKED)
        doubted |= has_doubts(w, p, min_trusted);
#endif
        store_some(k, x, y, wanted.x + wanted.width - x, p);
    }
#ifdef FIRST_GUARDED
    if (doubted) give_up(k);
#else
    if (doubted) atomic_or(&findings_of(w)->doubts, 1);
#endif
}

INLINE void convolve_by_fourier(const context *k, SCRATCH real *scratch, box b, int left, int top, int width,
                                int height, int across, int down, global const real *twiddles,
                                global const real *spectrum, int separable, real min_trusted, real faintest,
                                int heaviest, global const real *weights)
{
    const int apart = across / LANES + PADDING;
    const workspace w = {(global vector *)k->workspace, across, down, 2 * apart, apart, left, top, width, height};
#if SPILLED
    HELD uchar *held = (HELD uchar *)((HELD real2 *)sheet(w, SHEETS, 0) + k->part * POINTS);
#else
    HELD uchar *held = (HELD uchar *)scratch;
#endif
    const int first_row = k->part * POINTS >> bits_in(across);
    volatile global findings *found = findings_of(w);
#if STEP == PREPARE
    SHARE(i, sizeof(findings) / sizeof(int)) ((global int *)found)[i] = 0;
#ifdef PROBED
    SYNC_ALL();
    atomic_or(&found->probed, probe(k, w, b, faintest));
    SYNC_ALL();
    if (get_local_id(0) == 0 && found->probed == BOTH_SEEN) give_up(k);
#endif
#else
#ifdef PROBED
    if (found->probed == BOTH_SEEN) return;
#endif
#if STEP == ROWS_IN
    load_rows(k, w, b, first_row, (local int *)scratch);
    NO_UNROLL for (int plane = 0; plane < PLANES; plane++) rows_forward(w, plane, first_row, held, twiddles);
#elif STEP == COLUMNS
#ifdef TRACKS_PEAKS
    if (k->part == 0) SHARE(c, PLANES) totals(w, c)[0] = peak_of(found->peaks[c]), totals(w, c)[1] = found->excluded;
#endif
    filter_columns(k, w, held, twiddles, (global const real2 *)spectrum, separable);
#elif STEP == ROWS_OUT
    NO_UNROLL for (int plane = 0; plane < PLANES; plane++) rows_backward(w, plane, first_row, held, twiddles);
    store_rows(k, w, b, first_row, min_trusted, heaviest, weights);
#elif STEP == MARK
    const uint i = k->part * GROUP_X + get_local_id(0), vectors = across / LANES;
    if (found->doubts && i < 2 * vectors) mark_column(k, w, b, i >= vectors, i & (vectors - 1));
#else
    if (found->doubts) store_rows(k, w, b, first_row, min_trusted, heaviest, weights);
#endif
#endif
}
