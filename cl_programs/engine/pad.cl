// The input, moved right and down, with whatever the edge rule puts around it.

#include "engine/block_walk.cl"

INLINE void pad(const context *k, SCRATCH real *scratch, box b, int left, int top)
{
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, LANES) store(k, x, y, load(k, x - left, y - top));
}
