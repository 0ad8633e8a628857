"""Histograms of the whole image."""
