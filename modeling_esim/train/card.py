"""The metadata of a run's model card, which names no local path or file and quotes no row."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from ..hub.cards import CardMetadata, SplitResult
from ..hub.markdown import escape_markdown
from ..model.configuration_esim import ESIMConfig
from .arguments import CardArguments, ConfigArguments, DataArguments, Flags
from .models import is_bundled_model
from .results import METRIC_PREFIXES
from .settings import SOURCE_FLAGS

CONFIG_SETTINGS = ("variant", "embedding_size", "hidden_size", "dropout")
OPTIONAL_SETTINGS = ("new_pairs", "kind_weights", "num_negatives", "separate_submodels", "early_stopping_patience")
TRAINING_SETTINGS = (
    "num_train_epochs",
    "max_steps",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "learning_rate",
    "embedding_learning_rate",
    "embedding_optim",
    "optim",
    "weight_decay",
    "max_grad_norm",
    "label_smoothing_factor",
    "lr_scheduler_type",
    "lr_scheduler_kwargs",
    "warmup_steps",
    "max_halvings",
    "metric_for_best_model",
    "bf16",
    "fp16",
    "seed",
)


def get_hub_id(name: str | None) -> str | None:
    return name if name and not Path(name.partition("::")[0]).expanduser().exists() else None


def _list_settings(flags: Flags, config: ESIMConfig) -> dict[str, Any]:
    settings = {name: getattr(config, name) for name in CONFIG_SETTINGS}
    settings |= {field.name: flags[field.name] for field in fields(ConfigArguments) if flags[field.name] is not None}
    for flag in SOURCE_FLAGS:
        name = flags[flag]
        settings[flag] = name and ("the bundled model" if is_bundled_model(name) else get_hub_id(name) or "a local one")
    settings |= {name: flags[name] or None for name in OPTIONAL_SETTINGS}
    settings |= {name: getattr(flags[name], "value", flags[name]) for name in TRAINING_SETTINGS}
    return {name: value for name, value in settings.items() if value not in (None, -1, {})}


def _describe_splits(data: DataArguments, names: list[str]) -> str:
    """The data set, its configuration and its splits `names`, as in "nyu-mll/glue (rte), validation"."""
    config_name = data.dataset_config_name
    dataset = (get_hub_id(data.dataset_name) or "a local data set") + (f" ({config_name})" if config_name else "")
    return f"{dataset}, {' + '.join(names)}"


def _describe_result(
    data: DataArguments, split: str, split_names: dict[str, list[str]], scores: dict[str, float]
) -> SplitResult:
    """Says which rows were scored."""
    is_held_out = split == "validation" and split not in split_names and not data.validation_file
    source_split = "train" if is_held_out else split
    if names := split_names.get(source_split):
        title, dataset = _describe_splits(data, names), get_hub_id(data.dataset_name)
    else:
        title, dataset, names = "the training data" if is_held_out else f"{split.title()} rows", None, [source_split]
    title = f"Rows held out of {title}" if is_held_out else title
    return SplitResult(title, dataset or "private", "+".join(names), scores, dataset and data.dataset_config_name)


def build_card_metadata(
    data: DataArguments,
    card: CardArguments,
    flags: Flags,
    config: ESIMConfig,
    results: dict[str, dict[str, float]],
    split_names: dict[str, list[str]],
    warnings: list[str],
) -> CardMetadata:
    """`split_names` has the names in --dataset_name of the splits that came from it."""
    counts, dataset = results["train"], get_hub_id(data.dataset_name) if split_names else None
    source = ", ".join(card.card_datasets or ["local files"])
    if "train" in split_names:
        source = _describe_splits(data, split_names["train"])
    training = f"It was trained on {counts['train_samples']:,} pairs from {escape_markdown(source)}."
    if negative_count := counts.get("train_negatives"):
        training += f" {negative_count:,} of them are sampled negatives, so its probabilities depend on that share."
    if flags["balance_classes"]:
        training += " Rare classes had more weight, so its probabilities overstate how often they occur."
    settings = _list_settings(flags, config)
    if scored_count := counts.get("train_teacher_scored"):
        training += f" {scored_count:,} of them are model-labelled, by a teacher's probabilities."
        settings |= {name: flags[name] for name in ("teacher_weight", "teacher_temperature")}
    if new_count := counts.get("train_new_pairs"):
        training += f" {new_count:,} were made automatically from the others."
    if "eval" in results and flags["load_best_model_at_end"]:
        training += " The validation rows chose the checkpoint, so their scores may be a little high."
    if flags["process_count"] > 1:
        settings["processes"] = flags["process_count"]

    split_results = []
    for split, prefix in METRIC_PREFIXES.items():
        if prefix in results:
            scores = {name.removeprefix(f"{prefix}_"): value for name, value in results[prefix].items()}
            split_results.append(_describe_result(data, split, split_names, scores))
    return CardMetadata(
        name=f"ESIM ({config.variant})",
        license=card.license,
        language=card.language,
        datasets=card.card_datasets or ([dataset] if dataset else None),
        base_model=get_hub_id(flags["model_name_or_path"]),
        examples=card.get_example_pairs(),
        results=split_results,
        more_results=" ".join(warnings),
        training=training,
        recipe=settings,
    )
