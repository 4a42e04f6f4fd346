"""Computes the report of `esim evaluate`: a model's metrics on labelled pairs."""

import shlex
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import permutations
from typing import Any

import numpy as np

from ..data.label_hints import format_label_map, parse_negation
from ..data.labels import LabelledPairs, get_label_key
from ..data.tasks import Task
from ..errors import InputError
from ..inference.predictor import Predictor
from ..jobs.inputs import validate_probability
from ..jobs.scoring import apply_threshold, find_positive_index, find_threshold_index
from .brackets import compute_bracket_f1
from .ranking import compute_ranking_scores
from .scores import (
    compute_calibration_error,
    compute_class_scores,
    compute_classification_scores,
    compute_confusion_matrix,
    compute_regression_scores,
    compute_wilson_interval,
)
from .thresholds import compute_average_precision, compute_roc_auc, find_threshold

Report = dict[str, Any]

MAX_PERMUTED_CLASSES = 7
MIN_PERMUTATION_GAIN = 0.15


@dataclass
class _ScoredRows:
    task: Task
    class_by_label: np.ndarray  # for each label of the model, the index of its class in `task`
    scores: np.ndarray  # [rows, labels of the model]
    predicted_labels: np.ndarray  # indices of labels of the model
    references: np.ndarray  # indices of classes in `task`, or a regression's target values
    queries: np.ndarray  # the first sentence of each row

    def select(self, mask: np.ndarray) -> "_ScoredRows":
        arrays = (self.scores, self.predicted_labels, self.references, self.queries)
        return _ScoredRows(self.task, self.class_by_label, *(array[mask] for array in arrays))


def evaluate_pairs(
    predictor: Predictor,
    data: LabelledPairs,
    *,
    use_parses: bool,
    by_group: bool,
    positive_label: str | None = None,
    threshold: float | None = None,
    min_precision: float | None = None,
) -> Report:
    """The manual describes the report's fields, and the flags of `esim evaluate` that these arguments stand for."""
    task, class_by_label = _infer_task(predictor, data)
    data = task.filter_labeled(data)
    references = task.encode_targets(data)
    positive_class = _find_positive_class(task, references, positive_label)
    if min_precision is not None:
        _validate_min_precision(min_precision, references, positive_class)
    if threshold is not None:
        positive_class = find_threshold_index(task.names, threshold, positive_label)

    def score_rows(indices: slice) -> list[list[float]]:
        parses = data.parses[indices] if use_parses else None
        return predictor.scores(data.pairs[indices], data.locations[indices], parses=parses).tolist()

    results = data.invalid_rows.map_valid(score_rows, data.locations)
    valid_indices = [index for index, result in enumerate(results) if result is not None]
    data.invalid_rows.require_valid_rows(len(valid_indices))
    data, scores = data.select(valid_indices), np.array([results[index] for index in valid_indices])
    if threshold is None:
        predicted_labels = scores.argmax(1)
    else:
        predicted_labels = apply_threshold(scores, class_by_label == positive_class, threshold)
    queries = np.array([premise for premise, _ in data.pairs], dtype=object)
    rows = _ScoredRows(task, class_by_label, scores, predicted_labels, references[valid_indices], queries)

    report = {**_compute_metrics(rows, positive_class, min_precision), "skipped": data.skipped}
    if (point := report.get("operating_point")) and not task.is_regression:
        is_merged_class = task.names != predictor.labels and positive_class == 1
        point["flags"] = _format_threshold_flags(
            point["threshold"], task.names[0] if is_merged_class else report["positive_label"], invert=is_merged_class
        )
    if not task.is_regression and threshold is None:
        if permutation := _find_better_permutation(report, data, task):
            report["better_label_map"] = permutation
        if len(task.names) < len(class_by_label) and get_label_key(task.names[1]) == "neutral":
            unmerged_references = replace(task, names=predictor.labels).encode_targets(data)
            report["unmerged_accuracy"] = float(np.mean(predicted_labels == unmerged_references))
    if predictor.info.has_trees and (f1 := compute_bracket_f1(predictor, data)) is not None:
        report["bracket_f1"] = f1
    if by_group:
        groups = np.array(data.groups, dtype=object)
        report["by"] = {
            group: _compute_metrics(rows.select(groups == group), positive_class, min_precision)
            for group in sorted(set(data.groups))
        }
    return report


def _infer_task(predictor: Predictor, data: LabelledPairs) -> tuple[Task, np.ndarray]:
    """Returns the task, and for each of the model's labels the index of its class in the task.

    If `data` has "non-entailment", as HANS and RTE do, all labels but "entailment" are merged into one class.
    They are also merged if `data` has only "entailment" and "neutral", as SciTail does.
    """
    is_regression = predictor.info.is_regression or len(predictor.labels) == 1
    task = Task(predictor.labels, is_regression, can_merge=True)
    class_ids, label_indices = task.get_class_ids(), np.arange(len(task.names))
    labels = {get_label_key(label): label for label in dict.fromkeys(data.labels) if label and task.has_label(label)}
    negations = [(parse_negation(label), label) for key, label in labels.items() if key not in class_ids]
    if labels.keys() == {"entailment", "neutral"} and labels.keys() < class_ids.keys():
        negations = [("entailment", task.names[class_ids["neutral"]])]
    for positive_key, negative_label in negations:
        if positive_key in class_ids and not is_regression:
            positive_index = class_ids[positive_key]
            return Task([task.names[positive_index], negative_label]), (label_indices != positive_index).astype(int)
    return task, label_indices


def _find_positive_class(task: Task, references: np.ndarray, positive_label: str | None) -> float | None:
    """Returns the value in `references` that marks a positive row, or None unless the task is binary."""
    if positive_label is not None:
        index = find_positive_index(task.names, positive_label)
        if not task.is_regression:
            return index
    if task.is_regression:
        return float(references.max()) if len(np.unique(references)) == 2 else None
    if len(task.names) != 2:
        return None
    index = find_positive_index(task.names)
    return 1 if index is None else index


def _validate_min_precision(min_precision: float, references: np.ndarray, positive_class: float | None) -> None:
    validate_probability(min_precision, "--min_precision")
    if positive_class is None:
        raise InputError(f"--min_precision {min_precision} requires two classes, or a class in --positive_label.")
    if len(np.unique(references == positive_class)) < 2:
        raise InputError(f"--min_precision {min_precision} requires both positive and negative rows in --input.")


def _format_threshold_flags(threshold: float, label: str, *, invert: bool) -> str:
    """Returns flags that both `esim predict` and `esim evaluate` accept.

    A merged class such as not_entailment is not a label of the model. With `invert`, `label` is the opposite class,
    for which `1 - threshold` divides the rows in the same way.
    """
    if invert:
        threshold = float(1 - Decimal(str(threshold)))  # in floating point, 1 - 0.9 has 16 digits
    return f"--threshold {threshold} --positive_label {shlex.quote(label)}"


def _compute_metrics(rows: _ScoredRows, positive_class: float | None, min_precision: float | None) -> Report:
    if rows.task.is_regression:
        metrics: Report = compute_regression_scores(rows.scores[:, 0], rows.references)
    else:
        metrics = _compute_classification_metrics(rows)
    if positive_class is not None:
        metrics |= _compute_binary_metrics(rows, positive_class, min_precision)
    return {**metrics, "rows": len(rows.references)}


def _compute_classification_metrics(rows: _ScoredRows) -> Report:
    names, references = rows.task.names, rows.references
    predictions = rows.class_by_label[rows.predicted_labels]
    confidences = (rows.scores * (rows.class_by_label == predictions[:, None])).sum(1)
    overall = compute_classification_scores(predictions, references)
    confusion = compute_confusion_matrix(predictions, references, len(names))
    return {
        **overall,
        "accuracy_interval": compute_wilson_interval(overall["accuracy"], len(references)),
        "calibration_error": compute_calibration_error(confidences, predictions == references),
        "classes": dict(zip(names, compute_class_scores(confusion), strict=True)),
        "confusion": {
            name: dict(zip(names, row, strict=True)) for name, row in zip(names, confusion.tolist(), strict=True)
        },
    }


def _compute_binary_metrics(rows: _ScoredRows, positive_class: float, min_precision: float | None) -> Report:
    """Returns no metrics unless there are both positive and negative rows."""
    is_positive = rows.references == positive_class
    if is_positive.all() or not is_positive.any():
        return {}
    class_index = 0 if rows.task.is_regression else int(positive_class)
    scores = rows.scores[:, rows.class_by_label == class_index].sum(1)
    metrics = {
        "positive_label": f"{positive_class:g}" if rows.task.is_regression else rows.task.names[class_index],
        "roc_auc": compute_roc_auc(scores, is_positive),
        "average_precision": compute_average_precision(scores, is_positive),
        **compute_ranking_scores(scores, is_positive, rows.queries),
    }
    if min_precision is not None:
        result = find_threshold(scores, is_positive, min_precision)
        metrics["operating_point"] = {**result, "reaches_min_precision": result["precision"] >= min_precision}
    return metrics


def _find_better_permutation(report: Report, data: LabelledPairs, task: Task) -> dict[str, Any] | None:
    """Returns the --label_map that permutes the classes and its accuracy, if that is far above the report's."""
    if (class_count := len(task.names)) > MAX_PERMUTED_CLASSES:
        return None
    confusion = np.array([list(row.values()) for row in report["confusion"].values()])
    orders = np.array(list(permutations(range(class_count))))
    accuracies = confusion[np.arange(class_count), orders].sum(1) / report["rows"]
    order, accuracy = orders[accuracies.argmax()], float(accuracies.max())
    min_accuracy = max(
        report["accuracy"] + MIN_PERMUTATION_GAIN, report["accuracy_interval"][1], report["majority_accuracy"]
    )
    if accuracy <= min_accuracy:
        return None
    class_ids = task.get_class_ids()
    labels = {get_label_key(label): label for label in dict.fromkeys(filter(None, data.labels))}
    renamings = {label: task.names[order[class_ids[key]]] for key, label in labels.items()}
    return {"flag": format_label_map(data, renamings), "accuracy": accuracy}
