// Brightness, saturation and hue without a round trip through HSL or HSV, at any scale of white.

#include "spaces.cl"

// The first two only move the brightest colour to `top` and stretch the others' distances from it.
INLINE pixel modulate(pixel p, real white, real brightness, real saturation, real turn, const int lightness,
                      const int turns, const int keeps_hue, const int colours)
{
    if (colours == 1) {
        p.c[0] *= brightness;
        return p;
    }
    const lane high = brightest(p), low = darkest(p), chroma = high - low;
    lane top = high * brightness, stretch = brightness * saturation;
    if (lightness) {
        // HSL's saturation is chroma over the room that the lightness leaves for it.
        const lane sum = high + low, new_sum = sum * brightness;
        const lane room = lane_min(sum, (white - high) + (white - low));
        const lane new_room = lane_min(new_sum, 2.0 * white - new_sum);
        if (keeps_hue) {
            // Out of range the room is smaller than the chroma, or negative, and the formula has a pole.
            const lane excess = lane_max(chroma - room, 0.0);
            stretch = ratio_or_zero(saturation * (lane_max(new_room, 0.0) + excess), lane_max(room, 0.0) + excess);
        } else {
            stretch = ratio_or_zero(saturation * new_room, room);
        }
        top = 0.5 * (new_sum + chroma * stretch);
    }
    if (turns) return from_hue(p, hue_of(p, high, chroma) + turn, top, chroma * stretch);
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = top - (high - p.c[i]) * stretch;
    return p;
}
