// Reflection about an image's outermost pixels, which are not repeated. It is not one of the edge rules.

INLINE int reflected_coordinate(int i, int size)
{
    if ((uint)i < (uint)size) return i;
    const uint period = max_int(1, 2 * size - 2), phase = (uint)max_int(i, -i) % period;
    return phase < (uint)size ? phase : period - phase;
}

// Reflects in x if `across` is the image's width, and in y if `down` is its height. Zero leaves it to the edge rule.
INLINE pixel load_reflected(const context *k, int x, int y, int across, int down)
{
    if (down) y = reflected_coordinate(y, down);
    if (!across || (x >= 0 && x <= across - LANES)) return load(k, x, y);
    ivector_parts columns;
    UNROLL for (int i = 0; i < LANES; i++) columns.at[i] = reflected_coordinate(x + i, across);
    const place at = {columns.all, y, x, 0, 0};
    return input_at(k, at);
}

// The input with margins of `left` and `top` pixels.
INLINE void add_margin(const context *k, SCRATCH real *scratch, box b, int left, int top, int across, int down)
{
#ifdef STRIPS
    NO_UNROLL for (int y = b.y; y < b.y + b.height; y++)
        NO_UNROLL for (int x = b.x; x < b.x + b.width; x += LANES)
            store(k, x, y, load_reflected(k, x - left, y - top, across, down));
#else
    const int x = b.x + get_local_id(0) * LANES, y = b.y + get_local_id(1);
    store(k, x, y, load_reflected(k, x - left, y - top, across, down));
#endif
}
