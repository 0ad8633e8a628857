// Turns an 8-bit CPU kernel whose point stages are all CHANNELWISE into look-up tables: it runs the stages on the
// 256 possible values of each sample, and then maps the image through the results.

#include "engine/copy.cl"

#if AVX512 == 2
typedef char signed_bytes64 __attribute__((ext_vector_type(64), aligned(1)));

INLINE signed_bytes64 look_up_64(global const uchar *table, signed_bytes64 index)
{
    global const int16 *quarters = (global const int16 *)table;
    const int16 low = pick_from_128(quarters[0], quarters[1], __builtin_astype(index, int16));
    const int16 high = pick_from_128(quarters[2], quarters[3], __builtin_astype(index, int16));
    return index < (char)0 ? __builtin_astype(high, signed_bytes64) : __builtin_astype(low, signed_bytes64);
}
#endif

INLINE void through_tables(const context *k, global real *scratch, box b)
{
    global uchar *tables = (global uchar *)scratch, *ramp = tables + 256 * Samples, *mapped = ramp + 256 * Samples;
    for (int i = 0; i < 256 * Samples; i++) ramp[i] = i / Samples;
    context trial = *k;
    const frame all_values = {0, 0, {0, 0, 256, 1}, 256, 1};
    trial.in[0].memory = ramp;
    trial.out.memory = mapped;
    trial.in[0].at = trial.out.at = all_values;
    trial.area = all_values.window;
    each_pixel(&trial, scratch, trial.area);
    for (int i = 0; i < 256; i++)
        UNROLL for (int s = 0; s < Samples; s++) tables[256 * s + i] = mapped[i * Samples + s];

    const int count = b.width * Samples;
    EACH_ROW_OF(b, y) {
        global const uchar *from = row_of(k->in[0], y) + (long)column_of(k->in[0], b.x) * Samples;
        global uchar *to = address_in(k->out, b.x, y, Samples);
        int i = 0;
#if AVX512 == 2
#define SLOT_OF(i, first) (char)((first + i) % Samples)
#define SLOTS_FROM(first) (signed_bytes64)(EACH_LANE(SLOT_OF, first), EACH_LANE(SLOT_OF, first + 16), EACH_LANE(SLOT_OF, first + 32), EACH_LANE(SLOT_OF, first + 48))
        for (; i <= count - 64 * Samples; i += 64 * Samples)
            UNROLL for (int part = 0; part < Samples; part++) {
                const signed_bytes64 index = ((global const signed_bytes64 *)(from + i))[part], slots = SLOTS_FROM(64 * part);
                signed_bytes64 found = look_up_64(tables, index);
                UNROLL for (int s = 1; s < Samples; s++) found = slots == (char)s ? look_up_64(tables + 256 * s, index) : found;
                ((global signed_bytes64 *)(to + i))[part] = found;
            }
#endif
        NO_UNROLL for (; i < count; i += Samples)
            UNROLL for (int s = 0; s < Samples; s++) to[i + s] = tables[256 * s + from[i + s]];
    }
}
