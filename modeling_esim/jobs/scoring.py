"""What a job needs from a model, and which of the model's labels it reads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..data.encoding import Pair, iter_chunks
from ..data.label_hints import format_labels, parse_negation
from ..data.labels import get_label_key
from ..errors import InputError
from .inputs import validate_probability

ENTAILMENT_NAMES = ("entailment", "entails", "entailed", "supports", "supported")
CONTRADICTION_NAMES = ("contradiction", "contradicts", "contradicted", "refutes", "refuted")
# The names of a positive class, in order of preference.
POSITIVE_NAMES = (*ENTAILMENT_NAMES, "1", "label_1", "true", "yes", "match", "relevant", "duplicate", "positive")
MIN_PROBABILITY = 1e-7
# Added to the log-odds of a label or a candidate for complete word overlap, and proportionally less for less.
OVERLAP_WEIGHT = 3.0
# These bound the memory of one call of `score_pairs`. A pair counts as its characters plus PAIR_OVERHEAD.
CHARACTERS_PER_CALL, PAIR_OVERHEAD = 12_000_000, 100


@dataclass(frozen=True)
class Scorer:
    labels: Sequence[str]
    # Takes pairs and their locations for error messages, and returns `[pairs, labels]`.
    score_pairs: Callable[[Sequence[Pair], Sequence[str]], np.ndarray]
    # Returns the indices of the pairs that are within the model's token limit.
    find_fitting_pairs: Callable[[Sequence[Pair]], list[int]]
    is_regression: bool = False

    def iter_score_rows(
        self,
        premises: Sequence[str],
        premise_locations: Sequence[str],
        hypotheses: Sequence[str],
        hypothesis_locations: Sequence[str],
        both_directions: bool = False,
    ) -> Iterator[np.ndarray]:
        """Yields `[directions, hypotheses, labels]` for each premise. The second direction swaps each pair."""
        hypotheses_size = sum(len(hypothesis) + PAIR_OVERHEAD for hypothesis in hypotheses)
        items = zip(premises, premise_locations, strict=True)
        for chunk in iter_chunks(
            items, lambda item: len(item[0]) * len(hypotheses) + hypotheses_size, CHARACTERS_PER_CALL
        ):
            pairs = [(premise, hypothesis) for premise, _ in chunk for hypothesis in hypotheses]
            locations = [f"{first} with {second}" for _, first in chunk for second in hypothesis_locations]
            if both_directions:
                pairs, locations = pairs + [(second, first) for first, second in pairs], locations * 2
            shape = 1 + both_directions, len(chunk), len(hypotheses), len(self.labels)
            yield from self.score_pairs(pairs, locations).reshape(shape).swapaxes(0, 1)

    def require_entailment_index(self) -> int:
        index = find_label_index(self.labels, ENTAILMENT_NAMES)
        if index is None or self.is_regression:
            raise InputError(
                f"This job needs a classifier with an entailment label, but the model's labels are "
                f"{format_labels(self.labels)}. Use an NLI model, or rename the label in id2label in its config.json."
            )
        return index


def find_label_index(labels: Sequence[str], names: Sequence[str]) -> int | None:
    """Returns the index in `labels` of the first of `names` that occurs there, in any spelling."""
    keys = list(map(get_label_key, labels))
    return next((keys.index(key) for key in map(get_label_key, names) if key in keys), None)


def find_positive_index(labels: Sequence[str], requested: str | None = None) -> int | None:
    """Returns the index of the label that means a match: `requested`, or one whose name shows it, or None."""
    if requested is not None:
        if (index := find_label_index(labels, [requested])) is None:
            raise InputError(f"positive_label is {requested!r}, but must be one of {format_labels(labels)}.")
        return index
    if len(labels) == 1:
        return 0
    if len(labels) > 2:
        return find_label_index(labels, ENTAILMENT_NAMES)
    return find_label_index(labels, [*filter(None, map(parse_negation, labels)), *POSITIVE_NAMES])


def require_positive_index(labels: Sequence[str], positive_label: str | None) -> int:
    if (index := find_positive_index(labels, positive_label)) is None:
        raise InputError(
            f"Cannot tell which of the labels {format_labels(labels)} is the positive one. "
            "Name it with --positive_label (in Python, positive_label=)."
        )
    return index


def find_threshold_index(labels: Sequence[str], threshold: float | None, positive_label: str | None) -> int | None:
    """Validates `threshold`, and returns the index of the label that it applies to, or None without a threshold."""
    if threshold is None:
        if positive_label is not None:
            raise InputError(f"positive_label is {positive_label!r}, but applies only with a threshold.")
        return None
    validate_probability(threshold, "threshold")
    if len(labels) < 2:
        raise InputError(f"threshold is {threshold}, but the model has one output, and a threshold requires classes.")
    return require_positive_index(labels, positive_label)


def apply_threshold(scores: np.ndarray, is_positive_label: np.ndarray, threshold: float) -> np.ndarray:
    """Returns each row's most probable label: a positive one if their sum reaches `threshold`, otherwise another."""
    is_accepted = scores[:, is_positive_label].sum(1, keepdims=True) >= threshold
    return np.where(is_positive_label == is_accepted, scores, -1).argmax(1)


def compute_log_odds(probabilities: ArrayLike) -> np.ndarray:
    clipped = np.clip(probabilities, MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    return np.log(clipped) - np.log1p(-clipped)
