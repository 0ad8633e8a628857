// Point functions that combine statistics. They treat alpha like any other channel.

#define EVERY_CHANNEL(p, f, q, r) \
    EACH_COLOUR(i) p.c[i] = f(p.c[i], q.c[i], r.c[i]); \
    p.a = f(p.a, q.a, r.a); \
    return p

#define STATISTIC_RANGE(high, low, unused) (high - low)
#define STATISTIC_SUM(a, b, unused) (a + b)
#define STATISTIC_SQUARE(a, b, unused) (a * a)
#define STATISTIC_ROOT(a, b, unused) lane_sqrt(a < 0.0 ? 0.0 : a)
#define STATISTIC_OFF_PEAK(median, low, high) (median < low ? low : median > high ? high : median)

INLINE pixel statistic_range(pixel high, pixel low) { EVERY_CHANNEL(high, STATISTIC_RANGE, low, low); }
INLINE pixel statistic_sum(pixel p, pixel q) { EVERY_CHANNEL(p, STATISTIC_SUM, q, q); }
INLINE pixel statistic_square(pixel p) { EVERY_CHANNEL(p, STATISTIC_SQUARE, p, p); }
INLINE pixel statistic_root(pixel p) { EVERY_CHANNEL(p, STATISTIC_ROOT, p, p); }

// `low` and `high` are the values next to the window's extremes.
INLINE pixel statistic_off_peak(pixel median, pixel low, pixel high)
{
    EVERY_CHANNEL(median, STATISTIC_OFF_PEAK, low, high);
}
