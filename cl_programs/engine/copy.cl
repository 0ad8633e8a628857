// The core of a kernel that has only point stages: store() reads its own inputs.

#include "engine/block_walk.cl"

INLINE void each_pixel(const context *k, SCRATCH real *scratch, box b)
{
    EACH_ROW_OF(b, y) EACH_STEP_OF(b, x, LANES) store(k, x, y, flat_pixel(0.0));
}
