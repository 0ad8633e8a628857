"""Weighted sums of neighbours."""
