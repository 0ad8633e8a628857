// Compositing, by the W3C's formulas. Pixels have straight alpha and any white, so nothing is rescaled.

// In the order of _SHARES and _BLENDS in ops/overlay.py.
enum { SHARE_NONE, SHARE_ALL, SHARE_WITHIN, SHARE_WITHOUT };
enum {
    BLEND_NORMAL, BLEND_MULTIPLY, BLEND_SCREEN, BLEND_OVERLAY, BLEND_DARKEN, BLEND_LIGHTEN, BLEND_DIFFERENCE,
    BLEND_EXCLUSION, BLEND_HARD_LIGHT, BLEND_SOFT_LIGHT, BLEND_COLOR_DODGE, BLEND_COLOR_BURN
};

INLINE vector hard_light(vector top, vector base, real white, real per_white)
{
    const real twice = 2.0 * per_white;
    return top <= 0.5 * white ? top * twice * base : white - (white - top) * twice * (white - base);
}

INLINE vector soft_light(vector top, vector base, real per_white)
{
    const vector d = base * per_white, push = top * (2.0 * per_white) - 1.0;
    // The lightest that the base may become, as a multiple of itself.
    const vector max_gain = d <= 0.25 ? (16.0 * d - 12.0) * d + 4.0 : 1.0 / vector_sqrt(d);
    return base + push * base * (push <= 0.0 ? 1.0 - d : max_gain - 1.0);
}

// part / room of white, and at most white.
INLINE vector dodged(vector part, vector room, real white)
{
    return part <= 0.0 ? 0.0 : part >= room ? (vector)(white) : part / room * white;
}

INLINE vector blended(vector top, vector base, real white, real per_white, const int blend)
{
    switch (blend) {
    case BLEND_MULTIPLY: return top * per_white * base;
    case BLEND_SCREEN: return top + base - top * per_white * base;
    case BLEND_OVERLAY: return hard_light(base, top, white, per_white);
    case BLEND_DARKEN: return vector_min(top, base);
    case BLEND_LIGHTEN: return vector_max(top, base);
    case BLEND_DIFFERENCE: return vector_abs(top - base);
    case BLEND_EXCLUSION: return top + base - top * (2.0 * per_white) * base;
    case BLEND_HARD_LIGHT: return hard_light(top, base, white, per_white);
    case BLEND_SOFT_LIGHT: return soft_light(top, base, per_white);
    case BLEND_COLOR_DODGE: return dodged(base, white - top, white);
    case BLEND_COLOR_BURN: return white - dodged(white - base, top, white);
    default: return top;
    }
}

// How much of one image's alpha reaches the result, given the other's.
INLINE vector surviving_alpha(vector own, vector other, real white, real per_white, const int share)
{
    if (share == SHARE_NONE) return 0.0;
    if (share == SHARE_ALL) return own;
    return own * ((share == SHARE_WITHIN ? other : white - other) * per_white);
}

// A weight of 0 selects, so that a hidden NaN or infinity stays hidden.
INLINE vector weighted_pair(vector first, vector first_weight, vector second, vector second_weight)
{
    const vector rest = second_weight != 0.0 ? second * second_weight : 0.0;
    return first_weight != 0.0 ? first * first_weight + rest : rest;
}

// `has_alpha` is the base's. Without it the result is opaque too, which saves the division.
INLINE pixel composite(pixel base, pixel top, real opacity, real white, real per_white, const int top_share,
                       const int base_share, const int blend, const int has_alpha)
{
    const vector cover = top.a * opacity, under = has_alpha ? base.a : (vector)(white);
    const vector from_top = has_alpha ? surviving_alpha(cover, under, white, per_white, top_share) : cover;
    const vector from_base = surviving_alpha(under, cover, white, per_white, base_share);
    pixel p;
    p.a = from_top + from_base;
    if (top_share == SHARE_ALL && base_share == SHARE_ALL) p.a = vector_min(p.a, white);
    vector per_alpha = per_white;
    if (has_alpha) per_alpha = p.a > 1e-37 ? 1.0 / p.a : 0.0;
    EACH_COLOUR(i) {
        vector colour = blended(top.c[i], base.c[i], white, per_white, blend);
        if (blend != BLEND_NORMAL && has_alpha)
            colour = weighted_pair(colour, under * per_white, top.c[i], (white - under) * per_white);
        p.c[i] = weighted_pair(colour, from_top * per_alpha, base.c[i], from_base * per_alpha);
    }
    // Where the overlay is absent, these operators keep the base to the bit, hidden colour too.
    return base_share == SHARE_ALL || base_share == SHARE_WITHOUT ? choose_pixel(cover == 0.0, base, p) : p;
}

// `inside` within a rectangle, and `outside` elsewhere.
INLINE pixel confine(pixel inside, pixel outside, place at, int left, int top, int width, int height)
{
    return choose_pixel(within(moved(at, -left, -top), width, height), inside, outside);
}

INLINE pixel fade(pixel p, real amount)
{
    p.a = vector_max(p.a - amount, 0.0);
    return p;
}
