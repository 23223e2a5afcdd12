"""A fitted network, run by ONNX Runtime. `training/networks/` has the layers."""

import os
from typing import Any

import numpy as np

from sealseg import threads
from sealseg.types import Floats


class Network:
    """Call it with named C x H x W inputs for its outputs, likewise."""

    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx
        self._sessions: dict[int, Any] = {}  # by process, since a session's threads do not follow a fork

    def __call__(self, **inputs: Floats) -> list[Floats]:
        return [output[0] for output in self.run(**{name: planes[None] for name, planes in inputs.items()})]

    def run(self, **batches: Floats) -> list[Floats]:
        """Return the outputs for N x C x H x W inputs."""
        if (process := os.getpid()) not in self._sessions:
            self._sessions[process] = self._start()
        return list(self._sessions[process].run(None, batches))

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.onnx,)

    def _start(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the caller imported it before sealseg
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads.count
        options.add_session_config_entry("session.force_spinning_stop", "1")  # frees the cores between pages
        options.enable_mem_pattern = False  # it would plan anew for each size of picture
        return onnxruntime.InferenceSession(self.onnx, options, providers=["CPUExecutionProvider"])


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def softmax(logits: Floats) -> Floats:
    """Return probabilities along the first axis."""
    odds = np.exp(logits - logits.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))
