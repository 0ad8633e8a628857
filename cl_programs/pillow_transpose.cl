// Exchanges the rows and columns of sixteen CPU vectors, by four perfect shuffles.

#ifdef STRIPS
#define ZIPPED(i, first) first + i / 2 + i % 2 * 16
#define TRANSPOSE(type, rows)                                                                          \
    UNROLL for (int shuffle = 0; shuffle < 4; shuffle++) {                                             \
        type zipped[16];                                                                               \
        UNROLL for (int z = 0; z < 8; z++) {                                                           \
            zipped[2 * z] = __builtin_shufflevector(rows[z], rows[z + 8], EACH_LANE(ZIPPED, 0));       \
            zipped[2 * z + 1] = __builtin_shufflevector(rows[z], rows[z + 8], EACH_LANE(ZIPPED, 8));   \
        }                                                                                              \
        UNROLL for (int z = 0; z < 16; z++) rows[z] = zipped[z];                                       \
    }
#endif
