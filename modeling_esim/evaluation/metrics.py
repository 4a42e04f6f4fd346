"""The scores as an `evaluate` metric. Unlike `evaluate.load`, it needs no network."""

from collections.abc import Sequence
from uuid import uuid4

import datasets
import evaluate
import numpy as np
from transformers import EvalPrediction

from .scores import compute_classification_scores, compute_regression_scores


class PairClassification(evaluate.Metric):
    """Computes `accuracy`, `majority_accuracy` and `macro_f1` from class indices.

    Args:
        keep_in_memory: Whether to write no cache file. The other arguments are also those of `evaluate.Metric`.

    Example:
        >>> from modeling_esim.evaluation.metrics import PairClassification
        >>> PairClassification(keep_in_memory=True).compute(predictions=[0, 1], references=[0, 0])["accuracy"]
        0.5
    """

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(predictions=datasets.Value("int64"), references=datasets.Value("int64"))
        return evaluate.MetricInfo(description="Accuracy and macro-averaged F1", citation="", features=features)

    def _compute(self, predictions: Sequence[int], references: Sequence[int]) -> dict[str, float]:
        return compute_classification_scores(predictions, references)


def compute_metrics(output: EvalPrediction) -> dict[str, float]:
    """For `Trainer(compute_metrics=...)`. A model with one output is scored as a regression.

    Args:
        output: The logits, `[pairs, labels]`, and the labels.

    Returns:
        The scores of `PairClassification`, or the correlations and mean squared error of a regression.

    Example:
        >>> import numpy as np
        >>> from transformers import EvalPrediction
        >>> from modeling_esim.evaluation.metrics import compute_metrics
        >>> compute_metrics(EvalPrediction(np.array([[2.0, 0.0], [0.0, 1.0]]), np.array([0, 1])))["accuracy"]
        1.0
    """
    logits = output.predictions[0] if isinstance(output.predictions, tuple) else output.predictions
    if logits.shape[1] == 1:
        return compute_regression_scores(logits[:, 0], np.ravel(output.label_ids))
    # A unique `experiment_id` keeps concurrent processes from sharing a lock file.
    metric = PairClassification(keep_in_memory=True, experiment_id=uuid4().hex)
    return metric.compute(predictions=logits.argmax(-1), references=output.label_ids)
