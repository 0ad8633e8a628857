// The end of a photographic chain: an output profile's curves, and the exposure warning.

#include "darkroom/common.cl"

// A transfer curve starts with its kind and its tail. Then come a power law's toe end, toe slope,
// gain and exponent, or the number of a table's intervals and its samples.
enum { TRANSFER_LINEAR, TRANSFER_POWER, TRANSFER_TABLE };

INLINE vector transferred(vector x, global const real *curve)
{
    if (curve[0] == TRANSFER_LINEAR) return x;
    global const real *tail = curve + 1, *shape = curve + 4;
    x = kept_between(x, 0.0, MAX_LINEAR);
    if (curve[0] == TRANSFER_POWER) {
        // It ends at (1, 1), so one power serves both the curve and its tail.
        const vector power = vector_pow(x, x < 1.0 ? (vector)(shape[3]) : (vector)(tail[2]));
        return x < shape[0] ? x * shape[1] : x < 1.0 ? shape[2] * power - (shape[2] - 1.0) : power;
    }
    const vector position = x * shape[0];
    const ivector interval = truncated(vector_clamp(position, 0.0, shape[0] - 1.0));
    const vector y = vector_mix(lookup(shape + 1, interval), lookup(shape + 2, interval), position - to_vector(interval));
    return x >= 1.0 ? curve_tail(x, tail) : y;
}

CHANNELWISE pixel transfer_curves(pixel p, global const real *red, global const real *green, global const real *blue)
{
    p.c[0] = transferred(p.c[0], red);
    p.c[1] = transferred(p.c[1], green);
    p.c[2] = transferred(p.c[2], blue);
    return p;
}

INLINE pixel warn_of_exposure(pixel p, real lower, real upper, global const real *under, global const real *over)
{
    const vector high = brightest(p);
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = high >= upper ? over[i] : high <= lower ? under[i] : p.c[i];
    return p;
}
