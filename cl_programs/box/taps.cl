// One box pass straight from the image, for boxes too long for a GPU's local memory. (dx, dy) is a step along the axis.

INLINE void blur_tap_by_tap(const context *k, SCRATCH real *scratch, box b, int dx, int dy, int reach, real inner,
                            real outer)
{
    const int x = b.x + get_local_id(0) * LANES, y = b.y + get_local_id(1);
    if (x >= b.x + b.width || y >= b.y + b.height) return;
    vector middle[PLANES], part[PLANES], ends[PLANES];
    UNROLL for (int c = 0; c < PLANES; c++) middle[c] = part[c] = ends[c] = 0.0;
    NO_UNROLL for (int i = -reach; i <= reach; i++) {
        const pixel p = load(k, x + i * dx, y + i * dy);
        UNROLL for (int c = 0; c < PLANES; c++) {
            // Sums of bytes are exact in float, and are weighted afterwards.
            if (i != -reach && i != reach) part[c] += plane_of(p, c, COLOURS) * (IN_BYTES ? 1.0 : inner);
            else if (outer != 0.0) ends[c] += plane_of(p, c, COLOURS) * (IN_BYTES ? 1.0 : outer);
            // In groups, which keeps the rounding error small.
            if (i % 32 == 0 || i == reach) middle[c] += part[c], part[c] = 0.0;
        }
    }
    pixel result = flat_pixel(0.0);
    UNROLL for (int c = 0; c < PLANES; c++) {
#if IN_BYTES
        const uint4 fixed = convert_uint4(middle[c]) * (uint)inner + convert_uint4(ends[c]) * (uint)outer;
        result = with_plane(result, c, COLOURS, VECTOR_OF(real, (fixed + (1u << 23)) >> 24));
#else
        result = with_plane(result, c, COLOURS, middle[c] + ends[c]);
#endif
    }
    store(k, x, y, result);
}
