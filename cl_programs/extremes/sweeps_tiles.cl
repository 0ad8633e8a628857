// A sweep program on a GPU. The group loads a tile, and each sweep makes another in local memory. Rows
// follow each other there, so a sweep is one flat loop; what it computes in the margins is never used.

#include "extremes/sweeps.cl"

// Packed by methods/extremes/schedules.py. `from` is in bytes, and other offsets are in packets.
typedef struct {
    int op, count;
    int begin, beyond;  // its part of the tile: the start, and the end less the block's rows
    int base, from[4];
} tile_sweep;

#define SAMPLES_A_PACKET (PACKET / SAMPLE_SIZE)
#define EACH_SAMPLE(j) UNROLL for (int j = 0; j < SAMPLES_A_PACKET; j++)
typedef union { packet_bits bits; quantum at[SAMPLES_A_PACKET]; } packet_parts;

// The packet at byte `place` of aligned memory. Only narrow samples can straddle two.
#if SAMPLE_SIZE < 4
#define STRADDLING(packets, place) \
    ((place) & 3 ? (uint)(upsample((packets)[((place) >> 2) + 1], (packets)[(place) >> 2]) >> 8 * ((place) & 3)) : (packets)[(place) >> 2])
#else
#define STRADDLING(packets, place) (packets)[(place) >> (PACKET == 8 ? 3 : 2)]
#endif
// `place` is counted from the start of any pixel.
#define PATTERN(which, place) (*(global const packet_bits *)(patterns + which + ((place) & 63)))

// The packet that starts `place` bytes after pixel (x, y).
INLINE packet_bits read_packet(view v, int x, int y, uint place, int rule, global const uchar *patterns)
{
    global const uchar *row = row_of(v, fold(y, v.at.image_height, rule));
    const box plain = plain_columns(v, y, rule);
    const long first = (long)(x - plain.x) * STRIDE + place;
    if (first >= 0 && first + PACKET <= (long)plain.width * STRIDE) {
        const int skew = (size_t)(row + first) & (PACKET - 1);
        return STRADDLING((global const packet_bits *)(row + first - skew), skew);
    }
    packet_parts parts;
    EACH_SAMPLE(j) {
        const uint byte = place + j * SAMPLE_SIZE;
        parts.at[j] = *(global const quantum *)(pixel_bytes(v, row, x + byte / STRIDE, y, rule, patterns) + byte % STRIDE);
    }
    return parts.bits;
}

// A tile's rows have 1 << `shift` packets, of which the first `lead` pixels and `top` rows are margin.
INLINE void sweep_tile(const context *k, SCRATCH real *scratch, box b, global const int *table, int count,
                       global const uchar *patterns, int rule, int lead, int right, int top, int bottom, int shift,
                       int dx, int dy, real amount, real slack)
{
    global const tile_sweep *sweeps = (global const tile_sweep *)table;
    local packet_bits *tiles = (local packet_bits *)scratch;
    const amounts by = amounts_of(amount, slack);
    const view in = INPUT;
    const int thread = get_local_id(0), last = (1 << shift) - 1, x = b.x + dx - lead, y = b.y + dy - top;
    const int width = lead + b.width + right, height = top + b.height + bottom;
    const int inside = x >= 0 && y >= 0 && x + width <= in.at.image_width && y + height <= in.at.image_height;

    local packet_bits *to = tiles + sweeps[0].base;
    const box direct = overlap(overlap(in.at.window, box_of(0, 0, in.at.image_width, in.at.image_height)),
                               box_of(x, y, ROUND_UP(width, 4), height));
    global const uchar *corner = address_in(in, x, y, STRIDE);
    if (direct.width >= ROUND_UP(width, 4) && direct.height == height && ((size_t)corner & (PACKET - 1)) == 0) {
        _Pragma("unroll 4") for (int i = thread; i < height << shift; i += GROUP_X) {
            const int place = min_int(i & last, (width * STRIDE - 1) / PACKET) * PACKET;
            to[i] = *(global const packet_bits *)(corner + (i >> shift) * in.at.pitch + place) ^ PATTERN(FLIP_IN, place);
        }
    } else {
        NO_UNROLL for (int i = thread; i < height << shift; i += GROUP_X) {
            const int place = (i & last) * PACKET;
            if (place < width * STRIDE)
                to[i] = read_packet(in, x, y + (i >> shift), place, rule, patterns) ^ PATTERN(FLIP_IN, place);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    NO_UNROLL for (int n = 1; n < count; n++) {
        const tile_sweep s = sweeps[n];
        const int end = s.beyond + (b.height << shift);
        to = tiles + s.base;
#define TILE_TAP(t, taps) (t < taps ? AS_PACKET(STRADDLING(tiles + i, s.from[t])) : by.amount)
#define TILE_LOOP(op, taps) {                                                                                          \
            NO_UNROLL for (int i = s.begin + thread; i < end; i += GROUP_X)                                            \
                to[i] = AS_BITS(combined(op, taps, TILE_TAP(0, taps), TILE_TAP(1, taps), TILE_TAP(2, taps), TILE_TAP(3, taps), by)); \
        }
        DISPATCH(TILE_LOOP, s.op, s.count)
        if (s.op >= RISE && !inside)
            NO_UNROLL for (int i = s.begin + thread; i < end; i += GROUP_X) {
                packet_parts parts = {to[i]};
                EACH_SAMPLE(j) {
                    const uint column = x + ((i & last) * SAMPLES_A_PACKET + j) / Samples, row = y + (i >> shift);
                    if (column >= (uint)in.at.image_width || row >= (uint)in.at.image_height) parts.at[j] = 0;
                }
                to[i] = parts.bits;
            }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    to += (top << shift) + lead * STRIDE / PACKET;
    for (int i = thread; i < b.height << shift; i += GROUP_X) {
        const int place = (i & last) * PACKET, room = b.width * STRIDE - place;
        if (room <= 0) continue;
        global uchar *out = address_in(k->out, b.x, b.y + (i >> shift), STRIDE) + place;
        const packet_parts parts = {(to[i] & PATTERN(KEEP, place)) ^ PATTERN(FLIP_OUT, place)};
        if (room >= PACKET && ((size_t)out & (PACKET - 1)) == 0) *(global packet_bits *)out = parts.bits;
        else EACH_SAMPLE(j) if (j * SAMPLE_SIZE < room) ((global quantum *)out)[j] = parts.at[j];
    }
}
