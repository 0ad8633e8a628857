// OpenCL's integer functions.

// Holds any product of two elements.
#define WIDE __typeof__(__builtin_choose_expr((element)-1 < 0, (_BitInt(2 * BITS))0, (unsigned _BitInt(2 * BITS))0))

MAP(abs, INTEGERS, U_T, x < 0 ? -(UNSIGNED)x : (UNSIGNED)x)
MAP(abs, REALS, T_T, __builtin_elementwise_abs(x))  // or a float would be cut to an int
MAP(abs_diff, INTEGERS, U_TT, (UNSIGNED)max(x, y) - (UNSIGNED)min(x, y))
MAP(add_sat, INTEGERS, T_TT, __builtin_elementwise_add_sat(x, y))
MAP(sub_sat, INTEGERS, T_TT, __builtin_elementwise_sub_sat(x, y))
MAP(hadd, INTEGERS, T_TT, (x >> 1) + (y >> 1) + (x & y & 1))
MAP(rhadd, INTEGERS, T_TT, (x >> 1) + (y >> 1) + ((x | y) & 1))
MAP(clz, INTEGERS, T_T, __builtin_clzg((UNSIGNED)x, BITS))
MAP(popcount, INTEGERS, T_T, __builtin_popcountg((UNSIGNED)x))
// In OpenCL a shift's count wraps round.
MAP(rotate, INTEGERS, T_TT, (UNSIGNED)x << y | (UNSIGNED)x >> -(UNSIGNED)y)
MAP(mul_hi, INTEGERS, T_TT, (WIDE)x * (WIDE)y >> BITS)
MAP(mad_hi, INTEGERS, T_TTT, (UNSIGNED)mul_hi(x, y) + (UNSIGNED)z)
MAP(mad_sat, INTEGERS, T_TTT, ({
    const WIDE exact = (WIDE)x * (WIDE)y + (WIDE)z;
    exact < LOWEST(element) ? LOWEST(element) : exact > HIGHEST(element) ? HIGHEST(element) : (element)exact; }))
MAP(mul24, INTS, T_TT, (uint)x * y)
MAP(mad24, INTS, T_TTT, (uint)x * y + z)

// Here `s` is the type of twice the size.
#define HALVES(f, ...)                                                          \
    f(char, short, uchar, , __VA_ARGS__) f(uchar, ushort, uchar, , __VA_ARGS__) \
    f(short, int, ushort, , __VA_ARGS__) f(ushort, uint, ushort, , __VA_ARGS__) \
    f(int, long, uint, , __VA_ARGS__) f(uint, ulong, uint, , __VA_ARGS__)
#define S_TU(make, n, t, s, u, ...) make(n, t, s##n, (t##n x, u##n y), (x[i], y[i]), __VA_ARGS__)
MAP(upsample, HALVES, S_TU, (ulong)x << BITS | y)
