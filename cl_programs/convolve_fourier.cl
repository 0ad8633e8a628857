// Convolution through the frequency domain, at a cost that hardly depends on the mask's size: what both
// schedules share.
//
// A block is two patches of output, one above the other. Each plane of their `across` × `down` inputs makes
// the real and the imaginary part of one transform.
//
// A transform's error follows the block's largest values, so small outputs may not be trusted.
// -DFIRST_GUARDED  in float: give up on a block that has such an output in this plane or a later one
// -DCHECKED        in double, for unbounded pixels: sum such an output directly

#include "fourier.cl"

// A CPU core takes a loop alone, and a GPU's group shares it.
#ifdef STRIPS
#define SHARE(i, count) NO_UNROLL for (uint i = 0; i < (uint)(count); i++)
#define PADDING 1
#else
#define SHARE(i, count) NO_UNROLL for (uint i = get_local_id(0); i < (uint)(count); i += GROUP_X)
#define PADDING 8
#endif
#define EACH_PLANE(c) UNROLL for (int c = 0; c < PLANES; c++)

INLINE uint bits_in(uint power_of_two) { return 31 - clz(power_of_two); }

typedef struct {
    global lane *memory;
    int across, down;
    int pitch, apart;              // in lanes: from row to row, and from the upper half to the lower
    int left, top, width, height;  // the mask
} workspace;

// In order: the planes' halves, each with a last row for totals; if CHECKED, their marks; room for the schedule.
#ifdef CHECKED
#define SHEETS (2 * PLANES)
#else
#define SHEETS PLANES
#endif
INLINE global lane *sheet(workspace w, int plane, int lower)
{
    return w.memory + plane * 2 * (w.down + 1) * (w.across / LANES + PADDING) + lower * w.apart;
}

INLINE pixel block_input(const context *k, workspace w, box b, int lower, int row, int column)
{
    return load(k, b.x - w.left + column * LANES, b.y - w.top + lower * (w.down - w.height + 1) + row);
}

#ifdef CHECKED
#define WILD 0x1p24
#define IS_TAME(value) (lane_abs(value) < 1e140)
#else
#define IS_TAME(value) 1
#endif

// What is not finite stays out of the transform.
INLINE void put_pixel(workspace w, int lower, int row, int column, pixel p)
{
    EACH_PLANE(c) {
        const lane value = plane_of(p, c, COLOURS);
        sheet(w, c, lower)[row * w.pitch + column] = IS_TAME(value) ? value : (lane)(0.0);
    }
}

INLINE global lane *last_row(workspace w, int plane, int lower) { return sheet(w, plane, lower) + w.down * w.pitch; }

// The size of the plane's input, which its error follows, and whether any value was left out.
INLINE global real *totals(workspace w, int plane) { return (global real *)last_row(w, plane, 0) + w.across; }

// Of a row's results. The rest have wrapped around.
INLINE int kept_lanes(workspace w) { return (w.across - w.width + 1) / LANES; }

#ifdef FIRST_GUARDED
// Whether this work-item's share of the results in some rows, of both halves, is well above the error.
INLINE int trusts_rows(workspace w, int plane, int first, int count, real least_trusted)
{
    if (plane < FIRST_GUARDED) return 1;
    const real peak = totals(w, plane)[0];
    const uint lanes = w.across / LANES;
    ilane trusted = peak == 0.0 || (peak > 1e-20 && peak < 1e20) ? -1 : 0;
    SHARE(i, count * lanes) {
        const uint column = i & (lanes - 1), at = (first + (i >> bits_in(lanes))) * w.pitch + column;
        if (column < kept_lanes(w))
            UNROLL for (int lower = 0; lower < 2; lower++) trusted &= lane_abs(sheet(w, plane, lower)[at]) >= peak * least_trusted;
    }
    return !any_of(~trusted);
}
#endif

#ifdef CHECKED
// Row r of a mark counts what lies above row r: 1 for each value that is not zero, and WILD for each that was
// left out. A plane's last row gets each column's sum of squares.
OUTLINE void survey_column(const context *k, workspace w, box b, int lower, int column)
{
    lane marks[PLANES], energies[PLANES];
    EACH_PLANE(c) sheet(w, PLANES + c, lower)[column] = marks[c] = energies[c] = 0.0;
    NO_UNROLL for (int row = 0; row < w.down; row++) {
        const pixel p = block_input(k, w, b, lower, row, column);
        EACH_PLANE(c) {
            const lane value = plane_of(p, c, COLOURS);
            energies[c] += IS_TAME(value) ? value * value : 0.0;
            marks[c] += IS_TAME(value) ? (value != 0.0 ? (lane)(1.0) : 0.0) : WILD;
            sheet(w, PLANES + c, lower)[(row + 1) * w.pitch + column] = marks[c];
        }
    }
    EACH_PLANE(c) last_row(w, c, lower)[column] = energies[c];
}
#endif

INLINE lane loose_at(global const real *from)
{
#ifdef STRIPS
    return lane_at(from);
#else
    return (size_t)from % sizeof(lane) ? vload4(0, from) : *(global const lane *)from;
#endif
}

#ifdef CHECKED
// An output is trusted if it, or its largest term, is well above the error. The others are zero where the
// mask covers only zeros, and are otherwise summed directly. `row` is within the half.
INLINE pixel checked(const context *k, workspace w, box b, pixel p, int x, int y, int row, int lower,
                     real least_trusted, int heaviest, global const real *weights, int *surveyed)
{
    const int column = x - b.x;
    ilane doubts[PLANES], doubt = 0;
    EACH_PLANE(c) {
        const real enough = totals(w, c)[0] * least_trusted;
        lane value = plane_of(p, c, COLOURS);
        doubts[c] = lane_abs(value) < enough;
        if (any_of(doubts[c]) || totals(w, c)[1] != 0.0) {
            // Most blocks never get here, so a CPU makes the marks only now.
            if (!*surveyed) SHARE(side, 2) SHARE(i, w.across / LANES) survey_column(k, w, b, side, i);
            *surveyed = 1;
            global const real *above = (global const real *)(sheet(w, PLANES + c, lower) + row * w.pitch) + column;
            lane count = 0.0;
            for (int u = 0; u < w.width; u++) count += loose_at(above + w.height * w.pitch * LANES + u) - loose_at(above + u);
            value = count == 0.0 ? 0.0 : value;
            p = with_plane(p, c, COLOURS, value);
            doubts[c] = (doubts[c] & (count != 0.0)) | (count >= WILD);
            if (any_of(doubts[c])) {
                const pixel q = load(k, x - w.left + heaviest % w.width, y - w.top + heaviest / w.width);
                doubts[c] &= ~(lane_abs(plane_of(q, c, COLOURS) * weights[heaviest]) >= enough) | (count >= WILD);
            }
        }
        doubt |= doubts[c];
    }
    if (!any_of(doubt)) return p;
    lane sums[PLANES];
    EACH_PLANE(c) sums[c] = 0.0;
    NO_UNROLL for (int v = 0; v < w.height && any_of(doubt); v++) {
        NO_UNROLL for (int u = 0; u < w.width; u++) {
            const real weight = weights[v * w.width + u];
            if (weight != weight) continue;
            const pixel q = load(k, x - w.left + u, y - w.top + v);
            EACH_PLANE(c) sums[c] += weight * plane_of(q, c, COLOURS);
        }
        // A sum that is NaN stays so.
        doubt = 0;
        EACH_PLANE(c) doubt |= doubts[c] & (sums[c] == sums[c]);
    }
    EACH_PLANE(c) p = with_plane(p, c, COLOURS, doubts[c] ? sums[c] : plane_of(p, c, COLOURS));
    return p;
}
#endif

// Stores the lane at (x, y) of the block's result, as far as column `right`.
INLINE void store_filtered(const context *k, workspace w, box b, int x, int y, int right, real least_trusted,
                           int heaviest, global const real *weights, int *surveyed)
{
    const int patch = w.down - w.height + 1;
    const int lower = y - b.y >= patch, row = y - b.y - lower * patch;
    pixel p = flat_pixel(0.0);
    EACH_PLANE(c) p = with_plane(p, c, COLOURS, loose_at((global const real *)(sheet(w, c, lower) + row * w.pitch) + x - b.x));
#ifdef CHECKED
    p = checked(k, w, b, p, x, y, row, lower, least_trusted, heaviest, weights, surveyed);
#endif
    store_some(k, x, y, right - x, p);
}
