// The forms of convert_*. Its names are too many to list, so built_ins.py writes their entries.

// `formula` gives one element, and has `saturates`, `rounding` and the types `element` and `result`.
#define CONVERSION(t, s, u, rank, to, n, sat, mode, formula, name)                \
    FUNCTION to name##_of_one(t x) {                                              \
        typedef t element;                                                        \
        typedef to result;                                                        \
        enum { rte, rtz, rtp, rtn, rounding = mode, saturates = sat };            \
        return formula;                                                           \
    }                                                                             \
    FUNCTION to##n name(t##n x) {                                                 \
        to##n each;                                                               \
        EACH((n + 0 ? n + 0 : 1)) ((to *)&each)[i] = name##_of_one(((t *)&x)[i]); \
        return each;                                                              \
    }

// It always saturates: OpenCL leaves the result for an out-of-range real to the device.
#define INTEGER_FROM_REAL (                                                                     \
    x = rounding == rte ? rint(x) : rounding == rtp ? ceil(x) : rounding == rtn ? floor(x) : x, \
    x != x ? 0 : x <= LOWEST(result) ? LOWEST(result) : x >= HIGHEST(result) ? HIGHEST(result) : (result)x)
#define INTEGER_FROM_INTEGER (                                            \
    saturates && x < 0 && (long)x < (long)LOWEST(result) ? LOWEST(result) \
    : saturates && x > 0 && (ulong)x > (ulong)HIGHEST(result) ? HIGHEST(result) : (result)x)

// The nearest real, or its neighbour if it lies on the wrong side of x. If it is `too_high`, it can't be cast back.
#define REAL_FROM(too_high) ({                                                                       \
    const result nearest = x;                                                                        \
    const bool above = too_high || (element)nearest > x, below = !above && (element)nearest < x;     \
    above && (rounding == rtn || (rounding == rtz && x > 0)) ? nextafter(nearest, (result)-INFINITY) \
    : below && (rounding == rtp || (rounding == rtz && x < 0)) ? nextafter(nearest, (result)INFINITY) : nearest; })
#define REAL_FROM_REAL REAL_FROM(false)
#define REAL_FROM_INTEGER REAL_FROM(nearest >= (result)2 * (HIGHEST(element) / 2 + 1))

#define TO_INTEGER(name, ...)                                          \
    FOR(name, INTEGERS, CONVERSION, __VA_ARGS__, INTEGER_FROM_INTEGER) \
    FOR(name, REALS, CONVERSION, __VA_ARGS__, INTEGER_FROM_REAL)
#define TO_REAL(name, ...)                                          \
    FOR(name, INTEGERS, CONVERSION, __VA_ARGS__, REAL_FROM_INTEGER) \
    FOR(name, REALS, CONVERSION, __VA_ARGS__, REAL_FROM_REAL)
