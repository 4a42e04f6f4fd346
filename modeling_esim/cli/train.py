"""`esim train`: parses and checks its arguments, and starts the run."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from transformers import TrainingArguments

from ..errors import InputError
from ..hub.publishing import HubTarget
from ..model.configuration_esim import ESIMConfig
from ..model.matmul import CPU_HAS_BF16
from ..train.arguments import (
    Arguments,
    CardArguments,
    ConfigArguments,
    DataArguments,
    ESIMTrainingArguments,
    ModelArguments,
    TeacherArguments,
)
from ..train.flags import check_flags
from ..train.run import train_and_publish
from .recipes import RecipeParser

ARGUMENT_CLASSES: list[Any] = [
    DataArguments,
    ModelArguments,
    TeacherArguments,
    ConfigArguments,
    CardArguments,
    ESIMTrainingArguments,
]
# Trainer's own defaults are for fine-tuning a transformer.
DEFAULTS = {
    "learning_rate": 1e-3,
    "num_train_epochs": None,  # decided by the number of rows
    "per_device_train_batch_size": 32,
    "per_device_eval_batch_size": 128,
    "max_grad_norm": 10.0,
    "train_sampling_strategy": "group_by_length",
    "save_total_limit": 2,
    "logging_nan_inf_filter": False,  # it hides a failed run, and makes the host wait for a GPU in every step
    "ddp_find_unused_parameters": False,
    "disable_tqdm": False,
    "bf16": None,  # decided by the device
    # None here means: inferred from those of these flags that are given.
    "save_strategy": None,
    "save_steps": None,
    "eval_strategy": None,
    "load_best_model_at_end": None,
}


def main(argv: Sequence[str]) -> None:
    train_and_publish(parse_arguments(argv))


def build_parser() -> RecipeParser:
    parser = RecipeParser(
        ARGUMENT_CLASSES,
        prog="esim train",
        usage="%(prog)s [RECIPE.yaml] --output_dir DIR [FLAGS]",
        description="Train an ESIM model. A recipe holds any of the flags below, and flags override it.",
        allow_abbrev=False,
    )
    parser.set_defaults(**DEFAULTS)
    return parser


def parse_arguments(argv: Sequence[str]) -> Arguments:
    parser = build_parser()
    values = parser.parse_recipe_and_flags(argv)
    _drop_overridden_intervals(values, parser)
    check_flags(values)
    _resolve_strategies(values)
    _resolve_device(values)
    if values["use_cpu"] and values["fp16"]:
        print("--fp16 has no effect on a CPU, so training runs in fp32.", file=sys.stderr)
        values["fp16"] = False
    values.update(remove_unused_columns=False, include_for_metrics=[])  # `PairDataset` builds whole batches
    destination = _pop_hub_target(values)
    try:
        args = Arguments(*(cls(**{name: values[name] for name in _list_flag_names(cls)}) for cls in ARGUMENT_CLASSES))
        ESIMConfig(**args.config.get_overrides())
    except StrictDataclassError as error:
        raise InputError(str(error.__cause__)) from error
    except ValueError as error:
        raise InputError(" ".join(str(error).split())) from error
    args.destination = destination
    return args


def _list_flag_names(cls: Any) -> list[str]:
    return [name for name, spec in cls.__dataclass_fields__.items() if spec.init]


def _drop_overridden_intervals(values: dict[str, Any], parser: RecipeParser) -> None:
    """A strategy flag also overrides the recipe's step interval, which the parser has as a default."""
    for action in ("save", "eval"):
        strategy, steps = f"{action}_strategy", f"{action}_steps"
        is_overridden = values[strategy] not in ("steps", parser.get_default(strategy))
        if is_overridden and values[steps] == parser.get_default(steps):
            values[steps] = None


def _resolve_strategies(values: dict[str, Any]) -> None:
    """Evaluates whenever a checkpoint is saved, and ends with the best one."""
    step_count = values["save_steps"] or values["eval_steps"]
    infers_saving = values["save_strategy"] in (None, "epoch" if values["eval_strategy"] == "steps" else None)
    if infers_saving:
        values["save_strategy"] = "steps" if step_count or values["eval_strategy"] == "steps" else "epoch"
    saving, infers_evaluation = values["save_strategy"], values["eval_strategy"] is None
    if infers_evaluation:
        values["eval_strategy"] = "steps" if saving == "steps" or values["eval_steps"] else "epoch"
    for action in ("save", "eval"):
        if values[f"{action}_steps"] and values[f"{action}_strategy"] != "steps":
            raise InputError(
                f"--{action}_steps requires --{action}_strategy steps, got {values[f'{action}_strategy']}."
            )
    values["save_steps"] = step_count or (values["logging_steps"] if infers_saving else TrainingArguments.save_steps)
    if infers_saving or infers_evaluation:
        values["eval_steps"] = values["eval_steps"] or values["save_steps"]
    if values["load_best_model_at_end"] is None:
        values["load_best_model_at_end"] = "no" not in (values["eval_strategy"], saving)


def _pop_hub_target(values: dict[str, Any]) -> HubTarget | None:
    """Trainer would upload stray files, and write the token into every checkpoint."""
    repo = values["hub_model_id"] or Path(values["output_dir"]).absolute().name
    destination = HubTarget(repo, values["hub_private_repo"] is not False, values["hub_token"], values["hub_revision"])
    is_requested = values["push_to_hub"]
    values.update(push_to_hub=False, hub_token=None)
    return destination if is_requested else None


def _resolve_device(values: dict[str, Any]) -> None:
    # Without use_cpu, Trainer rejects bf16 on a CPU, and several CPU processes silently train separate models.
    values["use_cpu"] = values["use_cpu"] or not torch.accelerator.is_available()
    has_cuda = not values["use_cpu"] and torch.cuda.is_available()
    if values["bf16"] is None:
        values["bf16"] = has_cuda and not values["fp16"]
    if values["use_cpu"] and values["bf16"] and not CPU_HAS_BF16:
        print("This processor has no bf16 instructions, so training runs in fp32.", file=sys.stderr)
        values["bf16"] = False
    if not has_cuda:
        return
    if values["bf16"] and not torch.cuda.is_bf16_supported(including_emulation=False):
        values.update(bf16=False, fp16=True)
    if values["accelerator_config"] is None:  # a blocking copy of each batch would synchronize the host with the GPU
        values["accelerator_config"] = {"non_blocking": values["dataloader_pin_memory"]}
    if (gpu_count := torch.cuda.device_count()) > 1 and "LOCAL_RANK" not in os.environ:
        command = f"accelerate launch --multi_gpu --num_processes {gpu_count} -m modeling_esim train ARGUMENTS"
        print(f"Training on one of {gpu_count} GPUs. To use all of them, run: {command}", file=sys.stderr)
