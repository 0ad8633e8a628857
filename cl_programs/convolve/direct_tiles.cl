// Convolution on a GPU: a work-item computes ROWS vectors, one below the other, from a local tile.
// A mask larger than the tile's margin is taken a PART_X × PART_Y piece at a time.
//
// -DLEAD  columns between the tile's aligned left side and the mask's
// -DTAIL  columns left over when the mask's width is taken eight at a time (1 to 9)
// -DTILE_PLANES  planes that the tile holds at once: all, or one

#include "convolve/direct.cl"

#define TILE_WIDTH (GROUP_X * LANES)
#define TILE_HEIGHT (GROUP_Y * ROWS)

typedef union { vector vectors[4]; real at[4 * LANES]; } row_values;

INLINE void read_row(row_values *row, const local real *at, const int count)
{
    UNROLL for (int i = 0; i * LANES < count; i++) row->vectors[i] = ((const local vector *)at)[i];
}

INLINE vector vector_from(const row_values *row, const int first)
{
    return (vector)(row->at[first], row->at[first + 1], row->at[first + 2], row->at[first + 3]);
}

// Adds `columns` columns of a mask. The pixel rows in use stay in a ring of registers,
// so each step reads one row of pixels and uses each weight ROWS × LANES times.
INLINE void add_columns(vector sum[ROWS], const local real *at, const int lead, const int columns, int height,
                        global const real *weights, int pitch)
{
    row_values rows[ROWS];
    const int count = lead + columns + LANES - 1;
    UNROLL for (int r = 0; r < ROWS - 1; r++) read_row(&rows[r], at + r * PITCH, count);
#ifdef MASK_WIDTH
    UNROLL
#else
    NO_UNROLL
#endif
    for (int start = 0; start < height; start += ROWS)
        UNROLL for (int turn = 0; turn < ROWS; turn++) {
            const int v = start + turn;
            if (v >= height) break;
            read_row(&rows[(turn + ROWS - 1) % ROWS], at + (v + ROWS - 1) * PITCH, count);
            row_values mask;
            UNROLL for (int i = 0; i * LANES < columns; i++) mask.vectors[i] = ((global const vector *)(weights + v * pitch))[i];
            UNROLL for (int u = 0; u < columns; u++)
                if (COUNTS(mask.at[u])) EACH_ROW(r) sum[r] += mask.at[u] * vector_from(&rows[(turn + r) % ROWS], lead + u);
        }
}

// Up to ROWS taps of a column. The ring holds the rows that the first needs, less one.
INLINE void add_taps_down(vector sum[ROWS], vector ring[ROWS], const local real *at, global const real *weights, int pitch, int count)
{
    UNROLL for (int turn = 0; turn < ROWS; turn++) {
        if (turn >= count) break;
        ring[(turn + ROWS - 1) % ROWS] = *(const local vector *)(at + (turn + ROWS - 1) * PITCH);
        const real weight = weights[turn * pitch];
        if (COUNTS(weight)) EACH_ROW(r) sum[r] += weight * ring[(turn + r) % ROWS];
    }
}

// As add_columns(), for one. Whole turns of the ring have no branch, so their loads overlap.
INLINE void add_column(vector sum[ROWS], const local real *at, int height, global const real *weights, const int pitch)
{
    vector ring[ROWS];
    UNROLL for (int r = 0; r < ROWS - 1; r++) ring[r] = *(const local vector *)(at + r * PITCH);
    NO_UNROLL for (; height >= ROWS; height -= ROWS, at += ROWS * PITCH, weights += ROWS * pitch) add_taps_down(sum, ring, at, weights, pitch, ROWS);
    add_taps_down(sum, ring, at, weights, pitch, height);
}

INLINE void fill_plane(const context *k, local real *tile, box from, int plane)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    // A branch for each plane, so that none computes the others. A loop would be merged back into one.
#define FILL(c) if (c < PLANES && plane == c) fill_tile(k, tile, from, c, 1)
    FILL(0); FILL(1); FILL(2); FILL(3); FILL(4);
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE box tile_for(box b, int x, int y, int width, int height)
{
    return box_of(b.x + x - LEAD, b.y + y, ROUND_UP(LEAD + TILE_WIDTH + width - 1, LANES), TILE_HEIGHT + height - 1);
}

INLINE void convolve(const context *k, local real *tile, box b, int left, int top, int width, int height,
                     global const real *weights)
{
    width = FIXED(width, MASK_WIDTH);
    height = FIXED(height, MASK_HEIGHT);
    const int pitch = ROUND_UP(width, 4), x = get_local_id(0) * LANES, y = get_local_id(1) * ROWS;
    local real *mine = tile + y * PITCH + x;
    vector out[PLANES][ROWS];
    const box from = tile_for(b, -left, -top, width, height);
#if TILE_PLANES > 1 || (defined(MASK_WIDTH) && PLANES == 1)
    fill_tile(k, tile, from, 0, PLANES);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
#if defined(MASK_WIDTH) && TILE_PLANES == PLANES
    UNROLL for (int c = 0; c < PLANES; c++) {
        EACH_ROW(r) out[c][r] = 0.0;
        add_columns(out[c], mine + c * PLANE_STEP, LEAD, MASK_WIDTH, MASK_HEIGHT, weights, pitch);
    }
#else
    NO_UNROLL for (int c = 0; c < PLANES; c++) {
        vector total[ROWS], sum[ROWS];
        EACH_ROW(r) total[r] = sum[r] = 0.0;
#if defined(MASK_WIDTH)
        fill_plane(k, tile, from, c);
        add_columns(total, mine, LEAD, MASK_WIDTH, MASK_HEIGHT, weights, pitch);
#elif defined(SEPARABLE)
        EACH_TERM(t) {
            global const real *row = weights + t * (pitch + ROUND_UP(height, 4));
            // The row pass overwrites the tile, which is up to twice the block's height.
            if (TILE_PLANES == 1) fill_plane(k, tile, from, c);
            else mine = tile + c * PLANE_STEP + y * PITCH + x;
            NO_UNROLL for (int down = 0; down < 2 * TILE_HEIGHT; down += TILE_HEIGHT) {
                vector across[ROWS];
                const int is_read = down + y < from.height;
                EACH_ROW(r) across[r] = 0.0;
                if (is_read) {
                    NO_UNROLL for (int u = 0; u < width - TAIL; u += 8)
                        add_columns(across, mine + down * PITCH + u, LEAD, 8, 1, row + u, 0);
                    add_columns(across, mine + down * PITCH + width - TAIL, LEAD, TAIL, 1, row + width - TAIL, 0);
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                if (is_read) EACH_ROW(r) *(local vector *)(mine + (down + r) * PITCH) = across[r];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            add_column(total, mine, height, row + pitch, 1);
        }
#else
        NO_UNROLL for (int v = 0; v < height; v += PART_Y)
            NO_UNROLL for (int start = 0; start <= width - TAIL; start += PART_X) {
                const int rows = PART_Y > 1 ? min_int(PART_Y, height - v) : 1;
                const int full = PART_X > 1 ? min_int(PART_X, width - TAIL - start) : 0;
                global const real *part = weights + v * pitch + start;
                fill_plane(k, tile, tile_for(b, start - left, v - top, full < PART_X ? full + TAIL : PART_X, rows), c);
                int u = 0;
                // Steps that are unrolled together share the pixels at which they overlap.
                NO_UNROLL for (; PART_Y == 1 && u + 32 <= full; u += 32)
                    UNROLL for (int i = 0; i < 32; i += 8) add_columns(sum, mine + u + i, LEAD, 8, 1, part + u + i, 0);
                NO_UNROLL for (; u < full; u += 8) {
                    add_columns(sum, mine + u, LEAD, 8, rows, part + u, pitch);
                    if (PART_Y > 1) add_compensated(total, sum);
                }
                if (PART_X == 1) add_column(sum, mine, rows, part, 4);
                else if (full < PART_X) add_columns(sum, mine + full, LEAD, TAIL, rows, part + full, pitch);
                add_compensated(total, sum);
            }
#endif
        EACH_ROW(r) out[c][r] = total[r];
    }
#endif
    EACH_ROW(r) {
        pixel p = flat_pixel(0.0);
        UNROLL for (int c = 0; c < PLANES; c++) p = with_plane(p, c, COLOURS, out[c][r]);
        store(k, b.x + x, b.y + y + r, p);
    }
}
