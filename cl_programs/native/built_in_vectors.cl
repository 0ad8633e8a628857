// Loads, stores and shuffles. Users' code has only private memory to point to.

#define LOAD(t, s, u, rank, n, name) \
    FUNCTION t##n name(size_t at, const t *from) { t##n x; EACH(n) x[i] = from[at * n + i]; return x; }
#define STORE(t, s, u, rank, n, name) FUNCTION void name(t##n x, size_t at, t *to) { EACH(n) to[at * n + i] = x[i]; }
FOR(vload2, NUMBERS, LOAD, 2)
FOR(vload3, NUMBERS, LOAD, 3)
FOR(vload4, NUMBERS, LOAD, 4)
FOR(vload8, NUMBERS, LOAD, 8)
FOR(vload16, NUMBERS, LOAD, 16)
FOR(vstore2, NUMBERS, STORE, 2)
FOR(vstore3, NUMBERS, STORE, 3)
FOR(vstore4, NUMBERS, STORE, 4)
FOR(vstore8, NUMBERS, STORE, 8)
FOR(vstore16, NUMBERS, STORE, 16)

// From `m` elements to `n`.
#define TO_WIDTHS(form, ...) form(2, __VA_ARGS__) form(4, __VA_ARGS__) form(8, __VA_ARGS__) form(16, __VA_ARGS__)
#define WIDTH_PAIRS(t, s, u, rank, form, name)                    \
    TO_WIDTHS(form, 2, t, u, name) TO_WIDTHS(form, 4, t, u, name) \
    TO_WIDTHS(form, 8, t, u, name) TO_WIDTHS(form, 16, t, u, name)
#define FROM_ONE(n, m, t, u, name) \
    FUNCTION t##n name(t##m x, u##n at) { t##n picked; EACH(n) picked[i] = x[at[i] % m]; return picked; }
#define FROM_TWO(n, m, t, u, name) \
    FUNCTION t##n name(t##m x, t##m y, u##n at) { return (at & (u)m) == (u)0 ? shuffle(x, at) : shuffle(y, at); }
FOR(shuffle, NUMBERS, WIDTH_PAIRS, FROM_ONE)
FOR(shuffle2, NUMBERS, WIDTH_PAIRS, FROM_TWO)
