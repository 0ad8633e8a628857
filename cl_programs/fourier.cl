// Fourier transforms of columns of lanes, in place in global memory. The forward transform leaves its
// result in digit-reversed order and the inverse one expects that, so nothing is ever reordered.

// A part is a few neighbouring columns of lanes. A CPU core takes it alone, and a GPU's group shares it.
#ifdef STRIPS
#define PART_LANES 1
#define SHARE(i, count) NO_UNROLL for (uint i = 0; i < (uint)(count); i++)
#define SYNC()
#else
#define PART_LANES 8
#define SHARE(i, count) NO_UNROLL for (uint i = get_local_id(0); i < (uint)(count); i += GROUP_X)
#define SYNC() barrier(CLK_GLOBAL_MEM_FENCE)
#endif

typedef struct { lane re, im; } complex_lane;

// `length` rows, `step` lanes apart, with the imaginary parts `apart` lanes after the real ones.
typedef struct { global lane *at; int step, apart, length; } columns;

// cos and -sin of `count` equal steps round the circle.
typedef struct { global const real *at; int count; } circle;

INLINE complex_lane complex_of(lane re, lane im)
{
    const complex_lane z = {re, im};
    return z;
}

INLINE complex_lane plus(complex_lane a, complex_lane b) { return complex_of(a.re + b.re, a.im + b.im); }
INLINE complex_lane minus(complex_lane a, complex_lane b) { return complex_of(a.re - b.re, a.im - b.im); }
INLINE complex_lane times_minus_i(complex_lane a) { return complex_of(a.im, -a.re); }
INLINE complex_lane times(complex_lane a, lane re, lane im) { return complex_of(a.re * re - a.im * im, a.re * im + a.im * re); }

INLINE void butterfly_4(complex_lane *out, const int step, complex_lane a, complex_lane b, complex_lane c, complex_lane d)
{
    const complex_lane even = plus(a, c), odd = plus(b, d), near = minus(a, c), far = times_minus_i(minus(b, d));
    out[0] = plus(even, odd);
    out[step] = plus(near, far);
    out[2 * step] = minus(even, odd);
    out[3 * step] = minus(near, far);
}

INLINE complex_lane eighth_turn(complex_lane a)
{
    return complex_of((a.re + a.im) * 0.7071067811865476, (a.im - a.re) * 0.7071067811865476);
}

INLINE void butterfly(complex_lane z[8], const int radix)
{
    if (radix == 4) {
        butterfly_4(z, 1, z[0], z[1], z[2], z[3]);
        return;
    }
    complex_lane sums[4], gaps[4];
    UNROLL for (int q = 0; q < 4; q++) sums[q] = plus(z[q], z[q + 4]), gaps[q] = minus(z[q], z[q + 4]);
    butterfly_4(z, 2, sums[0], sums[1], sums[2], sums[3]);
    butterfly_4(z + 1, 2, gaps[0], eighth_turn(gaps[1]), times_minus_i(gaps[2]), times_minus_i(eighth_turn(gaps[3])));
}

INLINE void twist(complex_lane z[8], const int radix, circle turns, int step)
{
    if (step) UNROLL for (int q = 1; q < radix; q++) z[q] = times(z[q], turns.at[2 * q * step], turns.at[2 * q * step + 1]);
}

// One level: butterflies of `radix` rows within each run of `span`. Swapping the real and imaginary
// parts on the way in and out turns the forward butterfly into its inverse.
INLINE void level(columns c, circle turns, uint span, const int radix, const int inverse)
{
    const uint gap = span / radix, turn = turns.count / span;
    const int stride = gap * c.step, re = inverse ? c.apart : 0, im = inverse ? 0 : c.apart;
    SHARE(i, c.length / radix * PART_LANES) {
        const uint number = i / PART_LANES, within = number & (gap - 1);
        global lane *at = c.at + ((number - within) * radix + within) * c.step + i % PART_LANES;
        complex_lane z[8];
        UNROLL for (int q = 0; q < radix; q++) z[q] = complex_of(at[q * stride + re], at[q * stride + im]);
        if (inverse) twist(z, radix, turns, within * turn);
        butterfly(z, radix);
        if (!inverse) twist(z, radix, turns, within * turn);
        UNROLL for (int q = 0; q < radix; q++) at[q * stride + re] = z[q].re, at[q * stride + im] = z[q].im;
    }
    SYNC();
}

// Lengths are powers of two from 32. The last levels are of four where eights don't come out even;
// `_frequencies` in ops/fourier.py follows the same rule.
#define FOURS(length) ((length) & 0x92492492 ? 16 : (length) & 0x24924924 ? 4 : 1)

OUTLINE void forward(const columns *c, const circle *turns)
{
    const uint fours = FOURS(c->length);
    NO_UNROLL for (uint span = c->length; span > fours; span /= 8) level(*c, *turns, span, 8, 0);
    NO_UNROLL for (uint span = fours; span > 1; span /= 4) level(*c, *turns, span, 4, 0);
}

// Without the division by the length.
OUTLINE void backward(const columns *c, const circle *turns)
{
    const uint fours = FOURS(c->length);
    NO_UNROLL for (uint span = 4; span <= fours; span *= 4) level(*c, *turns, span, 4, 1);
    NO_UNROLL for (uint span = 8 * fours; span <= (uint)c->length; span *= 8) level(*c, *turns, span, 8, 1);
}
