// What both schedules of a sweep program share: see methods/extremes/sweeps.py. A `packet` is a run of samples
// as they are stored, whatever their channels, so a neighbouring pixel is just STRIDE bytes further on.

#define quantum CLQuantumType
#define STRIDE ((int)sizeof(quantum) * Samples)

#ifdef STRIPS
#define PACKET 64
typedef quantum packet __attribute__((ext_vector_type(PACKET / SAMPLE_SIZE)));
typedef uint16 packet_bits;
#define AS_PACKET(bits) __builtin_astype(bits, packet)
#define AS_BITS(value) __builtin_astype(value, packet_bits)
#else
#if SAMPLE_SIZE == 8
#define PACKET 8
#define packet_bits ulong
#else
#define PACKET 4
#define packet_bits uint
#endif
#if SAMPLE_SIZE == 1
#define packet PASTE(quantum, 4)
#define AS_PACKET PASTE3(as_, quantum, 4)
#elif SAMPLE_SIZE == 2
#define packet PASTE(quantum, 2)
#define AS_PACKET PASTE3(as_, quantum, 2)
#else
#define packet quantum
#define AS_PACKET PASTE(as_, quantum)
#endif
#define AS_BITS PASTE(as_, packet_bits)
#endif

// In the order of Op in methods/extremes/sweeps.py.
enum { MINIMUM, MAXIMUM, CONSTANT, EXCESS, DISTANCE, MINUS, PLUS, RISE, FALL };

// Rows of the table `patterns`, each of which repeats one pixel's bytes.
enum { FILL = 0, FLIP_IN = 64, KEEP = 128, FLIP_OUT = 192 };

// NaN wins in either place, so that the order of taps, which can depend on the tiling, does not matter.
#if HDRI
INLINE packet packet_min(packet a, packet b) { return a == a ? (a < b ? a : b) : a; }
INLINE packet packet_max(packet a, packet b) { return a == a ? (a > b ? a : b) : a; }
#else
INLINE packet packet_min(packet a, packet b) { return a < b ? a : b; }
INLINE packet packet_max(packet a, packet b) { return a > b ? a : b; }
#endif

typedef struct { packet amount, twice, slack; } amounts;

INLINE amounts amounts_of(real amount, real slack)
{
    const amounts made = {(packet)((quantum)amount), (packet)((quantum)(2 * amount - slack)), (packet)((quantum)slack)};
    return made;
}

// Arithmetic is for floats, and for unsigned samples, where it saturates.
INLINE packet combined(const int op, const int count, packet a, packet b, packet c, packet d, amounts by)
{
    switch (op) {
    case MINIMUM: return count == 2 ? packet_min(a, b) : packet_min(packet_min(a, b), count == 3 ? c : packet_min(c, d));
    case MAXIMUM: return count == 2 ? packet_max(a, b) : packet_max(packet_max(a, b), count == 3 ? c : packet_max(c, d));
    case CONSTANT: return by.amount;
    case DISTANCE: return packet_max(a, b) - packet_min(a, b);
#if HDRI
    case EXCESS: return a <= b ? (packet)(0) : a - b;
    case MINUS: return packet_max(a - b, packet_min(a, (packet)(0)));
    case PLUS: return a + b;
    case RISE: return (b - a >= by.twice) & (c > a + by.slack) ? a + by.amount : a;
    default: return (a - b >= by.twice) & (c < a - by.slack) ? a - by.amount : a;
#else
    case EXCESS:
    case MINUS: return packet_max(a, b) - b;
    case PLUS: return a + packet_min(b, (packet)((quantum)QuantumRange) - a);
    case RISE: return (packet_max(b, a) - a >= by.twice) & (c > a) ? a + by.amount : a;
    default: return (packet_max(a, b) - b >= by.twice) & (c < a) ? a - by.amount : a;
#endif
    }
}

// Gives each kind of sweep a loop of its own: LOOP(op, count) sees constants.
#define EACH_COUNT(LOOP, op, count) if (count <= 2) LOOP(op, 2) else if (count == 3) LOOP(op, 3) else LOOP(op, 4)
#define DISPATCH(LOOP, op, count)                            \
    switch (op) {                                            \
    case MINIMUM: EACH_COUNT(LOOP, MINIMUM, count) break;        \
    case MAXIMUM: EACH_COUNT(LOOP, MAXIMUM, count) break;  \
    case CONSTANT: LOOP(CONSTANT, 2) break;                  \
    case EXCESS: LOOP(EXCESS, 2) break;                      \
    case DISTANCE: LOOP(DISTANCE, 2) break;                  \
    case MINUS: LOOP(MINUS, 2) break;                        \
    case PLUS: LOOP(PLUS, 2) break;                          \
    case RISE: LOOP(RISE, 3) break;                          \
    default: LOOP(FALL, 3)                                   \
    }

// The bytes of the input's pixel at x, in the row that the edge rule gave for y.
INLINE global const uchar *pixel_bytes(view v, global const uchar *row, int x, int y, int rule,
                                       global const uchar *patterns)
{
    if (rule == EDGE_FILL && ((uint)x >= (uint)v.at.image_width || (uint)y >= (uint)v.at.image_height))
        return patterns + FILL;
    return row + (long)column_of(v, fold(x, v.at.image_width, rule)) * STRIDE;
}

// The columns that lie in order in a row of the buffer, as x and width. None if the row is filled.
INLINE box plain_columns(view v, int y, int rule)
{
    const int filled = rule == EDGE_FILL && (uint)y >= (uint)v.at.image_height;
    return box_of(v.at.window.x, y, filled ? 0 : min_int(v.at.window.width, v.at.image_width - v.at.window.x), 1);
}
