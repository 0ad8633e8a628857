// Combining the results of morphology's steps, each channel by itself.

#include "points/each_channel.cl"
#include "points/overlay.cl"

// `blend` is one of points/overlay.cl's, or -1 for the sum.
INLINE pixel united(pixel base, pixel top, const int blend, real white, real per_white)
{
    MAP_CHANNELS(base, x, blend < 0 ? ALSO(top) + x : blended(ALSO(top), x, white, per_white, blend))
    return base;
}

// How far the darkest foreground is above the lightest background; with a `sign`, the pixel plus or minus that.
INLINE pixel pattern_match(pixel p, pixel fore, pixel back, const int sign)
{
    UNROLL for (int i = 0; i < 5; i++) {
        const vector own = plane_of(p, i, 4), match = vector_max(0.0, plane_of(fore, i, 4) - plane_of(back, i, 4));
        p = with_plane(p, i, 4, sign < 0 ? vector_max(vector_min(own, 0.0), own - match) : sign ? own + match : match);
    }
    return p;
}

INLINE pixel flat_at(pixel p, real level) { return flat_pixel(level); }
