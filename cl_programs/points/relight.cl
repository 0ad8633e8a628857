// Moves a measure of the colours, such as luma, from `level` to `target`, keeping their hue.
//
// Colours within range are scaled by target / level. That has a pole where negative ones cancel the others, and flips
// the hue below zero. So `size` is the measure of their absolute values, and any remainder is added as grey.
INLINE pixel relighted(pixel p, vector level, vector size, vector target)
{
    const vector share = level == size ? 1.0 : level / size, scaled = vector_max(share, 0.0);
    const vector new_size = size > 0.0 ? vector_max((size - scaled * level) + scaled * target, 0.0) : 0.0;
    const vector grey = target - share * new_size;
    // Dividing the colour first keeps a tiny size from overflowing.
    UNROLL for (int i = 0; i < 3; i++) p.c[i] = (size > 0.0 ? p.c[i] / size * new_size : 0.0) + grey;
    return p;
}

INLINE pixel absolute_colours(pixel p)
{
    EACH_COLOUR(i) p.c[i] = vector_abs(p.c[i]);
    return p;
}
