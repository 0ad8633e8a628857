// Stands in for the neighbourhood stage in a kernel that has only point stages. store() reads the inputs itself.

#include "engine/block_walk.cl"

INLINE void each_pixel(const context *k, SCRATCH real *scratch, box b)
{
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, LANES) store(k, x, y, flat_pixel(0.0));
}

#ifdef STRIPS
typedef ivector any_bytes __attribute__((aligned(1)));

// For a crop that changes no format.
INLINE void copy_rows(const context *k, global real *scratch, box b, int dx, int dy, const int pixel_bytes)
{
    const long count = (long)b.width * pixel_bytes;
    EACH_ROW_OF(b, y) {
        global const uchar *from = row_of(k->in[0], y + dy) + (long)column_of(k->in[0], b.x + dx) * pixel_bytes;
        global uchar *to = address_in(k->out, b.x, y, pixel_bytes);
        long i = 0;
        for (; i + (long)sizeof(vector) <= count; i += sizeof(vector)) *(global any_bytes *)(to + i) = *(global const any_bytes *)(from + i);
        NO_UNROLL for (; i < count; i++) to[i] = from[i];
    }
}
#endif
