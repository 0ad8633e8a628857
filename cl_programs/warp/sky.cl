// Paints what lies beyond a perspective's horizon. The ground's share of a pixel is linear in its position.

INLINE pixel with_sky(pixel p, place at, real per_column, real per_row, real at_corner, global const real *sky)
{
    const vector ground = to_vector(at.x) * per_column + (at.y * per_row + at_corner);
    UNROLL for (int c = 0; c < 5; c++) {
        const vector own = plane_of(p, c, 4), far = sky[c];
        p = with_plane(p, c, 4, ground >= 1.0 ? own : ground > 0.0 ? vector_mix(far, own, ground) : far);
    }
    return p;
}
