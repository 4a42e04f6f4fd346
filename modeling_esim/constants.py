"""Paths and names that several packages share."""

from pathlib import Path

PRETRAINED = str(Path(__file__).parent / "pretrained")
ONNX_FILE = "model.onnx"
BACKENDS = ("onnx", "torch")

# Of the zero-shot hypothesis, and of the lowest score at which a claim is supported or one of several labels applies.
DEFAULT_TEMPLATE, DEFAULT_THRESHOLD = "This example is {}.", 0.5
