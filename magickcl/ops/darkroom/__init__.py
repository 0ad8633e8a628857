"""Photographic operations, after darktable's modules."""
