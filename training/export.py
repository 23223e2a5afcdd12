"""A trained network as an ONNX file, with 8-bit weights where those do no harm."""

import copy
import io
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from training.data.corpus import Split
from training.generator.rng import Rng
from training.networks.layers import Network
from training.tasks.task import Task

# A tile that is darker, such as a desk or a photo, would widen the ranges, at the cost of ordinary pages.
MAX_DARKNESS = 0.12


def to_onnx(network: Network) -> bytes:
    network, file = copy.deepcopy(network).cpu().eval(), io.BytesIO()
    examples = tuple(torch.zeros(1, n, 64 // stride, 64 // stride) for n, stride in network.inputs.values())
    free = {name: {2: f"{name} rows", 3: f"{name} columns"} for name in (*network.inputs, *network.outputs)}
    if network.takes_batches:
        free = {name: axes | {0: "batch"} for name, axes in free.items()}
    with warnings.catch_warnings(action="ignore"):  # the newer exporter needs another package, and is slow
        torch.onnx.export(
            network, examples, file, input_names=list(network.inputs), output_names=list(network.outputs),
            dynamic_axes=free, opset_version=17, dynamo=False,
        )  # fmt: skip
    return file.getvalue()


class _Inputs(quantization.CalibrationDataReader):
    """The examples on which the range of each layer's values is measured."""

    def __init__(self, task: Task, split: Split, batches: int) -> None:
        examples = (each for n in range(batches) for each in task.batch(Rng(f"ranges {n}"), split))
        self._inputs: Iterator[dict[str, np.ndarray]] = (
            {name: np.float32(planes[None]) for name, planes in zip(task.network.inputs, each, strict=False)}
            for each in examples
            if each[0].mean() < MAX_DARKNESS
        )

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def quantized(exact: bytes, task: Task, split: Split, batches: int) -> bytes:
    """Return a network with 8 bits in all but its `float_layers`, which makes it about twice as fast."""
    kept, model = task.network.float_layers, onnx.load_from_string(exact)
    if kept is None:
        return exact
    # A node's name is the path of its layer. Those of the network itself have none, and stay as they are.
    paths = {node.name: node.name.split("/")[1:-1] for node in model.graph.node}
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            file := Path(folder, "quantized.onnx"),
            _Inputs(task, split, batches),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=[name for name, path in paths.items() if not path or set(path) & set(kept)],
            quant_format=quantization.QuantFormat.QOperator,  # it loads faster than the default form
            per_channel=True,
            reduce_range=True,  # or processors without VNNI would overflow
            activation_type=quantization.QuantType.QUInt8,
            # The mean of each example's range, since the widest of all costs ordinary pages their precision.
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
        )
        return file.read_bytes()
