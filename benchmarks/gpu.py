"""Prints the GPU table of docs/speed.md: ESIM at the paper's size beside the baseline, on one GPU."""

import argparse
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from baseline import measure_throughput
from inputs import load_shuffled_pairs
from tables import print_header, print_row
from tokenizers import Tokenizer

from modeling_esim import Predictor
from modeling_esim.cli.train import parse_arguments
from modeling_esim.train.run import train

TRAINING_ROW_COUNT, PREDICTION_ROW_COUNT = 51_200, 50_000
# For each batch size: the steps of `esim train`, which include the capture of its graphs, and those of the baseline.
STEP_COUNTS = {32: (3000, 300), 1024: (1000, 50)}


def measure_training(path: Path, directory: str, batch_size: int, step_count: int) -> float:
    flags = (
        f"--max_train_samples {TRAINING_ROW_COUNT} --per_device_train_batch_size {batch_size} --max_steps {step_count}"
    )
    flags += " --teacher_weight 0 --eval_strategy no --save_strategy no --overwrite_output_dir --disable_tqdm true"
    flags += " --embeddings random --cuda_graphs"
    with redirect_stdout(sys.stderr):
        results = train(parse_arguments(["--train_file", str(path), "--output_dir", directory, *flags.split()]))
    return results["train"]["train_samples_per_second"]


def print_rates(name: str, rate: float, baseline_rate: float) -> None:
    print_row(name, f"{rate:,.0f}", f"{baseline_rate:,.0f}", f"{rate / baseline_rate:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a directory with snli/train.jsonl")
    path = parser.parse_args().data / "snli/train.jsonl"
    pairs = list(dict.fromkeys(load_shuffled_pairs(path)))
    print_header(f"On one {torch.cuda.get_device_name()}", "Pairs a second", "Baseline", "Times the baseline")
    with TemporaryDirectory() as directory:
        for batch_size, (step_count, baseline_step_count) in STEP_COUNTS.items():
            rate = measure_training(path, directory, batch_size, step_count)
            tokenizer = Tokenizer.from_file(str(Path(directory, "tokenizer.json")))
            baseline_pairs = pairs[: batch_size * baseline_step_count]
            baseline_rate = measure_throughput(tokenizer, baseline_pairs, batch_size, train=True)
            print_rates(f"`esim train`, batch {batch_size:,}", rate, baseline_rate)
        predictor = Predictor(directory)
        predictor.predict(pairs[-1000:])
        start_time = time.perf_counter()
        predictor.predict(pairs[:PREDICTION_ROW_COUNT])
        rate = PREDICTION_ROW_COUNT / (time.perf_counter() - start_time)
        baseline_rate = measure_throughput(tokenizer, pairs[:10_000], 32, train=False)
        print_rates(
            f"`Predictor.predict`, {PREDICTION_ROW_COUNT:,} pairs; the baseline at batch 32", rate, baseline_rate
        )


if __name__ == "__main__":
    main()
