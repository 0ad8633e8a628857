// Functions of lanes. The usual ones are polynomials, accurate to about 2e-7 in float and 1e-15 in double,
// because the built-ins are up to fifty times slower on CPU runtimes.

// A built-in. A CPU runtime gets it in pieces of at most 256 bits.
#if !defined(STRIPS)
#define BUILT_IN(f, x) f(x)
#elif defined(NATIVE)
#define BUILT_IN(f, x) __builtin_elementwise_##f(x)
#elif defined(DOUBLE)
#define BUILT_IN(f, x) (lane)(f(x.lo.lo), f(x.lo.hi), f(x.hi.lo), f(x.hi.hi))
#else
#define BUILT_IN(f, x) (lane)(f(x.lo), f(x.hi))
#endif

#if AVX512 && !defined(DOUBLE)
INLINE lane lane_sqrt(lane x) { return __builtin_ia32_sqrtps512(x, 4); }
INLINE lane lane_floor(lane x) { return __builtin_ia32_rndscaleps_mask(x, 9, x, (ushort)-1, 4); }
#else
INLINE lane lane_sqrt(lane x) { return BUILT_IN(sqrt, x); }
INLINE lane lane_floor(lane x) { return BUILT_IN(floor, x); }
#endif
#if defined(STRIPS) || defined(DOUBLE)
INLINE lane lane_recip(lane x) { return 1.0 / x; }
#else
// For x of moderate size: a GPU's division spends most of its time on the ends of float's range.
INLINE lane lane_recip(lane x) { return native_recip(x); }
#endif
INLINE lane lane_mix(lane from, lane to, lane share) { return from + share * (to - from); }

#ifdef DOUBLE
INLINE lane lane_log2(lane x)
{
    const ilane exponent = (bits_of(x) - 0x3fe6a09e667f3bcdL) >> 52;
    const lane mantissa = from_bits(bits_of(x) - (exponent << 52)), s = (mantissa - 1.0) / (mantissa + 1.0);
    lane series = 0.0;  // of atanh(s) / s
    UNROLL for (int n = 19; n > 0; n -= 2) series = series * (s * s) + 1.0 / n;
    return series * s * 2.8853900817779268 + to_lane(exponent);
}

INLINE lane lane_exp2(lane x)
{
    x = lane_clamp(x, -1021.0, 1023.0);
    const lane shifted = x + ROUNDER, f = (x - (shifted - ROUNDER)) * 0.6931471805599453;
    lane series = 0.0;
    real term = 1.0 / 6227020800.0;  // 1 / 13!
    UNROLL for (int n = 13; n > 0; term *= n--) series = series * f + term;
    return from_bits(bits_of(series * f + 1.0) + (bits_of(shifted) << 52));
}

INLINE lane lane_cbrt(lane x)
{
    lane r = from_bits(0x553ef0ff00000000L - truncated(to_lane(bits_of(x)) * (1.0 / 3.0)));
    UNROLL for (int step = 0; step < 3; step++) {
        const lane miss = 1.0 - x * r * (r * r);
        r += r * miss * (miss * (2.0 / 9.0) + 1.0 / 3.0);
    }
    return x * r * r;
}
#else
// For positive x.
INLINE lane lane_log2(lane x)
{
    // Split off the exponent that leaves a mantissa between √½ and √2.
    ilane exponent = (bits_of(x) - 0x3f3504f3) >> 23;
    lane f = from_bits(bits_of(x) - (exponent << 23)) - 1.0;
    lane p = -0.14574296 * f + 0.236889786;
    p = p * f - 0.250069305;
    p = p * f + 0.286707546;
    p = p * f - 0.3600872;
    p = p * f + 0.480939441;
    p = p * f - 0.721357149;
    p = p * f + 1.44269477;
    return p * f + to_lane(exponent);
}

// Saturates near the ends of float's range, so it never gives zero or infinity.
INLINE lane lane_exp2(lane x)
{
    x = lane_clamp(x, -125.0, 127.0);
    lane shifted = x + ROUNDER;
    lane f = x - (shifted - ROUNDER);
    lane p = 0.00132647239 * f + 0.00967151287;
    p = p * f + 0.0555073375;
    p = p * f + 0.240222421;
    p = p * f + 0.693146978;
    return from_bits(bits_of(p * f + 1.0) + (bits_of(shifted) << 23));
}

// For positive x.
INLINE lane lane_cbrt(lane x)
{
    // A third of the bits guesses x^(-1/3) within 4%; a cubic step and a Newton step finish it.
    lane r = from_bits(0x54a23280 - truncated(to_lane(bits_of(x)) * (1.0 / 3.0)));
    lane miss = 1.0 - x * r * (r * r);
    r += r * miss * (miss * (2.0 / 9.0) + 1.0 / 3.0);
    lane root = x * r * r;
    return root + root * (2.0 / 3.0) * (1.0 - root * r);
}
#endif

// Zero, negatives and NaN pass through.
INLINE lane lane_pow(lane x, lane power) { return x > 0.0 ? lane_exp2(lane_log2(x) * power) : x; }

#ifdef STRIPS
// sin(x + shift · π), for x within a few turns of zero.
INLINE lane shifted_sine(lane x, real shift)
{
    // Half turns are taken off, with π in two parts so that the first product is exact. Each changes the sign.
    const lane rounded = x * 0.3183098861837907 + shift + ROUNDER, halves = rounded - ROUNDER - shift;
    const lane rest = x - halves * 3.140625 - halves * 9.676535897932385e-4, square = rest * rest;
    lane series = 1.0;
    UNROLL for (int n = sizeof(real) == 8 ? 21 : 13; n > 3; n -= 2)
        series = 1.0 - square * (1.0 / (n * n - n)) * series;
    const lane sine = rest - rest * square * (1.0 / 6) * series;
    return (bits_of(rounded) & 1) != 0 ? -sine : sine;
}

INLINE lane lane_sin(lane x) { return shifted_sine(x, 0.0); }
INLINE lane lane_cos(lane x) { return shifted_sine(x, 0.5); }

// One of the two must be finite.
INLINE lane lane_atan2(lane y, lane x)
{
    // Turned back by none, one or two eighths of a turn, to a slope within tan(π/8).
    const lane up = lane_abs(y), across = lane_abs(x);
    const ilane flat = up <= 0.41421356 * across, steep = across < 0.41421356 * up;
    const lane rise = flat ? up : steep ? -across : up - across, run = flat ? across : steep ? up : up + across;
    const lane slope = rise / (run == 0.0 ? (lane)(1.0) : run), square = slope * slope;
    lane series = 0.0;
    UNROLL for (int n = sizeof(real) == 8 ? 37 : 15; n > 1; n -= 2) series = 1.0 / n - square * series;
    const lane eighths = flat ? (lane)(0.0) : steep ? (lane)(2.0) : 1.0;
    const lane acute = eighths * 0.7853981633974483 + (slope - slope * square * series);
    const lane angle = bits_of(x) < 0 ? 3.141592653589793 - acute : acute;
    return bits_of(y) < 0 ? -angle : angle;
}
#else
INLINE lane lane_sin(lane x) { return sin(x); }
INLINE lane lane_cos(lane x) { return cos(x); }
INLINE lane lane_atan2(lane y, lane x) { return atan2(y, x); }
#endif

// table[index]. The caller keeps the index inside the table, NaN included.
INLINE lane lookup(global const real *table, ilane index)
{
#if AVX512 && !defined(DOUBLE)
    return __builtin_ia32_gathersiv16sf((lane)(0.0), (const void *)(size_t)table, index, (ushort)-1, 4);
#else
    ilane_parts from = {index};
    lane_parts found;
    UNROLL for (int i = 0; i < LANES; i++) found.at[i] = table[from.at[i]];
    return found.all;
#endif
}

// The same for a table of at most 32 entries, which AVX-512 reads some twenty times faster.
INLINE lane lookup32(global const real *table, ilane index)
{
#if AVX512 && !defined(DOUBLE)
    return __builtin_ia32_vpermi2varps512(lane_at(table), index, lane_at(table + 16));
#else
    return lookup(table, index);
#endif
}
