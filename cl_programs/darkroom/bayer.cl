// Highlight recovery on a Bayer mosaic, from the 2 × 2 block to the right of and below each site.

#include "engine/stencil.cl"

// Three times the squared distance of a colour from the grey of the same mean.
INLINE vector off_grey(vector r, vector g, vector b) { return (r - g) * (r - g) + (g - b) * (g - b) + (b - r) * (b - r); }

// Red sites have the parity of (red_x, red_y). The last column and row have no block, and are clipped.
INLINE pixel recover_bayer(window w, real limit, int red_x, int red_y, int last_x, int last_y)
{
    pixel p = tap(w, 0, 0);
    const ivector x = LANE_NUMBERS + w.x;
    const ivector red_column = ((x ^ red_x) & 1) == 0;
    const int red_row = ((w.y ^ red_y) & 1) == 0;

    const vector own = p.c[0], beside = tap_plane(w, 0, 1, 0);
    const vector below = tap_plane(w, 0, 0, 1), across = tap_plane(w, 0, 1, 1);
    const vector red_left = red_row ? own : below, red_right = red_row ? beside : across;
    const vector blue_left = red_row ? below : own, blue_right = red_row ? across : beside;
    const vector r = red_column ? red_left : red_right, b = red_column ? blue_right : blue_left;
    const vector one = red_column ? red_right : red_left, other = red_column ? blue_left : blue_right;
    const vector g = vector_max(one, other), low_g = vector_min(one, other);

    const vector spread = off_grey(r, g, b);
    const vector clipped_spread = off_grey(vector_min(r, limit), vector_min(low_g, limit), vector_min(b, limit));
    const vector shrink = (g == r) | (g == b) | (spread < 1e-18) ? 1.0 : vector_sqrt(clipped_spread / spread);
    const vector site = red_row ? (red_column ? r : g) : (red_column ? g : b);
    // Differences first, so that a large `shrink` doesn't magnify the rounding of the mean.
    const vector excess = ((site - r) + (site - g) + (site - b)) * (1.0 / 3.0);
    const vector recovered = vector_max(vector_max(r, g), b) > limit ? site + (shrink - 1.0) * excess : own;
    p.c[0] = (x < last_x) & (ivector)(w.y < last_y ? -1 : 0) ? recovered : own > limit ? limit : own;
    return p;
}
