"""Pillow's filters."""
