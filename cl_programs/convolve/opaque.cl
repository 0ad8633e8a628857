// On a CPU, runs the hook `quick`, which doesn't weight by alpha, on blocks whose input is all opaque, and gives
// up on the others.
// -DSELF_CHECKED  the hook itself gives up if what it reads is not opaque

INLINE int is_opaque(const context *k, box part, real min_alpha)
{
    for (int y = part.y; y < part.y + part.height; y++) {
        ivector faint = 0;
        NO_UNROLL for (int x = 0; x < part.width; x += LANES)
            faint |= (load(k, part.x + x, y).a < min_alpha) & (LANE_NUMBERS < part.width - x);
        if (any_of(faint)) return 0;
    }
    return 1;
}

// Output pixel (x, y) reads width × height inputs from (x / step_x - left, y / step_y - top) on.
INLINE void where_opaque(const context *k, global real *scratch, box b, int block_width, int block_height,
                         int image_width, int image_height, int strip_width, int step_x, int step_y, int left, int top,
                         int width, int height, real min_alpha)
{
    const box wanted = overlap(b, k->area);
    const box whole_block = overlap(box_of(b.x, b.y, block_width, block_height), box_of(0, 0, image_width, image_height));
#ifdef SELF_CHECKED
    if (wanted.width < whole_block.width || wanted.height < whole_block.height)
#endif
    {
        const int x = b.x / step_x, columns = (b.x + whole_block.width - 1) / step_x - x + width;
        const int y = b.y / step_y, rows = (b.y + whole_block.height - 1) / step_y - y + height;
        if (!is_opaque(k, box_of(x - left, y - top, columns, rows), min_alpha)) give_up(k);
    }
    NO_UNROLL for (int x = 0; x < wanted.width && !*k->given_up; x += strip_width)
        quick(k, scratch, box_of(wanted.x + x, wanted.y, min_int(strip_width, wanted.width - x), wanted.height));
}
