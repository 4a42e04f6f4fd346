"""Reads a sequential ESIM checkpoint without torch or transformers."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from tokenizers import Tokenizer

from ..data.encoding import disable_padding_and_truncation
from .graph_cache import load_graphs
from .graphs import EMBEDDINGS, Architecture, Graphs
from .model_info import ModelInfo

WEIGHTS_FILE = "model.safetensors"


@dataclass
class Checkpoint:
    config: dict[str, Any]
    info: ModelInfo
    tokenizer: Tokenizer
    weights: dict[str, np.ndarray]
    graphs: Graphs


def read_checkpoint(name: str) -> Checkpoint | None:
    """Returns None unless `name` is a valid sequential ESIM. transformers loads other models, and reports errors."""
    with suppress(Exception):  # the Hub client, safetensors and tokenizers raise many types, the last a bare Exception
        config = json.loads(_locate_file(name, "config.json").read_bytes())
        if (config["model_type"], config.get("variant", "sequential")) != ("esim", "sequential"):
            return None
        tokenizer = read_tokenizer(_locate_file(name, "tokenizer.json"))
        tensors = safetensors.deserialize(_locate_file(name, WEIGHTS_FILE).read_bytes())
        weights = {key: _to_float32(**tensor) for key, tensor in tensors}
        if _is_valid_tokenizer(tokenizer, config) and _is_valid_model(weights, config):
            graphs = load_graphs(Architecture.from_config(config))
            if weights.keys() == graphs.get_tensor_names(config):
                return Checkpoint(config, ModelInfo.from_config(config, "onnx"), tokenizer, weights, graphs)
    return None


def read_tokenizer(path: Path) -> Tokenizer:
    return disable_padding_and_truncation(Tokenizer.from_file(str(path)))


def _locate_file(name: str, file_name: str) -> Path:
    if Path(name).exists():
        return Path(name, file_name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, file_name))


def _to_float32(dtype: str, shape: list[int], data: bytes) -> np.ndarray:
    if dtype == "BF16":  # numpy lacks this type, which is the upper half of a float32
        return (np.frombuffer(data, "<u2").astype("<u4") << 16).view("<f4").reshape(shape)
    return np.frombuffer(data, {"F16": "<f2", "F32": "<f4"}[dtype]).astype("<f4", copy=False).reshape(shape)


def _is_valid_tokenizer(tokenizer: Tokenizer, config: dict[str, Any]) -> bool:
    special_tokens = tokenizer.encode("", "")
    return (
        special_tokens.type_ids == [0, 0, 1]
        and config.get("sep_token_id") in (None, special_tokens.ids[-1])
        and tokenizer.get_vocab_size() <= config["vocab_size"]
    )


def _is_valid_model(weights: dict[str, np.ndarray], config: dict[str, Any]) -> bool:
    return (
        weights[EMBEDDINGS].shape == (config["vocab_size"], config["embedding_size"])
        and weights["classifier.out_proj.weight"].shape == (len(config["id2label"]), config["hidden_size"])
        and config.get("temperature", 1) > 0
        and config["max_pair_length"] > 0
        and all(np.isfinite(weight).all() for weight in weights.values())
    )
