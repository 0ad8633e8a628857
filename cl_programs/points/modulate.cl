// Brightness, saturation and hue without a round trip through HSL or HSV, at any scale of white.

#include "points/spaces.cl"

// The first two only move the brightest colour to `top` and stretch the others' distances from it.
INLINE pixel modulate(pixel p, real white, real brightness, real saturation, real turn, const int lightness,
                      const int turns, const int keeps_hue, const int colours)
{
    if (colours == 1) {
        p.c[0] *= brightness;
        return p;
    }
    const vector high = brightest(p), low = darkest(p), chroma = high - low;
    vector top = high * brightness, stretch = brightness * saturation;
    if (lightness) {
        // HSL's saturation is chroma over the most chroma that the lightness allows, its `room`.
        const vector sum = high + low, new_sum = sum * brightness;
        const vector room = vector_min(sum, (white - high) + (white - low));
        const vector new_room = vector_min(new_sum, 2.0 * white - new_sum);
        if (keeps_hue) {
            // Out of range the room is smaller than the chroma, or negative, and the formula has a pole.
            const vector excess = vector_max(chroma - room, 0.0);
            stretch = ratio_or_zero(saturation * (vector_max(new_room, 0.0) + excess), vector_max(room, 0.0) + excess);
        } else {
            stretch = ratio_or_zero(saturation * new_room, room);
        }
        top = 0.5 * (new_sum + chroma * stretch);
    }
    if (turns) return from_hue(p, hue_of(p, high, chroma) + turn, top, chroma * stretch);
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = top - (high - p.c[i]) * stretch;
    return p;
}
