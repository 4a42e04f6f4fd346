"""The classification and distillation losses, and when classes need weights."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..data.tasks import IGNORE_INDEX

# Classes are skewed if the largest has this share of the rows, or this many times the rows of another class.
SKEWED_SHARE, SKEWED_RATIO = 0.75, 8
# A class with fewer rows is more likely a stray label. It counts as if it had this many.
MIN_CLASS_ROW_COUNT = 10
# With a higher ratio between two rows' weights, single rows would dominate the gradient.
MAX_WEIGHT_RATIO = 100


def is_skewed(class_counts: np.ndarray) -> bool:
    largest, regular_counts = class_counts.max(), class_counts[class_counts >= MIN_CLASS_ROW_COUNT]
    return bool(largest > SKEWED_SHARE * class_counts.sum() or (largest > SKEWED_RATIO * regular_counts).any())


def compute_class_weights(class_counts: np.ndarray) -> np.ndarray:
    """Each class gets the same total weight, within the limits above, and the mean weight of a row is 1."""
    weights = 1 / class_counts.clip(min=max(MIN_CLASS_ROW_COUNT, class_counts.max() / MAX_WEIGHT_RATIO))
    return (weights * class_counts.sum() / (weights @ class_counts)).astype(np.float32)


@dataclass
class LabelLoss:
    """For a model's `loss_function`, which the model applies to each submodel before it adds the parser's loss.

    Trainer's own label smoothing would bypass both steps.
    """

    class_weights: Tensor | None = None
    label_smoothing: float = 0.0

    def __call__(self, labels: Tensor, pooled_logits: Tensor, **kwargs: Any) -> Tensor:
        if not pooled_logits.requires_grad:  # an evaluation
            return F.cross_entropy(pooled_logits, labels)
        return self.compute_row_losses(labels, pooled_logits).mean()

    def compute_row_losses(self, labels: Tensor, logits: Tensor) -> Tensor:
        """Zero for a row without a class."""
        losses = F.cross_entropy(
            logits, labels, ignore_index=IGNORE_INDEX, reduction="none", label_smoothing=self.label_smoothing
        )
        return losses if self.class_weights is None else losses * self.class_weights[labels.clamp(min=0)]


@dataclass
class DistillationLoss:
    """For a model's `loss_function`. A row of training labels is a class, and then the teacher's probabilities."""

    weight: float
    temperature: float
    label_loss: LabelLoss = field(default_factory=LabelLoss)

    def __call__(self, labels: Tensor, pooled_logits: Tensor, **kwargs: Any) -> Tensor:
        if labels.dim() == 1:  # an evaluation
            return F.cross_entropy(pooled_logits, labels)
        label_losses = self.label_loss.compute_row_losses(labels[:, 0].long(), pooled_logits)
        teacher = F.normalize(labels[:, 1:] ** (1 / self.temperature), p=1)  # all zero in a row without scores
        student = (pooled_logits / self.temperature).log_softmax(1)
        teacher_losses = (torch.xlogy(teacher, teacher) - teacher * student).sum(1) * self.temperature**2
        weights = self.weight * teacher.any(1)
        return (weights * teacher_losses + (1 - weights) * label_losses).mean()
