"""Pillow's own arithmetic on 8-bit bands, byte for byte. Every band is a colour here, alpha too."""
