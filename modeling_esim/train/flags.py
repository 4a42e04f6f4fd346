"""Rejects the flags and values that would fail late, be ignored, or give a wrong result."""

import json
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers import TrainingArguments
from transformers.integrations import get_available_reporting_integrations

from ..errors import InputError, reraise_as_input_error

# Each reason completes "--FLAG is not supported: ".
UNSUPPORTED_FLAGS = {
    "it is for transformer layers": (
        "activation_checkpointing",
        "activation_checkpointing_kwargs",
        "gradient_checkpointing",
        "gradient_checkpointing_kwargs",
        "use_liger_kernel",
        "liger_kernel_config",
        "neftune_noise_alpha",
        "optim_target_modules",
    ),
    "its hooks fail on this model's layers": ("debug",),
    "a step's graph depends on its sentences": (
        "torch_compile",
        "torch_compile_backend",
        "torch_compile_mode",
        "ddp_static_graph",
    ),
    "the model is not sharded": ("fsdp", "fsdp_config", "deepspeed", "parallelism_config"),
    "the scores need the logits and labels of all evaluation rows": (
        "prediction_loss_only",
        "batch_eval_metrics",
        "eval_do_concat_batches",
        "eval_use_gather_object",
        "dataloader_drop_last",
        "label_names",
    ),
    "it would round the final weights, which --save_dtype controls": ("bf16_full_eval", "fp16_full_eval"),
    "a resumed run would differ from an unbroken one": (
        "auto_find_batch_size",
        "ignore_data_skip",
        "dataloader_in_order",
        "dataloader_persistent_workers",
        "enable_jit_checkpoint",
    ),
    "--push_to_hub publishes the final model only": ("hub_strategy", "hub_always_push"),
}
VALID_RANGES: dict[str, tuple[Callable[[float], bool], tuple[str, ...]]] = {
    "at least 1": (
        lambda value: value >= 1,
        (
            "per_device_train_batch_size",
            "per_device_eval_batch_size",
            "gradient_accumulation_steps",
            "eval_accumulation_steps",
            "dataloader_prefetch_factor",
            "max_train_samples",
            "skip_longer_than",
            "max_halvings",
            "new_pairs",
            "num_negatives",
            "max_tokens_per_pass",
        ),
    ),
    "at least 0": (
        lambda value: value >= 0,
        (
            "learning_rate",
            "embedding_learning_rate",
            "weight_decay",
            "logging_steps",
            "dataloader_num_workers",
            "early_stopping_patience",
        ),
    ),
    "above 0": (
        lambda value: value > 0,
        ("num_train_epochs", "save_steps", "eval_steps", "adam_epsilon", "teacher_temperature"),
    ),
    "at least 0 and below 1": (lambda value: 0 <= value < 1, ("label_smoothing_factor", "adam_beta1", "adam_beta2")),
    "from 0 to 1": (lambda value: 0 <= value <= 1, ("teacher_weight",)),
    "at least 0 and below 2**32": (lambda value: 0 <= value < 2**32, ("seed", "data_seed")),
    "at least 1, or -1 for no limit": (lambda value: value != 0, ("max_steps",)),
}


def check_flags(values: dict[str, Any]) -> None:
    if not values["output_dir"]:
        raise InputError("--output_dir is required: the directory to save the model in.")
    _check_supported(values)
    _check_ranges(values)
    _check_data(values)
    _check_trainer_flags(values)
    if values["problem_type"] not in (None, "single_label_classification", "regression"):
        raise InputError(
            f"--problem_type must be single_label_classification or regression, got {values['problem_type']}."
        )
    if values["teacher"] and not values["teacher_weight"]:
        raise InputError(f"--teacher={values['teacher']} requires --teacher_weight > 0, got 0.")
    if values["new_pairs"] and not values["teacher"]:
        raise InputError("--new_pairs requires --teacher, a model that scores the new pairs.")
    if values["max_halvings"] and values["save_strategy"] == "no":
        raise InputError("--max_halvings restores checkpoints, so it cannot be combined with --save_strategy no.")
    if values["separate_submodels"]:
        if values["variant"] != "hybrid" or values["model_name_or_path"]:
            raise InputError("--separate_submodels requires --variant hybrid, and cannot be combined with --model.")
        if (checkpoint := values["resume_from_checkpoint"] or "false").lower() not in ("true", "false"):
            raise InputError(f"With --separate_submodels, --resume_from_checkpoint must be true, got {checkpoint}.")


def _check_supported(values: dict[str, Any]) -> None:
    defaults = {field.name: field.default for field in fields(TrainingArguments)}
    for reason, names in UNSUPPORTED_FLAGS.items():
        for name in names:
            if (values[name] or None) != (defaults[name] or None):
                raise InputError(f"--{name} is not supported: {reason}. Leave it out.")


def _check_trainer_flags(values: dict[str, Any]) -> None:
    if values["dataloader_multiprocessing_context"] and not values["dataloader_num_workers"]:
        raise InputError("--dataloader_multiprocessing_context requires --dataloader_num_workers above 0.")
    if values["ddp_backend"] and "LOCAL_RANK" not in os.environ:
        raise InputError("--ddp_backend requires several processes. Start the run with accelerate launch.")
    if values["optim_args"] and values["optim"].startswith("adamw_torch"):
        raise InputError(f"--optim_args has no effect on {values['optim']}. Pass --adam_beta1 and the like.")
    if text := values["lr_scheduler_kwargs"]:
        with reraise_as_input_error("--lr_scheduler_kwargs must be a JSON object"):
            dict(json.loads(text))
    if text := values["accelerator_config"]:
        with reraise_as_input_error("--accelerator_config must be a JSON object or a file with one"):
            keys = dict(json.loads(text if text.startswith("{") else Path(text).read_bytes())).keys()
        if unsupported := sorted(keys - {"non_blocking"}):  # the others change which rows a process gets
            raise InputError(f"--accelerator_config has {unsupported[0]}, but only non_blocking is supported.")
    integrations = [values["report_to"]] if isinstance(values["report_to"], str) else values["report_to"]
    for name in set(integrations) - {"none", "all"}:
        if name not in (installed := get_available_reporting_integrations()):
            raise InputError(
                f"--report_to is {name}. The installed integrations are: {', '.join(installed) or 'none'}."
            )


def _check_ranges(values: dict[str, Any]) -> None:
    for expected, (is_valid, names) in VALID_RANGES.items():
        for name in names:
            if values[name] is not None and not is_valid(values[name]):
                raise InputError(f"--{name} is {values[name]}; it must be {expected}.")


def _check_augmented_flags(values: dict[str, Any]) -> None:
    for name in ("train_file", "train_split", "teacher", "new_pairs", "num_negatives", "max_train_samples"):
        if values[name]:
            raise InputError(f"--{name} cannot be combined with --augmented_dir, which has all the training rows.")
    if not values["teacher_weight"]:
        raise InputError("--augmented_dir requires --teacher_weight > 0, got 0.")
    # Its pairs are derived from each other, so held-out ones would have near copies in training.
    if not (values["validation_file"] or values["dataset_name"]) and values["eval_strategy"] != "no":
        raise InputError("--augmented_dir holds no rows out. Pass --validation_file, or --eval_strategy no.")


def _check_data(values: dict[str, Any]) -> None:
    if values["augmented_dir"]:
        _check_augmented_flags(values)
    elif values["kind_weights"]:
        raise InputError("--kind_weights requires --augmented_dir.")
    elif not (values["train_file"] or values["dataset_name"]):
        raise InputError("One of --train_file, --dataset_name and --augmented_dir is required.")
    if values["num_negatives"] and (values["teacher"] or values["problem_type"] == "regression"):
        raise InputError("--num_negatives labels the pairs itself. Leave out --teacher and --problem_type regression.")
    for split in ("train", "validation", "test"):
        if values[f"{split}_split"] and (values[f"{split}_file"] or not values["dataset_name"]):
            raise InputError(f"--{split}_split requires --dataset_name, and cannot be combined with --{split}_file.")
    if values["do_predict"] and not (values["test_file"] or values["dataset_name"]):
        raise InputError("--do_predict requires --test_file or --dataset_name.")
