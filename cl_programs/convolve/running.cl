// Convolution with a flat mask by running sums, in integers. They wrap round freely and their
// differences are still exact, so it doesn't matter where a block begins.
//
// -DWIDE  64-bit sums

#ifdef WIDE
#define unit_count ulong
#else
#define unit_count uint
#endif
#define unit_vector VECTOR(unit_count)

// `scale` is the number of units in a quantum.
INLINE unit_vector in_units(vector value, real scale) { return VECTOR_OF(unit_count, value * scale + 0.5); }
