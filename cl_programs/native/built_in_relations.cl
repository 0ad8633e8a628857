// Comparisons, and choices by their results.

MAP(isequal, REALS, TRUTH_TT, x == y)
MAP(isnotequal, REALS, TRUTH_TT, x != y)
MAP(isgreater, REALS, TRUTH_TT, x > y)
MAP(isgreaterequal, REALS, TRUTH_TT, x >= y)
MAP(isless, REALS, TRUTH_TT, x < y)
MAP(islessequal, REALS, TRUTH_TT, x <= y)
MAP(islessgreater, REALS, TRUTH_TT, x < y || x > y)
MAP(isordered, REALS, TRUTH_TT, x == x && y == y)
MAP(isunordered, REALS, TRUTH_TT, x != x || y != y)
MAP(isfinite, REALS, TRUTH_T, __builtin_isfinite(x))
MAP(isinf, REALS, TRUTH_T, __builtin_isinf(x))
MAP(isnan, REALS, TRUTH_T, x != x)
MAP(isnormal, REALS, TRUTH_T, __builtin_isnormal(x))
MAP(signbit, REALS, TRUTH_T, __builtin_signbit(x) != 0)

WHOLE(any, SIGNED, INT_T, ({ int found = 0; EACH(count) found |= AT(x, i) < 0; found; }))
WHOLE(all, SIGNED, INT_T, ({ int found = 1; EACH(count) found &= AT(x, i) < 0; found; }))

WHOLE(select, NUMBERS, T_TTS, z ? y : x)
WHOLE(select, NUMBERS, T_TTU, z ? y : x)
#define RAW(value) __builtin_astype(value, UNSIGNED)
MAP(bitselect, NUMBERS, T_TTT, __builtin_astype(RAW(x) & ~RAW(z) | RAW(y) & RAW(z), element))
