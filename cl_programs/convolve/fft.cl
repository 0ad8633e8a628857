// The butterflies of a Fourier transform. The forward transform leaves its result in digit-reversed order
// and the inverse one expects that, so nothing is ever reordered.

// A CPU transforms 64 bytes' worth of columns at once. A GPU has room for few, and shares each among work-items.
#ifdef STRIPS
#ifdef DOUBLE
#define ABREAST 8
#else
#define ABREAST 16
#endif
typedef PASTE(real, ABREAST) component;
#else
typedef real component;
#endif

typedef struct { component re, im; } phasor;
#define real2 PASTE(real, 2)

// Lengths are powers of two from 32. Levels are radix 8, then radix 4 for spans up to this one.
// `_frequencies` in methods/convolve/fourier.py follows the same rule.
#define RADIX_4_SPAN(length) ((length) & 0x92492492 ? 16 : (length) & 0x24924924 ? 4 : 1)

INLINE phasor complex_of(component re, component im)
{
    const phasor z = {re, im};
    return z;
}

INLINE phasor plus(phasor a, phasor b) { return complex_of(a.re + b.re, a.im + b.im); }
INLINE phasor minus(phasor a, phasor b) { return complex_of(a.re - b.re, a.im - b.im); }
INLINE phasor times_minus_i(phasor a) { return complex_of(a.im, -a.re); }
INLINE phasor times(phasor a, component re, component im) { return complex_of(a.re * re - a.im * im, a.re * im + a.im * re); }

INLINE void butterfly_4(phasor *out, const int step, phasor a, phasor b, phasor c, phasor d)
{
    const phasor even = plus(a, c), odd = plus(b, d), near = minus(a, c), far = times_minus_i(minus(b, d));
    out[0] = plus(even, odd);
    out[step] = plus(near, far);
    out[2 * step] = minus(even, odd);
    out[3 * step] = minus(near, far);
}

INLINE phasor eighth_turn(phasor a)
{
    return complex_of((a.re + a.im) * 0.7071067811865476, (a.im - a.re) * 0.7071067811865476);
}

INLINE void butterfly(phasor z[8], const int radix)
{
    if (radix == 4) {
        butterfly_4(z, 1, z[0], z[1], z[2], z[3]);
        return;
    }
    phasor sums[4], gaps[4];
    UNROLL for (int q = 0; q < 4; q++) sums[q] = plus(z[q], z[q + 4]), gaps[q] = minus(z[q], z[q + 4]);
    butterfly_4(z, 2, sums[0], sums[1], sums[2], sums[3]);
    butterfly_4(z + 1, 2, gaps[0], eighth_turn(gaps[1]), times_minus_i(gaps[2]), times_minus_i(eighth_turn(gaps[3])));
}

// Applies the twiddle factors of butterfly number `within` in a run of `span` points. `_twiddles` makes the table.
INLINE void twiddle(phasor z[8], const int radix, global const real *twiddles, uint span, uint within)
{
    UNROLL for (int q = 1; q < radix; q++) {
        const real2 factor = ((global const real2 *)twiddles)[span + within + q * (span / radix)];
        z[q] = times(z[q], factor.x, factor.y);
    }
}
