// Direct convolution of every plane with a width × height mask whose origin is (left, top).
// Rows of `weights` are padded to multiples of four.
//
// -DMASK_WIDTH, -DMASK_HEIGHT  a small mask's size, which unrolls everything
// -DHOLES      skip NaN weights; otherwise holes are zeros
// -DSEPARABLE  `weights` is one row and then one column, padded likewise
// -DLOW_RANK   the number of such pairs, if the mask is the sum of several

#include "engine/window.cl"

#ifdef MASK_WIDTH
#define FIXED(value, known) known
#else
#define FIXED(value, known) value
#endif
#ifdef HOLES
#define COUNTS(weight) ((weight) == (weight))
#else
#define COUNTS(weight) 1
#endif
#ifdef LOW_RANK
#define TERMS LOW_RANK
#else
#define TERMS 1
#endif
#define EACH_TERM(t) NO_UNROLL for (int t = 0; t < TERMS; t++)
#define EACH_ROW(r) UNROLL for (int r = 0; r < ROWS; r++)

// A compensated sum: adds the partial sums to the totals, and leaves the rounding errors in their place.
// Without it, a large mask's sum drifts by several 16-bit levels.
INLINE void add_compensated(vector total[ROWS], vector sum[ROWS])
{
    EACH_ROW(r) {
        const vector before = total[r];
        total[r] += sum[r];
        const vector rest = sum[r] - (total[r] - before);
        sum[r] = rest == rest ? rest : 0.0;
    }
}
