"""Reads and writes image files, with their depth, frames and metadata."""
