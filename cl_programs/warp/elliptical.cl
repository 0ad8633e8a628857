// Elliptical weighted averaging: a round filter in the output is an ellipse in the input, at the position that the
// hook `mapping` gives. Each lane reads the parallelogram round its ellipse row by row, in runs of PATCH pixels.
//
// -DSERIES     the filter is a polynomial of so many terms in the squared radius; otherwise two cubics in the radius
// -DMAGICK     has ImageMagick's accidents: weights in steps, and bilinear pixels where alpha sums to nothing
// -DNEAR_TAPS  the most rows, and pixels of a row, that an ellipse on the image reads. Larger ones are sampled.
// -DFAR_TAPS   the same for one that is off it

#include "engine/block_walk.cl"
#include "engine/gather_mappings.cl"

// `q` is the squared radius, which is 1 at the rim.
INLINE vector filter_weight(global const real *terms, vector q)
{
#ifdef MAGICK
    q = vector_floor(q * 1024.0) * (1.0 / 1024);
#endif
#ifdef SERIES
    const vector t = 2.0 * q - 1.0;
    vector sum = terms[0];
    UNROLL for (int i = 1; i < SERIES; i++) sum = sum * t + terms[i];
    return sum;
#else
    const vector r = vector_sqrt(q);
    const vector inner = (terms[0] * r + terms[1]) * q + (terms[2] * r + terms[3]);
    const vector outer = (terms[4] * r + terms[5]) * q + (terms[6] * r + terms[7]);
    return r < terms[8] ? inner : outer;
#endif
}

typedef struct {
    vector reach, height;  // to the sides of its bounding box
    vector width, slant;   // half of its middle row, and how far the rows' centres move from one to the next
} ellipse;

// The image of a disc under the Jacobian J, with neither axis shorter than the disc's, so that an enlargement still
// interpolates. The squared axes are the eigenvalues of JJᵀ.
INLINE ellipse footprint(position p, real support)
{
    // MAX_STRETCH of methods/warp/elliptical.py. It keeps the products finite and the taps within an int.
    const vector limit = 0x1p22;
    const vector a = vector_clamp(p.xx, -limit, limit), b = vector_clamp(p.xy, -limit, limit);
    const vector c = vector_clamp(p.yx, -limit, limit), d = vector_clamp(p.yy, -limit, limit);
    const vector xx = a * a + b * b, xy = a * c + b * d, yy = c * c + d * d, area = a * d - b * c;
    const vector gap = vector_sqrt((xx - yy) * (xx - yy) + 4.0 * xy * xy), major = 0.5 * (xx + yy + gap);
    // A rotation's rounding must not cost it another row and run.
    const ivector round = major <= 1.0 + (sizeof(real) == 8 ? 1e-12 : 1e-6);
    const vector minor = round ? 1.0 : area * area / major;
    const vector kept = round ? 0.0 : minor < 1.0 ? (major - 1.0) / (major - minor) : (vector)(1.0);
    const vector added = minor < 1.0 || round ? 1.0 - kept * minor : 0.0, tall = kept * yy + added;
    const vector per_tall = 1.0 / tall, product = round ? 1.0 : major * vector_max(minor, 1.0);
    const ellipse e = {support * vector_sqrt(kept * xx + added), support * vector_sqrt(tall),
                       support * vector_sqrt(product * per_tall), kept * xy * per_tall};
    return e;
}

INLINE vector rounded_up(vector x) { return -vector_floor(-x); }

INLINE int largest(vector counts)
{
    const int_parts parts = {VECTOR_OF(int, counts)};
    int found = 0;
    UNROLL for (int i = 0; i < LANES; i++) found = max_int(found, parts.at[i]);
    return found;
}

// `count` rows or runs, `step` apart, after skipping `skip`. Past the limit, half that many are spread evenly.
typedef struct { vector count, step, skip; } sampling;

INLINE sampling sampled(vector count, vector limit)
{
    sampling s = {count, (vector)(1.0), (vector)(0.0)};
    if (any_of(count > limit)) {
        s.step = count > limit ? rounded_up(2.0 * count / limit) : 1.0;
        s.count = rounded_up(count / s.step);
        s.skip = vector_floor(0.5 * (count - 1.0 - (s.count - 1.0) * s.step));
    }
    return s;
}

INLINE ints clamped_ints(ints i, int last) { return i < 0 ? 0 : i > last ? last : i; }

// Where the edge repeats, a run is moved onto the image and its weights follow their pixels. That is several times
// quicker than fetching by the edge rule.
INLINE void move_inside(frame image, ints *x, ints *y, vector weights[PATCH])
{
    const ints wanted = *x, start = clamped_ints(wanted, max_int(0, image.image_width - PATCH));
    *x = start;
    *y = clamped_ints(*y, image.image_height - 1);
    if (!any_negative(start != wanted)) return;
    vector moved[PATCH];
    UNROLL for (int t = 0; t < PATCH; t++) moved[t] = 0.0;
    UNROLL for (int t = 0; t < PATCH; t++) {
        const ivector place = VECTOR_OF(integer, clamped_ints(wanted + t - start, PATCH - 1));
        UNROLL for (int to = 0; to < PATCH; to++) moved[to] += place == to ? weights[t] : 0.0;
    }
    UNROLL for (int t = 0; t < PATCH; t++) weights[t] = moved[t];
}

#if defined(MAGICK) && PLANES > COLOURS
INLINE pixel bilinear_at(const context *k, SCRATCH real *scratch, position p)
{
    batch fetched;
    pixel sum = flat_pixel(0.0), taps[PATCH];
    NO_UNROLL for (int row = 0; row < 2; row++) {
        aim(k, &fetched, 0, p.x, p.y + row);
        fetch(k, scratch, &fetched, 1, 0);
        patch_row(k, scratch, &fetched, 0, 0, taps);
        const vector weight = row ? p.down : 1.0 - p.down;
        EACH_COLOUR(i) sum.c[i] += weight * vector_mix(taps[0].c[i], taps[1].c[i], p.across);
        sum.a += weight * vector_mix(taps[0].a, taps[1].a, p.across);
    }
    return sum;
}
#endif

INLINE pixel elliptical_mean(const context *k, SCRATCH real *scratch, position p, real support,
                             global const real *terms, long ahead)
{
    ellipse e = footprint(p, support);
    const real half_width = 0.5 * (k->in[0].at.image_width - 1), half_height = 0.5 * (k->in[0].at.image_height - 1);
    const vector beyond_x = vector_abs(VECTOR_OF(real, p.x) + p.across - half_width) - half_width;
    const vector beyond_y = vector_abs(VECTOR_OF(real, p.y) + p.down - half_height) - half_height;
    const ivector beside = beyond_x > e.reach, above = beyond_y > e.height;
    // An ellipse that holds only fill reads nothing, and one that holds only copies of a corner reads one.
    const ivector filled = edge_rule(k) == EDGE_FILL ? beside | above : (ivector)(0);
    if (!any_of(~filled)) return edge_fill(k);
    if (edge_rule(k) == EDGE_REPEAT) {
        const ivector corner = beside & above;
        e.width = corner ? 0.5 : e.width;
        e.height = corner ? 0.5 : e.height;
        p.across = corner ? 0.0 : p.across;
        p.down = corner ? 0.0 : p.down;
    }
    // Near a horizon, long ellipses reach the image from far away, and there are too many of those to read in full.
    const ivector far = beside | above | (vector_max(beyond_x, beyond_y) > 2.0 * (half_width + half_height + 1.0));
    const vector limit = far ? (vector)((real)FAR_TAPS) : (real)NEAR_TAPS;
    const sampling rows = sampled(filled ? 0.0 : rounded_up(2.0 * e.height), limit);
    const sampling runs = sampled(filled ? 0.0 : rounded_up(e.width * (2.0 / PATCH)), limit * (1.0 / PATCH));
    const vector top = vector_floor(p.down - e.height) + 1.0 + rows.skip;
    const vector per_width = 1.0 / e.width, per_height = 1.0 / e.height;

    const int all_taps = largest(filled ? 0.0 : runs.step > 1.0 ? (real)PATCH * runs.count : rounded_up(2.0 * e.width));
    const int all_runs = (all_taps + PATCH - 1) / PATCH, all_rows = largest(rows.count);
    batch fetched;
    int rows_of[FETCH_BATCH];
    vector tap_weights[FETCH_BATCH][PATCH], weights = 0.0, row_weights = 0.0;
    pixel sum = flat_pixel(0.0), row_sum = sum;
    int row = 0, run = 0, summing = 0;
    while (row < all_rows && !stopped(k)) {
        int count = 0;
        NO_UNROLL for (; count < FETCH_BATCH && row < all_rows; run = run + 1 < all_runs ? run + 1 : 0, row += !run) {
            const ivector wanted = ((real)row < rows.count) & ((real)run < runs.count);
            const vector dy = wanted ? top + (real)row * rows.step : 0.0, v = dy - p.down, middle = p.across + v * e.slant;
            const vector left = vector_floor(middle - e.width) + 1.0;
            const vector dx = wanted ? left + (real)PATCH * (runs.skip + (real)run * runs.step) : 0.0;
            const vector square = wanted ? (v * per_height) * (v * per_height) : 1.0, first = (dx - middle) * per_width;
            // A row's last run often lies in the parallelogram's corner, past every lane's ellipse.
            if (run && !any_of(vector_max(first, 0.0) * first + square < 1.0)) continue;
            const int n = FETCH_BATCH > 1 ? count : 0;
            UNROLL for (int t = 0; t < PATCH; t++) {
                const vector u = first + (real)t * per_width, q = u * u + square;
                tap_weights[n][t] = 0.0;
                if (PATCH * run + t < all_taps) tap_weights[n][t] = q < 1.0 ? filter_weight(terms, q) : 0.0;
            }
            ints x = p.x + VECTOR_OF(int, dx), y = p.y + VECTOR_OF(int, dy);
            if (edge_rule(k) == EDGE_REPEAT) move_inside(k->in[0].at, &x, &y, tap_weights[n]);
            aim(k, &fetched, n, x, y);
            rows_of[n] = row;
            count++;
        }
        if (!count) break;
        fetch(k, scratch, &fetched, count, ahead);
        EACH_IN_BATCH(n, count) {
            // Rows are summed apart, which keeps the rounding of a large ellipse small.
            if (rows_of[n] != summing) {
                sum = pixel_sum(sum, row_sum);
                weights += row_weights;
                row_sum = flat_pixel(0.0);
                row_weights = 0.0;
                summing = rows_of[n];
            }
            pixel taps[PATCH];
            patch_row(k, scratch, &fetched, n, 0, taps);
            UNROLL for (int t = 0; t < PATCH; t++) {
                const vector weight = tap_weights[n][t];
                row_weights += weight;
                // A NaN outside the ellipse must stay out.
                UNROLL for (int c = 0; c < PLANES; c++) {
                    const vector before = plane_of(row_sum, c, COLOURS), tap = plane_of(taps[t], c, COLOURS);
                    row_sum = with_plane(row_sum, c, COLOURS, weight != 0.0 ? before + weight * tap : before);
                }
            }
        }
    }
    sum = pixel_sum(sum, row_sum);
    weights += row_weights;
    const vector gain = 1.0 / weights;
    EACH_COLOUR(i) sum.c[i] *= gain;
    sum.a *= gain;
#if defined(MAGICK) && PLANES > COLOURS
    if (any_of(sum.a <= 0.0)) sum = choose_pixel(sum.a <= 0.0, bilinear_at(k, scratch, p), sum);
#endif
    return choose_pixel(filled, edge_fill(k), sum);
}

INLINE void elliptical(const context *k, SCRATCH real *scratch, box b, real support, global const real *terms)
{
    EACH_ROW_OF(b, y) {
        long ahead = 0;
        EACH_STEP_OF(b, x, LANES) {
            place at = place_at(x, y, 0);
            const position p = mapping(at);
#ifdef STRIPS
            at.y += 8;
            if ((x - b.x) % (8 * LANES) == 0) ahead = bytes_between(k, p, mapping(at));
#endif
            store(k, x, y, elliptical_mean(k, scratch, p, support, terms, ahead));
        }
    }
}
