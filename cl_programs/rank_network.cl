// Ranks and modes of small windows, by a network of minima and maxima over stored samples. Channels need
// no separating: the next pixel is just `Samples` further on. ops/rank_networks.py writes network().
//
// -DWIDTH, -DHEIGHT  the window
// -DROWS   output rows that share one network
// -DBAND   how many consecutive ranks it gives for each
// -DPITCH  keys in a row of scratch memory

#include "rank_keys.cl"

#define LINES (ROWS + HEIGHT - 1)

// KEYS samples of ROWS output rows.
typedef struct {
    const SCRATCH key *lines[LINES];
    global key *results[ROWS];
    int rows;   // how many of them lie in the block
    int at, y;  // the first sample within the block's row, and the first row
    int top, image_height;
    int wanted;  // the place in the band, or the fewest occurrences that make a mode
    int clipped;
    counts columns;  // how many of the window's columns count
} spot;

INLINE keys key_tap(const spot *s, int line, int column)
{
    return *(const SCRATCH keys *)(s->lines[line] + s->at + column * Samples);
}

INLINE keys lower(keys a, keys b) { return a < b ? a : b; }
INLINE keys higher(keys a, keys b) { return a > b ? a : b; }

#if MODE
// The value of the first longest run. What a clipped window leaves out was read as the lowest key,
// so it lies at the start of the first run.
INLINE keys chosen(const spot *s, const int r, const keys sorted[BAND])
{
    const count rows = counted(s->y + r - s->top, HEIGHT, s->image_height, s->clipped);
    counts run = s->columns * rows - (count)BAND, longest = (count)(s->wanted - 1);
    keys mode = key_tap(s, r + HEIGHT / 2, WIDTH / 2);
    UNROLL for (int i = 0; i < BAND; i++) {
        if (i) run = sorted[i] == sorted[i - 1] ? run : (counts)(0);
        run += (count)1;
#if HDRI
        run = sorted[i] == NAN_KEY ? (counts)(0) : run;
#endif
        mode = run > longest ? sorted[i] : mode;
        longest = run > longest ? run : longest;
    }
    return mode;
}
#else
INLINE keys chosen(const spot *s, const int r, const keys sorted[BAND])
{
    keys found = sorted[0];
    UNROLL for (int i = 1; i < BAND; i++) found = s->wanted == i ? sorted[i] : found;
    return found;
}
#endif

// network() calls this for each of its rows.
INLINE void finish_row(const spot *s, const int r, const keys sorted[BAND])
{
    const keys found = chosen(s, r, sorted);
#ifndef STRIPS
    if (r < s->rows)
#endif
        *(global keys *)(s->results[r] + s->at) = FROM_KEY(found);
}

INLINE void network(const spot *s);

INLINE void select_by_network(const context *k, SCRATCH real *scratch, box b, int left, int top, int rule,
                              global const real *fill, int wanted, int clipped)
{
    const border outside = {rule, fill};
    const box from = box_of(b.x - left, b.y - top, b.width + WIDTH - 1, ROUND_UP(b.height, ROWS) + HEIGHT - 1);
    SCRATCH key *lines = (SCRATCH key *)scratch;
    spot s;
    s.top = top;
    s.image_height = INPUT.at.image_height;
    s.wanted = wanted;
    s.clipped = clipped;
#ifdef STRIPS
    // After the ring of lines come the counts of columns, and a spare line for results that overhang the block.
    global count *columns = (global count *)(lines + LINES * PITCH);
    global key *spare = lines + (LINES + 1) * PITCH;
    const int length = b.width * Samples, last = most(length - KEYS, 0);
    for (int i = 0; MODE && i < length; i++)
        columns[i] = counted(from.x + i / Samples, WIDTH, INPUT.at.image_width, clipped);
    const context copy = *k;  // lets `k` stay in registers
    for (int row = 0, fetched = 0; row < b.height; row += ROWS) {
        NO_UNROLL for (; fetched < row + LINES; fetched++)
            fetch_keys(&copy, outside, lines + fetched % LINES * PITCH, from.x, from.y + fetched, from.width);
        UNROLL for (int j = 0; j < LINES; j++) s.lines[j] = lines + (row + j) % LINES * PITCH;
        s.y = b.y + row;
        s.rows = least(ROWS, b.height - row);
        UNROLL for (int r = 0; r < ROWS; r++)
            s.results[r] = r < s.rows && length >= KEYS ? output_at(k, b.x, s.y + r) : spare + r * KEYS;
        NO_UNROLL for (int next = 0; next < length; next += KEYS) {
            s.at = least(next, last);
            s.columns = *(global const counts *)(columns + s.at);
            // The next rows arrive from memory while these are computed.
            UNROLL for (int r = 0; r < ROWS; r++) {
                FETCH_SOON((global key *)address_in(INPUT, b.x, from.y + row + LINES + r, PIXEL_SIZE) + s.at, 0);
                FETCH_SOON(output_at(k, b.x, s.y + ROWS + r) + s.at, 1);
            }
            network(&s);
        }
        for (int r = 0; length < KEYS && r < s.rows; r++)
            NO_UNROLL for (int i = 0; i < length; i++) output_at(k, b.x, s.y + r)[i] = spare[r * KEYS + i];
    }
#else
    const int held = is_held(k, from);
    for (int line = get_local_id(1); line < from.height; line += GROUP_Y) {
        if (held) {
            global const key *row = (global const key *)address_in(INPUT, from.x, from.y + line, PIXEL_SIZE);
            UNROLL for (int n = 0; n < PITCH; n += GROUP_X) {
                const int i = n + get_local_id(0);
                if (i < from.width * Samples) lines[line * PITCH + i] = TO_KEY(row[i]);
            }
        } else {
            NO_UNROLL for (int i = get_local_id(0); i < from.width * Samples; i += GROUP_X)
                lines[line * PITCH + i] = key_at(k, outside, from.x + i / Samples, from.y + line, i % Samples);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    NO_UNROLL for (int row = get_local_id(1) * ROWS; row < b.height; row += GROUP_Y * ROWS) {
        UNROLL for (int j = 0; j < LINES; j++) s.lines[j] = lines + (row + j) * PITCH;
        s.y = b.y + row;
        s.rows = b.height - row;
        UNROLL for (int r = 0; r < ROWS; r++) s.results[r] = output_at(k, b.x, s.y + r);
        NO_UNROLL for (s.at = get_local_id(0); s.at < b.width * Samples; s.at += GROUP_X) {
            s.columns = counted(from.x + s.at / Samples, WIDTH, INPUT.at.image_width, clipped);
            network(&s);
        }
    }
#endif
}
