// A mapping is `position f(place at, ...)`: where in the input the output pixels `at` lie.

#include "engine/gather_fetch.cl"

// In pixels times 2^32, with pixel centres at integers. Float is too coarse: 4000 pixels out, its step is 16 levels
// of a 16-bit edge. Positions must lie within 2^30 pixels.
typedef struct { longs x, y; } position;

// `matrix` is two rows of three longs, times 2^(32 + extra_bits). Integer sums are the same wherever a vector begins.
INLINE position affine(place at, global const int *matrix, int extra_bits)
{
    global const long *m = (global const long *)matrix;
    const longs lanes = VECTOR_OF(long, LANE_NUMBERS);
    const position p = {(lanes * m[0] + (at.first * m[0] + at.y * m[1] + m[2])) >> extra_bits,
                        (lanes * m[3] + (at.first * m[3] + at.y * m[4] + m[5])) >> extra_bits};
    return p;
}
