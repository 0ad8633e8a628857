// Joins the extremes over two parts of a shape. `sign` is 1 for the maximum and -1 for the minimum. NaN wins.

INLINE pixel more_extreme(pixel p, pixel q, real sign)
{
    UNROLL for (int i = 0; i < 5; i++) {
        const lane a = plane_of(p, i, 4), b = plane_of(q, i, 4);
        p = with_plane(p, i, 4, (a * sign > b * sign) | (a != a) ? a : b);
    }
    return p;
}
