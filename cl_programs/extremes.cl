// The minimum or maximum over a rectangle.

#include "engine/stencil.cl"

INLINE pixel extreme(window w, int left, int top, int width, int height, const int maximum)
{
    pixel p = tap(w, 0, 0);
    for (int dy = -top; dy < height - top; dy++)
        for (int dx = -left; dx < width - left; dx++) {
            const pixel q = tap(w, dx, dy);
            EACH_COLOUR(i) p.c[i] = maximum ? lane_max(p.c[i], q.c[i]) : lane_min(p.c[i], q.c[i]);
            p.a = maximum ? lane_max(p.a, q.a) : lane_min(p.a, q.a);
        }
    return p;
}
