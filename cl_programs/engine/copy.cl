// The core of a kernel that has only point stages: store() reads its own inputs.

INLINE void each_pixel(const context *k, SCRATCH real *scratch, box b)
{
#ifdef STRIPS
    for (int y = b.y; y < b.y + b.height; y++)
        for (int x = b.x; x < b.x + b.width; x += LANES) store(k, x, y, flat_pixel(0.0));
#else
    for (int y = b.y + get_local_id(1); y < b.y + b.height; y += GROUP_Y)
        store(k, b.x + get_local_id(0) * LANES, y, flat_pixel(0.0));
#endif
}
