// Histograms of values whose range is unknown, counted by the digits of their bit patterns. Bin 0 takes what doesn't count.

#include "intensity.cl"

// A whole number that sorts as x does. It has 32 bits unless `wide`, whatever the arithmetic.
INLINE ilane sort_key(lane x, const int wide)
{
    ilane size = bits_of(lane_abs(x));
#ifdef DOUBLE
    if (!wide) size = LANE_OF(long, AS_LANE_OF(int)(LANE_OF(float, lane_abs(x))));
#endif
    return x < 0.0 ? -size : size;
}

// What histogram `c` counts: the intensity, or a colour, or after them alpha. Hidden colour is NaN.
INLINE lane counted_value(pixel p, const int c, const int linked, const int colours)
{
    if (c >= colours) return p.a;
    const lane value = linked ? p.c[1] + luma_over_green(p, colours) : p.c[c & 3];
    return p.a > 0.0 ? value : (lane)(NAN);
}

// Counts bits `low` up to `high` of the finite values whose higher bits are one of a histogram's two `prefixes`.
INLINE pixel digit_bins(pixel p, global const real *prefixes, int low, int high, const int wide, const int linked,
                        const int counted, const int colours)
{
    const int digits = 1 << (high - low);
    pixel bins = p;
    UNROLL for (int c = 0; c < counted; c++) {
        const lane x = counted_value(p, c, linked, colours);
        const ilane key = sort_key(x, wide);
        const lane prefix = to_lane(key >> high), bin = to_lane((key >> low) & (whole)(digits - 1)) + 1.0;
        const lane found = prefix == prefixes[2 * c] ? bin : prefix == prefixes[2 * c + 1] ? bin + (real)digits : 0.0;
        bins = with_plane(bins, c, 4, lane_abs(x) < INFINITY ? found : 0.0);
    }
    return bins;
}

// The level of x, from 0 to 65535. `starts` has that of the lowest value with each first digit.
INLINE lane spread_level(lane x, global const real *starts)
{
    const ilane key = sort_key(x == x ? x : 0.0, 0), digit = (key >> 16) + 32768;
    const lane level = lane_mix(lookup(starts, digit), lookup(starts + 1, digit), to_lane(key & 65535) * 0x1p-16);
    return x == x ? level : x;
}

// Black doesn't count in an equalization.
INLINE pixel spread_bins(pixel p, global const real *starts, const int linked, const int counted, const int colours)
{
    pixel bins = p;
    UNROLL for (int c = 0; c < counted; c++) {
        const lane x = counted_value(p, c, linked, colours);
        const ilane counts = (x != 0.0) & (lane_abs(x) < INFINITY);
        bins = with_plane(bins, c, 4, counts ? lane_round(spread_level(x, starts + 65537 * c)) : 0.0);
    }
    return bins;
}

// The last row of `starts` also serves any further channel.
INLINE pixel spread_levels(pixel p, global const real *starts, const int counted, const int colours)
{
    UNROLL for (int c = 0; c <= colours; c++)
        p = with_plane(p, c, colours, spread_level(plane_of(p, c, colours), starts + 65537 * least(c, counted - 1)));
    return p;
}
