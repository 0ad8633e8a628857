// Sums of 8-bit pixels on a CPU with AVX-512, which multiplies and adds four bytes in the time of one float.
// The window holds planes of bytes. A mask is cut into pieces of four columns by RUN rows of integers.
//
// -DRUN           rows in a piece
// -DUNSIGNED      the weights are unsigned, so the window holds pixels minus 128; otherwise they are signed
// -DSELF_CHECKED  see convolve/opaque.cl

#ifdef SELF_CHECKED
#define SUMMED COLOURS
#define WINDOW_PLANES (COLOURS + 1)
#else
#define SUMMED PLANES
#endif
#define HOLD(row, column, plane_step, p) hold_bytes((global uchar *)row + column, 4 * plane_step, p)
#define EACH_ROW(r) UNROLL for (int r = 0; r < ROWS; r++)
#ifdef UNSIGNED
#define FLIP 128
#else
#define FLIP 0
#endif

INLINE void hold_bytes(global uchar *to, int step, pixel p)
{
    UNROLL for (int c = 0; c < SUMMED; c++)
        *(global uchar16 *)(to + c * step) = CONVERT(uchar16, plane_of(p, c, COLOURS)) ^ (uchar)FLIP;
#ifdef SELF_CHECKED
    *(global uchar16 *)(to + COLOURS * step) = CONVERT(uchar16, p.a);
#endif
}

#include "engine/window.cl"

typedef int8 unaligned_half __attribute__((aligned(1)));
typedef int16 unaligned_bytes __attribute__((aligned(1)));

// Word i holds the bytes from at[i] to at[i + 3].
INLINE int16 fours_at(global const uchar *at)
{
    const int8 bytes = *(global const unaligned_half *)at;
#define FIRST_HALF(i, unused) (i < 8 ? i : -1)
    return pick_from_64(__builtin_shufflevector(bytes, bytes, EACH_LANE(FIRST_HALF, 0)), LANE_NUMBERS * 0x01010101 + 0x03020100);
}

// A piece is its offset in the window, in bytes, and then its weights. Returns the next one.
INLINE global const int *add_piece(int16 sum[ROWS], global const uchar *corner, global const int *piece)
{
    global const uchar *at = corner + piece[0];
    UNROLL for (int row = 0; row < ROWS + RUN - 1; row++) {
        const int16 pixels = fours_at(at + row * 4 * ROW_STEP);
        EACH_ROW(r) if (row - r >= 0 && row - r < RUN) {
            const int16 weights = piece[1 + row - r];
            sum[r] = FLIP ? add_byte_products(sum[r], weights, pixels) : add_byte_products(sum[r], pixels, weights);
        }
    }
    return piece + 1 + RUN;
}

INLINE int has_translucent(global real *rows, int count, int columns)
{
    int16 all = -1;
    for (int row = 0; row < count; row++) {
        global uchar *alpha = (global uchar *)(rows + row * ROW_STEP + COLOURS * PITCH);
        *(global unaligned_bytes *)(alpha + columns) = -1;
        for (int i = 0; i < columns; i += 64) all &= *(global int16 *)(alpha + i);
    }
    return any_of(all != -1);
}

// The first `high` pieces hold the weights' high bytes, and count 256 times. Sums begin at `start`.
typedef struct { global const int *pieces; int high, low, start; } byte_mask;

// ROWS vectors, one below the other.
INLINE void sum_pieces(int16 sum[ROWS], global const real *plane, int x, byte_mask mask)
{
    global const int *piece = mask.pieces;
    EACH_ROW(r) sum[r] = mask.start;
    NO_UNROLL for (int i = 0; i < mask.high + mask.low; i++) {
        piece = add_piece(sum, (global const uchar *)plane + x, piece);
        if (!FLIP && i + 1 == mask.high) EACH_ROW(r) sum[r] <<= 8;
    }
}

// Loads `from`. False if it gave up.
INLINE int fill_rows(const context *k, global real *rows, box from)
{
    for (int row = 0; row < from.height; row++) fill_row(k, rows + row * ROW_STEP, PITCH, from.x, from.y + row, from.width);
#ifdef SELF_CHECKED
    if (has_translucent(rows, from.height, from.width)) return give_up(k), 0;
#endif
    return 1;
}

INLINE void store_rows(const context *k, int x, int y, int count, vector out[SUMMED][ROWS], real opaque_sum)
{
    NO_UNROLL for (int r = 0; r < count; r++) {
        pixel p = flat_pixel(opaque_sum);
        UNROLL for (int c = 0; c < SUMMED; c++) p = with_plane(p, c, COLOURS, out[c][r]);
        store(k, x, y + r, p);
    }
}
