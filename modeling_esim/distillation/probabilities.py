"""Collects a teacher's probabilities for each training row, in the order of the task's classes."""

import numpy as np
import torch
from transformers import TrainingArguments

from ..data.labels import LabelledPairs, get_label_key
from ..data.tasks import Task
from ..errors import InputError
from .teacher import Teacher


def get_stored_probabilities(data: LabelledPairs, task: Task) -> np.ndarray:
    """Returns each row's teacher_scores, or zeros, with shape `(num_rows, num_labels)`."""
    probabilities, class_ids_by_names = np.zeros((len(data.pairs), len(task.names)), np.float32), {}
    for index, scores in enumerate(data.teacher_scores):
        if scores:
            if (names := tuple(scores)) not in class_ids_by_names:
                class_ids_by_names[names] = get_class_ids(list(names), task, f"{data.locations[index]}: teacher_scores")
            probabilities[index, class_ids_by_names[names]] = list(scores.values())
    return probabilities


def compute_teacher_probabilities(
    data: LabelledPairs, task: Task, teacher: Teacher | None, args: TrainingArguments
) -> np.ndarray:
    """Like `get_stored_probabilities`, but `teacher` scores the rows without teacher_scores."""
    probabilities = get_stored_probabilities(data, task)
    if teacher:
        class_ids = get_class_ids(teacher.predictor.labels, task, "--teacher")
        rows = np.flatnonzero(~probabilities.any(1))
        pairs = [data.pairs[row] for row in rows]
        if args.world_size > 1:  # each process scores one shard into the shared cache
            teacher.score_pairs(pairs[args.process_index :: args.world_size], quiet=args.process_index > 0)
            torch.distributed.barrier()
        probabilities[rows[:, None], class_ids] = np.nan_to_num(teacher.score_pairs(pairs))
    return probabilities


def get_class_ids(names: list[str], task: Task, source: str) -> list[int]:
    ids = {get_label_key(name): index for index, name in enumerate(task.names)}
    if task.is_regression or sorted(map(get_label_key, names)) != sorted(ids):
        hint = "Rename the task's labels with --label_map, or pass --teacher_weight 0 to train without a teacher."
        raise InputError(
            f"{source} has the labels {', '.join(names)}, but the task has {', '.join(task.names)}. {hint}"
        )
    return [ids[get_label_key(name)] for name in names]
