// For point functions that treat alpha like any other channel.

// Replaces `x`, each channel of `p` in turn, with the expression, in which ALSO(q) is the same channel of `q`.
#define MAP_CHANNELS(p, x, expression)             \
    UNROLL for (int c = 0; c < 5; c++) {           \
        const vector x = plane_of(p, c, 4);          \
        p = with_plane(p, c, 4, expression);       \
    }
#define ALSO(q) plane_of(q, c, 4)
