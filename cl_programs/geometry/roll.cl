// The input, moved right and down by less than its size, and wrapped round.

#include "engine/copy.cl"

INLINE int rolled_back(int i, int by, int size) { return i - by + (i < by ? size : 0); }

INLINE void roll_pixels(const context *k, SCRATCH real *scratch, box b, int dx, int dy, int width, int height)
{
    EACH_ROW_OF(b, y) {
        const int row = rolled_back(y, dy, height);
#ifdef COPIES_BYTES
        NO_UNROLL for (int x = b.x, count; x < b.x + b.width; x += count) {
            const int column = rolled_back(x, dx, width);
            count = min_int(b.x + b.width - x, width - column);
            copy_run(k, column, row, x, y, count);
        }
#else
        EACH_STEP_OF(b, x, LANES) store(k, x, y, load(k, rolled_back(x, dx, width), row));
#endif
    }
#ifdef COPIES_BYTES
    end_streaming(k);
#endif
}
