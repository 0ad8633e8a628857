// Weighting by alpha (the matte rule): unpremultiplying after a weighted sum, and its equivalents for other filters.

INLINE pixel add_bias(pixel p, real bias)
{
    EACH_COLOUR(i) p.c[i] += bias;
    return p;
}

// From Σ(k·a·c) and Σ(k·a) to straight colour and alpha. `per_opaque` is 1 / (Σk · white).
INLINE pixel divide_by_alpha(pixel p, real white, real per_opaque, real faintest, real rounding, real bias)
{
    // An alpha within rounding error of opaque counts as opaque, so that the colours equal those of an RGB image.
    vector opacity = p.a * per_opaque;
    opacity = vector_abs(opacity - 1.0) <= rounding ? 1.0 : opacity;
    const vector gain = opacity <= faintest ? 0.0 : vector_recip(opacity);
    EACH_COLOUR(i) p.c[i] = p.c[i] * gain + bias;
    p.a = opacity * white;
    return p;
}

INLINE pixel hidden_as_black(pixel p)
{
    EACH_COLOUR(i) p.c[i] = p.a <= 0.0 ? 0.0 : p.c[i];
    return p;
}
