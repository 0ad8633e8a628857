// AVX-512's instructions on 64 bytes at once, held as an int16. They are assembly because PoCL from version 4
// chooses the target processor itself, and aborts on a builtin that this target lacks.

#if AVX512 == 2

// table[index], for each byte. Higher bits of an index are ignored.
INLINE int16 pick_from_64(int16 table, int16 index)
{
    int16 found;
    __asm__("vpermb %1, %2, %0" : "=v"(found) : "v"(table), "v"(index));
    return found;
}

INLINE int16 pick_from_128(int16 low, int16 high, int16 index)
{
    __asm__("vpermi2b %2, %1, %0" : "+v"(index) : "v"(low), "v"(high));
    return index;
}

// Adds, in each word, the products of four unsigned and four signed bytes.
INLINE int16 add_byte_products(int16 sum, int16 unsigned_bytes, int16 signed_bytes)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
}

#elif defined(STRIPS)

// The same in plain code, which a simulator can run.
typedef union { int16 all; uchar at[64]; } byte_parts;

INLINE int16 pick_from_64(int16 table, int16 index)
{
    byte_parts from = {table}, found = {index};
    for (int i = 0; i < 64; i++) found.at[i] = from.at[found.at[i] & 63];
    return found.all;
}

INLINE int16 pick_from_128(int16 low, int16 high, int16 index)
{
    const int16 in_high = (index >> 6 & 0x01010101) * 255;
    return pick_from_64(low, index) & ~in_high | pick_from_64(high, index) & in_high;
}

INLINE int16 add_byte_products(int16 sum, int16 unsigned_bytes, int16 signed_bytes)
{
    UNROLL for (int i = 0; i < 32; i += 8) sum += (unsigned_bytes >> i & 255) * (signed_bytes << (24 - i) >> 24);
    return sum;
}

#endif
