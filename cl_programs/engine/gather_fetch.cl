// Fetches a patch of the input for each lane, from anywhere, by the edge rule. A kernel calls aim() for each
// vector of a batch, then fetch(), then patch_row() for each. The steps are apart so that a CPU's loads overlap.
//
// -DPATCH        the width of a patch
// -DPATCH_ROWS   its height
// -DFETCH_BATCH  vectors in a batch: 1 on a GPU
// -DBYTE_PLACES  for a buffer of bytes that is read as it is: a hexadecimal digit for each plane, the first
//                lowest, which says which sample of a pixel holds it

#define ints VECTOR(int)
#define longs VECTOR(long)
#define SOURCE_BYTES (Samples0 * (int)sizeof(CLQuantumType0))
#define RUN_BYTES (PATCH * SOURCE_BYTES)

#ifdef STRIPS
#define EACH_IN_BATCH(n, count) NO_UNROLL for (int n = 0; n < (count); n++)
// A patch's row is copied in whole words, so a little more is read and written.
#define COPY_BYTES (RUN_BYTES <= 2 ? RUN_BYTES : RUN_BYTES <= 8 ? ROUND_UP(RUN_BYTES, 4) : ROUND_UP(RUN_BYTES, 16))
#else
#define EACH_IN_BATCH(n, count) UNROLL for (int n = 0; n < 1; n++)
#ifdef BYTE_PLACES
// A row is loaded as the aligned words that hold it, wherever it begins.
#define RUN_WORDS ((RUN_BYTES + (SOURCE_BYTES % 4 ? 6 : 3)) / 4)
#define COPY_BYTES (4 * RUN_WORDS)
#else
#define COPY_BYTES RUN_BYTES
#endif
#endif

typedef union { ints all; int at[LANES]; } int_parts;

// A vector's patches are all in the buffer, or need the edge rule, or are nothing but its fill.
enum { INSIDE, AT_EDGE, ALL_FILL };

typedef struct {
    int_parts x[FETCH_BATCH], y[FETCH_BATCH];  // the patches' top left pixels
    int_parts offsets[FETCH_BATCH];            // where those lie in the buffer, if INSIDE
    int where[FETCH_BATCH];
} batch;

// Negative where (x, y) lies outside `b`. Without AVX-512, signs combine much faster than comparisons.
INLINE ints clearance(ints x, ints y, box b)
{
    return (x - b.x) | (b.x + b.width - 1 - x) | (y - b.y) | (b.y + b.height - 1 - y);
}

INLINE int any_negative(ints values)
{
    const int_parts parts = {values};
    int any = 0;
    UNROLL for (int i = 0; i < LANES; i++) any |= parts.at[i];
    return any < 0;
}

// The part of the image that the buffer holds.
INLINE box held_part(const context *k)
{
    const frame at = k->in[0].at;
    return overlap(at.window, box_of(0, 0, at.image_width, at.image_height));
}

INLINE void aim(const context *k, batch *b, int n, ints x, ints y)
{
    const frame at = k->in[0].at;
    const box held = held_part(k);
    // Offsets are 32 bits wide, so a window of over 2 GiB is read as if at an edge.
    const int fits = (at.pitch < 0 ? -at.pitch : at.pitch) * held.height + (long)held.width * SOURCE_BYTES < 1L << 31;
    const box inner = box_of(held.x, held.y, held.width - (COPY_BYTES - 1) / SOURCE_BYTES, fits ? held.height - (PATCH_ROWS - 1) : 0);
    const box outer = box_of(1 - PATCH, 1 - PATCH_ROWS, at.image_width + PATCH - 1, at.image_height + PATCH_ROWS - 1);
    b->x[n].all = x;
    b->y[n].all = y;
    b->offsets[n].all = (y - held.y) * (int)at.pitch + (x - held.x) * SOURCE_BYTES;
    // A copy may also run past the end of a row that another follows.
    const box upper = box_of(held.x, held.y, held.width - (PATCH - 1), at.pitch >= COPY_BYTES ? inner.height - 1 : 0);
    const ints outside = clearance(x, y, inner);
    if (!any_negative(outside) || (COPY_BYTES > RUN_BYTES && !any_negative(outside & clearance(x, y, upper)))) b->where[n] = INSIDE;
    else b->where[n] = edge_rule(k) != EDGE_FILL || any_negative(~clearance(x, y, outer)) ? AT_EDGE : ALL_FILL;
}

// A context whose input is the row of pixels at `memory`. Reading it decodes them and runs the fused point stages.
INLINE context reading(const context *k, global uchar *memory, const int pixels)
{
    const view row = {memory, {0, 0, {0, 0, pixels, 1}, pixels, 1}};
    context other = *k;
    other.in[0] = row;
    return other;
}

#ifdef STRIPS

// Patches are copied to scratch memory, row by row. That takes one load for each, where gather instructions would
// take one for each sample.
#define COPIES(scratch, n, row) ((global uchar *)(scratch) + ((n) * PATCH_ROWS + (row)) * ROUND_UP(LANES * RUN_BYTES + 16, 64))
typedef union { longs all; long at[LANES]; } long_parts;
typedef struct { uchar bytes[SOURCE_BYTES]; } stored_pixel;
typedef struct { uchar bytes[COPY_BYTES]; } stored_run;

// The buffer's columns or rows that the edge rule reads.
INLINE longs folded_slots(ints wanted, int rule, int start, int length, int size)
{
    ivector_parts i = {VECTOR_OF(integer, wanted)};
    if (rule < EDGE_TILE) i.all = ivector_min(ivector_max(i.all, 0), size - 1);
    else NO_UNROLL for (int lane = 0; lane < LANES; lane++) i.at[lane] = fold(i.at[lane], size, rule);
    return VECTOR_OF(long, vector_slot(i.all, start, length, size));
}

OUTLINE void copy_by_edge_rule(global real *scratch, const batch *b, int n, view v, int rule)
{
    long_parts columns[PATCH];
    for (int t = 0; t < PATCH; t++)
        columns[t].all = folded_slots(b->x[n].all + t, rule, v.at.window.x, v.at.window.width, v.at.image_width) * SOURCE_BYTES;
    NO_UNROLL for (int row = 0; row < PATCH_ROWS; row++) {
        const long_parts rows = {folded_slots(b->y[n].all + row, rule, v.at.window.y, v.at.window.height, v.at.image_height) * v.at.pitch};
        global stored_pixel *to = (global stored_pixel *)COPIES(scratch, n, row);
        NO_UNROLL for (int i = 0; i < LANES; i++)
            UNROLL for (int t = 0; t < PATCH; t++)
                *to++ = *(global const stored_pixel *)(v.memory + v.at.offset + rows.at[i] + columns[t].at[i]);
    }
}

// Unless `ahead` is 0, what lies that many bytes further on is prefetched.
INLINE void fetch(const context *k, global real *scratch, const batch *b, int count, long ahead)
{
    const view v = k->in[0];
    EACH_IN_BATCH(n, count) {
        if (b->where[n] == AT_EDGE) copy_by_edge_rule(scratch, b, n, v, edge_rule(k));
        if (b->where[n] != INSIDE) continue;
        UNROLL for (int i = 0; i < LANES; i++) {
            global const uchar *from = v.memory + v.at.offset + b->offsets[n].at[i];
            if (ahead && i % 4 == 0) __builtin_prefetch((const void *)((size_t)from + ahead), 0, 2);
            UNROLL for (int row = 0; row < PATCH_ROWS; row++)
                *(global stored_run *)(COPIES(scratch, n, row) + i * RUN_BYTES) = *(global const stored_run *)(from + row * v.at.pitch);
        }
    }
}

// Leaves the even ones of two vectors of pixels in `p`, and the odd ones in `q`.
INLINE void deinterleave(pixel *p, pixel *q)
{
    UNROLL for (int c = 0; c < 5; c++) {
        const vector low = plane_of(*p, c, 4), high = plane_of(*q, c, 4);
        *p = with_plane(*p, c, 4, (vector)(low.even, high.even));
        *q = with_plane(*q, c, 4, (vector)(low.odd, high.odd));
    }
}

INLINE void unfilled_row(const context *k, global real *scratch, const batch *b, int n, int row, pixel taps[PATCH])
{
    const context copies = reading(k, COPIES(scratch, n, row), PATCH * LANES);
    UNROLL for (int t = 0; t < PATCH; t++) taps[t] = load_direct(&copies, t * LANES, 0);
    UNROLL for (int step = 1; step < PATCH; step *= 2)
        UNROLL for (int t = 0; t < PATCH; t++) if (!(t & step)) deinterleave(taps + t, taps + t + step);
}

#else

INLINE void fetch(const context *k, local real *scratch, const batch *b, int count, long ahead) {}

// `p` with the pixel at `from` in lane i. It is read as a vector of one repeated pixel, which the compiler reduces.
INLINE pixel with_lane(const context *k, pixel p, const int i, global uchar *from)
{
    const context one = reading(k, from, 1);
    const place at = {(ivector)(0), 0, 0, 0, 0, 0, 0};
    return choose_pixel(LANE_NUMBERS == i, input_at(&one, at), p);
}

#ifdef BYTE_PLACES
// `offsets` are from a multiple of four bytes. This takes half the loads of with_lane(), or fewer.
INLINE void row_by_words(global const uchar *memory, ints offsets, pixel taps[PATCH])
{
    const int_parts from = {offsets};
    int_parts words[RUN_WORDS];
    UNROLL for (int i = 0; i < LANES; i++) {
        global const uint *first = (global const uint *)(memory + (from.at[i] & ~3));
        const uint shift = SOURCE_BYTES % 4 ? 8 * (from.at[i] & 3) : 0;
        UNROLL for (int w = 0; w < RUN_WORDS; w++)
            words[w].at[i] = ((ulong)(w + 1 < RUN_WORDS ? first[w + 1] : 0) << 32 | first[w]) >> shift;
    }
    UNROLL for (int t = 0; t < PATCH; t++) {
        UNROLL for (int c = 0; c < PLANES; c++) {
            // The byte goes into the mantissa of 2^23, since a GPU's conversions run at a fraction of full speed.
            const int byte = t * SOURCE_BYTES + (BYTE_PLACES >> 4 * c & 15);
            const ints bits = (words[byte / 4].all >> 8 * (byte % 4) & 255) | 0x4b000000;
            taps[t] = with_plane(taps[t], c, COLOURS, VECTOR_OF(real, AS_VECTOR_OF(float)(bits) - (float)0x1p23));
        }
        taps[t] = shaped(taps[t], COLOURS, PLANES > COLOURS);
    }
}
#endif

INLINE void unfilled_row(const context *k, local real *scratch, const batch *b, int n, int row, pixel taps[PATCH])
{
    const view v = k->in[0];
    UNROLL for (int t = 0; t < PATCH; t++) taps[t] = flat_pixel(0.0);
    if (b->where[n] == INSIDE) {
#ifdef BYTE_PLACES
        const long start = v.at.offset + row * v.at.pitch;
        row_by_words(v.memory + (start & ~3L), b->offsets[n].all + (int)(start & 3), taps);
#else
        UNROLL for (int i = 0; i < LANES; i++) {
            global uchar *from = v.memory + v.at.offset + b->offsets[n].at[i] + row * v.at.pitch;
            UNROLL for (int t = 0; t < PATCH; t++) taps[t] = with_lane(k, taps[t], i, from + t * SOURCE_BYTES);
        }
#endif
    } else {
        UNROLL for (int i = 0; i < LANES; i++) {
            global uchar *from = row_of(v, fold(b->y[n].at[i] + row, v.at.image_height, edge_rule(k)));
            UNROLL for (int t = 0; t < PATCH; t++) {
                const long column = column_of(v, fold(b->x[n].at[i] + t, v.at.image_width, edge_rule(k)));
                taps[t] = with_lane(k, taps[t], i, from + column * SOURCE_BYTES);
            }
        }
    }
}

#endif

// One row of vector n's patches, from left to right.
INLINE void patch_row(const context *k, SCRATCH real *scratch, const batch *b, int n, int row, pixel taps[PATCH])
{
    if (b->where[n] == ALL_FILL) {
        UNROLL for (int t = 0; t < PATCH; t++) taps[t] = edge_fill(k);
        return;
    }
    unfilled_row(k, scratch, b, n, row, taps);
    if (b->where[n] == INSIDE || edge_rule(k) != EDGE_FILL) return;
    UNROLL for (int t = 0; t < PATCH; t++) {
        const box image = box_of(-t, -row, k->in[0].at.image_width, k->in[0].at.image_height);
        const ints inside = clearance(b->x[n].all, b->y[n].all, image) >= 0;
        taps[t] = choose_pixel(VECTOR_OF(integer, inside), taps[t], edge_fill(k));
    }
}

INLINE pixel pixel_sum(pixel p, pixel q)
{
    EACH_COLOUR(i) p.c[i] += q.c[i];
    p.a += q.a;
    return p;
}
