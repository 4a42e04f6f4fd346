"""Micro-batches, and the private methods of Trainer that are overridden."""

import inspect

import numpy as np
import pytest
import torch
from helpers import add_parses, generate_toy_rows, write_rows
from safetensors.torch import load_file
from transformers import Trainer

from modeling_esim import ESIMForSequenceClassification
from modeling_esim.train.atomic_trainer import AtomicCheckpointTrainer
from modeling_esim.train.dataset import split_by_token_budget
from modeling_esim.train.trainer import ESIMTrainer

# Each private method, and a method of Trainer that calls it.
CALLERS = {
    "_clip_grad_norm": "_run_epoch",
    "_get_grad_norm": "_run_epoch",
    "_load_best_model": "_finalize_training",
    "_save_checkpoint": "_maybe_log_save_evaluate",
    "_get_output_dir": "_save_checkpoint",
    "_save_rng_state": "_save_checkpoint",
}


def test_trainer_still_calls_each_private_override_with_the_same_parameters():
    names = {name for cls in (ESIMTrainer, AtomicCheckpointTrainer) for name in vars(cls) if hasattr(Trainer, name)}
    assert {name for name in names if name.startswith("_") and not name.startswith("__")} == CALLERS.keys()
    for name, caller in CALLERS.items():
        assert f"self.{name}(" in inspect.getsource(getattr(Trainer, caller))
        actual, expected = (list(inspect.signature(getattr(cls, name)).parameters) for cls in (ESIMTrainer, Trainer))
        assert actual == expected


def test_split_by_token_budget():
    groups = split_by_token_budget(np.array([9, 5000, 300, 200, 20, 300, 300, 100]), max_token_count=900)
    assert [group.tolist() for group in groups] == [[1], [2, 5, 6], [3, 7], [4, 0]]


@pytest.mark.parametrize("variant", ["sequential", "hybrid"])
def test_micro_batches_give_the_steps_and_scores_of_unsplit_batches(variant, run_training, tmp_path, monkeypatch):
    shapes, forward = [], ESIMForSequenceClassification.forward

    def record_shape(model, input_ids, labels=None, **inputs):
        shapes.extend([input_ids.shape] * (labels is not None))
        return forward(model, input_ids, labels=labels, **inputs)

    monkeypatch.setattr(ESIMForSequenceClassification, "forward", record_shape)
    rows = [add_parses(row) if index % 3 else row for index, row in enumerate(generate_toy_rows(16))]
    # It has a parse, because a predicted tree of repeated words would depend on the rounding of tied scores.
    rows[6] = add_parses({**rows[6], "premise": "dog runs " * 70 + "far."})
    path = write_rows(tmp_path / "rows.jsonl", rows)
    # Adam hides a gradient's scale unless its epsilon is large, and so does clipping.
    flags = (
        f"--variant {variant} --embedding_size 4 --parser_size 4 --dropout 0 --initializer_range 0.5 --adam_epsilon 1 "
    )
    flags += (
        "--max_grad_norm 0 --learning_rate 0.5 --save_strategy no --gradient_accumulation_steps 2 --balance_classes "
    )
    flags += "--per_device_train_batch_size 8"
    data = ["--train_file", path, "--validation_file", path]
    split = run_training(*flags.split(), "--max_tokens_per_pass", 100, data=data, output_name="split")
    assert all(size == 1 or size * length <= 100 for size, length in shapes)
    unsplit = run_training(*flags.split(), data=data, output_name="unsplit")
    for name in ("train_loss", "eval_loss", "eval_accuracy"):
        assert split[name] == pytest.approx(unsplit[name], rel=1e-5)
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("split", "unsplit")))
