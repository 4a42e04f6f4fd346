"""Measures training speed, and compares the variants. Run it on an idle machine."""

import argparse
import json
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from inputs import load_shuffled_pairs, write_pairs
from processes import run_esim, run_worker
from tables import print_header, print_row

from modeling_esim.model.matmul import CPU_HAS_BF16


def measure_training_rate(rows: Path, output_directory: Path, *flags: object) -> float:
    settings = "--no_lowercase --teacher_weight 0 --eval_strategy no --overwrite_output_dir"
    result = run_esim("train", "--train_file", rows, "--output_dir", output_directory, *settings.split(), *flags)
    return json.loads(result.output)["train_samples_per_second"]


def benchmark_against_baseline(data: Path, scratch: Path, rounds: int) -> None:
    """At the paper's size. In each round the baseline and ESIM take turns, so that both run under the same load."""
    model = scratch / "paper-size"
    training_pairs = write_pairs(load_shuffled_pairs(data / "snli/train.jsonl")[:1280], scratch / "train.jsonl")

    def measure_training(*flags: str) -> float:
        return measure_training_rate(data / "snli/train.jsonl", model, "--max_steps", 600, *flags)

    rates = defaultdict(list)
    for _ in range(rounds):
        fp32 = measure_training()
        training = run_worker("baseline-train", model, training_pairs)["rate"]
        rates["`esim train`, batch 32, fp32"].append((fp32, training))
        if CPU_HAS_BF16:
            rates["The same with `--bf16`"].append((measure_training("--bf16"), training))

    print_header("Interface", "Pairs a second", "Baseline", "Times the baseline", "Lowest to highest")
    for name, results in rates.items():
        rate, baseline_rate = (median(side) for side in zip(*results, strict=True))
        ratios = [rate / baseline_rate for rate, baseline_rate in results]
        print_row(
            name,
            f"{rate:,.0f}",
            f"{baseline_rate:,.0f}",
            f"{median(ratios):.1f}",
            f"{min(ratios):.1f} to {max(ratios):.1f}",
        )


def benchmark_variants(data: Path, scratch: Path, rounds: int) -> None:
    """At the paper's size. Rows without parses need the parser's forward pass, and rows with them its backward too."""
    rows = (data / "snli/train.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    files = {"a tenth": rows[:19_000], "all": [row for row in rows if "premise_parse" in row]}
    for name, selected_rows in files.items():
        (scratch / f"{name}.jsonl").write_text("".join(selected_rows), encoding="utf-8")
    test = write_pairs(load_shuffled_pairs(data / "snli/test.jsonl")[:5000], scratch / "test.jsonl")

    rates: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _, variant in product(range(rounds), ("sequential", "tree")):
        for name in files:
            rate = measure_training_rate(
                scratch / f"{name}.jsonl", scratch / variant, "--variant", variant, "--max_steps", 300
            )
            rates[f"`esim train`, {name} of the rows parsed"][variant].append(rate)
        rates["`Predictor.predict` in PyTorch, raw text"][variant].append(
            run_worker("predictor-torch", scratch / variant, test)["rate"]
        )
    print_header("Pairs a second", "Sequential", "Tree", "The tree model's time, in sequential ones")
    for name, results in rates.items():
        sequential, tree = map(median, results.values())
        print_row(name, f"{sequential:,.0f}", f"{tree:,.0f}", f"{sequential / tree:.2f}")


TABLES = {"baseline": benchmark_against_baseline, "variants": benchmark_variants}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a directory with snli/{train,test}.jsonl")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to print")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in args.only:
        with TemporaryDirectory() as scratch:
            TABLES[name](args.data, Path(scratch), args.rounds)


if __name__ == "__main__":
    main()
