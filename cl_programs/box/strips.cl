// Every pass of an 8-bit blur in one walk down a strip, on a CPU.
//
// LANES rows at a time are transposed, so that a word holds a column, blurred across, and transposed back
// into a ring of rows for each vector of the strip. The passes down follow each other round that ring.
// A pass works in place: its result for x takes the slot of x - reach, which it has just read for the last time.

#include "box/bytes.cl"
#include "box/transpose.cl"

#define MAX_PASSES 3

// As listed by methods/box.py.
typedef struct { int size, passes, reach, inner, outer; } axis;
typedef struct { int first, end; } span;

// What the passes after `pass` need of its result. Pass 0 is the input.
INLINE span needed_after(axis a, int pass, int first, int count)
{
    const int margin = (a.passes - pass) * a.reach;
    const span s = {max_int(first - margin, 0), min_int(first + count + margin, a.size)};
    return s;
}

// Position i of a line is in the slot (i - shift) & mask.
INLINE total first_total(axis a, global const word *line, int shift, int mask, int x)
{
    total sum = no_total();
    NO_UNROLL for (int i = x - a.reach; i < x + a.reach; i++)
        sum = plus_word(sum, line[(min_int(max_int(i, 0), a.size - 1) - shift) & mask]);
    return sum;
}

INLINE total sweep(axis a, global word *line, int shift, int mask, span s, total sum)
{
    NO_UNROLL for (long x = s.first; x < s.end; x++) {
        // Away from the ends of the line, nothing needs clamping.
        const long plain_end = x < a.reach ? x : min_int(s.end, a.size - a.reach);
        NO_UNROLL for (; x < plain_end; x++) {
            global word *slot = line + ((x - a.reach - shift) & mask);
            *slot = slide_box(&sum, *slot, line[(x + a.reach - shift) & mask], a.reach, a.inner, a.outer);
        }
        if (x == s.end) break;
        const word behind = line[(max_int(x - a.reach, 0) - shift) & mask];
        const word ahead = line[(min_int(x + a.reach, a.size - 1) - shift) & mask];
        line[(x - a.reach - shift) & mask] = slide_box(&sum, behind, ahead, a.reach, a.inner, a.outer);
    }
    return sum;
}

INLINE void load_band(const context *k, global word *line, span s, int y)
{
    const box direct = direct_part(k, box_of(s.first, y, ROUND_UP(s.end - s.first, LANES), LANES));
    NO_UNROLL for (int x = s.first; x < s.end; x += LANES, line += LANES) {
        if (direct.height == LANES && x >= direct.x && x + LANES <= direct.x + direct.width) {
            NO_UNROLL for (int r = 0; r < LANES; r++) line[r] = packed_bytes(load_direct(k, x, y + r));
        } else {
            NO_UNROLL for (int r = 0; r < LANES; r++) line[r] = packed_bytes(load(k, x, y + r));
        }
        word columns[LANES];
        UNROLL for (int r = 0; r < LANES; r++) columns[r] = line[r];
        transpose_words(columns);
        UNROLL for (int r = 0; r < LANES; r++) line[r] = columns[r];
    }
}

// Returns the columns of the block, for the LANES rows from y on.
INLINE global word *blur_across(const context *k, global word *line, axis a, box b, int y)
{
    const span loaded = needed_after(a, 0, b.x, b.width);
    load_band(k, line + a.passes * a.reach, loaded, y);
    NO_UNROLL for (int pass = 0; pass < a.passes; pass++) {
        const span s = needed_after(a, pass + 1, b.x, b.width);
        const int shift = loaded.first - (a.passes - pass) * a.reach;
        sweep(a, line, shift, -1, s, first_total(a, line, shift, -1, s.first));
    }
    return line + (b.x - loaded.first);
}

INLINE void blur_strip(const context *k, global real *scratch, box b, global const int *axes, int ring_rows)
{
    const axis across = ((global const axis *)axes)[0], down = ((global const axis *)axes)[1];
    // Each vector has its ring and then its totals. An odd pitch spreads them over the cache.
    const int mask = ring_rows - 1, pitch = ring_rows + 4 * MAX_PASSES + 1, vectors = (b.width + LANES - 1) / LANES;
    global word *rings = (global word *)scratch, *line = rings + vectors * pitch;
    span needed[MAX_PASSES + 1], fresh[MAX_PASSES + 1];
    for (int pass = 0; pass <= down.passes; pass++) {
        needed[pass] = needed_after(down, pass, b.y, b.height);
        fresh[pass].end = needed[pass].first;
    }
    for (int y = needed[0].first; y < needed[0].end && !stopped(k); y += LANES) {
        global const word *columns = blur_across(k, line, across, b, y);
        for (int pass = 0; pass <= down.passes; pass++) {
            const int ready = y + LANES >= needed[0].end ? needed[pass].end : y + LANES - pass * down.reach;
            fresh[pass].first = fresh[pass].end;
            fresh[pass].end = max_int(fresh[pass].first, ready);
        }
        NO_UNROLL for (int i = 0; i < vectors; i++) {
            global word *ring = rings + i * pitch;
            word rows[LANES];
            UNROLL for (int r = 0; r < LANES; r++) rows[r] = columns[i * LANES + r];
            transpose_words(rows);
            int shift = needed[0].first;
            UNROLL for (int r = 0; r < LANES; r++) ring[((y - shift) & mask) + r] = rows[r];
            NO_UNROLL for (int pass = 1; pass <= down.passes; pass++, shift += down.reach) {
                const span s = fresh[pass];
                if (s.first == s.end) continue;
                global total *kept = (global total *)(ring + ring_rows + 4 * (pass - 1));
                if (s.first == needed[pass].first) *kept = first_total(down, ring, shift, mask, s.first);
                *kept = sweep(down, ring, shift, mask, s, *kept);
            }
            const span done = fresh[down.passes];
            NO_UNROLL for (int row = done.first; row < done.end; row++)
                store(k, b.x + i * LANES, row, unpacked_bytes(ring[(row - shift) & mask]));
        }
    }
}
