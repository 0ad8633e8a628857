// What the histogram operations count, and how they then map the pixels. `to_bins` scales white to the last bin.

#include "intensity.cl"

// A `hidden_bin`, unless it is 0, follows the last one and takes the colour under alpha 0.
INLINE lane visible_bin(lane bin, lane alpha, const int hidden_bin)
{
    return hidden_bin ? (alpha > 0.0 ? lane_min(bin, (real)(hidden_bin - 1)) : (real)hidden_bin) : bin;
}

// Each channel's nearest bin, with alpha straight after the colours.
INLINE pixel channel_bins(pixel p, real to_bins, const int hidden_bin, const int colours)
{
    EACH_COLOUR(i) p.c[i] = visible_bin(lane_round(p.c[i] * to_bins), p.a, hidden_bin);
    p.a = visible_bin(lane_round(p.a * to_bins), 1.0, hidden_bin);
    return with_plane(p, colours, 4, p.a);
}

// The intensity's nearest of 65536 levels; if `coarse`, the first 8-bit level that is not below that one.
INLINE pixel intensity_bin(pixel p, real to_levels, const int coarse, const int hidden_bin, const int colours)
{
    // Green's whole part is set aside, so that the rest is rounded once.
    const lane green = p.c[1] * to_levels, base = lane_round(lane_clamp(green, 0.0, 65535.0));
    const lane level = base + lane_round(green - base + luma_over_green(p, colours) * to_levels);
    return flat_pixel(visible_bin(coarse ? (level + 256.5) * (1.0 / 257.0) : level, p.a, hidden_bin));
}

INLINE lane lookup_byte(global const real *table, ilane index)
{
#if AVX512 && !defined(DOUBLE)
    // Eight permutes and seven blends beat one gather.
    lane parts[8];
    UNROLL for (int i = 0; i < 8; i++) parts[i] = lookup32(table + 32 * i, index);
    UNROLL for (int bit = 0; bit < 3; bit++)
        UNROLL for (int i = 0; i < 4 >> bit; i++) parts[i] = (index & 32 << bit) != 0 ? parts[2 * i + 1] : parts[2 * i];
    return parts[0];
#else
    return lookup(table, index);
#endif
}

// `tables` has a row of `bins` for each of `counted` channels. The last row also serves any further channel.
CHANNELWISE pixel equalize(pixel p, real to_bins, global const real *tables, const int bins, const int counted,
                           const int keeps_nan, const int colours)
{
    UNROLL for (int c = 0; c <= colours; c++) {
        const lane x = plane_of(p, c, colours);
        const ilane bin = truncated(lane_round(lane_clamp(x * to_bins, 0.0, (real)(bins - 1))));
        global const real *table = tables + least(c, counted - 1) * bins;
        const lane share = bins == 256 ? lookup_byte(table, bin) : lookup(table, bin);
        p = with_plane(p, c, colours, keeps_nan ? (x == x ? share : x) : share);
    }
    return p;
}

// A row of `ramps` is the bin that becomes black and the gain from there. Without gain, a channel stays as it is.
CHANNELWISE pixel stretch_contrast(pixel p, real white, real to_bins, global const real *ramps, const int counted,
                                   const int keeps_nan, const int colours)
{
    UNROLL for (int c = 0; c <= colours; c++) {
        global const real *ramp = ramps + 2 * least(c, counted - 1);
        const lane x = plane_of(p, c, colours), gain = ramp[1];
        const ilane changes = keeps_nan ? (gain > 0.0) & (x == x) : gain > 0.0;
        p = with_plane(p, c, colours, changes ? lane_clamp((x * to_bins - ramp[0]) * gain, 0.0, white) : x);
    }
    return p;
}
