"""A plugin for OCRmyPDF: `ocrmypdf --plugin sealseg.ocrmypdf in.pdf out.pdf`.

OCR sees each page without its seals, and the page itself keeps them. $SEALSEG_MODEL names a model.
"""

import os
from collections.abc import Generator
from functools import cache

from ocrmypdf import hookimpl
from PIL import Image

import sealseg

_load_model = cache(sealseg.load_model)


@hookimpl(wrapper=True)
def filter_ocr_image(image: Image.Image) -> Generator[None, Image.Image | None, Image.Image]:
    # Only one plugin's filter would count, and OCRmyPDF has its own, so this one wraps the others.
    filtered = (yield) or image
    found = sealseg.classify(filtered, _load_model(os.environ.get("SEALSEG_MODEL") or "builtin"))
    cleaned = Image.fromarray(sealseg.remove(filtered, found))
    cleaned.info = filtered.info  # its resolution
    return cleaned
