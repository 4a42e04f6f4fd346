"""The defaults, checks and loss function that depend on a run's rows."""

import math

import torch
from transformers import IntervalStrategy, SchedulerType

from ..errors import InputError
from .arguments import ESIMTrainingArguments, TeacherArguments
from .loss import DistillationLoss, LabelLoss, compute_class_weights, is_skewed
from .preparation import TrainingInputs

# A small file gets more epochs than the default, so that the run has enough steps.
DEFAULT_EPOCHS, TARGET_STEPS, MAX_EPOCHS = 5, 400, 30
# Early stopping waits for this many epochs, or for this share of the epochs if that is more.
MIN_EPOCHS_WITHOUT_PROGRESS, EPOCH_SHARE_WITHOUT_PROGRESS = 2, 0.25
METRIC_DRIVEN_SCHEDULERS = ("reduce_lr_on_plateau", "greedy")


def resolve_defaults(training: ESIMTrainingArguments, inputs: TrainingInputs) -> None:
    for name in ("balance_classes", "label_smoothing_factor"):
        if inputs.class_counts is None and getattr(training, name):
            raise InputError(f"--{name} requires classes, but the labels are scores. Leave it out.")
    if training.balance_classes is None:
        training.balance_classes = inputs.class_counts is not None and is_skewed(inputs.class_counts)
    _resolve_metric(training, is_regression=inputs.class_counts is None)
    _resolve_evaluation(training, has_validation="validation" in inputs.datasets)
    _resolve_duration(training, len(inputs.datasets["train"]))


def _resolve_duration(training: ESIMTrainingArguments, row_count: int) -> None:
    """By default a run stops early only if no flag sets its length, or lowers its learning rate on a plateau."""
    has_duration = bool(training.num_train_epochs) or training.max_steps > 0
    if not training.num_train_epochs:
        batch_size = training.train_batch_size * training.gradient_accumulation_steps * training.world_size
        epochs = math.ceil(TARGET_STEPS / math.ceil(row_count / batch_size))
        training.num_train_epochs = min(max(epochs, DEFAULT_EPOCHS), MAX_EPOCHS)
    if training.early_stopping_patience is None:
        has_schedule = has_duration or training.max_halvings or training.lr_scheduler_type in METRIC_DRIVEN_SCHEDULERS
        stops_early = training.eval_strategy == "epoch" and training.load_best_model_at_end and not has_schedule
        epoch_count = max(MIN_EPOCHS_WITHOUT_PROGRESS, int(EPOCH_SHARE_WITHOUT_PROGRESS * training.num_train_epochs))
        training.early_stopping_patience = epoch_count if stops_early else 0


def _resolve_metric(training: ESIMTrainingArguments, *, is_regression: bool) -> None:
    choices = ("pearson", "spearman", "mse", "loss") if is_regression else ("accuracy", "macro_f1", "loss")
    default = "macro_f1" if training.balance_classes else choices[0]
    metric = training.metric_for_best_model = training.metric_for_best_model or default
    if metric not in choices:
        raise InputError(f"--metric_for_best_model must be one of {', '.join(choices)}, got {metric}.")
    if training.greater_is_better is None:
        training.greater_is_better = metric not in ("loss", "mse")


def _resolve_evaluation(training: ESIMTrainingArguments, *, has_validation: bool) -> None:
    if not has_validation:
        training.eval_strategy, training.load_best_model_at_end = IntervalStrategy.NO, False
    is_metric_driven = training.lr_scheduler_type in METRIC_DRIVEN_SCHEDULERS
    scheduler_flag = f"--lr_scheduler_type {SchedulerType(training.lr_scheduler_type).value}"
    if is_metric_driven and training.max_halvings:
        raise InputError(f"--max_halvings and {scheduler_flag} both lower the learning rate. Leave one out.")
    flags_needing_scores = {
        "--max_halvings": training.max_halvings,
        "--early_stopping_patience": training.early_stopping_patience,
        "--save_strategy best": training.save_strategy == "best",
        "--eval_on_start": training.eval_on_start and not has_validation,
        scheduler_flag: is_metric_driven,
    }
    for flag, is_given in flags_needing_scores.items():
        if is_given and training.eval_strategy == "no":
            raise InputError(f"{flag} needs validation scores. Pass --validation_file, without --eval_strategy no.")
    if is_metric_driven:  # both schedulers assume that a lower score is better
        mode = "max" if training.greater_is_better else "min"
        training.lr_scheduler_kwargs = {"mode": mode, **(training.lr_scheduler_kwargs or {})}  # type: ignore[dict-item]


def set_loss_function(training: ESIMTrainingArguments, teacher: TeacherArguments, inputs: TrainingInputs) -> None:
    """Replaces the model's own loss if the run has a teacher's scores, class weights or label smoothing."""
    model, counts = inputs.initial.model, inputs.class_counts
    loss = LabelLoss(label_smoothing=training.label_smoothing_factor)
    if training.balance_classes and counts is not None and counts.any():
        loss.class_weights = torch.from_numpy(compute_class_weights(counts)).to(training.device)
        inputs.log_messages.append(
            f"The largest class has {counts.max() / counts.sum():.0%} of the labelled rows. Rare classes get more "
            f"weight, and {training.metric_for_best_model} chooses the checkpoint."
        )
    if "train_teacher_scored" in inputs.statistics:
        model.loss_function = DistillationLoss(teacher.teacher_weight, teacher.teacher_temperature, loss)
    elif training.balance_classes or training.label_smoothing_factor:
        model.loss_function = loss
