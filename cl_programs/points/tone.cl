// Tone curves. They work at the picture's own scale, where integers are exact, because a steep
// curve would magnify the error of a division by white. For the same reason a point on the input axis
// comes in two parts, such as `start` and `start_rest`.

#include "points/each_channel.cl"
#include "points/intensity.cl"

#ifdef DOUBLE
#define TONE_SERIES_BELOW 0.015
INLINE vector tone_sine(vector turns) { return vector_sin((turns - vector_floor(turns)) * 6.283185307179586); }
INLINE vector tone_angle(vector rise, vector run) { return vector_atan2(rise, run); }
#else
#define TONE_SERIES_BELOW 0.2
INLINE vector tone_sine(vector turns)
{
    // Folded into the quarter turn on either side of zero, where the Taylor series is short.
    const vector past_peak = turns - vector_floor(turns + 0.25) - 0.25;
    const vector x = (0.25 - vector_abs(past_peak)) * 6.283185307179586, s = x * x;
    return x + x * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880 - s * (1.0 / 39916800)))));
}

// atan(rise / run), where run is not negative and one of the two is not zero.
INLINE vector tone_angle(vector rise, vector run)
{
    // Range reduction by 0, π/4 or π/2, to a slope within tan(π/8).
    const vector up = vector_abs(rise);
    const ivector flat = up < 0.41421356 * run, steep = run < 0.41421356 * up;
    const vector t = (flat ? up : steep ? -run : up - run) / (flat ? run : steep ? up : up + run), s = t * t;
    const vector series = -1.0 / 3 + s * (0.2 + s * (-1.0 / 7 + s * (1.0 / 9 + s * (-1.0 / 11 + s * (1.0 / 13)))));
    const vector angle = (flat ? (vector)(0.0) : steep ? (vector)(1.57079633) : 0.78539816) + (t + t * s * series);
    return rise < 0.0 ? -angle : angle;
}
#endif

CHANNELWISE pixel tone_line(pixel p, real start, real start_rest, real slope, real offset)
{
    MAP_CHANNELS(p, x, (x - start - start_rest) * slope + offset)
    return p;
}

CHANNELWISE pixel tone_power(pixel p, real white, real start, real start_rest, real slope, real power)
{
    MAP_CHANNELS(p, x, white * vector_pow((x - start - start_rest) * slope, power))
    return p;
}

CHANNELWISE pixel negate(pixel p, real white)
{
    MAP_CHANNELS(p, x, white - x)
    return p;
}

INLINE pixel negate_greys(pixel p, real white)
{
    return choose_pixel((p.c[0] == p.c[1]) & (p.c[1] == p.c[2]), negate(p, white), p);
}

CHANNELWISE pixel threshold_each(pixel p, real white, real level, real level_rest)
{
    MAP_CHANNELS(p, x, x - level > level_rest ? (vector)(white) : 0.0)
    return p;
}

INLINE pixel threshold_intensity(pixel p, real white, real level, real level_rest, const int colours)
{
    return flat_pixel(p.c[1] - level + luma_over_green(p, colours) > level_rest ? (vector)(white) : 0.0);
}

// Moves HSV's value towards a sine S-curve, or away from it. Hue and saturation stay, so the colours only scale.
// Past black and white the curve is flat. ImageMagick's keeps oscillating, and is clamped.
INLINE pixel sine_contrast(pixel p, real per_white, real share, const int clamps)
{
    const vector value = vector_max(vector_max(p.c[0], p.c[1]), p.c[2]) * per_white;
    const vector root = tone_sine(0.25 * (clamps ? value : vector_clamp(value, 0.0, 1.0)));
    const vector moved = value + share * (root * root - value);
    const vector gain = clamps ? (value != 0.0 ? vector_clamp(moved, 0.0, 1.0) / value : 0.0)
                             : value > 1e-20 ? moved / value : 1.0 - share;
    UNROLL for (int i = 0; i < 3; i++) p.c[i] *= gain;
    return p;
}

// Near zero the usual forms of tanh and atanh cancel, which a weak curve would magnify.
INLINE vector tone_tanh(vector z)
{
    const vector s = z * z, series = z + z * s * (-1.0 / 3 + s * (2.0 / 15 - s * (17.0 / 315)));
    return vector_abs(z) > TONE_SERIES_BELOW ? 1.0 - 2.0 / (vector_exp2(z * 2.8853900817779268) + 1.0) : series;
}

// `above` is 1 + t and `below` 1 - t, computed without cancelling. ImageMagick keeps both from zero.
INLINE vector tone_atanh(vector t, vector above, vector below)
{
    const vector s = t * t, series = t + t * s * (1.0 / 3 + s * (0.2 + s * (1.0 / 7)));
    const vector odds = vector_clamp(above, 1e-12, 2.0) / vector_clamp(below, 1e-12, 2.0);
    return vector_abs(t) > TONE_SERIES_BELOW ? vector_log2(odds) * 0.34657359027997264 : series;
}

CHANNELWISE pixel sigmoid(pixel p, real middle, real middle_rest, real slope, real first, real gain)
{
    MAP_CHANNELS(p, x, (tone_tanh((x - middle - middle_rest) * slope) - first) * gain)
    return p;
}

// The sigmoid runs from `first`, which is `foot` above -1, to `head` below 1.
CHANNELWISE pixel inverse_sigmoid(pixel p, real white, real middle, real reach, real first, real rise, real foot, real head)
{
    MAP_CHANNELS(p, x, middle + reach * tone_atanh(x * rise + first, x * rise + foot, (white - x) * rise + head))
    return p;
}

// The inverse sigmoid has poles just past black and white, so from those two this goes on with a slope of 1.
CHANNELWISE pixel extended_inverse_sigmoid(pixel p, real white, real middle, real reach, real first, real rise, real foot,
                                           real head)
{
    pixel inside = p;
    MAP_CHANNELS(inside, x, vector_clamp(x, 0.0, white))
    pixel curved = inverse_sigmoid(inside, white, middle, reach, first, rise, foot, head);
    MAP_CHANNELS(curved, x, x + (ALSO(p) - ALSO(inside)))
    return curved;
}

// The highest power comes first.
CHANNELWISE pixel tone_polynomial(pixel p, real per_white, global const real *coefficients, int count)
{
    pixel sum = flat_pixel(coefficients[0]);
    for (int n = 1; n < count; n++) MAP_CHANNELS(sum, x, x * (ALSO(p) * per_white) + coefficients[n])
    return sum;
}

// So large a number has no fraction, and one that overflowed would give NaN.
INLINE vector tone_finite_turns(vector turns) { return vector_abs(turns) > 1e30 ? (vector)(0.0) : turns; }

CHANNELWISE pixel tone_sinusoid(pixel p, real frequency, real phase, real amplitude, real bias)
{
    MAP_CHANNELS(p, x, amplitude * tone_sine(tone_finite_turns(x * frequency + phase)) + bias)
    return p;
}

// asin, from the distances to the two ends of its domain: it is infinitely steep at both.
INLINE vector tone_arcsine(vector from_start, vector to_end)
{
    // Never quite zero, because both distances are zero in the middle of a domain that has no width.
    const vector product = vector_max(from_start * to_end, 1e-36);
    return tone_angle(from_start - to_end, 2.0 * vector_sqrt(product));
}

CHANNELWISE pixel tone_arcsin(pixel p, real start, real start_rest, real end, real end_rest, real slope, real gain, real bias)
{
    MAP_CHANNELS(p, x, gain * tone_arcsine((x - start - start_rest) * slope, (end - x + end_rest) * slope) + bias)
    return p;
}

CHANNELWISE pixel tone_arctan(pixel p, real middle, real middle_rest, real slope, real gain, real bias)
{
    MAP_CHANNELS(p, x, gain * tone_angle((x - middle - middle_rest) * slope, 1.0) + bias)
    return p;
}
