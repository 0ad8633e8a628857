// Convolution through the frequency domain on a CPU. A thread does a whole block, a plane at a time.
// A plane is held by columns of phasors, ABREAST pixels wide.

#include "engine/transpose.cl"
#include "convolve/fft_columns.cl"
#include "convolve/fourier.cl"

#define PER_VECTOR (LANES / ABREAST)
// Rows that are moved together between the image and the columns, so that both are read in runs.
#define BAND 8

// One point of padding keeps neighbouring columns in different cache sets.
INLINE global phasor *column_in(workspace w, int plane, int part)
{
    return (global phasor *)sheet(w, plane, 0) + part * (w.down + 1);
}

typedef union { vector all; component parts[PER_VECTOR]; } split_vector;

INLINE void put_vector(workspace w, int plane, int lower, int row, int column, vector value)
{
    const split_vector split = {value};
    UNROLL for (int i = 0; i < PER_VECTOR; i++)
        ((global component *)(column_in(w, plane, PER_VECTOR * column + i) + row))[lower] = split.parts[i];
}

INLINE vector get_vector(workspace w, int plane, int lower, int row, int column)
{
    split_vector split;
    UNROLL for (int i = 0; i < PER_VECTOR; i++)
        split.parts[i] = ((global component *)(column_in(w, plane, PER_VECTOR * column + i) + row))[lower];
    return split.all;
}

INLINE vector vector_from(workspace w, int plane, int lower, int row, uint x)
{
    if (x % LANES == 0) return get_vector(w, plane, lower, row, x / LANES);
    const vector pair[2] = {get_vector(w, plane, lower, row, x / LANES), get_vector(w, plane, lower, row, x / LANES + 1)};
    return *(const unaligned_vector *)((const real *)pair + x % LANES);
}

// `transposed` holds ABREAST rows of the plane as a column, so that one routine transforms both ways.
INLINE void transpose_rows(workspace w, global phasor *transposed, int plane, int row, int count, const int back)
{
    SHARE(i, 2 * count) {
        global component *flat = (global component *)(column_in(w, plane, i >> 1) + row) + (i & 1);
        global component *tall = (global component *)(transposed + ABREAST * (i >> 1)) + (i & 1);
        component square[ABREAST];
        UNROLL for (int r = 0; r < ABREAST; r++) square[r] = (back ? tall : flat)[2 * r];
        TRANSPOSE(component, ABREAST, square)
        UNROLL for (int r = 0; r < ABREAST; r++) (back ? flat : tall)[2 * r] = square[r];
    }
}

// False if the result is not to be trusted.
INLINE int filter_plane(workspace w, int plane, global const real *twiddles, global const phasor *spectrum, real min_trusted)
{
    global phasor *transposed = (global phasor *)sheet(w, SHEETS, 0);
    SHARE(part, w.across / ABREAST) forward(column_in(w, plane, part), w.down, twiddles);
    SHARE(part, w.down / ABREAST) {
        transpose_rows(w, transposed, plane, part * ABREAST, w.across / ABREAST, 0);
        filter_column(transposed, w.across, spectrum + part * w.across, twiddles);
        transpose_rows(w, transposed, plane, part * ABREAST, PER_VECTOR * kept_vectors(w), 1);
    }
    SHARE(column, kept_vectors(w)) {
        SHARE(i, PER_VECTOR) backward(column_in(w, plane, PER_VECTOR * column + i), w.down, twiddles);
#ifdef FIRST_GUARDED
        ivector trusted = -1;
        const real enough = enough_for(w, plane, min_trusted);
        if (plane >= FIRST_GUARDED) SHARE(row, w.down - w.height + 1) trusted &= is_trusted(w, plane, row, column, enough);
        if (any_of(~trusted)) return 0;
#endif
    }
    return 1;
}

INLINE void gather_block(const context *k, workspace w, box b)
{
    const int patch = w.down - w.height + 1;
    const box input = box_of(b.x - w.left, b.y - w.top, w.across, w.down + patch), direct = direct_part(k, input);
    input_peaks seen = no_peaks();
    NO_UNROLL for (int top = 0; top < w.down && !stopped(k); top += BAND) {
        const int rows_held = input.y + top >= direct.y && input.y + top + patch + BAND <= direct.y + direct.height;
        SHARE(column, w.across / LANES) {
            const int x = input.x + column * LANES;
            if (rows_held && x >= direct.x && x + LANES <= direct.x + direct.width) {
                NO_UNROLL for (int row = top; row < top + BAND; row++)
                    UNROLL for (int lower = 0; lower < 2; lower++)
                        put_pixel(w, lower, row, column, load_direct(k, x, input.y + row + lower * patch), &seen);
            } else {
                SHARE(i, 2 * BAND) put_pixel(w, i & 1, top + i / 2, column, block_input(k, w, b, i & 1, top + i / 2, column), &seen);
            }
        }
    }
    EACH_PLANE(c) totals(w, c)[0] = peak_of(peak_bits(seen, c)), totals(w, c)[1] = any_of(seen.excluded);
}

INLINE void convolve_by_fourier(const context *k, SCRATCH real *scratch, box b, int left, int top, int width,
                                int height, int across, int down, global const real *twiddles,
                                global const real *spectrum, real min_trusted, real faintest, int heaviest,
                                global const real *weights)
{
    const int pitch = across / LANES + PADDING, apart = (down + 1) * pitch, patch = down - height + 1;
    const workspace w = {(global vector *)k->workspace, across, down, pitch, apart, left, top, width, height};
#ifdef PROBED
    if (probe(k, w, b, faintest) == BOTH_SEEN) return give_up(k);
#endif
    gather_block(k, w, b);
    // Alpha comes first, because it is the likeliest to fail the accuracy check.
    NO_UNROLL for (int plane = PLANES - 1; plane >= 0 && !stopped(k); plane--)
        if (!filter_plane(w, plane, twiddles, (global const phasor *)spectrum, min_trusted)) return give_up(k);
    const box wanted = overlap(b, k->area);
    int marked = 0;
    NO_UNROLL for (int first = 0; first < patch && !stopped(k); first += BAND)
        NO_UNROLL for (int x = wanted.x; x < wanted.x + wanted.width; x += LANES)
            SHARE(i, 2 * min_int(BAND, patch - first)) {
                const int lower = i & 1, row = first + i / 2, y = b.y + row + lower * patch;
                if ((uint)(y - wanted.y) >= (uint)wanted.height) continue;
                pixel p = filtered(w, lower, row, x - b.x);
#ifdef CHECKED
                // Most blocks have no doubtful output, so the marks are made only when one is found.
                if (has_doubts(w, p, min_trusted)) {
                    if (stopped(k)) return;
                    if (!marked++) SHARE(side, 2) SHARE(column, across / LANES) mark_column(k, w, b, side, column);
                    p = checked(k, w, p, x, y, x - b.x, row, lower, min_trusted, heaviest, weights);
                }
#endif
                store_some(k, x, y, wanted.x + wanted.width - x, p);
            }
}
