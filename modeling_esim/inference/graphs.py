"""The traced ONNX graphs of the sequential model: an encoder for sentences and a comparer for encoded pairs.

They contain no weights and no sizes, so all checkpoints of one `Architecture` share them, and a checkpoint never
supplies a graph of its own. This module does not import the onnx package, which takes most of a second.
"""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np

GRAPH_DIRECTORY = Path(__file__).with_name("graph_files")
WEIGHT_NAMES_FILE = "weight_names.json"
# ONNX's LSTM operator takes its size as an attribute, which cannot be computed from the weights.
HIDDEN_SIZE_PLACEHOLDER = 2**31 - 3
EMBEDDINGS, TEMPERATURE = "esim.embeddings.weight", "temperature"


class Architecture(NamedTuple):
    """The fields of `ESIMConfig` that change the graphs, with their defaults."""

    encoder_type: str = "lstm"
    composer_type: str = "lstm"
    pooling: str = "mean_max"
    difference_and_product: bool = True
    premise_attention: bool = True
    hypothesis_attention: bool = True
    word_shortcut: bool = False

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Architecture":
        return cls(**{name: config[name] for name in cls._fields if name in config})


PACKAGED_GRAPHS = {
    Architecture(): GRAPH_DIRECTORY / "default.zip",
    Architecture(word_shortcut=True): GRAPH_DIRECTORY / "word_shortcut.zip",
}


class Graphs:
    """Reads an archive that `tracing.trace_graphs` created."""

    def __init__(self, archive: bytes) -> None:
        with ZipFile(io.BytesIO(archive)) as file:
            self.files = {name: file.read(name) for name in file.namelist()}
        self.weight_names: dict[str, list[str]] = json.loads(self.files[WEIGHT_NAMES_FILE])

    def get_encoder_tensor_names(self, config: Mapping[str, Any]) -> list[list[str]]:
        """For each encoder of the model, the checkpoint's name of each of `weight_names["encoder"]`."""
        modules = [".lstm."] if config.get("share_encoder", True) else [".lstm.", ".hypothesis_lstm."]
        return [[name.replace(".lstm.", module) for name in self.weight_names["encoder"]] for module in modules]

    def get_tensor_names(self, config: Mapping[str, Any]) -> set[str]:
        """The names of all tensors in a checkpoint with this config."""
        return {EMBEDDINGS}.union(self.weight_names["comparer"], *self.get_encoder_tensor_names(config)) - {TEMPERATURE}

    def get_model(self, graph_name: str, hidden_size: int, *, int8: bool) -> bytes:
        """A serialized `ModelProto` of the graph `"encoder"` or `"comparer"`, in which the weights are undefined."""
        model = self.files[f"{graph_name}.{'int8' if int8 else 'fp32'}.onnx"]
        return model.replace(_encode_varint(HIDDEN_SIZE_PLACEHOLDER), _encode_varint(hidden_size))

    def bind_weights(self, graph_name: str, hidden_size: int, weights: list[np.ndarray], *, int8: bool) -> bytes:
        """The same model with `weights`, in the order of its `weight_names`, as initializers."""
        model = self.get_model(graph_name, hidden_size, int8=int8)
        initializers = []
        for name, weight in zip(self.weight_names[graph_name], weights, strict=True):
            dims = [b"\x08" + _encode_varint(size) for size in weight.shape]
            # The field numbers are those of onnx.proto. A TensorProto has dims, data_type = FLOAT, name and raw_data.
            tensor = [*dims, b"\x10\x01", *_encode_field(8, [name.encode()]), *_encode_field(9, [weight.tobytes()])]
            initializers += _encode_field(5, tensor)
        return b"".join([model, *_encode_field(7, initializers)])  # protobuf merges messages that are concatenated


def _encode_varint(value: int) -> bytes:
    """Always five bytes, which protobuf allows, so that one value can replace another in a serialized message."""
    return bytes([*(value >> shift & 0x7F | 0x80 for shift in (0, 7, 14, 21)), value >> 28])


def _encode_field(number: int, parts: list[bytes]) -> list[bytes]:
    """A length-delimited protobuf field, in parts so that the weights are not copied at each level."""
    return [bytes([number << 3 | 2]), _encode_varint(sum(map(len, parts))), *parts]
