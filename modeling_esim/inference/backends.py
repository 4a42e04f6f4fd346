"""Selects the library that runs a model, and imports only that one."""

import shutil
from pathlib import Path
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from ..constants import BACKENDS, ONNX_FILE
from ..data.encoding import EncodedPairs
from ..errors import InputError, reraise_as_input_error
from .checkpoint import WEIGHTS_FILE, read_checkpoint
from .model_info import ModelInfo


class Backend(Protocol):
    info: ModelInfo
    tokenizer: Tokenizer

    def compute_logits(self, pairs: EncodedPairs) -> np.ndarray:
        """Returns `[pairs, outputs]`, for one pair or more."""


def open_backend(name: str, *, backend: str | None, device: str | None, dtype: str, int8: bool) -> Backend:
    """The keyword arguments are those of `Predictor`."""
    if backend not in (None, *BACKENDS):
        raise InputError(f"backend is {backend!r}, but must be one of {BACKENDS} or None.")
    torch_options = [f"backend={backend!r}"] if backend == "torch" else []
    torch_options += [f"device={device!r}"] if device not in (None, "cpu") else []

    if Path(name, ONNX_FILE).is_file() and not Path(name, WEIGHTS_FILE).exists():
        if options := torch_options + ["int8=True"] * int8:
            raise InputError(
                f"{name} is an ONNX export, which runs on the CPU in the precision that it was exported with. "
                f"For {options[0]}, pass the checkpoint that it came from."
            )
        from .onnx_backend import ExportBackend

        return ExportBackend(Path(name))

    torch_options += [f"dtype={dtype!r}"] if dtype != "float32" else []
    onnx_option = "int8=True" if int8 else f"backend={backend!r}" if backend == "onnx" else None
    if onnx_option and torch_options:
        raise InputError(f"{onnx_option} selects ONNX Runtime on the CPU, but {torch_options[0]} requires PyTorch.")
    prefers_onnx = onnx_option or not (torch_options or (device is None and _has_gpu()))
    if prefers_onnx and (checkpoint := read_checkpoint(name)):
        from .onnx_backend import CheckpointBackend

        with reraise_as_input_error(f"The weights in {name} do not fit its config.json"):
            return CheckpointBackend(checkpoint, int8=int8)

    from .torch_backend import TorchBackend

    torch_backend = TorchBackend.from_pretrained(name, device, dtype)  # reports what is invalid, if anything
    if onnx_option:
        raise InputError(
            f"{onnx_option} requires a sequential ESIM checkpoint with one {WEIGHTS_FILE} and a BERT-style "
            f"tokenizer.json, but {name} runs only in PyTorch."
        )
    return torch_backend


def _has_gpu() -> bool:
    """Importing torch takes seconds, so it is asked only on a computer that has a GPU driver's tools."""
    if not any(map(shutil.which, ("nvidia-smi", "rocm-smi", "xpu-smi"))):
        return False
    import torch

    return torch.accelerator.is_available()
