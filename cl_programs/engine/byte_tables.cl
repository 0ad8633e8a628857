// Turns an 8-bit CPU kernel whose point stages each see one channel at a time into look-up tables: it runs them on the
// 256 possible values of each sample, and then maps the image through the results.

#include "engine/copy.cl"

// LOOKED_UP bytes are looked up at once. With more than MOST_TABLES different tables, one by one is quicker.
#if AVX512 == 2
#define LOOKED_UP 64
#define MOST_TABLES Samples
#elif defined(NATIVE) && defined(__AVX2__)
#define LOOKED_UP 32
#define MOST_TABLES 2
#elif defined(NATIVE) && defined(__aarch64__)
#define LOOKED_UP 16
#define MOST_TABLES Samples
#else
#define LOOKED_UP 16
#define MOST_TABLES 0
#endif
typedef char table_bytes __attribute__((ext_vector_type(LOOKED_UP), aligned(1)));
#define AS_TABLE_BYTES(value) __builtin_astype(value, table_bytes)
#define EACH_PART UNROLL for (int part = 0; part < Samples; part++)

// AVX2 picks from 16 entries, or gives zero for a negative index. So each half of a table is held as the differences
// between its rows of 16, and those up to the wanted row add up to it.
INLINE void prepare_table(global uchar *table)
{
    if (LOOKED_UP == 32)
        for (int row = 15; row > 0; row--)
            if (row != 8) ((global quarter_line *)table)[row] ^= ((global quarter_line *)table)[row - 1];
}

INLINE table_bytes look_up_many(global const uchar *table, table_bytes index)
{
#if LOOKED_UP == 64
    global const int16 *quarters = (global const int16 *)table;
    const int16 low = pick_from_128(quarters[0], quarters[1], __builtin_astype(index, int16));
    const int16 high = pick_from_128(quarters[2], quarters[3], __builtin_astype(index, int16));
    return index < (char)0 ? AS_TABLE_BYTES(high) : AS_TABLE_BYTES(low);
#elif LOOKED_UP == 32
    typedef char operand __attribute__((vector_size(32)));
    operand rest = __builtin_astype(index & (char)127, operand), halves[2] = {rest ^ rest, rest ^ rest};
    UNROLL for (int row = 0; row < 8; row++, rest -= (char)16)
        UNROLL for (int i = 0; i < 2; i++) {
            const quarter_line entries = ((global const quarter_line *)table)[8 * i + row];
            const operand twice = __builtin_astype(__builtin_shufflevector(entries, entries, EACH_OF_16(COUNT_FROM, 0), EACH_OF_16(COUNT_FROM, 0)), operand);
            halves[i] ^= __builtin_ia32_pshufb256(twice, rest);
            __asm__("" : "+x"(halves[i]), "+x"(rest));  // keeps this order, which needs few registers
        }
    return index < (char)0 ? AS_TABLE_BYTES(halves[1]) : AS_TABLE_BYTES(halves[0]);
#elif MOST_TABLES
    // An index past the 64 entries leaves what was found before.
    typedef signed char operand __attribute__((neon_vector_type(16)));
    global const operand *rows = (global const operand *)table;
    operand found = __builtin_neon_vqtbl4q_v(rows[0], rows[1], rows[2], rows[3], __builtin_astype(index, operand), 48);
    UNROLL for (int i = 4; i < 16; i += 4)
        found = __builtin_neon_vqtbx4q_v(found, rows[i], rows[i + 1], rows[i + 2], rows[i + 3], __builtin_astype(index ^ (char)(16 * i), operand), 48);
    return AS_TABLE_BYTES(found);
#else
    return index;
#endif
}

// A run of Samples vectors holds whole pixels. Each of its bytes is (value & kept) ^ flipped, which serves a copy,
// a negative and a constant, or else comes from the `table` of that number.
typedef struct { table_bytes kept[Samples], flipped[Samples], table[Samples]; int tables; } byte_map;

INLINE table_bytes slots_in(const int part)
{
    table_bytes slots;
    UNROLL for (int i = 0; i < LOOKED_UP; i++) slots[i] = (part * LOOKED_UP + i) % Samples;
    return slots;
}

// Copies each table that is needed, and is unlike those before it, to `different`.
INLINE byte_map map_of(global const uchar *tables, global uchar *different)
{
    byte_map map = {{0}, {0}, {0}, 0};
    for (int s = 0; s < Samples; s++) {
        global const uchar *table = tables + 256 * s;
        uchar flipped = table[0], kept = table[255] ^ flipped, misses = 0;
        for (int i = 0; i < 256; i++) misses |= table[i] ^ ((uchar)i & kept) ^ flipped;
        char number = -1;
        if (misses) {
            kept = flipped = 0;
            for (number = 0; number < map.tables; number++) {
                misses = 0;
                for (int i = 0; i < 256; i++) misses |= table[i] ^ different[256 * number + i];
                if (!misses) break;
            }
            for (int i = 0; i < 256; i += 64) *(global copied_line *)(different + 256 * number + i) = *(global const copied_line *)(table + i);
            map.tables += number == map.tables;
        }
        EACH_PART {
            const table_bytes here = slots_in(part) == (char)s;
            map.kept[part] |= here & (char)kept, map.flipped[part] |= here & (char)flipped, map.table[part] |= here & number;
        }
    }
    for (int number = 0; number < map.tables; number++) prepare_table(different + 256 * number);
    return map;
}

INLINE table_bytes mapped_part(const byte_map *map, global const uchar *different, global const uchar *run, const int part)
{
    const table_bytes index = ((global const table_bytes *)run)[part];
    table_bytes found = (index & map->kept[part]) ^ map->flipped[part];
    NO_UNROLL for (int number = 0; number < map->tables; number++)
        found = map->table[part] == (char)number ? look_up_many(different + 256 * number, index) : found;
    return found;
}

INLINE void through_tables(const context *k, global real *scratch, box b)
{
    global uchar *tables = (global uchar *)scratch, *ramp = tables + 256 * Samples, *mapped = ramp + 256 * Samples;
    for (int i = 0; i < 256; i++)
        UNROLL for (int s = 0; s < Samples; s++) ramp[i * Samples + s] = i;
    context trial = *k;
    const frame all_values = {0, 0, {0, 0, 256, 1}, 256, 1};
    trial.in[0].memory = ramp;
    trial.out.memory = mapped;
    trial.in[0].at = trial.out.at = all_values;
    trial.area = all_values.window;
    each_pixel(&trial, scratch, trial.area);
    for (int i = 0; i < 256; i++)
        UNROLL for (int s = 0; s < Samples; s++) tables[256 * s + i] = mapped[i * Samples + s];

    global uchar *different = ramp, *last = mapped;
    const byte_map map = map_of(tables, different);
    const int count = b.width * Samples, last_run = map.tables <= MOST_TABLES ? count - LOOKED_UP * Samples : -1;
    EACH_ROW_OF(b, y) {
        global const uchar *from = row_of(k->in[0], y) + (long)column_of(k->in[0], b.x) * Samples;
        global uchar *to = address_in(k->out, b.x, y, Samples);
        if (last_run < 0) {
            NO_UNROLL for (int i = 0; i < count; i += Samples)
                UNROLL for (int s = 0; s < Samples; s++) to[i + s] = tables[256 * s + from[i + s]];
            continue;
        }
        // The last run may overlap the one before. It is copied first, since the result may replace the input.
        EACH_PART ((global table_bytes *)last)[part] = ((global const table_bytes *)(from + last_run))[part];
        for (int i = 0; i < count; i += LOOKED_UP * Samples) {
            global const uchar *run = i < last_run ? from + i : last;
            EACH_PART ((global table_bytes *)(to + min_int(i, last_run)))[part] = mapped_part(&map, different, run, part);
        }
    }
}
