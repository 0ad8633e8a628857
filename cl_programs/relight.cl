// Moves a measure of the colours, such as luma, from `level` to `target`, keeping their hue.
//
// Colours within range are scaled by target / level. That has a pole where negative ones cancel the others, and flips
// the hue below zero. So `size` is the measure of their absolute values, and what scaling can't do is added as grey.
INLINE pixel relighted(pixel p, lane level, lane size, lane target)
{
    const lane share = level == size ? 1.0 : level / size, scaled = lane_max(share, 0.0);
    const lane new_size = size > 0.0 ? lane_max((size - scaled * level) + scaled * target, 0.0) : 0.0;
    const lane grey = target - share * new_size;
    // Dividing the colour first keeps a tiny size from overflowing.
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = (size > 0.0 ? p.c[i] / size * new_size : 0.0) + grey;
    return p;
}

INLINE pixel absolute_colours(pixel p)
{
    EACH_COLOUR(i) p.c[i] = lane_abs(p.c[i]);
    return p;
}
