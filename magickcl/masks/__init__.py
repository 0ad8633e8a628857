"""Convolution masks and morphology kernels, from arrays, ImageMagick's kernel strings and files.

Names are imported on first use, from the list in `__init__.pyi`: a blur needs none of the parsers.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
