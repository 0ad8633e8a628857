// Transposes a square of 32-bit words, whatever the size of a real.

#include "engine/transpose.cl"

INLINE void transpose_words(VECTOR(uint) rows[LANES])
{
    vector square[LANES];
    UNROLL for (int i = 0; i < LANES; i++) square[i] = from_bits(VECTOR_OF(integer, rows[i]));
    transpose_square(square);
    UNROLL for (int i = 0; i < LANES; i++) rows[i] = VECTOR_OF(uint, bits_of(square[i]));
}
