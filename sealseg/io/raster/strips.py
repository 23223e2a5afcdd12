"""The samples of a TIFF page, whatever their depth and layout.

Pillow knows every compression, but not every kind of pixel. So it is told that the data is plain gray bytes.
"""

from dataclasses import replace

import numpy as np
from PIL import Image

from sealseg.io.raster.directories import LONG, SHORT, Directory, alone, first_directory
from sealseg.io.raster.encoding import encoded, open_image, samples_of
from sealseg.io.raster.samples import Samples, packed, unpacked

WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, FILL_ORDER = 256, 257, 258, 259, 262, 266
STRIPS, CHANNELS, STRIP_ROWS, STRIP_BYTES, PLANAR, PREDICTOR = 273, 277, 278, 279, 284, 317
TILE_WIDTH, TILE_HEIGHT, TILES, TILE_BYTES = 322, 323, 324, 325
_FAX_OPTIONS = (292, 293)
_FAXES = {2: "tiff_ccitt", 3: "group3", 4: "group4"}
_LOSSLESS = {1: "raw", 5: "tiff_lzw", 8: "tiff_adobe_deflate", 32946: "tiff_adobe_deflate", 32773: "packbits"}
_LOSSLESS |= {34925: "lzma", 50000: "zstd"}
_YCBCR, _DIFFERENCES = 6, 2


def has_plain_samples(tags: Directory) -> bool:
    """Return whether `read_samples` can read a page."""
    plain = tags.number(BITS, 1) in (1, 2, 4, 8, 16) and tags.number(PREDICTOR, 1) <= _DIFFERENCES
    return plain and tags.number(COMPRESSION, 1) in _FAXES | _LOSSLESS and tags.number(PHOTOMETRIC) != _YCBCR


def read_samples(tags: Directory, order: str) -> Samples:
    width, bits, channels = tags.number(WIDTH), tags.number(BITS, 1), tags.number(CHANNELS, 1)
    planes = channels if tags.number(PLANAR) == 2 else 1
    channels //= planes
    tiled = TILES in tags.entries
    span = tags.number(TILE_WIDTH) if tiled else width  # of the rows that were compressed
    across, stride = -(-width // span), -(-span * channels * bits // 8)
    fax = tags.number(COMPRESSION) in _FAXES
    kept = (HEIGHT, COMPRESSION, FILL_ORDER, STRIP_ROWS, TILE_HEIGHT, *_FAX_OPTIONS)
    layers = []
    for plane in range(planes):
        gray = replace(
            tags, entries={tag: tags.entries[tag] for tag in kept if tag in tags.entries}, children={}
        )
        gray.set(BITS, SHORT, 1 if fax else 8)
        gray.set(PHOTOMETRIC, SHORT, 1)
        gray.set(WIDTH, LONG, across * (span if fax else stride))
        if tiled:
            gray.set(TILE_WIDTH, LONG, span if fax else stride)
        for tag in {STRIPS, STRIP_BYTES, TILES, TILE_BYTES}.intersection(tags.entries):
            gray.set(tag, tags.entries[tag].type, np.array_split(tags.entries[tag].values, planes)[plane])
        rows = samples_of(open_image(alone(gray), "TIFF", limited=False))
        samples = rows if fax else unpacked(rows.reshape(-1, stride), span, channels, bits, order)
        if tags.number(PREDICTOR) == _DIFFERENCES and tags.number(COMPRESSION, 1) not in (1, 32773):
            samples = samples.cumsum(axis=1, dtype=samples.dtype)
        layers.append(samples.reshape(len(rows), -1, channels)[:, :width])
    return np.concatenate(layers, axis=2)


def write_samples(samples: Samples, bits: int, compression: int, order: str) -> Directory:
    """Return a page with these samples in strips. Of its tags, only those of its coding are true."""
    differences = bits >= 8 and samples.shape[2] > 1 and compression in (5, 8, 32946)  # they pack far better
    if differences:
        samples = np.diff(samples, axis=1, prepend=samples.dtype.type(0))
    rows = samples[..., 0] > 0 if compression in _FAXES else packed(samples, bits, order)
    tags = first_directory(
        encoded(Image.fromarray(rows), "TIFF", compression=(_FAXES | _LOSSLESS)[compression])
    )
    if differences:
        tags.set(PREDICTOR, SHORT, _DIFFERENCES)
    return tags
