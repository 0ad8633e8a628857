// Transposes a square of LANES lanes, held in registers.

INLINE void transpose_square(lane rows[LANES])
{
#ifdef STRIPS
    // Each round interleaves the first half of the rows with the second.
#define ZIPPED(i, from) from + i / 2 + i % 2 * LANES
    UNROLL for (int round = 0; round < 4; round++) {
        lane next[LANES];
        UNROLL for (int r = 0; r < LANES / 2; r++) {
            next[2 * r] = __builtin_shufflevector(rows[r], rows[r + LANES / 2], EACH_LANE(ZIPPED, 0));
            next[2 * r + 1] = __builtin_shufflevector(rows[r], rows[r + LANES / 2], EACH_LANE(ZIPPED, LANES / 2));
        }
        UNROLL for (int r = 0; r < LANES; r++) {
#if AVX512 && !defined(DOUBLE)
            // Otherwise the compiler merges the rounds into many more, narrower shuffles.
            __asm__("" : "+v"(next[r]));
#endif
            rows[r] = next[r];
        }
    }
#else
    const lane a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    rows[0] = (lane)(a.s0, b.s0, c.s0, d.s0);
    rows[1] = (lane)(a.s1, b.s1, c.s1, d.s1);
    rows[2] = (lane)(a.s2, b.s2, c.s2, d.s2);
    rows[3] = (lane)(a.s3, b.s3, c.s3, d.s3);
#endif
}
