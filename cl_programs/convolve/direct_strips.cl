// Convolution on a CPU: ROWS results at a time, so that each vector loaded feeds several of them.

// -DHEADROOM  pixels are held divided by this, and the column's weights make up for it, so that a pair can't overflow
#ifdef HEADROOM
INLINE pixel with_headroom(pixel p)
{
    UNROLL for (int c = 0; c < PLANES; c++) p = with_plane(p, c, COLOURS, plane_of(p, c, COLOURS) * (1.0 / HEADROOM));
    return p;
}
#define HOLD(row, column, plane_step, p) put_planes(row + column, plane_step, with_headroom(p), 0, PLANES)
#endif

#include "convolve/direct.cl"

// sum[r] += Σ weights[t] · at[r + t] for t < count, each with its own step.
INLINE void add_run(vector sum[ROWS], global const real *at, const int step, global const real *weights,
                    int weight_step, const int count)
{
    vector values[ROWS + 8];
    UNROLL for (int j = 0; j < ROWS - 1; j++) values[j] = vector_at(at + j * step);
    UNROLL for (int t = 0; t < count; t++) {
        const real weight = weights[t * weight_step];
        values[t + ROWS - 1] = vector_at(at + (t + ROWS - 1) * step);
        if (COUNTS(weight)) EACH_ROW(r) sum[r] += weight * values[t + r];
    }
}

// The same for any count. `pending` counts the taps since the last add_compensated().
INLINE void add_line(vector total[ROWS], vector sum[ROWS], int *pending, global const real *at, const int step,
                     global const real *weights, int weight_step, int count)
{
    NO_UNROLL for (; count >= 8; count -= 8, at += 8 * step, weights += 8 * weight_step) {
        add_run(sum, at, step, weights, weight_step, 8);
        if ((*pending += 8) >= 128) add_compensated(total, sum), *pending = 0;
    }
    if ((*pending += count) >= 128) add_compensated(total, sum), *pending = 0;
    UNROLL for (int run = 4; run > 0; run /= 2)
        if (count & run) {
            add_run(sum, at, step, weights, weight_step, run);
            at += run * step;
            weights += run * weight_step;
        }
}

// ROWS vectors, one below the other.
INLINE void sum_down(vector *out, global const real *at, global const real *weights, int pitch, int width, int height)
{
    vector sum[ROWS];
    EACH_ROW(r) sum[r] = 0.0;
#ifdef MASK_WIDTH
#if MASK_WIDTH <= 3
    UNROLL
#else
    NO_UNROLL
#endif
    for (int u = 0; u < MASK_WIDTH; u++) add_run(sum, at + u, ROW_STEP, weights + u, pitch, MASK_HEIGHT);
    EACH_ROW(r) out[r] = sum[r];
#else
    vector total[ROWS];
    int pending = 0;
    EACH_ROW(r) total[r] = 0.0;
    NO_UNROLL for (int u = 0; u < width; u++) add_line(total, sum, &pending, at + u, ROW_STEP, weights + u, pitch, height);
    EACH_ROW(r) out[r] = total[r] + sum[r];
#endif
}

// The passes of a separable mask take taps in pairs, from both ends inwards. Under -DSYMMETRIC a pair has
// one weight, and an addition, which runs on other execution ports, replaces a multiplication.
INLINE vector with_pair(vector sum, real first_weight, vector first, real last_weight, vector last)
{
#ifdef SYMMETRIC
    return sum + first_weight * (first + last);
#else
    return (sum + first_weight * first) + last_weight * last;
#endif
}

INLINE void start_pairs(vector total[ROWS], vector sum[ROWS], global const real *at, const int step,
                        global const real *weights, int count)
{
    EACH_ROW(r) total[r] = sum[r] = 0.0;
    if (count & 1) EACH_ROW(r) sum[r] = weights[count / 2] * vector_at(at + count / 2 * (step == LANES ? 1 : step) + r * step);
}

// ROWS vectors side by side.
INLINE void pass_across(global real *out, global const real *at, global const real *weights, int width)
{
    vector total[ROWS], sum[ROWS];
    start_pairs(total, sum, at, LANES, weights, width);
    NO_UNROLL for (int start = 0; start < width / 2; start += 16) {
        const int last = width - 1 - start;
#define PAIR_ACROSS(t, first) \
    EACH_ROW(r) sum[r] = with_pair(sum[r], weights[start + t], first, weights[last - (t)], vector_at(at + last - (t) + r * LANES));
#if AVX512
        // An unaligned load takes two cycles, so the first of each pair is shifted out of aligned vectors.
        vector held[ROWS + 1];
        UNROLL for (int r = 0; r <= ROWS; r++) held[r] = ((global const vector *)(at + start))[r];
#define FROM(i, t) i + (t)
#define SHIFTED_PAIR(t)                  \
    if (start + (t) >= width / 2) break; \
    PAIR_ACROSS(t, __builtin_shufflevector(held[r], held[r + 1], EACH_LANE(FROM, t)))
#define FOUR_PAIRS(t) SHIFTED_PAIR(t) SHIFTED_PAIR(t + 1) SHIFTED_PAIR(t + 2) SHIFTED_PAIR(t + 3)
        FOUR_PAIRS(0) FOUR_PAIRS(4) FOUR_PAIRS(8) FOUR_PAIRS(12)
#else
        NO_UNROLL for (int t = 0; t < min_int(16, width / 2 - start); t++) PAIR_ACROSS(t, vector_at(at + start + t + r * LANES))
#endif
        if (start % 64 == 48) add_compensated(total, sum);
    }
    EACH_ROW(r) ((global vector *)out)[r] = total[r] + sum[r];
}

// ROWS vectors, one below the other. Each pair loads one new row at either end. Later terms are `added` to the first.
INLINE void pass_down(vector *out, global const real *at, global const real *weights, int height, int added)
{
    vector total[ROWS], sum[ROWS], upper[ROWS], lower[ROWS];
    start_pairs(total, sum, at, ROW_STEP, weights, height);
    global const real *end = at + (height - 1) * ROW_STEP;
    UNROLL for (int r = 1; r < ROWS; r++) upper[r - 1] = vector_at(at + (r - 1) * ROW_STEP), lower[r] = vector_at(end + r * ROW_STEP);
    NO_UNROLL for (int start = 0; start < height / 2; start += ROWS, at += ROWS * ROW_STEP, end -= ROWS * ROW_STEP) {
        UNROLL for (int t = 0; t < ROWS; t++) {
            if (start + t >= height / 2) goto done;
            upper[(t + ROWS - 1) % ROWS] = vector_at(at + (t + ROWS - 1) * ROW_STEP);
            lower[(ROWS - t) % ROWS] = vector_at(end - t * ROW_STEP);
            EACH_ROW(r) sum[r] = with_pair(sum[r], weights[start + t], upper[(r + t) % ROWS], weights[height - 1 - start - t],
                                           lower[(r + ROWS - t) % ROWS]);
        }
        if (start % 64 == 64 - ROWS) add_compensated(total, sum);
    }
done:
    if (added) EACH_ROW(r) total[r] += out[r];
    EACH_ROW(r) out[r] = total[r] + sum[r];
}

INLINE void convolve(const context *k, global real *scratch, box b, int left, int top, int width, int height,
                     int capacity, int image_height, global const real *weights)
{
    width = FIXED(width, MASK_WIDTH);
    height = FIXED(height, MASK_HEIGHT);
    const int pitch = ROUND_UP(width, 4), rows = ROWS + height - 1;
    slider s = {0, 0};
    for (int y = b.y; y < b.y + b.height && !stopped(k); y += ROWS) {
#ifdef SEPARABLE
        // Each term has a window of its own, and they slide together.
        const int window_step = capacity * ROW_STEP, term_step = pitch + ROUND_UP(height, 4);
        const slider before = s;
        EACH_TERM(t) s = before, slide(&s, scratch + t * window_step, rows, capacity, b.width);
        global const real *first = scratch + s.top * ROW_STEP;
        global real *line = scratch + TERMS * window_step;
        const int line_pitch = PITCH + ROUND_UP(width, LANES);
        for (; s.filled < s.top + rows && !stopped(k); s.filled++) {
            const int row = y - top + s.filled - s.top;
            // Under these rules, the rows beyond an edge are all like the first of them. On a small image they may be most rows.
            if (TERMS == 1 && s.filled > 0 && edge_rule(k) < EDGE_TILE && (row < 0 || row > image_height)) {
                global vector *to = (global vector *)(scratch + s.filled * ROW_STEP);
                NO_UNROLL for (int i = 0; i < ROW_STEP / LANES; i++) to[i] = to[i - ROW_STEP / LANES];
                continue;
            }
            fill_row(k, line, line_pitch, b.x - left, row, b.width + width - 1);
            NO_UNROLL for (int c = 0; c < PLANES; c++)
                EACH_TERM(t)
                    NO_UNROLL for (int x = 0; x < b.width; x += ROWS * LANES)
                        pass_across(scratch + t * window_step + s.filled * ROW_STEP + c * PITCH + x,
                                    line + c * line_pitch + x, weights + t * term_step, width);
        }
#else
        global const real *first = slide_to(k, &s, scratch, box_of(b.x - left, y - top, b.width + width - 1, rows), capacity);
#endif
        NO_UNROLL for (int x = 0; x < b.width; x += LANES) {
            vector out[PLANES][ROWS];
            NO_UNROLL for (int c = 0; c < PLANES; c++)
#ifdef SEPARABLE
                EACH_TERM(t)
                    pass_down(out[c], first + t * window_step + c * PITCH + x, weights + t * term_step + pitch, height, t);
#else
                sum_down(out[c], first + c * PITCH + x, weights, pitch, width, height);
#endif
            NO_UNROLL for (int r = 0; r < min_int(ROWS, b.y + b.height - y); r++) {
                pixel p = flat_pixel(0.0);
                UNROLL for (int c = 0; c < PLANES; c++) p = with_plane(p, c, COLOURS, out[c][r]);
                store(k, b.x + x, y + r, p);
            }
        }
    }
}
