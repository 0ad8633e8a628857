// Point functions that combine statistics.

#include "points/each_channel.cl"

INLINE pixel statistic_range(pixel high, pixel low) { MAP_CHANNELS(high, x, x - ALSO(low)) return high; }
INLINE pixel statistic_sum(pixel p, pixel q) { MAP_CHANNELS(p, x, x + ALSO(q)) return p; }
INLINE pixel statistic_square(pixel p) { MAP_CHANNELS(p, x, x * x) return p; }
INLINE pixel statistic_root(pixel p) { MAP_CHANNELS(p, x, vector_sqrt(x < 0.0 ? 0.0 : x)) return p; }

// `low` and `high` are the values next to the window's extremes.
INLINE pixel statistic_off_peak(pixel median, pixel low, pixel high)
{
    MAP_CHANNELS(median, x, x < ALSO(low) ? ALSO(low) : x > ALSO(high) ? ALSO(high) : x)
    return median;
}
