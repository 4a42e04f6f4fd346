"""Loads a pair classifier with transformers, and rejects an incomplete or inconsistent checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)
from transformers.utils import logging

from .data.encoding import disable_padding_and_truncation
from .errors import InputError, reraise_as_input_error
from .model_names import resolve_model_name

if TYPE_CHECKING:
    from .model.modeling_esim import ESIMForSequenceClassification


@contextmanager
def delay_progress_bars() -> Iterator[None]:
    """transformers shows a progress bar for every load and save. This hides those that take under 5 seconds."""
    previous_hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **{**options, "delay": 5}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous_hook)


@delay_progress_bars()
def load_classifier(
    name: str, dtype: str = "float32", **config_fields: Any
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    """`name` is a directory, a Hub id or `"bundled"`. Code that comes with a checkpoint is never run."""
    name = resolve_model_name(name)
    directory = Path(name)
    if directory.exists() and not (directory / "config.json").is_file():
        raise InputError(f"{name} is not a model directory: it has no config.json.")
    is_path = name.startswith((".", "~")) or name.endswith("/") or directory.is_absolute() or len(directory.parts) > 2
    if is_path and not directory.exists():
        raise InputError(f"There is no directory {name}. Pass a model directory, a Hub id or bundled.")
    with reraise_as_input_error(f"Cannot load the model {name}"):
        model, loading_info = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=dtype, output_loading_info=True, trust_remote_code=False, **config_fields
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    is_esim = model.config.model_type == "esim"
    if loading_info["missing_keys"]:
        raise InputError(f"{name} is not a complete pair classifier: it has no {min(loading_info['missing_keys'])}.")
    if loading_info["unexpected_keys"] and is_esim:
        key = min(loading_info["unexpected_keys"])
        raise InputError(f"The weights in {name} do not fit its config.json, which has no {key}.")
    for key, weight in model.named_parameters():
        if not weight.isfinite().all():
            raise InputError(f"The weights in {name} are corrupt: {key} has NaN or infinite values.")
    if not isinstance(tokenizer, PreTrainedTokenizerFast) or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name} has no tokenizer.json. Save the tokenizer beside the weights.")
    if is_esim and model.config.sep_token_id not in (None, tokenizer.sep_token_id):
        cause = f"its sep_token_id is {tokenizer.sep_token_id}, expected {model.config.sep_token_id}"
        raise InputError(f"The tokenizer in {name} is not the model's: {cause}. Use the one it was trained with.")
    if len(tokenizer) > (vocab_size := model.config.get_text_config().vocab_size):
        cause = f"{len(tokenizer):,}, but vocab_size is {vocab_size:,}"
        raise InputError(
            f"The tokenizer in {name} has more tokens than the model: {cause}. Use the one it was trained with."
        )
    if is_esim:
        tokenizer.model_max_length = model.config.max_pair_length
    disable_padding_and_truncation(tokenizer.backend_tokenizer)
    return model, tokenizer


def load_esim(
    name: str, hint: str = "", **config_fields: Any
) -> tuple["ESIMForSequenceClassification", PreTrainedTokenizerFast]:
    model, tokenizer = load_classifier(name, **config_fields)
    if model.config.model_type != "esim":
        raise InputError(f"{name} is not an ESIM model. {hint}")
    return cast("ESIMForSequenceClassification", model), tokenizer


def get_label_names(config: PreTrainedConfig) -> list[str]:
    return [name for _, name in sorted((config.id2label or {}).items())]
