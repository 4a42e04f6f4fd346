"""Prints how the inexact training optimizations change SNLI dev accuracy, for a small model and several seeds."""

import argparse
import json
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from processes import run_esim
from tables import print_header, print_row

COMMON_FLAGS = (
    "--max_train_samples 60000 --num_train_epochs 2 --embedding_size 128 --hidden_size 128 --dropout 0.2 "
    "--per_device_train_batch_size 64 --learning_rate 2e-3 --teacher_weight 0"
)
CONFIGURATIONS = {
    "Plain Adam, random batches, fp32": "--embedding_optim dense --train_sampling_strategy random",
    "The defaults: row-wise Adam, batches by length": "",
    "The defaults with `--bf16`": "--bf16",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a directory with snli/{train,dev}.jsonl")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    data_flags = ["--train_file", args.data / "snli/train.jsonl", "--validation_file", args.data / "snli/dev.jsonl"]
    print_header("Training", "SNLI dev, %", "Each seed")
    for name, flags in CONFIGURATIONS.items():
        accuracies = []
        for seed in range(args.seeds):
            with TemporaryDirectory() as directory:
                argv = [*data_flags, *COMMON_FLAGS.split(), *flags.split(), "--seed", seed, "--output_dir", directory]
                result = run_esim("train", *argv)
            accuracies.append(100 * json.loads(result.output)["eval_accuracy"])
        print_row(name, f"{mean(accuracies):.1f}", ", ".join(f"{accuracy:.1f}" for accuracy in accuracies))


if __name__ == "__main__":
    main()
