// Runs a user's scalar code on each pixel of a vector. The functions that use this come from ops/custom/snippets.py.

// One pixel, as users see it.
typedef struct { real r, g, b, key, a; } custom_pixel;

// Where that pixel is. Vectors overhang the image; the user is never shown a place outside it.
typedef struct { int x, y, width, height; } custom_place;

INLINE custom_place custom_place_of(int x, int y, int width, int height)
{
    const custom_place at = {min_int(max_int(x, 0), width - 1), min_int(max_int(y, 0), height - 1), width, height};
    return at;
}

// In double, these stand in for built-ins that take only float.
#define CUSTOM_DIVIDE(a, b) ((a) / (b))
#define CUSTOM_RECIPROCAL(x) (1.0 / (x))

#ifdef STRIPS
// The loop stays a loop, so that the compiler can turn the user's branches into selections.
#define CUSTOM_EACH_PIXEL _Pragma("clang loop vectorize_width(16) interleave_count(1)")
#else
#define CUSTOM_EACH_PIXEL UNROLL
#endif

// Sets each pixel of `p` to `result`, an expression of its number `i` and its `old` value.
#define CUSTOM_PIXELS(p, result)                                                                      \
    {                                                                                                 \
        vector_parts r = {p.c[0]}, g = {p.c[1]}, b = {p.c[2]}, key = {p.c[3]}, a = {p.a};               \
        CUSTOM_EACH_PIXEL for (int i = 0; i < LANES; i++) {                                           \
            const custom_pixel old = {r.at[i], g.at[i], b.at[i], key.at[i], a.at[i]}, now = result;   \
            r.at[i] = now.r, g.at[i] = now.g, b.at[i] = now.b, key.at[i] = now.key, a.at[i] = now.a;  \
        }                                                                                             \
        p.c[0] = r.all, p.c[1] = g.all, p.c[2] = b.all, p.c[3] = key.all, p.a = a.all;                \
    }

// The same for each value of each `plane` that has a bit in `changed`: the colours, and then alpha.
#define CUSTOM_VALUES(p, result)                                              \
    UNROLL for (int plane = 0; plane <= colours; plane++)                     \
        if (changed >> plane & 1) {                                           \
            vector_parts values = {plane_of(p, plane, colours)};                \
            CUSTOM_EACH_PIXEL for (int i = 0; i < LANES; i++) {               \
                const real old = values.at[i];                                \
                values.at[i] = result;                                        \
            }                                                                 \
            p = with_plane(p, plane, colours, values.all);                    \
        }
