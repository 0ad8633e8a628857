// Convolution through the frequency domain on a CPU. A core does a whole block, and transforms columns of
// lanes in place.

#include "engine/transpose.cl"
#include "convolve_fourier.cl"

// `length` rows, `step` lanes apart, with the imaginary parts `apart` lanes after the real ones.
typedef struct { global lane *at; int step, apart, length; } columns;

// One level: butterflies of `radix` rows within each run of `span`. Swapping the real and imaginary
// parts on the way in and out turns the forward butterfly into its inverse.
INLINE void level(columns c, global const real *turns, uint span, const int radix, const int inverse)
{
    const uint gap = span / radix;
    const int stride = gap * c.step, re = inverse ? c.apart : 0, im = inverse ? 0 : c.apart;
    SHARE(i, c.length / radix) {
        const uint within = i & (gap - 1);
        global lane *at = c.at + ((i - within) * radix + within) * c.step;
        phasor z[8];
        UNROLL for (int q = 0; q < radix; q++) z[q] = complex_of(at[q * stride + re], at[q * stride + im]);
        if (inverse && within) twist(z, radix, turns, span, within);
        butterfly(z, radix);
        if (!inverse && within) twist(z, radix, turns, span, within);
        UNROLL for (int q = 0; q < radix; q++) at[q * stride + re] = z[q].re, at[q * stride + im] = z[q].im;
    }
}

OUTLINE void forward(const columns *c, global const real *turns)
{
    const uint fours = FOURS(c->length);
    NO_UNROLL for (uint span = c->length; span > fours; span /= 8) level(*c, turns, span, 8, 0);
    NO_UNROLL for (uint span = fours; span > 1; span /= 4) level(*c, turns, span, 4, 0);
}

// Without the division by the length.
OUTLINE void backward(const columns *c, global const real *turns)
{
    const uint fours = FOURS(c->length);
    NO_UNROLL for (uint span = 4; span <= fours; span *= 4) level(*c, turns, span, 4, 1);
    NO_UNROLL for (uint span = 8 * fours; span <= (uint)c->length; span *= 8) level(*c, turns, span, 8, 1);
}

INLINE columns upright(workspace w, int plane, int part)
{
    const columns c = {sheet(w, plane, 0) + part, w.pitch, w.apart, w.down};
    return c;
}

// The turned part holds some rows of the block as columns, so that one routine transforms both ways.
INLINE void turn(columns turned, columns rows, const int back)
{
    const uint across = turned.length / LANES;
    SHARE(i, 2 * across) {
        const int x = i & (across - 1), lower = i >= across;
        global lane *flat = rows.at + lower * rows.apart + x;
        global lane *tall = turned.at + lower * turned.apart + x * LANES * turned.step;
        lane square[LANES];
        UNROLL for (int r = 0; r < LANES; r++) square[r] = back ? tall[r * turned.step] : flat[r * rows.step];
        transpose_square(square);
        UNROLL for (int r = 0; r < LANES; r++) *(back ? flat + r * rows.step : tall + r * turned.step) = square[r];
    }
}

// Along a lane's worth of rows: transform, multiply by the mask's spectrum, and transform back.
INLINE void filter_rows(workspace w, int plane, int part, global const real *turns, global const lane *spectrum)
{
    const columns turned = {sheet(w, SHEETS, 0), 2, 1, w.across};
    columns rows = upright(w, plane, 0);
    rows.at += part * LANES * w.pitch;
    turn(turned, rows, 0);
    forward(&turned, turns);
    SHARE(i, w.across) {
        global const lane *factor = spectrum + 2 * (part * w.across + i);
        const phasor z = times(complex_of(turned.at[2 * i], turned.at[2 * i + 1]), factor[0], factor[1]);
        turned.at[2 * i] = z.re;
        turned.at[2 * i + 1] = z.im;
    }
    backward(&turned, turns);
    turn(turned, rows, 1);
}

INLINE void gather_lane(const context *k, workspace w, box b, int lower, int row, int column)
{
    const pixel p = block_input(k, w, b, lower, row, column);
    put_pixel(w, lower, row, column, p);
#ifdef CHECKED
    EACH_PLANE(c) {
        global lane *above = sheet(w, PLANES + c, lower) + row * w.pitch + column;
        global lane *sum = energies(w, c, lower) + column;
        if (row == 0) *above = *sum = 0.0;
        lane mark = *above, energy = *sum;
        survey(&mark, &energy, plane_of(p, c, COLOURS));
        above[w.pitch] = mark;
        *sum = energy;
    }
#endif
}

#define EACH_PART(length) SHARE(plane, PLANES) SHARE(part, (length) / LANES)

INLINE void convolve_by_fourier(const context *k, SCRATCH real *scratch, box b, int left, int top, int width,
                                int height, int across, int down, global const real *turns,
                                global const real *spectrum, real least_trusted, int heaviest,
                                global const real *weights)
{
    // A lane more than a power of two keeps a column's rows in different cache sets.
    const int pitch = across / LANES + PADDING, apart = (down + 1) * pitch;
    const workspace w = {(global lane *)k->workspace, across, down, pitch, apart, left, top, width, height};
    SHARE(lower, 2) SHARE(row, down) SHARE(column, across / LANES) gather_lane(k, w, b, lower, row, column);
#ifdef CHECKED
    total_up(w);
#endif
    EACH_PART(across) {
        const columns c = upright(w, plane, part);
        forward(&c, turns);
    }
    EACH_PART(down) filter_rows(w, plane, part, turns, (global const lane *)spectrum);
    EACH_PART(across) {
        const columns c = upright(w, plane, part);
        backward(&c, turns);
    }
    const box wanted = overlap(b, k->area);
    NO_UNROLL for (int y = wanted.y; y < wanted.y + wanted.height; y++)
        NO_UNROLL for (int x = wanted.x; x < wanted.x + wanted.width; x += LANES)
            store_filtered(k, w, b, x, y, wanted.x + wanted.width, least_trusted, heaviest, weights);
}
