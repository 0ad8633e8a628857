// Macros that turn one formula into all of a built-in's overloads. Mixed forms such as fmax(float4, float)
// need none of their own, because a scalar argument widens to a vector.
//
// The other built_in_*.cl are lists of entries, of which runtime/native/built_ins.py takes those that a user's code
// needs. An entry starts at the margin, names first what it defines, and uses only entries that come before it.
// Unlike in our other programs, a literal without a suffix is a double.

#define FUNCTION static inline __attribute__((always_inline, overloadable))
#define EACH(count) _Pragma("unroll") for (int i = 0; i < count; i++)

// A call that suits several overloads equally, such as sqrt(2), gets the one for int or for the image's precision.
#define FIRST __attribute__((enable_if(1, "")))
#ifdef DOUBLE
#define FLOAT_RANK
#define DOUBLE_RANK FIRST
#else
#define FLOAT_RANK FIRST
#define DOUBLE_RANK
#endif

// Families of types. Each type `t` comes with the signed and unsigned integers of its size, and its rank.
#define FLOATS(f, ...) f(float, int, uint, FLOAT_RANK, __VA_ARGS__)
#define REALS(f, ...) FLOATS(f, __VA_ARGS__) f(double, long, ulong, DOUBLE_RANK, __VA_ARGS__)
#define PAIR(f, s, u, rank, ...) f(s, s, u, rank, __VA_ARGS__) f(u, s, u, , __VA_ARGS__)
#define INTS(f, ...) PAIR(f, int, uint, FIRST, __VA_ARGS__)
#define INTEGERS(f, ...)                                                      \
    PAIR(f, char, uchar, , __VA_ARGS__) PAIR(f, short, ushort, , __VA_ARGS__) \
    INTS(f, __VA_ARGS__) PAIR(f, long, ulong, , __VA_ARGS__)
#define SIGNED(f, ...)                                                         \
    f(char, char, uchar, , __VA_ARGS__) f(short, short, ushort, , __VA_ARGS__) \
    f(int, int, uint, FIRST, __VA_ARGS__) f(long, long, ulong, , __VA_ARGS__)
#define NUMBERS(f, ...) INTEGERS(f, __VA_ARGS__) REALS(f, __VA_ARGS__)

// Signatures for width `n`, named by result and parameters. T, S and U are as above, N is int, E is one element
// of T, and P makes a pointer. Each hands `make` the result, the parameters, and the arguments for element `i`.
#define T_T(make, n, t, s, u, ...) make(n, t, t##n, (t##n x), (x[i]), __VA_ARGS__)
#define T_U(make, n, t, s, u, ...) make(n, t, t##n, (u##n x), (x[i]), __VA_ARGS__)
#define U_T(make, n, t, s, u, ...) make(n, t, u##n, (t##n x), (x[i]), __VA_ARGS__)
#define N_T(make, n, t, s, u, ...) make(n, t, int##n, (t##n x), (x[i]), __VA_ARGS__)
#define T_TT(make, n, t, s, u, ...) make(n, t, t##n, (t##n x, t##n y), (x[i], y[i]), __VA_ARGS__)
#define U_TT(make, n, t, s, u, ...) make(n, t, u##n, (t##n x, t##n y), (x[i], y[i]), __VA_ARGS__)
#define T_TN(make, n, t, s, u, ...) make(n, t, t##n, (t##n x, int##n y), (x[i], y[i]), __VA_ARGS__)
#define T_TTT(make, n, t, s, u, ...) make(n, t, t##n, (t##n x, t##n y, t##n z), (x[i], y[i], z[i]), __VA_ARGS__)
#define T_TPT(make, n, t, s, u, ...) make(n, t, t##n, (t##n x, t##n *out), (x[i], (t *)out + i), __VA_ARGS__)
#define T_TPN(make, n, t, s, u, ...) make(n, t, t##n, (t##n x, int##n *out), (x[i], (int *)out + i), __VA_ARGS__)
#define T_TTPN(make, n, t, s, u, ...) \
    make(n, t, t##n, (t##n x, t##n y, int##n *out), (x[i], y[i], (int *)out + i), __VA_ARGS__)
#define T_TTS(make, n, t, s, u, ...) make(n, t, t##n, (t##n x, t##n y, s##n z), , __VA_ARGS__)
#define T_TTU(make, n, t, s, u, ...) make(n, t, t##n, (t##n x, t##n y, u##n z), , __VA_ARGS__)
#define E_T(make, n, t, s, u, ...) make(n, t, t, (t##n x), , __VA_ARGS__)
#define E_TT(make, n, t, s, u, ...) make(n, t, t, (t##n x, t##n y), , __VA_ARGS__)
#define INT_T(make, n, t, s, u, ...) make(n, t, int, (t##n x), , __VA_ARGS__)
// Truth is an int of 1 for scalars, and -1 in each element of a vector.
#define TRUTH_T(make, n, t, s, u, ...) make##_TRUTH(n, t, s##n, (t##n x), (x[i]), __VA_ARGS__)
#define TRUTH_TT(make, n, t, s, u, ...) make##_TRUTH(n, t, s##n, (t##n x, t##n y), (x[i], y[i]), __VA_ARGS__)

#define BY_FORMULA(n, t, result, parameters, arguments, rank, name, ...) \
    FUNCTION result name parameters rank { typedef t element; enum { count = n + 0 ? n + 0 : 1 }; return __VA_ARGS__; }
#define BY_FORMULA_TRUTH(n, t, result, ...) BY_FORMULA(n, t, int, __VA_ARGS__)
#define BY_ELEMENT(n, t, result, parameters, arguments, sign, name, ...) \
    FUNCTION result name parameters { result each; EACH(n) each[i] = sign name arguments; return each; }
#define BY_ELEMENT_TRUTH(n, t, result, parameters, arguments, sign, ...) \
    BY_ELEMENT(n, t, result, parameters, arguments, -, __VA_ARGS__)

#define OVERLOADS(t, s, u, rank, signature, vectors, ...)                                             \
    signature(BY_FORMULA, , t, s, u, rank, __VA_ARGS__) signature(vectors, 2, t, s, u, , __VA_ARGS__) \
    signature(vectors, 3, t, s, u, , __VA_ARGS__) signature(vectors, 4, t, s, u, , __VA_ARGS__)       \
    signature(vectors, 8, t, s, u, , __VA_ARGS__) signature(vectors, 16, t, s, u, , __VA_ARGS__)

// The formula is for scalars, and vectors get it element by element.
#define MAP(name, family, signature, ...) family(OVERLOADS, signature, BY_ELEMENT, name, __VA_ARGS__)
// The formula is for any width, and knows its `count` of type `element`.
#define WHOLE(name, family, signature, ...) family(OVERLOADS, signature, BY_FORMULA, name, __VA_ARGS__)

// After the family come a macro that defines the overloads for one type, and any arguments for it.
#define FOR(name, family, ...) family(__VA_ARGS__, name)
// Two entries in one: native_name and half_name.
#define QUICK(name, ...) MAP(native_##name, FLOATS, __VA_ARGS__) MAP(half_##name, FLOATS, __VA_ARGS__)

// For formulas.
#define AT(vector, i) ((element *)&vector)[i]
#define BITS (8 * (int)sizeof(element))
#define UNSIGNED unsigned _BitInt(BITS)
#define BY_PRECISION(in_float, in_double) __builtin_choose_expr(sizeof(element) == 4, in_float, in_double)

#define HIGHEST(t) ((t)((t)-1 < 0 ? ~0ul >> (65 - 8 * sizeof(t)) : ~0ul))
#define LOWEST(t) ((t)~HIGHEST(t))

// Whatever may become a call of the C library goes through these, which tell Windows' linker the names.
// Windows has hypot, ldexp and frexp only in double.
#define C(name, ...) BY_PRECISION(__builtin_##name##f(__VA_ARGS__), __builtin_##name(__VA_ARGS__))
#define C_DOUBLE(name, ...) __builtin_##name(__VA_ARGS__)
