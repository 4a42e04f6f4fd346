"""Callbacks that react to validation scores. They keep no state, since every checkpoint has the log of the scores."""

import math
from collections.abc import Callable
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments


class HalveLearningRateCallback(TrainerCallback):
    """The paper's schedule: after an evaluation below the best, restores the best weights and halves the rate."""

    def __init__(self, max_halvings: int, load_best_model: Callable[[], None]) -> None:
        self.max_halvings, self.load_best_model = max_halvings, load_best_model

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        control.should_training_stop |= sum(_find_metric_regressions(args, state)) >= self.max_halvings

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        regressions = _find_metric_regressions(args, state)
        if not any(regressions[-1:]) or state.best_model_checkpoint is None:
            return
        self.load_best_model()
        scheduler = kwargs["lr_scheduler"]
        scheduler.base_lrs = [rate / 2 for rate in scheduler.base_lrs]
        for group in kwargs["optimizer"].param_groups:
            group["lr"] /= 2
        scheduler._last_lr = [group["lr"] for group in kwargs["optimizer"].param_groups]
        if sum(regressions) >= self.max_halvings:
            control.should_training_stop = True


class StopEarlyCallback(TrainerCallback):
    """Stops after `max_count` evaluations in a row in which neither the metric nor the loss has a new best value.

    transformers' `EarlyStoppingCallback` ignores the loss, and would stop a new model that still predicts one class.
    """

    def __init__(self, max_count: int) -> None:
        self.max_count = max_count

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if self._should_stop(args, state):
            control.should_training_stop = True
            control.should_save = args.save_strategy != "no"  # so that a resumed run finds itself finished

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        control.should_training_stop |= self._should_stop(args, state)

    def _should_stop(self, args: TrainingArguments, state: TrainerState) -> bool:
        histories = [_list_scores(args, state), [-loss for loss in _list_logged_values(state, "eval_loss")]]
        return all(scores and scores.index(max(scores)) < len(scores) - self.max_count for scores in histories)


class SaveBestCallback(TrainerCallback):
    """Trainer would lose a best model that is evaluated between two saves."""

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if scores := _list_scores(args, state):
            control.should_save |= scores.index(max(scores)) == len(scores) - 1


def _list_logged_values(state: TrainerState, name: str) -> list[float]:
    return [entry[name] for entry in state.log_history if name in entry and entry["step"] > 0]


def _list_scores(args: TrainingArguments, state: TrainerState) -> list[float]:
    """The metric of each evaluation after step 0, with the sign that makes a higher value better."""
    sign = 1 if args.greater_is_better else -1
    values = _list_logged_values(state, f"eval_{args.metric_for_best_model}")
    return [-math.inf if math.isnan(value) else sign * value for value in values]


def _find_metric_regressions(args: TrainingArguments, state: TrainerState) -> list[bool]:
    scores = _list_scores(args, state)
    return [score < max(scores[: index + 1]) for index, score in enumerate(scores)]
