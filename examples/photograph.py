"""Sharpens a photograph and writes it beside the original. Usage: python examples/photograph.py OUTPUT.png"""

import sys

from PIL import Image
from skimage import data

from magickcl import CLConvolve

photograph = Image.fromarray(data.astronaut())
sharpen = CLConvolve([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])

pair = Image.new("RGB", (2 * photograph.width, photograph.height))
pair.paste(photograph)
pair.paste(photograph.filter(sharpen), (photograph.width, 0))
pair.save(sys.argv[1])

print(sharpen.explain(photograph))
print(f"Wrote {sys.argv[1]}")
