"""Warps: where each output pixel lies in the input, and how it is filtered there."""
