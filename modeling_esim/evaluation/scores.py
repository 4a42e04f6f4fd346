"""Metrics of predictions against reference classes or values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

CALIBRATION_BIN_COUNT = 15
Z_95 = 1.959964

Numbers = Sequence[float] | np.ndarray


def compute_confusion_matrix(predictions: Numbers, references: Numbers, class_count: int) -> np.ndarray:
    """Returns row counts, `[reference class, predicted class]`."""
    flat_indices = np.asarray(references) * class_count + np.asarray(predictions)
    return np.bincount(flat_indices, minlength=class_count**2).reshape(class_count, class_count)


def compute_class_scores(confusion: np.ndarray) -> list[dict[str, Any]]:
    """Returns precision, recall, F1 and the row count of each class. A ratio whose denominator is 0 is 0."""
    counts = zip(confusion.diagonal().tolist(), confusion.sum(0).tolist(), confusion.sum(1).tolist(), strict=True)
    return [
        {
            "precision": correct_count / max(predicted_count, 1),
            "recall": correct_count / max(reference_count, 1),
            "f1": 2 * correct_count / max(predicted_count + reference_count, 1),
            "rows": reference_count,
        }
        for correct_count, predicted_count, reference_count in counts
    ]


def compute_classification_scores(predictions: Numbers, references: Numbers) -> dict[str, float]:
    """Returns accuracy, the majority-class baseline, and macro F1 over the classes that occur in either argument."""
    classes, indices = np.unique([predictions, references], return_inverse=True)
    confusion = compute_confusion_matrix(indices[0], indices[1], len(classes))
    return {
        "accuracy": float(confusion.trace() / confusion.sum()),
        "majority_accuracy": float(confusion.sum(1).max() / confusion.sum()),
        "macro_f1": float(np.mean([scores["f1"] for scores in compute_class_scores(confusion)])),
    }


def compute_wilson_interval(proportion: float, row_count: int) -> list[float]:
    """Returns the 95% confidence interval of a proportion of `row_count` independent rows."""
    correction = Z_95**2 / row_count
    margin = math.sqrt(correction * proportion * (1 - proportion) + correction**2 / 4)
    return [min(max((proportion + correction / 2 + sign * margin) / (1 + correction), 0.0), 1.0) for sign in (-1, 1)]


def compute_calibration_error(confidences: np.ndarray, is_correct: np.ndarray) -> float:
    """Returns the expected calibration error over `CALIBRATION_BIN_COUNT` confidence bins of equal width."""
    bins = np.minimum((confidences * CALIBRATION_BIN_COUNT).astype(int), CALIBRATION_BIN_COUNT - 1)
    return float(np.abs(np.bincount(bins, weights=confidences - is_correct)).sum() / len(is_correct))


def compute_regression_scores(predictions: Numbers, references: Numbers) -> dict[str, float]:
    """Returns Pearson's and Spearman's correlation, the MSE, and the MSE of predicting the mean of `references`."""
    predictions, references = np.asarray(predictions, float), np.asarray(references, float)
    return {
        "pearson": _compute_correlation(predictions, references),
        "spearman": _compute_correlation(compute_ranks(predictions), compute_ranks(references)),
        "mse": float(np.mean((predictions - references) ** 2)),
        "mean_baseline_mse": float(references.var()),
    }


def compute_ranks(values: np.ndarray) -> np.ndarray:
    """Returns ascending ranks from 1. Tied values get their mean rank."""
    _, indices, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[indices]


def _compute_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Returns 0 if either argument is constant."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0
