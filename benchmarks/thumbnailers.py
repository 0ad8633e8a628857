"""Four thumbnailers, unedited, with and without `accelerate()`: a rotated 12-megapixel JPEG to one of 800 pixels.

Usage: pip install willow pilkit sorl-thumbnail easy-thumbnails django; python -m benchmarks.thumbnailers
"""

import statistics
import time
from io import BytesIO

import django
from django.conf import settings
from PIL import Image

import magickcl
from benchmarks.accelerate import photograph

SIZE = (800, 800)


def willow(data):
    from willow.image import Image as Willow

    image = Willow.open(BytesIO(data)).auto_orient()
    width, height = image.get_size()
    return image.resize((SIZE[1] * width // height, SIZE[1])).save_as_jpeg(BytesIO()).f.getvalue()


def pilkit(data):
    from pilkit.processors import ResizeToFit, Transpose
    from pilkit.utils import open_image, process_image

    return process_image(open_image(BytesIO(data)), [Transpose(), ResizeToFit(*SIZE)], "JPEG").read()


def sorl(data):
    from sorl.thumbnail.base import ThumbnailBackend
    from sorl.thumbnail.engines.pil_engine import Engine

    engine, options = Engine(), {**ThumbnailBackend.default_options, "format": "JPEG"}
    image = engine.create(engine.get_image(BytesIO(data)), SIZE, options)
    return engine._get_raw_data(image, "JPEG", options["quality"], image_info={})


def easy(data):
    from easy_thumbnails import engine, source_generators

    image = engine.process_image(source_generators.pil_image(BytesIO(data)), {"size": SIZE})
    return engine.save_pil_image(image, filename="small.jpg").read()


def timed(thumbnailer, data):
    start = time.perf_counter()
    return thumbnailer(data), 1e3 * (time.perf_counter() - start)


if __name__ == "__main__":
    settings.configure()
    django.setup()
    exif, file = Image.Exif(), BytesIO()
    exif[0x0112] = 6
    photograph((4000, 3000)).save(file, "JPEG", quality=90, exif=exif)
    for thumbnailer in (willow, pilkit, sorl, easy):
        theirs, ours = [], []
        for _ in range(9):
            theirs.append(timed(thumbnailer, file.getvalue()))
            with magickcl.accelerate(wand=False):
                ours.append(timed(thumbnailer, file.getvalue()))
        assert len({output for output, _ in theirs + ours}) == 1, "the files differ"
        before, after = (statistics.median(time for _, time in runs) for runs in (theirs, ours))
        figures = f"{after:5.0f} / {before:4.0f} ms  {before / after:.1f}×"
        print(f"{thumbnailer.__name__:8} {figures}; first call {ours[0][1]:.0f} ms")
