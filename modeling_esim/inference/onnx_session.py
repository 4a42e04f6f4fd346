"""An ONNX Runtime session that can be pickled and forked."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

# Unless this is set before the import, ONNX Runtime stores a device id and sends usage events to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

# More threads than this would wait for the GIL.
MAX_THREADS = 16


class Session:
    """Runs on the calling thread, and so has no thread pool that a fork could lose."""

    def __init__(self, model: bytes, options: onnxruntime.SessionOptions | None = None) -> None:
        options = options or onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would store a plan for each combination of input shapes
        options.log_severity_level = 4  # errors are raised as well
        self.model = model
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self.model,)

    def run(self, **inputs: np.ndarray) -> np.ndarray:
        return self.session.run(None, inputs)[0]


def fold_constants(model: bytes, output_path: Path) -> None:
    """Writes the model with only those optimizations applied that suit any processor and add no custom operator."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(output_path)
    Session(model, options)


def get_thread_count() -> int:
    """`OMP_NUM_THREADS`, which PyTorch obeys and Ray sets for each worker, or else the number of usable cores."""
    if (requested := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(requested):
        return int(requested)
    return min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, MAX_THREADS)
