"""The data and flags that determine a run's weights. A checkpoint stores them, and a resumed run must match them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig
from transformers.trainer import TRAINING_ARGS_NAME

from ..data.labels import LabelledPairs
from ..data.shards import list_shards
from ..loading import get_label_names
from ..resumable import FINGERPRINT_PREFIX, fingerprint_files
from .arguments import ConfigArguments, Flags
from .sources import Source
from .splits import Split

SETTINGS_FILE = "run_settings.json"
# Where the command leaves these unset, their defaults depend on the rows, and a resumed run uses the stored values.
DATA_DEPENDENT_FLAGS = (
    "num_train_epochs",
    "early_stopping_patience",
    "balance_classes",
    "metric_for_best_model",
    "greater_is_better",
)
# Precision is not among them: it depends on the device, and a run may resume on another one.
TRAINING_FLAGS = (
    *DATA_DEPENDENT_FLAGS,
    "max_steps",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "train_sampling_strategy",
    "learning_rate",
    "embedding_learning_rate",
    "lr_scheduler_type",
    "lr_scheduler_kwargs",
    "warmup_steps",
    "max_halvings",
    "optim",
    "optim_args",
    "embedding_optim",
    "weight_decay",
    "adam_beta1",
    "adam_beta2",
    "adam_epsilon",
    "max_grad_norm",
    "label_smoothing_factor",
    "eval_strategy",
    "eval_delay",
    "seed",
    "data_seed",
)
# The effect of the other data flags is in the fingerprints of the rows.
DATA_FLAGS = ("label_map", "max_train_samples", "skip_longer_than", "truncate", "kind_weights", "num_negatives")
MODEL_FLAGS = ("lowercase", "min_sentence_count", "keep_all_words", "problem_type")
TEACHER_FLAGS = ("teacher_weight", "teacher_temperature", "new_pairs")
SOURCE_FLAGS = ("model_name_or_path", "embeddings", "teacher")
WEIGHT_SUFFIXES = (".safetensors", ".bin", ".onnx")
# The values that a checkpoint was trained with, if it is older than the flag.
IMPLIED_SETTINGS = {"early_stopping_patience": 0, "num_negatives": None}

Settings = dict[str, Any]


def collect_settings(flags: Flags, splits: Mapping[str, Split]) -> Settings:
    """Rows and local files are represented by fingerprints, so their paths may change."""
    settings = {name: flags[name] for name in (*DATA_FLAGS, *MODEL_FLAGS, *TEACHER_FLAGS, *TRAINING_FLAGS)}
    settings |= {name: flags[name] and _fingerprint_source(flags[name]) for name in SOURCE_FLAGS}
    if flags["eval_strategy"] == "steps":
        settings["eval_steps"] = flags["eval_steps"]
    directories = flags["augmented_dir"]
    settings["augmented_dir"] = directories and fingerprint_files(list_shards(directories))
    for name in ("validation",) if directories else ("train", "validation"):
        settings[f"{name}_table"] = splits[name].rows.metadata.fingerprint if name in splits else None
    if flags["num_negatives"]:  # the training negatives exclude the test pairs
        settings["test_table"] = splits["test"].rows.metadata.fingerprint if "test" in splits else None
    return json.loads(json.dumps({**settings, "process_count": flags["process_count"]}))


def collect_row_fingerprints(sources: Mapping[str, Source], saved: Settings) -> Settings:
    """Release 0.4.0 stored these hashes of the parsed rows. Call it before the sources are read."""
    settings: Settings = {f"{name}_rows": None for name in ("train", "validation") if f"{name}_rows" in saved}
    for name, source in sources.items():
        if f"{name}_rows" in settings:
            source.rows, digest = list(source.rows), hashlib.sha256()  # standard input can be read only once
            data = LabelledPairs.read(
                source.rows, source.name, teacher=source.teacher, needs_labels=source.needs_labels
            )
            for row in zip(data.pairs, data.labels, data.parses, data.teacher_scores, strict=True):
                digest.update(ascii(row).encode())
            settings[f"{name}_rows"] = FINGERPRINT_PREFIX + digest.hexdigest()
    return settings


def _fingerprint_source(name: str) -> str:
    """`name` is a vector file, a model's directory or a Hub id, which is returned as is."""
    location, separator, archive_member = name.partition("::")
    path = Path(location).expanduser()
    if not (path.is_file() or path.is_dir()):  # hashing a pipe would consume it
        return name
    files = sorted(file for file in path.iterdir() if file.suffix in WEIGHT_SUFFIXES) if path.is_dir() else [path]
    return fingerprint_files(files) + separator + archive_member


def read_settings(checkpoint: Path) -> Settings:
    """A checkpoint of release 0.3.0 has no settings file. Its scalar training flags are in training_args.bin."""
    if (checkpoint / SETTINGS_FILE).exists():
        return IMPLIED_SETTINGS | json.loads((checkpoint / SETTINGS_FILE).read_bytes())

    class Placeholder:
        """Replaces every class in the file, so that loading runs none of their code."""

        def __init__(self, *args: object) -> None: ...

    path = checkpoint / TRAINING_ARGS_NAME
    class_names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with torch.serialization.safe_globals([(Placeholder, name) for name in class_names]):
        flags = {"balance_classes": False, **vars(torch.load(path, weights_only=True))}
    settings = {name: value for name, value in flags.items() if isinstance(value, int | float | str | None)}
    return {**IMPLIED_SETTINGS, **settings, "process_count": len(list(checkpoint.glob("rng_state*.pth")))}


def get_model_settings(config: PreTrainedConfig) -> Settings:
    flags = {field.name: getattr(config, field.name) for field in fields(ConfigArguments)}
    return {**flags, "labels": get_label_names(config)}
