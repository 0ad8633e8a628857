// Linear mixtures of channels.

INLINE pixel weigh_grey(pixel p, real red, real green, real blue)
{
    p.c[0] = red * p.c[0] + (green * p.c[1] + blue * p.c[2]);
    return p;
}

// `rows` is 5 × 6: for each colour and alpha, a weight for each of them and an offset.
INLINE pixel mix_channels(pixel p, global const real *rows, const int colours, const int has_alpha)
{
    pixel q = p;
    UNROLL for (int i = 0; i < 5; i++) {
        vector sum = rows[6 * i + 5];
        UNROLL for (int j = 0; j < 5; j++)
            if (j < 3 || (j == 3 ? colours == 4 : has_alpha)) sum += rows[6 * i + j] * plane_of(p, j, 4);
        q = with_plane(q, i, 4, sum);
    }
    return q;
}
