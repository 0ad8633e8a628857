"""The blend modes, in the order of the enum in cl_programs/points/overlay.cl."""

BLENDS = (
    *("over", "multiply", "screen", "overlay", "darken", "lighten", "difference", "exclusion"),
    *("hard_light", "soft_light", "color_dodge", "color_burn"),
)
