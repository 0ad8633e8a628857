"""Minima and maxima over shapes, and what morphology makes of them."""
