// Statistics of a window of any size and quantum, by passes over its pixels. NaN sorts last.

#include "engine/stencil.cl"

typedef struct { window w; int left, top, width, height; } area;

#define EACH_TAP(a) \
    NO_UNROLL for (int dy = -a.top; dy < a.height - a.top; dy++) for (int dx = -a.left; dx < a.width - a.left; dx++)

#define EACH_PLANE_OF(answer)                                                                     \
    const area a = {w, left, top, width, height};                                                 \
    pixel p = flat_pixel(0.0);                                                                    \
    UNROLL for (int c = 0; c < PLANES; c++) p = with_plane(p, c, COLOURS, answer);                \
    return shaped(p, COLOURS, PLANES > COLOURS)

#define INFINITE_VECTOR ((vector)((real)INFINITY))

INLINE int any_lane(ivector condition)
{
#ifdef STRIPS
    return any_of(condition);
#else
    return any(condition);
#endif
}

// Turns a real's bits into an integer in the same order, and back.
INLINE ivector in_order(ivector bits) { return bits < 0 ? bits ^ ~bits_of((vector)(-0.0)) : bits; }

// Bisects the range of bit patterns that holds the rank, and narrows its ends to values that occur.
// So it takes a pass for each bit at worst, and usually a few more than log2 of the number of pixels.
INLINE vector plane_rank(area a, const int plane, int rank)
{
    vector low = INFINITE_VECTOR, high = -INFINITE_VECTOR;
    // A true comparison is -1, so these count down from the rank, and go negative once they pass it.
    ivector numbers = rank;
    EACH_TAP(a) {
        const vector v = tap_plane(a.w, plane, dx, dy);
        low = vector_min(v, low);
        high = vector_max(v, high);
        numbers += v == v;
    }
    while (any_lane(low < high) && !stopped(a.w.k)) {
        const ivector from = in_order(bits_of(low)), to = in_order(bits_of(high));
        vector middle = from_bits(in_order((from & to) + ((from ^ to) >> 1)));
        middle = middle < high ? middle : low;
        vector under = low, over = high;
        ivector lower = rank;
        EACH_TAP(a) {
            const vector v = tap_plane(a.w, plane, dx, dy);
            lower += v <= middle;
            under = vector_max(v <= middle ? v : low, under);
            over = vector_min(v > middle ? v : high, over);
        }
        const ivector open = low < high;
        high = open & (lower < 0) ? under : high;
        low = open & (lower >= 0) ? over : low;
    }
    return numbers < 0 ? low : (vector)((real)NAN);
}

INLINE pixel rank_of(window w, int left, int top, int width, int height, int rank)
{
    EACH_PLANE_OF(plane_rank(a, c, rank));
}

// Counts the distinct values from the lowest up, until too few pixels remain to change the answer.
INLINE vector plane_mode(area a, const int plane, int fewest)
{
    vector mode = tap_plane(a.w, plane, 0, 0), value = -INFINITE_VECTOR;
    ivector best = 1 - fewest, remaining;  // counts are negative here too
    do {
        vector next = INFINITE_VECTOR;
        ivector equal = 0;
        remaining = 0;
        EACH_TAP(a) {
            const vector v = tap_plane(a.w, plane, dx, dy);
            equal += v == value;
            remaining += v > value;
            next = vector_min(v > value ? v : INFINITE_VECTOR, next);
        }
        mode = equal < best ? value + 0.0 : mode;
        best = ivector_min(equal, best);
        value = next;
    } while (any_lane(remaining < best) && !stopped(a.w.k));
    return mode;
}

INLINE pixel mode_of(window w, int left, int top, int width, int height, int fewest)
{
    EACH_PLANE_OF(plane_mode(a, c, fewest));
}

// The lowest value but one, not counting repeats, or the lowest if all are equal.
INLINE vector plane_runner_up(area a, const int plane, real sign)
{
    vector first = INFINITE_VECTOR, second = INFINITE_VECTOR, last = -INFINITE_VECTOR;
    EACH_TAP(a) {
        const vector v = tap_plane(a.w, plane, dx, dy) * sign;
        second = vector_min(v < first ? first : v > first ? v : INFINITE_VECTOR, second);
        first = vector_min(v, first);
        last = vector_max(v, last);
    }
    return sign * vector_min(second, last);
}

// A `sign` of -1 gives the highest but one.
INLINE pixel runner_up(window w, int left, int top, int width, int height, real sign)
{
    EACH_PLANE_OF(plane_runner_up(a, c, sign));
}

// Sums squares about the mean, because the mean square minus the squared mean would cancel in float.
INLINE vector plane_variance(area a, const int plane)
{
    const real share = 1.0 / (real)(a.width * a.height);
    vector mean = 0.0, drift = 0.0, squares = 0.0;
    EACH_TAP(a) mean += tap_plane(a.w, plane, dx, dy) * share;
    EACH_TAP(a) {
        const vector v = tap_plane(a.w, plane, dx, dy);
        const vector part = (v - mean) * share;
        drift += part;
        squares += part * (v - mean);
    }
    // `drift` is the mean's own rounding error. The bound keeps an overflow from becoming NaN.
    return squares - vector_min(vector_min(drift * drift, squares), 1e30);
}

INLINE pixel variance_of(window w, int left, int top, int width, int height) { EACH_PLANE_OF(plane_variance(a, c)); }
