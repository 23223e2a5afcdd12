"""The locator with 8-bit weights, which takes two thirds of the time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from training import locating
from training.corpus import Corpus
from training.generator.chance import Dice

BATCHES = 40  # on which the range of each layer's values is measured
# The first layer must see small differences of hue, and the last ones give the SVMs their features.
EXACT = ("/down2/", "/features/", "/centers/", "/boxes/", "/shapes/", "/inks/")


class Tiles(quantization.CalibrationDataReader):
    def __init__(self, corpus: Corpus) -> None:
        pages = corpus.pages()
        batches = (locating.batch(Dice(f"ranges {n}"), pages, corpus.stock) for n in range(BATCHES))
        self._tiles: Iterator[dict[str, np.ndarray]] = (
            {"darkness": planes[None], "position": where[None]}
            for batch in batches
            for planes, where, *_ in batch
        )

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._tiles, None)


def quantize(exact: Path, target: Path, corpus: Corpus) -> None:
    quantization.quantize_static(
        exact,
        target,
        Tiles(corpus),
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
        nodes_to_exclude=[node.name for node in onnx.load(exact).graph.node if node.name.startswith(EXACT)],
        quant_format=quantization.QuantFormat.QOperator,  # it loads faster than the default form
        per_channel=True,
        reduce_range=True,  # or processors without VNNI would overflow
        activation_type=quantization.QuantType.QUInt8,
    )
