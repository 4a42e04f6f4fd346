"""Metrics of a positive class's scores over all thresholds. `is_positive` must have both values."""

from itertools import count

import numpy as np

from .scores import compute_ranks


def compute_roc_auc(scores: np.ndarray, is_positive: np.ndarray) -> float:
    """Returns the probability that a positive row scores higher than a negative one. A tie counts half."""
    positive_count, negative_count = is_positive.sum(), (~is_positive).sum()
    return float((compute_ranks(scores)[is_positive].mean() - (positive_count + 1) / 2) / negative_count)


def compute_average_precision(scores: np.ndarray, is_positive: np.ndarray) -> float:
    """Returns the area under the precision-recall curve, without interpolation."""
    _, precisions, recalls = _compute_precision_recall_curve(scores, is_positive)
    return float(np.diff(recalls, prepend=0) @ precisions)


def find_threshold(scores: np.ndarray, is_positive: np.ndarray, min_precision: float) -> dict[str, float]:
    """Returns the `threshold`, `precision` and `recall` with the highest recall that reaches `min_precision`.

    If no threshold reaches it, returns those of the highest precision.
    """
    thresholds, precisions, recalls = _compute_precision_recall_curve(scores, is_positive)
    is_eligible = precisions >= min(min_precision, precisions.max())
    index = int(np.where(is_eligible, recalls, -1).argmax())
    upper = float(thresholds[index])
    lower = float(thresholds[index + 1]) if index + 1 < len(thresholds) else upper - abs(upper)
    return {
        "threshold": _round_midpoint(lower, upper),
        "precision": float(precisions[index]),
        "recall": float(recalls[index]),
    }


def _compute_precision_recall_curve(scores: np.ndarray, is_positive: np.ndarray) -> tuple[np.ndarray, ...]:
    """Returns the distinct scores in descending order, and the precision and recall of accepting each and above."""
    negated_thresholds, indices, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    true_positives = np.bincount(indices, is_positive).cumsum()
    return -negated_thresholds, true_positives / counts.cumsum(), true_positives / true_positives[-1]


def _round_midpoint(lower: float, upper: float) -> float:
    """Returns a short decimal in the middle half of the interval, so that rounding noise moves no score across it."""
    midpoint = (lower + upper) / 2
    candidates = (round(midpoint, digit_count) for digit_count in count(1))
    return next(value for value in candidates if abs(value - midpoint) <= (upper - lower) / 4)
