"""`magickcl.accelerate()`: our kernels behind Pillow's and Wand's own methods."""
