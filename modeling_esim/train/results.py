"""Calibrates and scores the final model, and warns if it is no better than a constant answer."""

import numpy as np
from transformers import PreTrainedModel, Trainer
from transformers.trainer_utils import EvalLoopOutput

from ..evaluation.calibration import compute_cross_entropy, fit_temperature
from ..evaluation.scores import compute_classification_scores, compute_confusion_matrix, compute_wilson_interval
from ..loading import get_label_names
from .dataset import PairDataset

METRIC_PREFIXES = {"validation": "eval", "test": "test"}


def score_split(
    trainer: Trainer,
    model: PreTrainedModel,
    dataset: PairDataset,
    split: str,
    *,
    calibrate: bool = False,
    cached_output: EvalLoopOutput | None = None,
) -> tuple[dict[str, float], list[str]]:
    """Returns the metrics and the warnings. With `calibrate`, it first sets the model's temperature from `dataset`."""
    config, prefix = model.config, METRIC_PREFIXES[split]
    output = cached_output or trainer.predict(dataset, metric_key_prefix=prefix)
    logits, labels = np.asarray(output.predictions), np.asarray(output.label_ids)
    metrics = {name: value for name, value in (output.metrics or {}).items() if name.startswith(prefix)}
    if config.problem_type == "regression":
        mse, baseline = metrics[f"{prefix}_mse"], metrics[f"{prefix}_mean_baseline_mse"]
        warning = f"does not beat always predicting the mean: its squared error is {mse:.4g}, against {baseline:.4g}"
        warnings = [warning] if mse >= baseline else []
    else:
        warnings = list_class_warnings(logits.argmax(1), labels, get_label_names(config))
        if calibrate:
            config.temperature = fit_temperature(logits, labels)
            if config.variant == "hybrid":  # its loss is that of its submodels, whose logits are not in the output
                return score_split(trainer, model, dataset, split)
            before, after = (compute_cross_entropy(logits / divisor, labels) for divisor in (1, config.temperature))
            metrics[f"{prefix}_loss"] += after - before
    return metrics, [f"On the {split} rows the model {warning}." for warning in warnings]


def list_class_warnings(predictions: np.ndarray, labels: np.ndarray, names: list[str]) -> list[str]:
    """Each warning completes "the model ..."."""
    confusion = compute_confusion_matrix(predictions, labels, len(names)) / len(labels)
    true_shares, predicted_shares = confusion.sum(1), confusion.sum(0)
    majority_predictions = np.full_like(labels, true_shares.argmax())
    scores, baseline = (
        compute_classification_scores(classes, labels) for classes in (predictions, majority_predictions)
    )
    beats_majority = scores["accuracy"] > baseline["accuracy"]
    # Checkpoint selection lifts a useless model a little above the accuracy of its predictions in a random order.
    beats_chance = compute_wilson_interval(scores["accuracy"], len(labels))[0] > true_shares @ predicted_shares
    warnings = []
    if not (beats_majority and beats_chance):
        warnings.append(
            f"does not {'significantly ' * beats_majority}beat the accuracy of always predicting the majority class: "
            f"{scores['accuracy']:.1%} against {baseline['accuracy']:.1%}, with a macro F1 of {scores['macro_f1']:.2f} "
            f"against {baseline['macro_f1']:.2f}"
        )
    if missed_count := np.count_nonzero((true_shares > 0) & (confusion.diagonal() == 0)):
        warnings.append(f"finds no row of {missed_count} of the {np.count_nonzero(true_shares)} classes")
    return warnings
