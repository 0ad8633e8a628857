// Pillow's 3×3 and 5×5 kernels, summed in its own order, without fused multiplications.

#include "engine/stencil.cl"

INLINE pixel kernel_in_order(window w, const int side, global const real *weights, real offset)
{
#pragma OPENCL FP_CONTRACT OFF
    pixel p = flat_pixel(0.0);
    UNROLL for (int c = 0; c < PLANES; c++) {
        vector sum = offset;
        UNROLL for (int row = 0; row < side; row++) {
            vector line = weights[row * side] * tap_plane(w, c, -side / 2, side / 2 - row);
            UNROLL for (int i = 1; i < side; i++) line += weights[row * side + i] * tap_plane(w, c, i - side / 2, side / 2 - row);
            sum += line;
        }
        p = with_plane(p, c, COLOURS, vector_floor(sum));
    }
    return p;
}
