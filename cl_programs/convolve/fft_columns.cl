// Fourier transforms on a CPU, in place, of ABREAST columns at once. A column is a run of phasors.

#include "convolve/fft.cl"

// A column longer than this outgrows the L1 cache, so after the first level it is done an eighth at a time.
#define CACHED_POINTS 128

// Swapping the real and imaginary parts on the way in and out turns the forward butterfly into its inverse.
INLINE phasor swapped(phasor z, const int wanted) { return wanted ? complex_of(z.im, z.re) : z; }

// One level over `count` points: butterflies of `radix` points within each run of `span`.
INLINE void level(global phasor *at, uint count, global const real *twiddles, uint span, const int radix, const int inverse)
{
    const size_t gap = span / radix;
    NO_UNROLL for (global const phasor *end = at + count; at < end; at += span - gap)
        NO_UNROLL for (uint within = 0; within < gap; within++, at++) {
            phasor z[8];
            UNROLL for (int q = 0; q < radix; q++) z[q] = swapped(complex_of(at[q * gap].re, at[q * gap].im), inverse);
            if (inverse && within) twiddle(z, radix, twiddles, span, within);
            butterfly(z, radix);
            if (!inverse && within) twiddle(z, radix, twiddles, span, within);
            UNROLL for (int q = 0; q < radix; q++) at[q * gap].re = swapped(z[q], inverse).re, at[q * gap].im = swapped(z[q], inverse).im;
        }
}

// The levels of a transform of `length` with spans from `largest` down to just above `done`.
OUTLINE void levels_forward(global phasor *at, uint length, uint largest, uint done, global const real *twiddles)
{
    const uint radix_4_span = RADIX_4_SPAN(length);
    NO_UNROLL for (uint span = largest; span > max_int(radix_4_span, done); span /= 8) level(at, largest, twiddles, span, 8, 0);
    if (radix_4_span == 16 && done < 16) level(at, largest, twiddles, 16, 4, 0);
    if (radix_4_span > 1 && done < 4) level(at, largest, twiddles, 4, 4, 0);
}

OUTLINE void levels_backward(global phasor *at, uint length, uint largest, uint done, global const real *twiddles)
{
    const uint radix_4_span = RADIX_4_SPAN(length);
    if (radix_4_span > 1 && done < 4) level(at, largest, twiddles, 4, 4, 1);
    if (radix_4_span == 16 && done < 16) level(at, largest, twiddles, 16, 4, 1);
    NO_UNROLL for (uint span = 8 * max_int(radix_4_span, done); span <= largest; span *= 8) level(at, largest, twiddles, span, 8, 1);
}

INLINE uint run_of(uint length) { return length > CACHED_POINTS ? length / 8 : length; }

INLINE void forward(global phasor *at, uint length, global const real *twiddles)
{
    const uint run = run_of(length);
    if (run < length) levels_forward(at, length, length, run, twiddles);
    NO_UNROLL for (uint i = 0; i < length; i += run) levels_forward(at + i, length, run, 1, twiddles);
}

// Without the division by the length.
INLINE void backward(global phasor *at, uint length, global const real *twiddles)
{
    const uint run = run_of(length);
    NO_UNROLL for (uint i = 0; i < length; i += run) levels_backward(at + i, length, run, 1, twiddles);
    if (run < length) levels_backward(at, length, length, run, twiddles);
}

// The last forward level, the product with the spectrum, and the first inverse level, in registers.
INLINE void multiply(global phasor *at, uint count, global const phasor *spectrum, const int radix)
{
    NO_UNROLL for (uint i = 0; i < count; i += radix, at += radix, spectrum += radix) {
        phasor z[8];
        UNROLL for (int q = 0; q < radix; q++) z[q] = complex_of(at[q].re, at[q].im);
        butterfly(z, radix);
        UNROLL for (int q = 0; q < radix; q++) z[q] = swapped(times(z[q], spectrum[q].re, spectrum[q].im), 1);
        butterfly(z, radix);
        UNROLL for (int q = 0; q < radix; q++) at[q].re = z[q].im, at[q].im = z[q].re;
    }
}

// Forward, times a spectrum, and backward.
INLINE void filter_column(global phasor *at, uint length, global const phasor *spectrum, global const real *twiddles)
{
    const uint run = run_of(length), radix = RADIX_4_SPAN(length) > 1 ? 4 : 8;
    if (run < length) levels_forward(at, length, length, run, twiddles);
    NO_UNROLL for (uint i = 0; i < length; i += run) {
        levels_forward(at + i, length, run, radix, twiddles);
        if (radix == 4) multiply(at + i, run, spectrum + i, 4);
        else multiply(at + i, run, spectrum + i, 8);
        levels_backward(at + i, length, run, radix, twiddles);
    }
    if (run < length) levels_backward(at, length, length, run, twiddles);
}
