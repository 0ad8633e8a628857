// Unpacks video frames with subsampled chroma. Two pixels side by side share their chroma.

#include "engine/block_walk.cl"

// The vector whose pixel i is entry (first + i) / 2 of `even` or of `odd`, by the parity of first + i.
INLINE vector paired(vector even, vector odd, const int first)
{
#ifdef STRIPS
#define PAIRED_AT(i, first) (first + i) / 2 + (first + i) % 2 * LANES
#define PAIRED_FROM(first) __builtin_shufflevector(even, odd, EACH_LANE(PAIRED_AT, first))
    return first == 0 ? PAIRED_FROM(0) : first == 1 ? PAIRED_FROM(1) : PAIRED_FROM(LANES);
#else
    if (first == 1) return (vector)(odd.s0, even.s1, odd.s1, even.s2);
    return first == 0 ? (vector)(even.s0, odd.s0, even.s1, odd.s1) : (vector)(even.s2, odd.s2, even.s3, odd.s3);
#endif
}

// Two vectors from `start` on, as the colours Y, U and V. One vector of pairs serves both, unless they start mid-pair.
// With -DPLANAR the inputs are Y, U and V. Otherwise there is one, whose pixels are pairs: luma, U, V, luma.
INLINE void unpack_step(const context *k, int start, int y, int end, const int direct)
{
#define READ(n, x, y) (direct ? load_direct##n(k, x, y) : load##n(k, x, y))
    const int mid_pair = !direct && start & 1;
    pixel pairs = flat_pixel(0.0);
    UNROLL for (int second = 0; second < 2; second++) {
        const int x = start + second * LANES, first = mid_pair ? 1 : second * LANES;
        if (!direct && x >= end) return;
        if (!second || mid_pair) {
#ifdef PLANAR
            pairs.c[1] = READ(1, x >> 1, y >> 1).c[0];
            pairs.c[2] = READ(2, x >> 1, y >> 1).c[0];
#else
            pairs = READ(, x >> 1, y);
#endif
        }
        pixel p = pairs;
#ifdef PLANAR
        p.c[0] = READ(, x, y).c[0];
#else
        p.c[0] = paired(pairs.c[0], pairs.c[3], first);
#endif
        UNROLL for (int c = 1; c < 3; c++) p.c[c] = paired(pairs.c[c], pairs.c[c], first);
        store(k, x, y, p);
    }
}

// The width of a direct part, if it starts at column x.
INLINE int width_from(box direct, int x) { return direct.x == x && direct.height > 0 ? max_int(direct.width, 0) : 0; }

// How many pixels from the left of a row of the block need no checks.
INLINE int direct_width(const context *k, box b, int y)
{
    const int x = b.x >> 1;
#ifdef PLANAR
    const box chroma = direct_part2(k, direct_part1(k, box_of(x, y >> 1, b.width / 2, 1)));
    const int width = min_int(width_from(direct_part(k, box_of(b.x, y, b.width, 1)), b.x), 2 * width_from(chroma, x));
#else
    const int width = 2 * width_from(direct_part(k, box_of(x, y, b.width / 2, 1)), x);
#endif
    return b.x & 1 ? 0 : width / (2 * LANES) * (2 * LANES);
}

INLINE void unpack_frame(const context *k, SCRATCH real *scratch, box b)
{
    EACH_ROW_OF(b, y) {
        const box inner = box_of(b.x, y, direct_width(k, b, y), 1);
        const box rest = box_of(b.x + inner.width, y, b.width - inner.width, 1);
        EACH_STEP_OF(inner, start, 2 * LANES) unpack_step(k, start, y, b.x + b.width, 1);
        EACH_STEP_OF(rest, start, 2 * LANES) unpack_step(k, start, y, b.x + b.width, 0);
    }
}
