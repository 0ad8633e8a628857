// OpenCL's common and geometric functions.

MAP(min, NUMBERS, T_TT, y < x ? y : x)
MAP(max, NUMBERS, T_TT, x < y ? y : x)
MAP(clamp, INTEGERS, T_TTT, min(max(x, y), z))
MAP(clamp, REALS, T_TTT, fmin(fmax(x, y), z))

// Integers beside a real, as in max(r, 0).
#define WITH_AN_INT(t, s, u, rank, name)                          \
    FUNCTION t name(t x, int y) rank { return name(x, (t)y); }    \
    FUNCTION t name(int x, t y) rank { return name((t)x, y); }
#define BETWEEN_INTS(t, s, u, rank, name) FUNCTION t name(t x, int y, int z) rank { return name(x, (t)y, (t)z); }
FOR(min, REALS, WITH_AN_INT)
FOR(max, REALS, WITH_AN_INT)
FOR(clamp, REALS, BETWEEN_INTS)

MAP(degrees, REALS, T_T, x * (element)(180 / M_PI))
MAP(radians, REALS, T_T, x * (element)(M_PI / 180))
MAP(mix, REALS, T_TTT, x + (y - x) * z)
MAP(step, REALS, T_TT, y < x ? 0 : 1)
MAP(smoothstep, REALS, T_TTT, z = clamp((z - x) / (y - x), (element)0, (element)1), z * z * (3 - 2 * z))
MAP(sign, REALS, T_T, x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0)

WHOLE(dot, REALS, E_TT, ({ element sum = -0.0f; EACH(count) sum += AT(x, i) * AT(y, i); sum; }))

#define CROSS(t, s, u, rank, name)                                               \
    FUNCTION t##3 name(t##3 x, t##3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; } \
    FUNCTION t##4 name(t##4 x, t##4 y) { return (t##4)(name(x.xyz, y.xyz), 0); }
FOR(cross, REALS, CROSS)

// A power of two that keeps the squares of x from overflowing or vanishing.
WHOLE(custom_scale, REALS, E_T, ({
    const element large = BY_PRECISION(0x1p100f, 0x1p600), squares = dot(x, x);
    isinf(squares) ? BY_PRECISION(0x1p-67f, 0x1p-515) : squares < 1 / large ? large : 1; }))
WHOLE(length, REALS, E_T, ({ const element scale = custom_scale(x); sqrt(dot(x * scale, x * scale)) / scale; }))
WHOLE(distance, REALS, E_TT, length(x - y))
WHOLE(fast_length, REALS, E_T, sqrt(dot(x, x)))
WHOLE(fast_distance, FLOATS, E_TT, fast_length(x - y))
WHOLE(fast_normalize, REALS, T_T, ({ const element size = fast_length(x); size == 0 ? x : x / size; }))
WHOLE(normalize, REALS, T_T, ({
    int endless = 0;
    EACH(count) endless |= isinf(AT(x, i));
    if (endless) EACH(count) AT(x, i) = isinf(AT(x, i)) ? sign(AT(x, i)) : 0 * AT(x, i);
    fast_normalize(x * custom_scale(x)); }))
