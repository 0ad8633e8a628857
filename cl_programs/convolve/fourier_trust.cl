// Part of convolve/fourier.cl. A transform's error is proportional to its block's largest input, so an output that
// is less than `min_trusted` times that is doubtful: it may be inaccurate.
//
// -DFIRST_GUARDED  in float: give up on a block that has such an output in this plane or a later one
// -DPROBED         and give up early if a sample of this plane or a later one has both dark and bright pixels
// -DCHECKED        in double, for unbounded pixels: sum such an output directly

#ifdef FIRST_GUARDED

// The smallest trusted output. Near the ends of float's range it is NaN, so that none is trusted.
INLINE real enough_for(workspace w, int plane, real min_trusted)
{
    const real peak = totals(w, plane)[0];
    return peak == 0.0 || (peak > 1e-20 && peak < 1e20) ? peak * min_trusted : NAN;
}

INLINE ivector is_trusted(workspace w, int plane, int row, int column, real enough)
{
    return (vector_abs(get_vector(w, plane, 0, row, column)) >= enough) & (vector_abs(get_vector(w, plane, 1, row, column)) >= enough);
}

#endif
#ifdef PROBED

enum { DARK_SEEN = 1, BRIGHT_SEEN = 2, BOTH_SEEN = 3 };

// This work-item's share of 8 × 8 vectors in each half.
INLINE int probe(const context *k, workspace w, box b, real faintest)
{
    int seen = 0;
    SHARE(i, 128) {
        const pixel p = block_input(k, w, b, i / 64, i / 8 % 8 * w.down / 8, i % 8 * w.across / (8 * LANES));
        EACH_PLANE(c) if (c >= PROBED) seen |= any_of(plane_of(p, c, COLOURS) >= faintest) ? BRIGHT_SEEN : DARK_SEEN;
    }
    return seen;
}

#endif

#ifdef CHECKED

#define EXCLUDED 0x1p24

INLINE int has_doubts(workspace w, pixel p, real min_trusted)
{
    ivector doubt = 0;
    EACH_PLANE(c) doubt |= vector_abs(plane_of(p, c, COLOURS)) < totals(w, c)[0] * min_trusted;
    return any_of(doubt) || totals(w, 0)[1] != 0.0;
}

// Marks are prefix sums down the columns: 1 for each input that is not zero, and EXCLUDED for each that was
// left out of the transform.
INLINE void mark_column(const context *k, workspace w, box b, int lower, int column)
{
    vector marks[PLANES];
    EACH_PLANE(c) sheet(w, PLANES + c, lower)[column] = marks[c] = 0.0;
    NO_UNROLL for (int row = 0; row < w.down; row++) {
        const pixel p = block_input(k, w, b, lower, row, column);
        EACH_PLANE(c) {
            const vector value = plane_of(p, c, COLOURS);
            marks[c] += IS_TRANSFORMABLE(value) ? (value != 0.0 ? (vector)(1.0) : 0.0) : EXCLUDED;
            sheet(w, PLANES + c, lower)[(row + 1) * w.pitch + column] = marks[c];
        }
    }
}

// An output is trusted if it, or its largest term, is well above the error. The others are zero where the
// mask covers only zeros, and are otherwise summed directly. `column` and `row` are within the half.
INLINE pixel checked(const context *k, workspace w, pixel p, int x, int y, int column, int row, int lower,
                     real min_trusted, int heaviest, global const real *weights)
{
    ivector doubts[PLANES], doubt = 0;
    EACH_PLANE(c) {
        const real enough = totals(w, c)[0] * min_trusted;
        vector value = plane_of(p, c, COLOURS);
        doubts[c] = vector_abs(value) < enough;
        if (any_of(doubts[c]) || totals(w, c)[1] != 0.0) {
            global const real *above = (global const real *)(sheet(w, PLANES + c, lower) + row * w.pitch) + column;
            vector count = 0.0;
            for (int u = 0; u < w.width; u++) count += unaligned_at(above + w.height * w.pitch * LANES + u) - unaligned_at(above + u);
            value = count == 0.0 ? 0.0 : value;
            p = with_plane(p, c, COLOURS, value);
            doubts[c] = (doubts[c] & (count != 0.0)) | (count >= EXCLUDED);
            if (any_of(doubts[c])) {
                const pixel q = load(k, x - w.left + heaviest % w.width, y - w.top + heaviest / w.width);
                doubts[c] &= ~(vector_abs(plane_of(q, c, COLOURS) * weights[heaviest]) >= enough) | (count >= EXCLUDED);
            }
        }
        doubt |= doubts[c];
    }
    if (!any_of(doubt)) return p;
    vector sums[PLANES];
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
