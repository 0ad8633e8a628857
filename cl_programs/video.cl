// Video frames to and from whole pixels. Two pixels side by side share their chroma.

#include "block_walk.cl"

// The lane whose pixel i is entry (first + i) / 2 of `even` or of `odd`, by the parity of first + i.
INLINE lane paired(lane even, lane odd, const int first)
{
#ifdef STRIPS
#define PAIRED_AT(i, first) (first + i) / 2 + (first + i) % 2 * LANES
#define PAIRED_FROM(first) __builtin_shufflevector(even, odd, EACH_LANE(PAIRED_AT, first))
    return first == 0 ? PAIRED_FROM(0) : first == 1 ? PAIRED_FROM(1) : PAIRED_FROM(LANES);
#else
    if (first == 1) return (lane)(odd.s0, even.s1, odd.s1, even.s2);
    return first == 0 ? (lane)(even.s0, odd.s0, even.s1, odd.s1) : (lane)(even.s2, odd.s2, even.s3, odd.s3);
#endif
}

INLINE int holds(box direct, int x) { return direct.height > 0 && x >= direct.x && x + LANES <= direct.x + direct.width; }

// A row's part of a block, for direct_part(). A GPU may load only at whole lanes from its left.
INLINE box pairs_of(box b, int y) { return box_of(b.x >> 1, y, b.width / 2 + 2 * LANES, 1); }

// A lane of pairs: the first pixel's luma, U, V, and the second pixel's luma.
// With -DPLANAR the inputs are Y, U and V; otherwise the one input holds such pairs.
// Gives Y, U and V as three colours. A step is two lanes, which one lane of pairs serves unless it starts mid-pair.
INLINE void unpack_frame(const context *k, SCRATCH real *scratch, box b)
{
    const int mid_pair = b.x & 1;
    EACH_ROW_OF(b, y) {
#ifdef PLANAR
        const box direct_y = direct_part(k, box_of(b.x, y, b.width + LANES, 1));
        const box direct = overlap(direct_part1(k, pairs_of(b, y >> 1)), direct_part2(k, pairs_of(b, y >> 1)));
#else
        const box direct = direct_part(k, pairs_of(b, y));
#endif
        EACH_STEP_OF(b, start, 2 * LANES) {
            pixel pairs = flat_pixel(0.0);
            UNROLL for (int second = 0; second < 2; second++) {
                const int x = start + second * LANES;
                if (x >= b.x + b.width) break;
                if (!second || mid_pair) {
                    // Half a lane on is not aligned for a GPU.
                    const int plain = !second && holds(direct, x >> 1);
#ifdef PLANAR
                    pairs.c[1] = (plain ? load_direct1(k, x >> 1, y >> 1) : load1(k, x >> 1, y >> 1)).c[0];
                    pairs.c[2] = (plain ? load_direct2(k, x >> 1, y >> 1) : load2(k, x >> 1, y >> 1)).c[0];
#else
                    pairs = plain ? load_direct(k, x >> 1, y) : load(k, x >> 1, y);
#endif
                }
                const int first = mid_pair ? 1 : second * LANES;
                pixel p = pairs;
#ifdef PLANAR
                p.c[0] = (holds(direct_y, x) ? load_direct(k, x, y) : load(k, x, y)).c[0];
#else
                p.c[0] = paired(pairs.c[0], pairs.c[3], first);
#endif
                UNROLL for (int c = 1; c < 3; c++) p.c[c] = paired(pairs.c[c], pairs.c[c], first);
                store(k, x, y, p);
            }
        }
    }
}
