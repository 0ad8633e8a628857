// Pillow's functions of one pixel, byte for byte. Values are 0 to 255, and a fourth band is c[3].

#define EACH_BAND(i) UNROLL for (int i = 0; i < 4; i++)

// x / 255, rounded, for 0 <= x <= 255 * 255.
INLINE vector over_255(vector x) { return vector_round(x * (1.0 / 255.0)); }

INLINE pixel bands_of(vector first, vector second, vector third, vector fourth)
{
    const pixel p = {{first, second, third, fourth}, fourth};
    return p;
}

CHANNELWISE pixel look_up_bands(pixel p, global const real *tables)
{
    EACH_BAND(i) p.c[i] = lookup(tables + 256 * i, truncated(p.c[i]));
    return p;
}

// Each band is its offset, plus its gain times the same band, or times grey.
INLINE pixel scale_bands(pixel p, global const real *gains, global const real *offsets)
{
    EACH_BAND(i) p.c[i] = gains[i] * p.c[i] + offsets[i];
    return p;
}

INLINE pixel to_luma(pixel p)
{
    return flat_pixel(vector_floor((19595.0 * p.c[0] + 38470.0 * p.c[1] + 7471.0 * p.c[2] + 32768.0) * 0x1p-16));
}

INLINE pixel grey_to_hsv(pixel p) { return bands_of(0.0, 0.0, p.c[0], 0.0); }
INLINE pixel grey_to_cmyk(pixel p) { return bands_of(0.0, 0.0, 0.0, 255.0 - p.c[0]); }

INLINE pixel without_black(pixel p)
{
    const vector light = 255.0 - p.c[3];
    EACH_BAND(i) p.c[i] = i == 3 ? 255.0 : light - over_255(p.c[i] * light);
    return p;
}

INLINE pixel times_alpha(pixel p)
{
    EACH_BAND(i) if (i < 3) p.c[i] = over_255(p.c[i] * p.c[3]);
    return p;
}

INLINE pixel over_alpha(pixel p)
{
    const vector per_alpha = 1.0 / (p.c[3] == 0.0 ? 255.0 : p.c[3]);
    EACH_BAND(i) if (i < 3) p.c[i] = vector_floor((255.0 * p.c[i] + 0.5) * per_alpha);
    return p;
}

// An entry of Pillow's YCbCr tables, in 64ths.
INLINE ivector in_64ths(vector value, real weight) { return truncated(value * (64.0 * weight) + 0.5); }

INLINE vector weighed(pixel p, real red, real green, real blue)
{
    return to_vector((in_64ths(p.c[0], red) + in_64ths(p.c[1], green) + in_64ths(p.c[2], blue)) >> 6);
}

INLINE pixel rgb_to_ycbcr(pixel p)
{
    return bands_of(weighed(p, 0.299, 0.587, 0.114), 128.0 + weighed(p, -0.16874, -0.33126, 0.5),
                    128.0 + weighed(p, 0.5, -0.41869, -0.08131), 0.0);
}

INLINE pixel ycbcr_to_rgb(pixel p)
{
    const vector y = p.c[0], cb = p.c[1] - 128.0, cr = p.c[2] - 128.0;
    return bands_of(y + to_vector(in_64ths(cr, 1.402) >> 6),
                    y + to_vector((in_64ths(cb, -0.34414) + in_64ths(cr, -0.71414)) >> 6),
                    y + to_vector(in_64ths(cb, 1.772) >> 6), 0.0);
}

// Pillow's HSV mixes doubles and floats, so it runs in double and rounds where Pillow holds a float.
INLINE vector as_single(vector x) { return VECTOR_OF(real, VECTOR_OF(float, x)); }

INLINE pixel rgb_to_hsv_bytes(pixel p)
{
#pragma OPENCL FP_CONTRACT OFF
    const vector r = p.c[0], g = p.c[1], b = p.c[2];
    const vector high = vector_max(vector_max(r, g), b), range = high - vector_min(vector_min(r, g), b);
    const vector per_range = 1.0 / range, start = r == high ? (vector)(0.0) : g == high ? (vector)(2.0) : (vector)(4.0);
    const vector before = r == high ? b : g == high ? r : g, after = r == high ? g : g == high ? b : r;
    const vector sixths = as_single(start + as_single((high - before) * per_range) - as_single((high - after) * per_range));
    const vector turns = sixths / 6.0 + 1.0, hue = as_single(turns >= 1.0 ? turns - 1.0 : turns);
    const vector saturation = as_single(range / high);
    return bands_of(range > 0.0 ? vector_floor(hue * 255.0) : 0.0, range > 0.0 ? vector_floor(saturation * 255.0) : 0.0, high, 0.0);
}

INLINE pixel hsv_to_rgb_bytes(pixel p)
{
#pragma OPENCL FP_CONTRACT OFF
    const vector sixths = p.c[0] * 6.0 / 255.0, sector = vector_floor(sixths), part = as_single(sixths - sector);
    const vector saturation = as_single(p.c[1] * (1.0 / 255.0)), v = p.c[2];
    const vector low = vector_floor(v * (1.0 - saturation) + 0.5);
    const vector falling = vector_floor(v * (1.0 - as_single(saturation * part)) + 0.5);
    const vector rising = vector_floor(v * (1.0 - saturation * (1.0 - part)) + 0.5);
    EACH_BAND(i) if (i < 3) {
        vector phase = sector - 2.0 * i;
        phase = phase < 0.0 ? phase + 6.0 : phase >= 6.0 ? phase - 6.0 : phase;
        p.c[i] = phase == 1.0 ? falling : phase == 4.0 ? rising : (phase == 2.0) | (phase == 3.0) ? low : v;
    }
    return p;
}

INLINE pixel blend_bytes(pixel p, pixel q, real share, real rounding)
{
#pragma OPENCL FP_CONTRACT OFF
    EACH_BAND(i) p.c[i] = vector_floor(p.c[i] + share * (q.c[i] - p.c[i]) + rounding);
    return p;
}

INLINE ivector shifted_over_255(ivector x) { return ((x >> 8) + x) >> 8; }

INLINE pixel alpha_composite_bytes(pixel below, pixel above)
{
    const vector alpha = 255.0 * above.c[3] + below.c[3] * (255.0 - above.c[3]);
    // The share of `above`, in 255 * 128ths, by an integer division. Float's quotient may be one out.
    const ivector divisor = truncated(vector_max(alpha, 1.0)), dividend = truncated(above.c[3]) * (255 * 255 * 128);
    ivector share = truncated(to_vector(dividend) / to_vector(divisor));
    const ivector left = dividend - share * divisor;
    share = left < 0 ? share - 1 : left >= divisor ? share + 1 : share;
    EACH_BAND(i) if (i < 3) {
        const vector sum = (above.c[i] - below.c[i]) * to_vector(share) + (below.c[i] * (255.0 * 128.0) + 128.0 * 128.0);
        below.c[i] = to_vector(shifted_over_255(truncated(sum)) >> 7);
    }
    below.c[3] = over_255(alpha);
    return below;
}

// `mask` has its weight in `band`, and any value from `full` on is 255. A premultiplied source wraps around.
INLINE pixel paste_bytes(pixel below, pixel above, pixel mask, const int band, real full, const int premultiplied)
{
    const vector share = mask.c[band] >= full ? 255.0 : mask.c[band];
    EACH_BAND(i) {
        const vector kept = below.c[i] * (255.0 - share);
        below.c[i] = premultiplied ? to_vector(truncated(over_255(kept) + above.c[i]) & 255) : over_255(kept + above.c[i] * share);
    }
    return below;
}

// Where the fourth band is at most `clear`, any of the mask gives the ink's colour in full.
INLINE pixel paste_ink(pixel below, pixel mask, global const real *ink, real clear)
{
    const vector colour_share = (below.c[3] <= clear) & (mask.c[0] > 0.0) ? 255.0 : mask.c[0];
    EACH_BAND(i) {
        const vector share = i == 3 ? mask.c[0] : colour_share;
        below.c[i] = over_255(below.c[i] * (255.0 - share) + ink[i] * share);
    }
    return below;
}

// From sums of blocks to their means. `counts` and `multipliers` are for a whole block, and the partial ones of the last
// column, the last row and the corner. A multiplier is 2^24 / count, or 0 where Pillow divides.
INLINE pixel block_means(pixel p, place at, int last_x, int last_y, global const int *counts, global const int *multipliers)
{
    const int row = at.y == last_y ? 2 : 0;
    const ivector is_last = at.x == last_x;
    const ivector count = is_last ? (ivector)(counts[row + 1]) : (ivector)(counts[row]);
    const ivector multiplier = is_last ? (ivector)(multipliers[row + 1]) : (ivector)(multipliers[row]);
    EACH_BAND(i) {
        const ivector sum = truncated(p.c[i]) + (count >> 1);
        const VECTOR(uint) product = VECTOR_OF(uint, sum) * VECTOR_OF(uint, multiplier);
        p.c[i] = multiplier != 0 ? VECTOR_OF(real, product >> 24) : vector_floor((to_vector(sum) + 0.5) / to_vector(count));
    }
    return p;
}
