// Joins the extremes over two parts of a shape. `sign` is 1 for the maximum and -1 for the minimum. NaN wins.

#include "points/each_channel.cl"

INLINE pixel more_extreme(pixel p, pixel q, real sign)
{
    MAP_CHANNELS(p, x, (x * sign > ALSO(q) * sign) | (x != x) ? x : ALSO(q))
    return p;
}
