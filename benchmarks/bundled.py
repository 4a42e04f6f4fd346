"""Measures the bundled model, its teacher and a small transformer, and writes the card. Run it on an idle machine."""

import argparse
import json
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from bundled_card import FIGURES_PATH, TEACHER_RECIPE_PATH, read_figures, read_recipe, write_card_and_plot
from inputs import read_labeled_pairs, write_pairs
from processes import run_esim, run_worker
from quality import NAMES, PAIR_SETS, measure_quality
from reference_transformer import REFERENCE_MODEL, export_reference_model

from modeling_esim import PRETRAINED

PARTS = ("quality", "teacher", "speed")


def measure_speed(test_path: Path, int8_directory: Path, scratch: Path, round_count: int) -> dict[str, Any]:
    """Each round times all models on one part of the test set, so that a change in machine load affects them all."""
    export_reference_model(scratch / "reference")
    models = {"Defaults": (PRETRAINED, REFERENCE_MODEL), "ONNX int8": (int8_directory, scratch / "reference")}
    runtimes: dict[str, Any] = {name: {"rates": [], "reference_rates": [], "reference_accuracy": 0} for name in models}
    rows = list(zip(*read_labeled_pairs(test_path), strict=True))
    Random(0).shuffle(rows)
    for index in range(round_count):
        pairs, labels = zip(*rows[index::round_count], strict=True)
        pairs_path = write_pairs(list(pairs), scratch / "pairs.jsonl")
        for name, runtime in runtimes.items():
            result, reference = (run_worker("predictor", model, pairs_path) for model in models[name])
            runtime["rates"].append(result["rate"])
            runtime["reference_rates"].append(reference["rate"])
            runtime["reference_accuracy"] += sum(map(str.__eq__, labels, reference["predictions"])) / len(rows)
    return {"reference_name": REFERENCE_MODEL, "runtimes": runtimes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data directory of quality.py")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="keep the other stored figures")
    parser.add_argument("--teacher_rows", type=int, help="measure the teacher on samples of this size")
    parser.add_argument("--rounds", type=int, default=2, help="time SNLI test in this many parts")
    args = parser.parse_args()
    figures = read_figures()
    with TemporaryDirectory() as scratch:
        int8_directory = Path(scratch, "int8")
        if {"quality", "speed"} & set(args.only):
            run_esim("export", "--model", PRETRAINED, "--output", int8_directory, "--int8")
        for part in args.only:
            if part == "quality":
                int8_quality = measure_quality(str(int8_directory), args.data, ["snli_test"])
                figures["int8_accuracy"] = int8_quality["snli_test"]["score"]
                figures[part] = measure_quality(PRETRAINED, args.data, NAMES)
            elif part == "teacher":
                name = read_recipe(TEACHER_RECIPE_PATH)["teacher"]
                figures[part] = {"name": name, "quality": measure_quality(name, args.data, NAMES, args.teacher_rows)}
            else:
                test_path = args.data / PAIR_SETS["snli_test"][0]
                figures[part] = measure_speed(test_path, int8_directory, Path(scratch), args.rounds)
            FIGURES_PATH.write_text(json.dumps(figures) + "\n", "utf-8")
    write_card_and_plot()


if __name__ == "__main__":
    main()
