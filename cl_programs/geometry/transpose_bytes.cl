// A CPU's transposition of pixels as they are stored.

// A pixel is moved as a cell of a power of two bytes. Sixteen bytes of a row are transposed with as many rows as they
// have cells, and a register holds several such squares side by side: those of rows that follow each other.
#define CELL_BYTES (COPIED_BYTES <= 2 ? COPIED_BYTES : COPIED_BYTES <= 4 ? 4 : COPIED_BYTES <= 8 ? 8 : 16)
#define CELLS (16 / CELL_BYTES)
#define SQUARES 4
// The input that one step transposes.
#define STEP_COLUMNS CELLS
#define STEP_ROWS (SQUARES * CELLS)

typedef uchar quarter_line __attribute__((ext_vector_type(16), aligned(1)));

#define AS_IT_IS(i, first) first + i
#define WIDENED_BYTE(i, first) \
    (i % CELL_BYTES < COPIED_BYTES && COPIED_BYTES <= 16 ? first + i / CELL_BYTES * COPIED_BYTES + i % CELL_BYTES : -1)
#define NARROWED_BYTE(i, first) \
    (first + i < STEP_ROWS * COPIED_BYTES ? (first + i) / COPIED_BYTES * CELL_BYTES + (first + i) % COPIED_BYTES : -1)
#define ZIPPED_BYTE(i, first, from) \
    first + from + i / (2 * CELL_BYTES) * CELL_BYTES + i % CELL_BYTES + i / CELL_BYTES % 2 * 64
#define LOW_BYTE(i, first) ZIPPED_BYTE(i, first, 0)
#define HIGH_BYTE(i, first) ZIPPED_BYTE(i, first, 8)
#if AVX512
#define KEEP_APART(line) __asm__("" : "+v"(line))
#else
#define KEEP_APART(line)
#endif

INLINE copied_line four_quarters(global const uchar *from, long apart)
{
#define QUARTER(n) *(global const quarter_line *)(from + n * apart)
#define TWO_QUARTERS(n, m) __builtin_shufflevector(QUARTER(n), QUARTER(m), EACH_LANE(AS_IT_IS, 0), EACH_LANE(AS_IT_IS, 16))
    const copied_line line = __builtin_shufflevector(TWO_QUARTERS(0, 1), TWO_QUARTERS(2, 3), EACH_OF_64(AS_IT_IS));
    return __builtin_shufflevector(line, line, EACH_OF_64(WIDENED_BYTE));
}

// It reads 16 bytes of each row and writes 64, which may be more than their pixels take.
INLINE void transpose_step(global const uchar *from, long from_pitch, global uchar *to, long to_pitch)
{
    copied_line rows[CELLS];
    UNROLL for (int r = 0; r < CELLS; r++) rows[r] = four_quarters(from + r * from_pitch, CELLS * from_pitch);
    UNROLL for (int round = 1; round < CELLS; round *= 2) {
        copied_line next[CELLS];
        UNROLL for (int r = 0; r < CELLS / 2; r++) {
            next[2 * r] = __builtin_shufflevector(rows[r], rows[r + CELLS / 2], EACH_OF_64(LOW_BYTE));
            next[2 * r + 1] = __builtin_shufflevector(rows[r], rows[r + CELLS / 2], EACH_OF_64(HIGH_BYTE));
        }
        UNROLL for (int r = 0; r < CELLS; r++) {
            KEEP_APART(next[r]);
            rows[r] = next[r];
        }
    }
    UNROLL for (int r = 0; r < CELLS; r++)
        *(global copied_line *)(to + r * to_pitch) = __builtin_shufflevector(rows[r], rows[r], EACH_OF_64(NARROWED_BYTE));
}

INLINE void transpose_singly(global const uchar *from, long from_pitch, global uchar *to, long to_pitch, box part)
{
    NO_UNROLL for (int y = part.y; y < part.y + part.height; y++)
        NO_UNROLL for (int x = part.x; x < part.x + part.width; x++)
            *(global copied_pixel *)(to + y * to_pitch + (long)x * COPIED_BYTES) =
                *(global const copied_pixel *)(from + x * from_pitch + (long)y * COPIED_BYTES);
}

INLINE void transpose_stored(const context *k, global uchar *scratch, box b)
{
    global const uchar *from = source_of(k, box_of(b.y, b.x, b.height, b.width));
    global uchar *to = result_of(k, b);
    long from_pitch = k->in[0].at.pitch, to_pitch = k->out.at.pitch;
    // Any flip comes down to taking one buffer's rows from the bottom up.
    if (TO_SOURCE.flip_y != TO_RESULT.flip_x) {
        from += (b.width - 1) * from_pitch;
        from_pitch = -from_pitch;
    }
    if (TO_SOURCE.flip_x != TO_RESULT.flip_y) {
        to += (b.height - 1) * to_pitch;
        to_pitch = -to_pitch;
    }
    // Steps keep within the block, even with the bytes that they read and write to no purpose.
    const int spare_x = (63 + COPIED_BYTES) / COPIED_BYTES - STEP_ROWS, spare_y = (15 + COPIED_BYTES) / COPIED_BYTES - STEP_COLUMNS;
    const int width = COPIED_BYTES > 16 ? 0 : max_int(0, b.width - spare_x) / STEP_ROWS * STEP_ROWS;
    const int height = max_int(0, b.height - spare_y) / STEP_COLUMNS * STEP_COLUMNS;
    for (int y = 0; y < height; y += STEP_COLUMNS)
        NO_UNROLL for (int x = 0; x < width; x += STEP_ROWS) {
            transpose_step(from + x * from_pitch + y * COPIED_BYTES, from_pitch, to + y * to_pitch + x * COPIED_BYTES, to_pitch);
        }
    transpose_singly(from, from_pitch, to, to_pitch, box_of(width, 0, b.width - width, height));
    transpose_singly(from, from_pitch, to, to_pitch, box_of(0, height, b.width, b.height - height));
}
