// One level of the wavelet transform on a GPU, whose local memory is too small for all five.

#include "engine/stencil.cl"
#include "points/detail.cl"

INLINE pixel wavelet_level(window w, int step)
{
    pixel p = flat_pixel(0.0);
    UNROLL for (int c = 0; c < PLANES; c++) {
        vector columns[3];
        UNROLL for (int i = 0; i < 3; i++) {
            const int dx = (i - 1) * step;
            columns[i] = hat(tap_plane(w, c, dx, -step), tap_plane(w, c, dx, 0), tap_plane(w, c, dx, step));
        }
        p = with_plane(p, c, COLOURS, hat(columns[0], columns[1], columns[2]));
    }
    return p;
}
