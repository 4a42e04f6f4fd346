"""Renders a model card from card_template.md, the model and its training metadata."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from transformers import PreTrainedModel, PreTrainedTokenizerFast, pipeline

from ..data.encoding import Pair, find_indices_within_limit
from ..data.examples import select_examples
from ..loading import get_label_names
from ..outputs import write_atomically
from .markdown import escape_markdown, format_table
from .signature import append_checksum, strip_valid_checksum

CARD_FILE = "README.md"
TEMPLATE_PATH = Path(__file__).with_name("card_template.md")
# `set_usage_source` replaces the value with the repository id.
MODEL_LINE = 'MODEL = "this model\'s directory or Hub id"'
# The oldest versions that the remote code is tested with.
MIN_TORCH_VERSION, MIN_TRANSFORMERS_VERSION = "2.9", "5.4"
METRICS = {
    "accuracy": "Accuracy",
    "majority_accuracy": "Accuracy of the majority class",
    "macro_f1": "Macro F1",
    "calibration_error": "Expected calibration error",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "mse": "Mean squared error",
}


@dataclass
class SplitResult:
    """The metrics of one split of one dataset."""

    title: str
    dataset: str  # its Hub id, if it has one
    split: str
    scores: Mapping[str, Any]
    config_name: str | None = None


@dataclass
class CardMetadata:
    """`training`, `limits` and `more_results` are Markdown, so the caller escapes user text in them."""

    name: str = "ESIM"
    license: str = "unknown"
    language: list[str] | None = None
    datasets: list[str] | None = None
    base_model: str | None = None
    examples: Sequence[Pair] = ()
    results: Sequence[SplitResult] = ()
    more_results: str = ""
    training: str = "How this model was trained was not recorded."
    recipe: Mapping[str, object] = field(default_factory=dict)
    limits: Sequence[str] = ()


def write_card(directory: str | Path, card: str) -> bool:
    """Returns False without writing if `directory` has an edited card."""
    path = Path(directory, CARD_FILE)
    if path.exists() and strip_valid_checksum(path.read_text("utf-8", "replace")) is None:
        return False
    with write_atomically(directory) as staging:
        (staging / CARD_FILE).write_text(card, "utf-8", newline="\n")
    return True


def set_usage_source(card: str, repo: str, revision: str | None) -> str:
    """Makes the usage example of a generated card load `repo` at `revision`. An edited card is returned as is."""
    if (generated := strip_valid_checksum(card)) is None:
        return card
    argument = f", revision={json.dumps(revision)}" if revision else ""
    generated = re.sub(r"(?m)^MODEL = .*", f'MODEL = "{repo}"', generated)
    return append_checksum(re.sub(r"(?m)(?<=, MODEL, trust_remote_code=True).*$", lambda _: f"{argument})", generated))


def make_card(model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, metadata: CardMetadata) -> str:
    """Returns the content of README.md, with its checksum."""
    default_examples = select_examples(tokenizer.backend_tokenizer)
    card_data = ModelCardData(
        model_name=metadata.name,
        pipeline_tag="text-classification",
        library_name="transformers",
        license=metadata.license,
        language=metadata.language,
        datasets=metadata.datasets,
        base_model=metadata.base_model,
        tags=["esim", "sentence-pair-classification"],
        eval_results=_build_eval_results(metadata.results) or None,
        widget=_build_widget(model, tokenizer, metadata.examples or default_examples),
    )
    card = ModelCard.from_template(
        card_data,
        template_path=str(TEMPLATE_PATH),
        metadata=metadata,
        config=model.config,
        title=escape_markdown(metadata.name),
        labels=map(escape_markdown, dict.fromkeys(get_label_names(model.config))),
        parameter_count=model.num_parameters(),
        min_torch_version=MIN_TORCH_VERSION,
        min_transformers_version=MIN_TRANSFORMERS_VERSION,
        model_line=MODEL_LINE,
        example=default_examples[0],
        results_table=metadata.results and _format_results_table(metadata.results),
        recipe_table=metadata.recipe and format_table(["Setting", "Value"], metadata.recipe.items()),
    )
    return append_checksum(f"{card.content}\n")


def _build_eval_results(results: Sequence[SplitResult]) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="text-classification",
            dataset_type=result.dataset,
            dataset_name=result.title,
            dataset_split=result.split,
            dataset_config=result.config_name,
            metric_type=name,
            metric_name=METRICS[name],
            metric_value=round(value, 4),
        )
        for result in results
        for name, value in result.scores.items()
        if name in METRICS and name != "majority_accuracy"
    ]


def _build_widget(model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, pairs: Sequence[Pair]) -> list[Any]:
    """The Hub shows an example that has an `output` even if no inference provider serves the model."""
    classify: Any = pipeline("text-classification", model, tokenizer=tokenizer, device=model.device, top_k=None)
    widget = []
    for index in find_indices_within_limit(tokenizer.backend_tokenizer, pairs, model.config.max_pair_length):
        text = " [SEP] ".join(" ".join(sentence.split()) for sentence in pairs[index])
        output = [{"label": entry["label"], "score": round(entry["score"], 4)} for entry in classify([text])[0]]
        widget.append({"text": text, "output": output})
    return widget


def _format_results_table(results: Sequence[SplitResult]) -> str:
    names = [name for name in METRICS if any(name in result.scores for result in results)]
    rows = (
        [result.title, *(f"{result.scores[name]:.4f}" if name in result.scores else "" for name in names)]
        for result in results
    )
    return format_table(["Data", *(METRICS[name] for name in names)], rows)
