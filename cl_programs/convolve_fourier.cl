// Convolution through the frequency domain, at a cost that hardly depends on the mask's size.
//
// A block is two patches of output, one above the other. Each plane of their `across` × `down` inputs makes
// the real and the imaginary part of one transform. A CPU core does a whole block. A GPU has a launch for
// each of the four phases, and a work-group for each part.
//
// -DCHECKED  the pixels are unbounded. A transform's error follows the block's largest values, so each
//            output is checked against it, and summed directly if it is too small to be trusted.

#include "engine/transpose.cl"
#include "fourier.cl"

#define PART (PART_LANES * LANES)
#define EACH_PLANE(c) UNROLL for (int c = 0; c < PLANES; c++)

typedef struct {
    global lane *memory;
    int across, down, pitch;   // `pitch` is in lanes
    int left, top, width, height;  // the mask
} workspace;

// In order: the planes' halves; if CHECKED, their marks and then their energies; the turned parts.
#ifdef CHECKED
#define SHEETS (2 * PLANES)
#else
#define SHEETS PLANES
#endif
INLINE global lane *sheet(workspace w, int plane, int lower) { return w.memory + (2 * plane + lower) * (w.down + 1) * w.pitch; }
INLINE global lane *energies(workspace w, int plane) { return sheet(w, plane, 0) + w.down * w.pitch; }

INLINE columns upright(workspace w, int plane, int part)
{
    const columns c = {sheet(w, plane, 0) + part * PART_LANES, w.pitch, (w.down + 1) * w.pitch, w.down};
    return c;
}

INLINE void put_pixel(workspace w, int row, int column, pixel p)
{
    const int lower = row >= w.down;
    EACH_PLANE(c) sheet(w, c, lower)[(row - lower * w.down) * w.pitch + column] = plane_of(p, c, COLOURS);
}

// `lanes` columns from `first` on, of both halves.
INLINE void gather_block(const context *k, workspace w, box b, int first, const int lanes)
{
    const int x = b.x - w.left, y = b.y - w.top, overlap = w.height - 1;
#ifdef STRIPS
    NO_UNROLL for (int row = 0; row < 2 * w.down; row++)
        NO_UNROLL for (int column = 0; column < lanes; column++) {
#else
    SHARE(i, 2 * w.down * lanes) {
        const int row = i / lanes, column = first + i % lanes;
#endif
            put_pixel(w, row, column, load(k, x + column * LANES, y + row - (row >= w.down) * overlap));
        }
    SYNC();
}

#ifdef CHECKED
#define WILD 0x1p24

// Sums each column's squares, and takes out what is not finite. Row r of a mark counts what lies above
// row r: 1 for each value that is not zero, and WILD for each that was taken out.
INLINE void survey(workspace w, int part)
{
    SHARE(i, PLANES * PART_LANES) {
        const int plane = i / PART_LANES, column = part * PART_LANES + i % PART_LANES;
        lane energy = 0.0;
        for (int lower = 0; lower < 2; lower++) {
            global lane *values = sheet(w, plane, lower) + column, *marks = sheet(w, PLANES + plane, lower) + column;
            lane count = marks[0] = 0.0;
            for (int row = 0; row < w.down; row++) {
                const lane given = values[row * w.pitch];
                const ilane tame = lane_abs(given) < 1e140;
                const lane value = values[row * w.pitch] = tame ? given : 0.0;
                energy += value * value;
                marks[(row + 1) * w.pitch] = count += tame ? (value != 0.0 ? (lane)(1.0) : 0.0) : WILD;
            }
        }
        energies(w, plane)[column] = energy;
    }
    SYNC();
}

// Leaves the block's length, and how many values were taken out, after the plane's energies.
INLINE void total_up(workspace w)
{
    SHARE(plane, PLANES) {
        global real *all = (global real *)energies(w, plane);
        real energy = 0.0, wild = 0.0;
        for (int x = 0; x < w.across; x++) {
            energy += all[x];
            for (int lower = 0; lower < 2; lower++)
                wild += ((global real *)(sheet(w, PLANES + plane, lower) + w.down * w.pitch))[x] >= WILD;
        }
        all[w.across] = sqrt(energy);
        all[w.across + 1] = wild;
    }
}

INLINE int any_of(ilane flags)
{
    const ilane_parts parts = {flags};
    whole any = 0;
    UNROLL for (int i = 0; i < LANES; i++) any |= parts.at[i];
    return any != 0;
}
#endif

// The turned part holds some rows of the block as columns, so that one routine transforms both ways.
INLINE void turn(columns turned, columns rows, const int back)
{
    SHARE(i, 2 * turned.length / LANES * PART_LANES) {
        const uint across = turned.length / LANES;
#ifdef STRIPS
        const int x = i & (across - 1), y = 0, lower = i >= across;
#else
        const int y = i % PART_LANES, x = i / PART_LANES / 2, lower = i / PART_LANES % 2;
#endif
        global lane *flat = rows.at + lower * rows.apart + y * LANES * rows.step + x;
        global lane *tall = turned.at + lower * turned.apart + x * LANES * turned.step + y;
        lane square[LANES];
        UNROLL for (int r = 0; r < LANES; r++) square[r] = back ? tall[r * turned.step] : flat[r * rows.step];
        transpose_square(square);
        UNROLL for (int r = 0; r < LANES; r++) *(back ? flat + r * rows.step : tall + r * turned.step) = square[r];
    }
    SYNC();
}

// Along the rows of one part: transform, multiply by the mask's spectrum, and transform back.
INLINE void filter_rows(workspace w, int plane, int part, int room, circle turns, global const lane *spectrum)
{
    const int size = 2 * PART_LANES * w.across;
    const columns turned = {sheet(w, SHEETS, 0) + room * size, 2 * PART_LANES, PART_LANES, w.across};
    columns rows = upright(w, plane, 0);
    rows.at += part * PART * w.pitch;
    turn(turned, rows, 0);
    forward(&turned, &turns);
    SHARE(i, w.across * PART_LANES) {
        const int at = i / PART_LANES * 2 * PART_LANES + i % PART_LANES;
        global const lane *factor = spectrum + part * size + at;
        const complex_lane z = times(complex_of(turned.at[at], turned.at[at + PART_LANES]), factor[0], factor[PART_LANES]);
        turned.at[at] = z.re;
        turned.at[at + PART_LANES] = z.im;
    }
    SYNC();
    backward(&turned, &turns);
    turn(turned, rows, 1);
}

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
// mask covers only zeros, and are otherwise summed directly. `column` and `row` are within the half.
INLINE pixel checked(const context *k, workspace w, pixel p, int x, int y, int column, int row, int lower,
                     real least_trusted, int heaviest, global const real *weights)
{
    ilane doubts[PLANES], doubt = 0;
    EACH_PLANE(c) {
        global const real *totals = (global const real *)energies(w, c) + w.across;
        const real enough = totals[0] * least_trusted;
        lane value = plane_of(p, c, COLOURS);
        doubts[c] = lane_abs(value) < enough;
        if (any_of(doubts[c]) || totals[1] != 0.0) {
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

INLINE void convolve_by_fourier(const context *k, SCRATCH real *scratch, box b, int left, int top, int width, int height,
                                int across, int down, global const real *turn_table, global const real *spectrum,
                     real least_trusted, int heaviest, global const real *weights)
{
    // A lane more than a power of two keeps a column's rows in different cache sets.
    const workspace w = {(global lane *)k->workspace, across, down, across / LANES + PART_LANES, left, top, width, height};
    const circle turns = {turn_table, most(across, down)};
#ifdef STRIPS
#define EACH_PART(length) NO_UNROLL for (int plane = 0; plane < PLANES; plane++) NO_UNROLL for (int part = 0; part < (length) / PART; part++)
    gather_block(k, w, b, 0, across / LANES);
#ifdef CHECKED
    NO_UNROLL for (int part = 0; part < across / PART; part++) survey(w, part);
#endif
    EACH_PART(across) {
        const columns c = upright(w, plane, part);
        forward(&c, &turns);
    }
#ifdef CHECKED
    total_up(w);
#endif
    EACH_PART(down) filter_rows(w, plane, part, 0, turns, (global const lane *)spectrum);
    EACH_PART(across) {
        const columns c = upright(w, plane, part);
        backward(&c, &turns);
    }
#elif PHASE == 0
    gather_block(k, w, b, k->part * PART_LANES, PART_LANES);
#ifdef CHECKED
    survey(w, k->part);
#endif
    NO_UNROLL for (int plane = 0; plane < PLANES; plane++) {
        const columns c = upright(w, plane, k->part);
        forward(&c, &turns);
    }
#elif PHASE == 1
#ifdef CHECKED
    if (k->part == 0) total_up(w);
#endif
    filter_rows(w, k->part % PLANES, k->part / PLANES, k->part, turns, (global const lane *)spectrum);
#elif PHASE == 2
    const columns c = upright(w, k->part % PLANES, k->part / PLANES);
    backward(&c, &turns);
#endif
#if defined(STRIPS) || PHASE == 3
    const box wanted = overlap(b, k->area);
    const int patch = down - height + 1, lanes = (wanted.width + LANES - 1) / LANES;
#ifdef STRIPS
    NO_UNROLL for (int y = wanted.y; y < wanted.y + wanted.height; y++)
        NO_UNROLL for (int x = wanted.x; x < wanted.x + wanted.width; x += LANES) {
#else
    SHARE(i, least(PART, wanted.height - least(wanted.height, k->part * PART)) * lanes) {
        const int x = wanted.x + i % lanes * LANES, y = wanted.y + k->part * PART + i / lanes;
#endif
            const int lower = y - b.y >= patch, row = y - b.y - lower * patch;
            pixel p = flat_pixel(0.0);
            EACH_PLANE(c) p = with_plane(p, c, COLOURS, loose_at((global const real *)(sheet(w, c, lower) + row * w.pitch) + x - b.x));
#ifdef CHECKED
            p = checked(k, w, p, x, y, x - b.x, row, lower, least_trusted, heaviest, weights);
#endif
            store_some(k, x, y, wanted.x + wanted.width - x, p);
        }
#endif
}
