"""Stages, fusion, tiling, kernel source and launches."""
