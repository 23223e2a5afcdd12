"""What the public functions accept for a page and for a model."""

import os

from sealseg.errors import InputError
from sealseg.imaging.pixels import PageLike, as_rgb
from sealseg.io.models import load_model
from sealseg.model import Model
from sealseg.types import File, Rgb, Segmentation

ModelLike = Model | File | None


def as_model(model: ModelLike) -> Model:
    """Return a model that is given itself, by its path or as "builtin", which None is too."""
    if isinstance(model, Model):
        return model
    if model is None or isinstance(model, str | os.PathLike):
        return load_model(os.fspath(model or "builtin"))
    raise InputError(f'The model is a {type(model).__name__}. Give a Model, the path of one, or "builtin".')


def page_of(page: PageLike, found: Segmentation) -> Rgb:
    """Return the pixels of the page on which these marks were found."""
    rgb = as_rgb(page)
    if not isinstance(found, Segmentation):
        raise InputError(f"The marks are a {type(found).__name__}. Pass what `classify` returned.")
    if rgb.shape[:2] != found.mask.shape:
        raise InputError("The marks were found on another page. Pass the one that was classified.")
    return rgb
