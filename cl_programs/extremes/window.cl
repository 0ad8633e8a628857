// The minimum or maximum of a small window, pixel by pixel. NaN wins.

#include "engine/stencil.cl"
#include "extremes/merge.cl"

INLINE pixel window_extreme(window w, const int maximum, const int left, const int top, const int width, const int height)
{
    pixel found = tap(w, -left, -top);
    UNROLL for (int i = 1; i < width * height; i++)
        found = more_extreme(found, tap(w, i % width - left, i / width - top), maximum ? 1.0 : -1.0);
    return found;
}
