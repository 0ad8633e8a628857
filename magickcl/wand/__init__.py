"""Wand's methods as functions that change an image in place, and an `Image` whose methods use them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
