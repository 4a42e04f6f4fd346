"""The properties of a loaded model that do not depend on the library that runs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class ModelInfo:
    """Describes the model of a `Predictor`, as `predictor.info`.

    Args:
        output_labels: The name of each logit. Several may have the same name.
        problem_type: `config.problem_type`.
        max_length: The maximum number of tokens in a pair, special tokens included.
        pad_token_id: The token that pads a batch.
        backend: `"onnx"` or `"torch"`.
        device: The device type, such as `"cpu"` or `"cuda"`.
        has_alignments: Whether `Predictor.explain` works.
        has_trees: Whether the model reads parses, and `Predictor.parse` works.

    Example:
        >>> from modeling_esim import Predictor
        >>> info = Predictor(device="cpu").info
        >>> info.backend, info.max_length, info.has_trees
        ('onnx', 8192, False)
    """

    output_labels: list[str]
    problem_type: str | None
    max_length: int
    pad_token_id: int
    backend: str
    device: str
    has_alignments: bool
    has_trees: bool

    @classmethod
    def from_config(cls, config: Mapping[str, Any], backend: str, device: str = "cpu") -> "ModelInfo":
        """`config` has the fields of config.json, and `max_pair_length` for any type of model."""
        id2label = {int(index): label for index, label in config["id2label"].items()}
        is_esim = config["model_type"] == "esim"
        return cls(
            output_labels=[label for _, label in sorted(id2label.items())],
            problem_type=config.get("problem_type"),
            max_length=config["max_pair_length"],
            pad_token_id=config.get("pad_token_id") or 0,
            backend=backend,
            device=device,
            has_alignments=is_esim,
            has_trees=is_esim and config.get("variant", "sequential") != "sequential",
        )

    @cached_property
    def labels(self) -> list[str]:
        """The distinct label names, in the order of the columns of `Predictor.scores`."""
        return list(dict.fromkeys(self.output_labels))

    @property
    def is_regression(self) -> bool:
        """Whether the scores are raw values instead of probabilities."""
        return self.problem_type == "regression"

    def convert_logits(self, logits: np.ndarray) -> np.ndarray:
        """From `[pairs, outputs]` to the scores, `[pairs, labels]`."""
        if self.is_regression:
            return logits
        if self.problem_type == "multi_label_classification" or logits.shape[1] == 1:
            return np.exp(-np.logaddexp(0, -logits))
        probabilities = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        if self.labels == self.output_labels:
            return probabilities
        return probabilities @ np.equal.outer(self.output_labels, self.labels)  # sums outputs that share a name
