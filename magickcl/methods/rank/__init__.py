"""Ranks and modes of rectangular windows."""
