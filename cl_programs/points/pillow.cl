// The point stages of Pillow's kernels and blurs.

// A kernel's sum within the rectangle where the kernel fits, and the original outside it.
INLINE pixel inside_border(pixel sum, pixel original, place at, real offset, const int never_negative, int left,
                           int top, int width, int height)
{
    EACH_COLOUR(i) sum.c[i] += offset;
    sum.a += offset;
    if (never_negative) {
        EACH_COLOUR(i) sum.c[i] = vector_max(sum.c[i], 0.0);
        sum.a = vector_max(sum.a, 0.0);
    }
    at = moved(at, -left, -top);
    if (at.in_order && at.first >= 0 && at.first <= width - LANES && (uint)at.y < (uint)height) return sum;
    return choose_pixel(within(at, width, height), sum, original);
}

INLINE vector sharpened(vector blurred, vector original, real percent, real threshold, const int in_bytes)
{
    const vector detail = original - blurred;
    vector boost = detail * (percent * 0.01);
    if (in_bytes) {
        // Pillow divides by 100 in integers, towards zero. The small offset keeps rounding errors from crossing a level.
        boost = vector_clamp(boost * (1.0 + 1e-6), -256.0, 256.0);
        boost = to_vector(truncated(boost));
    }
    return vector_abs(detail) <= threshold ? original : original + boost;
}

INLINE pixel add_detail(pixel blurred, pixel original, real percent, real threshold, const int in_bytes)
{
    EACH_COLOUR(i) original.c[i] = sharpened(blurred.c[i], original.c[i], percent, threshold, in_bytes);
    original.a = sharpened(blurred.a, original.a, percent, threshold, in_bytes);
    return original;
}
