// Convolution through the frequency domain on a CPU. A core does a whole block, a plane at a time, and transforms
// ABREAST columns at once, in place.

#include "engine/transpose.cl"
#include "convolve_fourier.cl"

#define PER_LANE (LANES / ABREAST)

// `length` rows, `step` components apart, with the imaginary parts `apart` components after the real ones.
typedef struct { global component *at; int step, apart, length; } columns;

INLINE phasor swapped(phasor z) { return complex_of(z.im, z.re); }

// One level: butterflies of `radix` rows within each run of `span`. Swapping the real and imaginary
// parts on the way in and out turns the forward butterfly into its inverse.
INLINE void level(columns c, global const real *turns, uint span, const int radix, const int inverse)
{
    const uint gap = span / radix;
    const int stride = gap * c.step, re = inverse ? c.apart : 0, im = inverse ? 0 : c.apart;
    SHARE(i, c.length / radix) {
        const uint within = i & (gap - 1);
        global component *at = c.at + ((i - within) * radix + within) * c.step;
        phasor z[8];
        UNROLL for (int q = 0; q < radix; q++) z[q] = complex_of(at[q * stride + re], at[q * stride + im]);
        if (inverse && within) twist(z, radix, turns, span, within);
        butterfly(z, radix);
        if (!inverse && within) twist(z, radix, turns, span, within);
        UNROLL for (int q = 0; q < radix; q++) at[q * stride + re] = z[q].re, at[q * stride + im] = z[q].im;
    }
}

// The levels whose span is above `done`.
OUTLINE void forward(const columns *c, global const real *turns, uint done)
{
    const uint fours = FOURS(c->length);
    NO_UNROLL for (uint span = c->length; span > most(fours, done); span /= 8) level(*c, turns, span, 8, 0);
    NO_UNROLL for (uint span = fours; span > done; span /= 4) level(*c, turns, span, 4, 0);
}

// Without the division by the length.
OUTLINE void backward(const columns *c, global const real *turns, uint done)
{
    const uint fours = FOURS(c->length);
    NO_UNROLL for (uint span = 4 * done; span <= fours; span *= 4) level(*c, turns, span, 4, 1);
    NO_UNROLL for (uint span = 8 * most(fours, done); span <= (uint)c->length; span *= 8) level(*c, turns, span, 8, 1);
}

// The last forward level, the product with the mask's spectrum, and the first inverse level, in registers.
INLINE void multiply(global component *at, int length, global const component *spectrum, const int radix)
{
    NO_UNROLL for (int i = 0; i < length; i += radix, at += 2 * radix, spectrum += 2 * radix) {
        phasor z[8];
        UNROLL for (int q = 0; q < radix; q++) z[q] = complex_of(at[2 * q], at[2 * q + 1]);
        butterfly(z, radix);
        UNROLL for (int q = 0; q < radix; q++) z[q] = swapped(times(z[q], spectrum[2 * q], spectrum[2 * q + 1]));
        butterfly(z, radix);
        UNROLL for (int q = 0; q < radix; q++) at[2 * q] = z[q].im, at[2 * q + 1] = z[q].re;
    }
}

INLINE columns upright(workspace w, int plane, int part)
{
    const columns c = {(global component *)sheet(w, plane, 0) + part, PER_LANE * w.pitch, PER_LANE * w.apart, w.down};
    return c;
}

// The turned part holds some rows of the block as columns, so that one routine transforms both ways.
INLINE void turn(global component *turned, columns rows, int count, const int back)
{
    SHARE(i, 2 * count) {
        const int x = i >> 1, lower = i & 1;
        global component *flat = rows.at + lower * rows.apart + x, *tall = turned + lower + 2 * ABREAST * x;
        component square[ABREAST];
        UNROLL for (int r = 0; r < ABREAST; r++) square[r] = back ? tall[2 * r] : flat[r * rows.step];
        TRANSPOSE(component, ABREAST, square)
        UNROLL for (int r = 0; r < ABREAST; r++) *(back ? flat + r * rows.step : tall + 2 * r) = square[r];
    }
}

// Along ABREAST rows: transform, multiply by the mask's spectrum, and transform back. Only the first `kept`
// components of each row are wanted.
INLINE void filter_rows(workspace w, columns rows, int kept, global const real *turns, global const component *spectrum)
{
    const columns turned = {(global component *)sheet(w, SHEETS, 0), 2, 1, w.across};
    const int radix = FOURS(w.across) > 1 ? 4 : 8;
    turn(turned.at, rows, w.across / ABREAST, 0);
    forward(&turned, turns, radix);
    if (radix == 4) multiply(turned.at, w.across, spectrum, 4);
    else multiply(turned.at, w.across, spectrum, 8);
    backward(&turned, turns, radix);
    turn(turned.at, rows, kept, 1);
}

INLINE void filter_plane(workspace w, int plane, global const real *turns, global const component *spectrum)
{
    const int kept = PER_LANE * kept_lanes(w);
    SHARE(part, w.across / ABREAST) {
        const columns c = upright(w, plane, part);
        forward(&c, turns, 1);
    }
    SHARE(part, w.down / ABREAST) {
        columns rows = upright(w, plane, 0);
        rows.at += part * ABREAST * rows.step;
        filter_rows(w, rows, kept, turns, spectrum + 2 * part * w.across);
    }
    SHARE(part, kept) {
        const columns c = upright(w, plane, part);
        backward(&c, turns, 1);
    }
}

INLINE void gather_block(const context *k, workspace w, box b)
{
    lane sizes[PLANES];
    ilane wild = 0;
    EACH_PLANE(c) sizes[c] = 0.0;
    SHARE(lower, 2) SHARE(row, w.down) SHARE(column, w.across / LANES) {
        const pixel p = block_input(k, w, b, lower, row, column);
        put_pixel(w, lower, row, column, p);
        EACH_PLANE(c) {
            const lane value = plane_of(p, c, COLOURS);
#ifdef CHECKED
            sizes[c] += IS_TAME(value) ? value * value : 0.0;
            wild |= ~IS_TAME(value);
#else
            sizes[c] = lane_max(lane_abs(value), sizes[c]);
#endif
        }
    }
#if defined(CHECKED) || defined(FIRST_GUARDED)
    EACH_PLANE(c) {
        const lane_parts parts = {sizes[c]};
        real sum = 0.0, peak = 0.0;
        for (int i = 0; i < LANES; i++) sum += parts.at[i], peak = parts.at[i] > peak ? parts.at[i] : peak;
#ifdef CHECKED
        peak = sqrt(sum);
#endif
        totals(w, c)[0] = peak;
        totals(w, c)[1] = any_of(wild);
    }
#endif
}

INLINE void convolve_by_fourier(const context *k, SCRATCH real *scratch, box b, int left, int top, int width,
                                int height, int across, int down, global const real *turns,
                                global const real *spectrum, real least_trusted, int heaviest,
                                global const real *weights)
{
    // A lane more than a power of two keeps a column's rows in different cache sets.
    const int pitch = across / LANES + PADDING, apart = (down + 1) * pitch;
    const workspace w = {(global lane *)k->workspace, across, down, pitch, apart, left, top, width, height};
    gather_block(k, w, b);
    // Alpha is the likeliest to be given up on.
    NO_UNROLL for (int plane = PLANES - 1; plane >= 0; plane--) {
        filter_plane(w, plane, turns, (global const component *)spectrum);
#ifdef FIRST_GUARDED
        if (!trusts_rows(w, plane, 0, down - height + 1, least_trusted)) return give_up(k);
#endif
    }
    const box wanted = overlap(b, k->area);
    int surveyed = 0;
    NO_UNROLL for (int y = wanted.y; y < wanted.y + wanted.height; y++)
        NO_UNROLL for (int x = wanted.x; x < wanted.x + wanted.width; x += LANES)
            store_filtered(k, w, b, x, y, wanted.x + wanted.width, least_trusted, heaviest, weights, &surveyed);
}
