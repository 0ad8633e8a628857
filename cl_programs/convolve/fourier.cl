// Convolution through the frequency domain, at a cost that hardly depends on the mask's size: what both
// schedules share.
//
// A block is two patches of output, one above the other. Each plane of their `across` × `down` inputs makes
// the real and the imaginary part of one transform.

#include "convolve/fft.cl"

// A loop that a CPU thread runs alone, and that a GPU's work-items divide among them.
#ifdef STRIPS
#define SHARE(i, count) NO_UNROLL for (uint i = 0; i < (uint)(count); i++)
#define PADDING 1
#else
#define SHARE(i, count) NO_UNROLL for (uint i = get_local_id(0); i < (uint)(count); i += GROUP_X)
#define PADDING 8
#endif
#if defined(CHECKED) || defined(FIRST_GUARDED)
#define TRACKS_PEAKS
#endif
#define EACH_PLANE(c) UNROLL for (int c = 0; c < PLANES; c++)

typedef struct {
    global vector *memory;
    int across, down;
    int pitch, apart;              // in vectors: from row to row, and from the upper half to the lower
    int left, top, width, height;  // the mask
} workspace;

// The workspace is a series of sheets, each an upper and a lower half with a spare row and padding. There is one
// for each plane, then if CHECKED one for each plane's marks. The schedule's own memory follows.
#ifdef CHECKED
#define SHEETS (2 * PLANES)
#else
#define SHEETS PLANES
#endif
INLINE global vector *sheet(workspace w, int plane, int lower)
{
    return w.memory + plane * 2 * (w.down + 1) * (w.across / LANES + PADDING) + lower * w.apart;
}

INLINE pixel block_input(const context *k, workspace w, box b, int lower, int row, int column)
{
    return load(k, b.x - w.left + column * LANES, b.y - w.top + lower * (w.down - w.height + 1) + row);
}

// Each schedule holds a plane in its own way. `column` counts vectors, and `x` pixels.
INLINE void put_vector(workspace w, int plane, int lower, int row, int column, vector value);
INLINE vector get_vector(workspace w, int plane, int lower, int row, int column);
INLINE vector vector_from(workspace w, int plane, int lower, int row, uint x);

INLINE pixel filtered(workspace w, int lower, int row, int x)
{
    pixel p = flat_pixel(0.0);
    EACH_PLANE(c) p = with_plane(p, c, COLOURS, vector_from(w, c, lower, row, x));
    return p;
}

// The valid vectors in a row of results. The rest are spoiled by the circular convolution's wrap-around.
INLINE int kept_vectors(workspace w) { return (w.across - w.width + 1) / LANES; }

INLINE vector unaligned_at(global const real *from)
{
#ifdef STRIPS
    return vector_at(from);
#else
    return (size_t)from % sizeof(vector) ? vload4(0, from) : *(global const vector *)from;
#endif
}

#ifdef CHECKED
#define IS_TRANSFORMABLE(value) (vector_abs(value) < 1e140)
#else
#define IS_TRANSFORMABLE(value) ((ivector)(-1))
#endif

// The largest input of each plane, and whether any was left out of the transform because it is not finite.
typedef struct { vector peaks[PLANES]; ivector excluded; } input_peaks;

// The same two values for the whole block.
INLINE global real *totals(workspace w, int plane) { return (global real *)(sheet(w, plane + 1, 0) - 1); }

INLINE input_peaks no_peaks(void)
{
    input_peaks none;
    EACH_PLANE(c) none.peaks[c] = 0.0;
    none.excluded = 0;
    return none;
}

INLINE void put_pixel(workspace w, int lower, int row, int column, pixel p, input_peaks *seen)
{
    EACH_PLANE(c) {
        const vector given = plane_of(p, c, COLOURS), value = IS_TRANSFORMABLE(given) ? given : (vector)(0.0);
        put_vector(w, c, lower, row, column, value);
#ifdef TRACKS_PEAKS
        seen->peaks[c] = vector_max(vector_abs(value), seen->peaks[c]);
        seen->excluded |= ~IS_TRANSFORMABLE(given);
#endif
    }
}

// Peaks are compared by their leading 32 bits, which sort in the same order.
#define LOW_BITS (8 * (int)sizeof(real) - 32)
INLINE real peak_of(int bits) { return PASTE(as_, real)((integer)bits << LOW_BITS); }

INLINE int peak_bits(input_peaks seen, int plane)
{
    const ivector_parts parts = {bits_of(seen.peaks[plane]) >> LOW_BITS};
    int bits = 0;
    UNROLL for (int i = 0; i < LANES; i++) bits = max_int(bits, parts.at[i]);
    return bits;
}

#include "convolve/fourier_trust.cl"
