// Transposes a square of 32-bit words, whatever the size of a real.

#include "engine/transpose.cl"

INLINE void transpose_words(VECTOR(uint) rows[LANES])
{
    lane square[LANES];
    UNROLL for (int i = 0; i < LANES; i++) square[i] = from_bits(LANE_OF(whole, rows[i]));
    transpose_square(square);
    UNROLL for (int i = 0; i < LANES; i++) rows[i] = LANE_OF(uint, bits_of(square[i]));
}
