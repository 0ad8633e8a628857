// Convolution of 8-bit pixels on a CPU with AVX-512, which multiplies and adds four bytes in the time of one float.
// The window holds planes of bytes. A piece is four columns by RUN rows of whole-number weights.
//
// -DRUN           rows in a piece
// -DUNSIGNED      the weights are unsigned, so the window holds pixels less 128; otherwise they are signed
// -DSELF_CHECKED  see opaque.cl

#include "engine/bytes.cl"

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

typedef int8 loose_half __attribute__((aligned(1)));
typedef int16 loose_bytes __attribute__((aligned(1)));

// Word i holds the bytes from at[i] to at[i + 3].
INLINE int16 fours_at(global const uchar *at)
{
    const int8 bytes = *(global const loose_half *)at;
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
        *(global loose_bytes *)(alpha + columns) = -1;
        for (int i = 0; i < columns; i += 64) all &= *(global int16 *)(alpha + i);
    }
    return any_of(all != -1);
}

// The first `high` pieces count 256 times. Sums begin at `start`, and are multiplied by `unit` at the end.
INLINE void convolve_bytes(const context *k, global real *scratch, box b, int left, int top, int width, int height,
                           int capacity, global const int *pieces, int high, int low, int start, real unit,
                           real opaque_sum)
{
    const int columns = b.width + width - 1, rows = ROWS + height - 1;
    slider s = {0, 0};
    for (int y = b.y; y < b.y + b.height; y += ROWS) {
        const int count = least(ROWS, b.y + b.height - y);
        global real *first = slide(&s, scratch, rows, capacity, (columns + 3) / 4);
        const int held = s.filled - s.top;
        for (; s.filled < s.top + count + height - 1; s.filled++)
            fill_row(k, scratch + s.filled * ROW_STEP, PITCH, b.x - left, y - top + s.filled - s.top, columns);
#ifdef SELF_CHECKED
        if (has_translucent(first + held * ROW_STEP, s.filled - s.top - held, columns)) return give_up(k);
#endif
        NO_UNROLL for (int x = 0; x < b.width; x += LANES) {
            lane out[SUMMED][ROWS];
            NO_UNROLL for (int c = 0; c < SUMMED; c++) {
                global const uchar *corner = (global const uchar *)(first + c * PITCH) + x;
                global const int *piece = pieces;
                int16 sum[ROWS];
                EACH_ROW(r) sum[r] = start;
                NO_UNROLL for (int i = 0; i < high + low; i++) {
                    piece = add_piece(sum, corner, piece);
                    if (!FLIP && i + 1 == high) EACH_ROW(r) sum[r] <<= 8;
                }
                EACH_ROW(r) out[c][r] = to_lane(sum[r]) * unit;
            }
            NO_UNROLL for (int r = 0; r < count; r++) {
                pixel p = flat_pixel(opaque_sum);
                UNROLL for (int c = 0; c < SUMMED; c++) p = with_plane(p, c, COLOURS, out[c][r]);
                store(k, b.x + x, y + r, p);
            }
        }
    }
}
