// Highlight recovery on a Bayer mosaic, from the 2 × 2 block to the right of and below each site.

#include "engine/stencil.cl"

// Three times the squared distance of a colour from the grey of the same mean.
INLINE lane off_grey(lane r, lane g, lane b) { return (r - g) * (r - g) + (g - b) * (g - b) + (b - r) * (b - r); }

// Red sites have the parity of (red_x, red_y). The last column and row have no block, and are clipped.
INLINE pixel recover_bayer(window w, real limit, int red_x, int red_y, int last_x, int last_y)
{
    pixel p = tap(w, 0, 0);
    const ilane x = LANE_NUMBERS + w.x;
    const ilane red_column = ((x ^ red_x) & 1) == 0;
    const int red_row = ((w.y ^ red_y) & 1) == 0;

    const lane own = p.c[0], beside = tap_plane(w, 0, 1, 0);
    const lane below = tap_plane(w, 0, 0, 1), across = tap_plane(w, 0, 1, 1);
    const lane red_left = red_row ? own : below, red_right = red_row ? beside : across;
    const lane blue_left = red_row ? below : own, blue_right = red_row ? across : beside;
    const lane r = red_column ? red_left : red_right, b = red_column ? blue_right : blue_left;
    const lane one = red_column ? red_right : red_left, other = red_column ? blue_left : blue_right;
    const lane g = lane_max(one, other), low_g = lane_min(one, other);

    const lane spread = off_grey(r, g, b);
    const lane clipped_spread = off_grey(lane_min(r, limit), lane_min(low_g, limit), lane_min(b, limit));
    const lane shrink = (g == r) | (g == b) | (spread < 1e-18) ? 1.0 : lane_sqrt(clipped_spread / spread);
    const lane site = red_row ? (red_column ? r : g) : (red_column ? g : b);
    // Differences first, so that a large `shrink` doesn't magnify the rounding of the mean.
    const lane excess = ((site - r) + (site - g) + (site - b)) * (1.0 / 3.0);
    const lane recovered = lane_max(lane_max(r, g), b) > limit ? site + (shrink - 1.0) * excess : own;
    p.c[0] = (x < last_x) & (ilane)(w.y < last_y ? -1 : 0) ? recovered : own > limit ? limit : own;
    return p;
}
