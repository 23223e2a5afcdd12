from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="session")
def cheque():
    return np.asarray(Image.open(SAMPLES / "cheque.bmp"))


@pytest.fixture(scope="session")
def invoice():
    return np.asarray(Image.open(SAMPLES / "invoice.jpg"))


@pytest.fixture(scope="session")
def truth():
    """The invoice's exact mask."""
    return np.asarray(Image.open(SAMPLES / "invoice.labels.png"))
