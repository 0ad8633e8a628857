// Pillow's interpolated affine and perspective transforms: doubles, in its own order, truncated to bytes.
// PATCH is 1 for nearest, 2 for bilinear and 4 for bicubic.

#include "engine/block_walk.cl"
#include "engine/gather_fetch.cl"

INLINE pixel between_taps(const pixel taps[PATCH], vector d)
{
#pragma OPENCL FP_CONTRACT OFF
    pixel p = taps[0];
    UNROLL for (int c = 0; c < PLANES; c++) {
#define AT(t) plane_of(taps[t], c, COLOURS)
#if PATCH == 2
        p = with_plane(p, c, COLOURS, AT(0) + (AT(1) - AT(0)) * d);
#elif PATCH == 4
        const vector bend = 2.0 * (AT(0) - AT(1)) + AT(2) - AT(3), twist = AT(1) - AT(0) - AT(2) + AT(3);
        p = with_plane(p, c, COLOURS, AT(1) + d * (AT(2) - AT(0) + d * (bend + d * twist)));
#endif
    }
    return p;
}

INLINE void transform_bytes(const context *k, SCRATCH real *scratch, box b, global const real *m, const int perspective,
                            int width, int height, int ahead_x, int ahead_y, global const real *fill)
{
#pragma OPENCL FP_CONTRACT OFF
    batch patches;
    vector across[FETCH_BATCH], down[FETCH_BATCH];
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, FETCH_BATCH * LANES) {
        const int count = min_int(FETCH_BATCH, (b.x + b.width - x + LANES - 1) / LANES);
        int reached = 0;
        EACH_IN_BATCH(n, count) {
            const vector u = to_vector(LANE_NUMBERS + (x + n * LANES)) + 0.5;
            const real v = y + 0.5;
            vector from_x = m[0] * u + m[1] * v + m[2], from_y = m[3] * u + m[4] * v + m[5];
            if (perspective) {
                const vector depth = m[6] * u + m[7] * v + 1.0;
                from_x /= depth;
                from_y /= depth;
            }
            const ivector inside = (from_x >= 0.0) & (from_x < (real)width) & (from_y >= 0.0) & (from_y < (real)height);
            reached |= any_of(inside) << n;
            // Pixels outside are thrown away, so they read where it is quickest.
            from_x = inside ? from_x - (PATCH > 1 ? 0.5 : 0.0) : (vector)(width / 2);
            from_y = inside ? from_y - (PATCH > 1 ? 0.5 : 0.0) : (vector)(height / 2);
            const vector left = vector_floor(from_x), top = vector_floor(from_y);
            aim(k, &patches, n, VECTOR_OF(int, left) - PATCH / 4, VECTOR_OF(int, top) - PATCH / 4);
            across[n] = from_x - left;
            down[n] = inside ? from_y - top : -1.0;
        }
        if (reached) fetch(k, scratch, &patches, count, ahead_y * k->in[0].at.pitch + ahead_x * SOURCE_BYTES);
        EACH_IN_BATCH(n, count) {
            pixel p = flat_pixel(0.0), taps[PATCH], rows[PATCH];
            if (reached >> n & 1) {
                UNROLL for (int row = 0; row < PATCH; row++) {
                    patch_row(k, scratch, &patches, n, row, taps);
                    rows[row] = between_taps(taps, across[n]);
                }
                p = between_taps(rows, down[n]);
            }
            EACH_COLOUR(i) p.c[i] = down[n] < 0.0 ? (vector)(fill[i]) : vector_floor(p.c[i]);
            store(k, x + n * LANES, y, p);
        }
    }
}
