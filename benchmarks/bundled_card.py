"""Writes the bundled model's card and plot from model_cards/bundled_template.md and model_cards/bundled.json."""

import json
from pathlib import Path
from statistics import median
from typing import Any

import yaml
from bundled_plot import save_plot
from jinja2 import Environment, StrictUndefined

from modeling_esim import PRETRAINED
from modeling_esim.hub.cards import CARD_FILE, CardMetadata, SplitResult, make_card
from modeling_esim.hub.markdown import format_table
from modeling_esim.loading import load_esim

ROOT = Path(__file__).parents[1]
FIGURES_PATH = ROOT / "model_cards/bundled.json"
TEMPLATE_PATH = ROOT / "model_cards/bundled_template.md"
# The recipe that trained the checkpoint, and the one that names its teacher.
TRAINING_RECIPE_PATH = ROOT / "training/recipes/real_text/final_train.yaml"
TEACHER_RECIPE_PATH = ROOT / "training/recipes/real_text/scores.yaml"
PLOT_FILE = "accuracy_and_speed.png"
# The Hub id and the split of each set in the card's metadata.
HUB_SPLITS = {
    "snli_test": ("stanfordnlp/snli", "test"),
    "snli_dev": ("stanfordnlp/snli", "validation"),
    "mnli": ("nyu-mll/multi_nli", "validation_matched"),
}


def read_recipe(path: Path) -> dict[str, Any]:
    return yaml.load(path.read_text("utf-8"), yaml.BaseLoader)


def read_figures() -> dict[str, Any]:
    return json.loads(FIGURES_PATH.read_text("utf-8"))


def format_percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def format_recall_table(report: dict[str, Any], group_title: str, labels: list[str]) -> str:
    """The accuracy and the recall of each label, for all rows and for each group in `report["by"]`."""
    rows = []
    for name, group in {"All": report, **report["by"]}.items():
        counts = [(group["confusion"][label][label], sum(group["confusion"][label].values())) for label in labels]
        recalls = [f"{format_percent(correct / total)} of {total:,}" if total else "" for correct, total in counts]
        rows.append([name.replace("_", " "), format_percent(group["accuracy"]), *recalls])
    return format_table([group_title, "Accuracy, %", *(f"{label.capitalize()} recall, %" for label in labels)], rows)


def summarize_runtimes(figures: dict[str, Any]) -> list[dict[str, Any]]:
    accuracies = figures["quality"]["snli_test"]["score"], figures["int8_accuracy"]
    return [
        {
            "name": name,
            "accuracy": accuracy,
            "rate": median(runtime["rates"]),
            "reference_accuracy": runtime["reference_accuracy"],
            "reference_rate": median(runtime["reference_rates"]),
            "speedups": [a / b for a, b in zip(runtime["rates"], runtime["reference_rates"], strict=True)],
            "round_count": len(runtime["rates"]),
        }
        for (name, runtime), accuracy in zip(figures["speed"]["runtimes"].items(), accuracies, strict=True)
    ]


def render_card(figures: dict[str, Any]) -> str:
    recipe = read_recipe(TRAINING_RECIPE_PATH)
    byte_count = sum(Path(PRETRAINED, name).stat().st_size for name in ("model.safetensors", "tokenizer.json"))
    environment = Environment(trim_blocks=True, undefined=StrictUndefined)
    environment.filters.update(percent=format_percent, number="{:,.0f}".format)
    variables = {
        **figures,
        "recipe": recipe,
        "runtimes": summarize_runtimes(figures),
        "megabytes": f"{byte_count / 1e6:.1f}",
        "plot_file": PLOT_FILE,
        "format_recall_table": format_recall_table,
    }
    text: Any = environment.from_string(TEMPLATE_PATH.read_text("utf-8")).make_module(variables)
    metadata = CardMetadata(
        name=text.title,
        license=recipe.pop("license"),
        language=[recipe.pop("language")],
        datasets=recipe.pop("card_datasets"),
        results=[
            SplitResult(text.titles[name], *split, figures["quality"][name]) for name, split in HUB_SPLITS.items()
        ],
        more_results=text.results.strip(),
        training=text.training.strip(),
        recipe={name: value for name, value in recipe.items() if not name.endswith(("_file", "_dir", "_path"))},
        limits=f"\n{text.limits.strip()}".split("\n- ")[1:],
    )
    return make_card(*load_esim(PRETRAINED), metadata)


def write_card_and_plot() -> None:
    figures = read_figures()
    Path(PRETRAINED, CARD_FILE).write_text(render_card(figures), "utf-8", newline="\n")
    save_plot(summarize_runtimes(figures), figures["speed"]["reference_name"], Path(PRETRAINED, PLOT_FILE))


if __name__ == "__main__":
    write_card_and_plot()
