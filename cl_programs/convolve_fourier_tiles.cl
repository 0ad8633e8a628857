// Convolution through the frequency domain on a GPU, in three launches: along the rows; down the columns,
// through the mask's spectrum and back up; and back along the rows.
// In the workspace, a row of complex points takes the place of that row of both halves.
//
// -DROW_POINTS, -DCOLUMN_POINTS  complex points that a group transforms at once: a few whole rows or columns
// -DSPILLED  they don't fit local memory, and lie in the workspace

#include "convolve_fourier.cl"

#define POINTS (PHASE == 1 ? COLUMN_POINTS : ROW_POINTS)
#if SPILLED
#define HELD global
#define MEET() barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define HELD local
#define MEET() barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define MEET_EVERYWHERE() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define EACH_SHARE(i, count) \
    UNROLL for (uint done = 0, i = get_local_id(0); done < (count); done += GROUP_X, i += GROUP_X)

// Where a point is held, in bytes. At every level this puts neighbouring work-items in different banks.
// It is linear: the place of a ^ b is the place of a ^ the place of b.
INLINE uint place_of(uint point)
{
    return (point ^ (point >> 4 & 3) * 5 ^ (point >> 6 & 1) * 12) * (uint)sizeof(real2);
}

#define AT(place) (*(HELD real2 *)(held + (place)))
// A work-item's place is found once for all its turns of EACH_SHARE.
#define OWN(scale, offset) AT(place_of((uint)get_local_id(0) * scale) ^ place_of(done * scale + offset))

// One level: butterflies of `radix` points within each run of `span`, in 1 << `woven` interleaved lines.
// Swapping the real and imaginary parts on the way in and out turns the forward butterfly into its inverse.
INLINE void level(HELD uchar *held, uint woven, global const real *turns, uint span, const int radix, const int inverse)
{
    const uint gap = span / radix << woven, one = place_of(gap), two = place_of(2 * gap), four = place_of(4 * gap);
    SHARE(i, POINTS / radix) {
        const uint within = i & (gap - 1), first = place_of((i - within) * radix + within);
#define LEG(q) AT(first ^ ((q & 1 ? one : 0) ^ (q & 2 ? two : 0) ^ (q & 4 ? four : 0)))
        phasor z[8];
        UNROLL for (int q = 0; q < radix; q++) {
            const real2 point = LEG(q);
            z[q] = inverse ? complex_of(point.y, point.x) : complex_of(point.x, point.y);
        }
        if (inverse && span > radix) twist(z, radix, turns, span, within >> woven);
        butterfly(z, radix);
        if (!inverse && span > radix) twist(z, radix, turns, span, within >> woven);
        UNROLL for (int q = 0; q < radix; q++) LEG(q) = inverse ? (real2)(z[q].im, z[q].re) : (real2)(z[q].re, z[q].im);
    }
    MEET();
}

// The inverse leaves out the division by the length.
INLINE void transform(HELD uchar *held, uint length, uint woven, global const real *turns, const int inverse)
{
    const uint fours = FOURS(length);
    MEET_EVERYWHERE();
    if (inverse) {
        NO_UNROLL for (uint span = 4; span <= fours; span *= 4) level(held, woven, turns, span, 4, 1);
        NO_UNROLL for (uint span = 8 * fours; span <= length; span *= 8) level(held, woven, turns, span, 8, 1);
    } else {
        NO_UNROLL for (uint span = length; span > fours; span /= 8) level(held, woven, turns, span, 8, 0);
        NO_UNROLL for (uint span = fours; span > 1; span /= 4) level(held, woven, turns, span, 4, 0);
    }
}

// Point i of a rectangle of the workspace that is 1 << `bits` wide.
INLINE global real2 *point_in(workspace w, global lane *corner, uint bits, uint i)
{
    return (global real2 *)corner + ((i >> bits) * (2 * w.pitch) + (i & ((1 << bits) - 1)));
}

// Lane i of whole rows.
INLINE global lane *lane_in(workspace w, global lane *rows, uint i)
{
    return rows + ((i >> bits_in(w.across / LANES)) * w.pitch + (i & (w.across / LANES - 1)));
}

#ifdef CHECKED
// From the columns' energies and marks.
INLINE void total_up(workspace w)
{
    SHARE(plane, PLANES) {
        real energy = 0.0, wild = 0.0;
        for (int lower = 0; lower < 2; lower++)
            for (int x = 0; x < w.across; x++) {
                energy += ((global real *)last_row(w, plane, lower))[x];
                wild += ((global real *)last_row(w, PLANES + plane, lower))[x] >= WILD;
            }
        totals(w, plane)[0] = sqrt(energy);
        totals(w, plane)[1] = wild;
    }
}
#elif defined(FIRST_GUARDED)
// Where each group of the first launch leaves the bits of its largest value: either side of the totals.
INLINE global int *peak_of(workspace w, int plane, int part) { return (global int *)last_row(w, plane, part & 1) + part / 2; }

INLINE void total_up(workspace w)
{
    SHARE(plane, PLANES) {
        int peak = 0;
        for (int part = 0; part < w.across * w.down / ROW_POINTS; part++) peak = most(peak, *peak_of(w, plane, part));
        totals(w, plane)[0] = as_float(peak);
    }
}
#endif

INLINE void rows_forward(workspace w, int plane, int first_row, HELD uchar *held, global const real *turns)
{
    global lane *rows = sheet(w, plane, 0) + first_row * w.pitch;
    MEET_EVERYWHERE();
    EACH_SHARE(i, POINTS / LANES) {
        const lane_parts re = {lane_in(w, rows, i)[0]}, im = {lane_in(w, rows, i)[w.apart]};
        UNROLL for (int j = 0; j < LANES; j++) OWN(LANES, j) = (real2)(re.at[j], im.at[j]);
    }
    transform(held, w.across, 0, turns, 0);
    EACH_SHARE(i, POINTS) *point_in(w, rows, bits_in(w.across), i) = OWN(1, 0);
}

// A `separable` spectrum is a row's and then a column's.
INLINE void filter_columns(const context *k, workspace w, HELD uchar *held, global const real *turns,
                           global const real2 *spectrum, int separable)
{
    const uint bits = bits_in(POINTS) - bits_in(w.down), parts = w.across >> bits;
    const uint plane = k->part >> bits_in(parts), part = k->part & (parts - 1);
    global lane *corner = (global lane *)((global real2 *)sheet(w, plane, 0) + (part << bits));
    EACH_SHARE(i, POINTS) OWN(1, 0) = *point_in(w, corner, bits, i);
    transform(held, w.down, bits, turns, 0);
    EACH_SHARE(i, POINTS) {
        const real2 point = OWN(1, 0), factor = spectrum[separable ? w.across + (i >> bits) : part * POINTS + i];
        phasor z = times(complex_of(point.x, point.y), factor.x, factor.y);
        if (separable) {
            const real2 other = spectrum[(part << bits) + (i & ((1 << bits) - 1))];
            z = times(z, other.x, other.y);
        }
        OWN(1, 0) = (real2)(z.re, z.im);
    }
    transform(held, w.down, bits, turns, 1);
    EACH_SHARE(i, POINTS) if (i >> bits <= w.down - w.height) *point_in(w, corner, bits, i) = OWN(1, 0);
}

INLINE void rows_backward(workspace w, int plane, int first_row, HELD uchar *held, global const real *turns)
{
    global lane *rows = sheet(w, plane, 0) + first_row * w.pitch;
    EACH_SHARE(i, POINTS) OWN(1, 0) = *point_in(w, rows, bits_in(w.across), i);
    transform(held, w.across, 0, turns, 1);
    EACH_SHARE(i, POINTS / LANES) {
        lane_parts re, im;
        UNROLL for (int j = 0; j < LANES; j++) {
            const real2 point = OWN(LANES, j);
            re.at[j] = point.x;
            im.at[j] = point.y;
        }
        lane_in(w, rows, i)[0] = re.all;
        lane_in(w, rows, i)[w.apart] = im.all;
    }
    MEET_EVERYWHERE();
}

INLINE void convolve_by_fourier(const context *k, SCRATCH real *scratch, box b, int left, int top, int width,
                                int height, int across, int down, global const real *turns,
                                global const real *spectrum, int separable, real least_trusted, int heaviest,
                                global const real *weights)
{
    const int apart = across / LANES + PADDING;
    const workspace w = {(global lane *)k->workspace, across, down, 2 * apart, apart, left, top, width, height};
#if SPILLED
    HELD uchar *held = (HELD uchar *)((HELD real2 *)sheet(w, SHEETS, 0) + k->part * POINTS);
#else
    HELD uchar *held = (HELD uchar *)scratch;
#endif
    const int bits = bits_in(across), first_row = k->part * POINTS >> bits;
#if PHASE == 0
#ifdef CHECKED
    // Further groups take a column of lanes for each work-item.
    if (first_row >= down) {
        const uint i = (k->part - (down << bits) / POINTS) * GROUP_X + get_local_id(0), lanes = across / LANES;
        if (i < 2 * lanes) survey_column(k, w, b, i >= lanes, i & (lanes - 1));
        return;
    }
#endif
    lane peaks[PLANES];
    EACH_PLANE(c) peaks[c] = 0.0;
    SHARE(i, 2 * POINTS / LANES) {
        const int point = i * LANES % POINTS, lower = i >= POINTS / LANES;
        const int row = first_row + (point >> bits), column = (point & (across - 1)) / LANES;
        const pixel p = block_input(k, w, b, lower, row, column);
        put_pixel(w, lower, row, column, p);
        EACH_PLANE(c) peaks[c] = lane_max(lane_abs(plane_of(p, c, COLOURS)), peaks[c]);
    }
#ifdef FIRST_GUARDED
    local int *shared = (local int *)scratch;
    SHARE(c, PLANES) shared[c] = 0;
    MEET_EVERYWHERE();
    EACH_PLANE(c) if (c >= FIRST_GUARDED) atomic_max(shared + c, as_int(fmax(fmax(peaks[c].x, peaks[c].y), fmax(peaks[c].z, peaks[c].w))));
    MEET_EVERYWHERE();
    SHARE(c, PLANES) *peak_of(w, c, k->part) = shared[c];
#endif
    NO_UNROLL for (int plane = 0; plane < PLANES; plane++) rows_forward(w, plane, first_row, held, turns);
#elif PHASE == 1
#if defined(CHECKED) || defined(FIRST_GUARDED)
    if (k->part == 0) total_up(w);
#endif
    filter_columns(k, w, held, turns, (global const real2 *)spectrum, separable);
#else
    const box wanted = overlap(b, k->area);
    const int patch = down - height + 1;
    int surveyed = 1;
    NO_UNROLL for (int plane = 0; plane < PLANES; plane++) {
        rows_backward(w, plane, first_row, held, turns);
#ifdef FIRST_GUARDED
        if (!trusts_rows(w, plane, first_row, least(POINTS >> bits, patch - first_row), least_trusted)) give_up(k);
#endif
    }
    SHARE(i, 2 * POINTS / LANES) {
        const int point = i * LANES % POINTS, x = wanted.x + (point & (across - 1)), row = first_row + (point >> bits);
        const int y = b.y + row + (i >= POINTS / LANES ? patch : 0);
        if (row < patch && x < wanted.x + wanted.width && y >= wanted.y && y < wanted.y + wanted.height)
            store_filtered(k, w, b, x, y, wanted.x + wanted.width, least_trusted, heaviest, weights, &surveyed);
    }
#endif
}
