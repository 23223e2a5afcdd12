"""What the public functions accept for a page and for a model."""

import os

from sealseg.errors import InputError
from sealseg.io.models import load_model
from sealseg.model import Model

ModelLike = Model | str | os.PathLike[str] | None


def as_model(model: ModelLike) -> Model:
    """Return a model that is given itself, by its path or as "builtin", which None is too."""
    if isinstance(model, Model):
        return model
    if model is None or isinstance(model, str | os.PathLike):
        return load_model(os.fspath(model or "builtin"))
    raise InputError(f'The model is a {type(model).__name__}. Give a Model, the path of one, or "builtin".')
