"""Pixels in and out of other libraries. No maths lives here."""
