"""Trains each variant of the paper's ablation study at a small size, and prints the table of docs/ablations.md."""

import argparse
from pathlib import Path

import numpy as np
from inputs import read_labeled_pairs
from processes import run_esim
from tables import print_header, print_row

from modeling_esim import Predictor
from modeling_esim.data.labels import LabelledPairs
from modeling_esim.evaluation.brackets import compute_bracket_f1
from modeling_esim.formats.files import read_file
from modeling_esim.formats.options import ReadOptions

RECIPE_PATH = Path(__file__).parents[1] / "training/recipes/small.yaml"
# The output directory and the flags of each run.
RUNS = {
    "sequential": "",
    "second-seed": "--seed 1",
    "balanced": "--variant tree --ignore_parses",
    "feedforward-composer": "--composer_type feedforward",
    "no-premise-attention": "--premise_attention false",
    "sum": "--pooling sum",
    "no-difference": "--difference_and_product false",
    "no-hypothesis-attention": "--hypothesis_attention false",
    "feedforward-encoder": "--encoder_type feedforward",
    "tree": "--variant tree",
}
# Each row's title, the runs whose probabilities it averages, and the paper's SNLI test accuracy.
ROWS = [
    ("Hybrid", ["sequential", "tree"], 88.6),
    ("Sequential and a tree model on balanced trees", ["sequential", "balanced"], 88.2),
    ("Two sequential models with different seeds", ["sequential", "second-seed"], ""),
    ("Sequential", ["sequential"], 88.0),
    ("Sequential, the second seed", ["second-seed"], ""),
    ("Tree", ["tree"], 87.8),
    ("Tree, on balanced trees", ["balanced"], ""),
    ("Feed-forward composition", ["feedforward-composer"], 87.3),
    ("No premise-side attention", ["no-premise-attention"], 87.2),
    ("Sum pooling", ["sum"], 87.1),
    ("No difference and product", ["no-difference"], 87.0),
    ("No hypothesis-side attention", ["no-hypothesis-attention"], 86.5),
    ("Feed-forward encoding", ["feedforward-encoder"], 86.3),
]


def print_bracket_f1(predictor: Predictor, path: Path) -> None:
    rows = [row for row in read_file(str(path), ReadOptions()) if row.label != "-"]
    occurrences = [sentence for row in rows for sentence in zip(row.pair, row.parses, strict=True)]
    for title, sentences in (("each sentence once", dict(occurrences).items()), ("each occurrence", occurrences)):
        pairs, parses = [(text, "") for text, _ in sentences], [(parse, None) for _, parse in sentences]
        f1 = compute_bracket_f1(
            predictor, LabelledPairs(path.name, pairs, parses=parses, locations=[path.name] * len(pairs))
        )
        print(f"\nUnlabelled bracket F1, counting {title}: {f1:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags are passed to esim train.")
    parser.add_argument("data", type=Path, help="a directory with snli/{train,dev}.jsonl")
    parser.add_argument("output", type=Path, help="a directory for the models; existing ones are not trained again")
    args, overrides = parser.parse_known_args()
    dev_path = args.data / "snli/dev.jsonl"
    data_flags = ["--train_file", args.data / "snli/train.jsonl", "--validation_file", dev_path]
    for name, flags in RUNS.items():
        if not (args.output / name / "config.json").exists():
            output_flags = ["--output_dir", args.output / name, "--overwrite_output_dir"]
            run_esim("train", RECIPE_PATH, *data_flags, *output_flags, *overrides, *flags.split())

    pairs, labels = read_labeled_pairs(dev_path)
    predictors = {name: Predictor(args.output / name) for name in RUNS}
    scores = {name: predictor.scores(pairs) for name, predictor in predictors.items()}  # without the file's parses
    print_header("Model", "Flags", "SNLI dev, %", "The paper, SNLI test, %")
    for title, names, published_accuracy in ROWS:
        predictions = np.array(predictors[names[0]].labels)[sum(scores[name] for name in names).argmax(1)]
        flags = f"`{RUNS[names[0]]}`" if len(names) == 1 and RUNS[names[0]] else ""
        print_row(title, flags, f"{100 * np.mean(predictions == labels):.1f}", published_accuracy)
    print_bracket_f1(predictors["tree"], dev_path)


if __name__ == "__main__":
    main()
