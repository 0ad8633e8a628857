// What follows a blur: mixing it with the pixel that it was centred on.

INLINE pixel add_centre(pixel sum, pixel centre, real weight)
{
    EACH_COLOUR(i) sum.c[i] += weight * centre.c[i];
    sum.a += weight * centre.a;
    return sum;
}

INLINE vector unsharp_plane(vector blurred, vector value, real amount, real faintest)
{
    const vector detail = value - blurred;
    return vector_abs(detail) < faintest ? value : value + amount * detail;
}

INLINE pixel unsharp_mask(pixel blurred, pixel p, real amount, real faintest, const int weighted)
{
    const vector alpha = unsharp_plane(blurred.a, p.a, amount, faintest);
    // A negative amount can make a transparent pixel visible, which must not show its hidden colour.
    const ivector uncovered = weighted ? (p.a == 0.0) & (alpha > 0.0) : (ivector)0;
    EACH_COLOUR(i) p.c[i] = uncovered ? blurred.c[i] : unsharp_plane(blurred.c[i], p.c[i], amount, faintest);
    p.a = alpha;
    return p;
}
