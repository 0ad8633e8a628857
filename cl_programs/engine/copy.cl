// These stand in for the neighbourhood stage in a kernel that has none. store() reads the inputs itself.

#include "engine/block_walk.cl"

INLINE void each_pixel(const context *k, SCRATCH real *scratch, box b)
{
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, LANES) store(k, x, y, flat_pixel(0.0));
}

// Where a CPU's kernel only moves pixels between buffers of one format, engine/source.py defines COPIES_BYTES and
//   TO_SOURCE, TO_RESULT   the maps from the stage's input and from its output to the buffers
//   unpadded(k, b)         the part of a box that comes from the source
#ifdef COPIES_BYTES

#define COPIED_BYTES (Samples * (int)sizeof(CLQuantumType))
// The widest piece of a row whose pixels one instruction can reorder.
#define PIECE_BYTES (AVX512 == 2 || 16 % COPIED_BYTES == 0 ? 64 : 16)

typedef struct { uchar bytes[COPIED_BYTES]; } copied_pixel;
typedef uchar copied_line __attribute__((ext_vector_type(64), aligned(1)));
typedef uchar copied_piece __attribute__((ext_vector_type(PIECE_BYTES), aligned(1)));

// Where a box of the stage's input, or of its output, begins in memory.
INLINE global const uchar *source_of(const context *k, box b)
{
    b = mapped_box(b, TO_SOURCE);
    return row_of(k->in[0], b.y) + (long)column_of(k->in[0], b.x) * COPIED_BYTES;
}

INLINE global uchar *result_of(const context *k, box b)
{
    b = mapped_box(b, TO_RESULT);
    return address_in(k->out, b.x, b.y, COPIED_BYTES);
}

INLINE void copy_forwards(global const uchar *from, global uchar *to, long bytes)
{
    if (bytes < 64) {
        NO_UNROLL for (int i = 0; i < bytes; i++) to[i] = from[i];
        return;
    }
    for (long i = 0; i < bytes - 64; i += 64) *(global copied_line *)(to + i) = *(global const copied_line *)(from + i);
    *(global copied_line *)(to + bytes - 64) = *(global const copied_line *)(from + bytes - 64);
}

#define MIRRORED_BYTE(i, first) \
    (first + i < PIECE_BYTES / COPIED_BYTES * COPIED_BYTES \
         ? PIECE_BYTES - ((first + i) / COPIED_BYTES + 1) * COPIED_BYTES + (first + i) % COPIED_BYTES : -1)
#define EACH_OF_64(f) EACH_LANE(f, 0), EACH_LANE(f, 16), EACH_LANE(f, 32), EACH_LANE(f, 48)

INLINE copied_piece mirrored_piece(copied_piece piece)
{
    return __builtin_choose_expr(PIECE_BYTES == 64, __builtin_shufflevector(piece, piece, EACH_OF_64(MIRRORED_BYTE)),
                                 __builtin_shufflevector(piece, piece, EACH_LANE(MIRRORED_BYTE, 0)));
}

// A piece may end in part of a pixel, which the next one overwrites.
INLINE void copy_backwards(global const uchar *from, global uchar *to, long bytes)
{
    const int step = PIECE_BYTES / COPIED_BYTES * COPIED_BYTES;
    long i = 0;
    for (; step && i + PIECE_BYTES <= bytes; i += step)
        *(global copied_piece *)(to + i) = mirrored_piece(*(global const copied_piece *)(from + bytes - i - PIECE_BYTES));
    NO_UNROLL for (; i < bytes; i += COPIED_BYTES)
        *(global copied_pixel *)(to + i) = *(global const copied_pixel *)(from + bytes - i - COPIED_BYTES);
}

// `count` pixels of a row, from (from_x, from_y) of the input to (x, y) of the output.
INLINE void copy_run(const context *k, int from_x, int from_y, int x, int y, int count)
{
    global const uchar *from = source_of(k, box_of(from_x, from_y, count, 1));
    global uchar *to = result_of(k, box_of(x, y, count, 1));
    if (TO_SOURCE.flip_x == TO_RESULT.flip_x) copy_forwards(from, to, (long)count * COPIED_BYTES);
    else copy_backwards(from, to, (long)count * COPIED_BYTES);
}

INLINE void copy_rows(const context *k, global real *scratch, box b)
{
    const box inside = unpadded(k, b);
    const int right = b.x + b.width;
    EACH_ROW_OF(b, y) {
        const int start = inside.width > 0 && y >= inside.y && y < inside.y + inside.height ? inside.x : right;
        for (int x = b.x; x < right;) {
            if (x == start) {
                copy_run(k, x, y, x, y, inside.width);
                x += inside.width;
            } else {
                const int count = min_int(LANES, (x < start ? start : right) - x);
                store_some(k, x, y, count, flat_pixel(0.0));
                x += count;
            }
        }
    }
}

#endif
