// Exchanges rows and columns, a square at a time.

#include "engine/copy.cl"
#include "engine/transpose.cl"

#ifdef COPIES_BYTES
#include "geometry/transpose_bytes.cl"
#endif

#ifdef STRIPS
#define EACH_OF_SQUARE(i) NO_UNROLL for (int i = 0; i < LANES; i++)
#define EACH_BAND_OF(b, row) for (int row = b.y; row < b.y + b.height; row += LANES)
#else
#define EACH_OF_SQUARE(i) UNROLL for (int i = 0; i < LANES; i++)
#define EACH_BAND_OF(b, row) \
    NO_UNROLL for (int row = b.y + get_local_id(1) * LANES; row < b.y + b.height; row += GROUP_Y * LANES)
#endif

INLINE void transpose_pixels(const context *k, SCRATCH real *scratch, box b)
{
#ifdef COPIES_BYTES
    transpose_stored(k, (global uchar *)scratch, b);
#else
    EACH_BAND_OF(b, y) EACH_STEP_OF(b, x, LANES) {
        vector planes[PLANES][LANES];
        EACH_OF_SQUARE(i) {
            const pixel p = load(k, y, x + i);
            UNROLL for (int c = 0; c < PLANES; c++) planes[c][i] = plane_of(p, c, COLOURS);
        }
        UNROLL for (int c = 0; c < PLANES; c++) transpose_square(planes[c]);
        EACH_OF_SQUARE(i) {
            pixel p = flat_pixel(0.0);
            UNROLL for (int c = 0; c < PLANES; c++) p = with_plane(p, c, COLOURS, planes[c][i]);
            store(k, x, y + i, p);
        }
    }
#endif
}
