"""Measures how `esim train` starts on a large file: the time to its first step, its memory, and its data loader."""

import argparse
import json
import os
import re
import sys
import threading
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import run_python
from tables import print_header, print_row

TOKENIZER_BATCH_SIZE, LOADER_BATCH_SIZE, LOADER_BATCH_COUNT = 10_000, 2048, 200


def read_anonymous_megabytes() -> float:
    """Resident memory without mapped files. Linux only."""
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def measure_start(flags: list[str]) -> None:
    """Runs `esim train` up to its first step, and prints the measurements as JSON."""
    start_time, samples = time.perf_counter(), []

    def sample_memory() -> None:
        while True:
            samples.append(read_anonymous_megabytes())
            time.sleep(0.05)

    threading.Thread(target=sample_memory, daemon=True).start()
    from modeling_esim.cli import main as run_cli
    from modeling_esim.train.trainer import ESIMTrainer

    def report_first_step(trainer: ESIMTrainer, *_: object) -> None:
        result = {"seconds": time.perf_counter() - start_time, "cpu_seconds": time.process_time()}
        result |= {"peak_mb": max(samples), "final_mb": read_anonymous_megabytes()}
        trainer.args.per_device_train_batch_size = LOADER_BATCH_SIZE
        batches = iter(trainer.get_train_dataloader())
        next(batches)
        loader_start = time.process_time()
        row_count = sum(len(batch["labels"]) for batch in islice(batches, LOADER_BATCH_COUNT))
        result["loader_rate"] = row_count / (time.process_time() - loader_start)
        print(json.dumps(result), file=sys.__stdout__)
        sys.exit(0)

    ESIMTrainer.training_step = report_first_step
    sys.exit(run_cli(["train", *flags]))


def write_inputs(source: Path, directory: Path, row_count: int) -> tuple[float, float]:
    """Writes distinct pairs as rows.jsonl and as shards. Returns the tokenizer's seconds and CPU seconds for them."""
    import numpy as np
    from inputs import read_labeled_pairs
    from tokenizers import Tokenizer

    from modeling_esim import PRETRAINED
    from modeling_esim.data.shards import get_shard_path, write_shard

    source_pairs, source_labels = read_labeled_pairs(source)
    tokenizer, times = Tokenizer.from_file(str(Path(PRETRAINED, "tokenizer.json"))), np.zeros(2)
    with (directory / "rows.jsonl").open("w") as file:
        for start in range(0, row_count, TOKENIZER_BATCH_SIZE):
            rounds, indices = np.divmod(
                np.arange(start, min(start + TOKENIZER_BATCH_SIZE, row_count)), len(source_pairs)
            )
            columns = {
                "premise": [source_pairs[index][0] for index in indices],
                "hypothesis": [source_pairs[index][1] for index in indices - rounds],
                "label": [source_labels[index] for index in indices],
            }
            rows = list(zip(*columns.values(), strict=True))
            file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
            scores = dict.fromkeys(sorted(set(source_labels)), np.full(len(rows), 1 / 3))
            write_shard(get_shard_path(directory, f"{start:09}"), columns | {"kind": ["labelled"] * len(rows)}, scores)
            pairs = [row[:2] for row in rows]
            times -= time.perf_counter(), time.process_time()
            tokenizer.encode_batch_fast(pairs)
            times += time.perf_counter(), time.process_time()
    return times[0], times[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a directory with snli/train.jsonl")
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    with TemporaryDirectory() as directory:
        os.environ["HF_DATASETS_CACHE"] = f"{directory}/cache"
        seconds, cpu_seconds = write_inputs(args.data / "snli/train.jsonl", Path(directory), args.rows)
        names = (
            "Seconds",
            "Times the tokenizer",
            "CPU seconds",
            "Peak MB",
            "MB at the first step",
            "Loader rows a second",
        )
        print_header(f"{args.rows:,} rows, up to the first step", *names)
        print_row("The tokenizer's `encode_batch_fast` alone", f"{seconds:.1f}", "1", f"{cpu_seconds:.1f}", "", "", "")
        sources = {"--train_file": [f"{directory}/rows.jsonl"], "--augmented_dir": [directory, "--eval_strategy", "no"]}
        for flag, values in sources.items():
            for run in ("first", "second"):
                result = json.loads(
                    run_python(__file__, "train", flag, *values, "--output_dir", f"{directory}/out").output
                )
                cells = [
                    f"{result['seconds']:.1f}",
                    f"{result['seconds'] / seconds:.2f}",
                    f"{result['cpu_seconds']:.1f}",
                ]
                cells += [f"{result[name]:,.0f}" for name in ("peak_mb", "final_mb", "loader_rate")]
                print_row(f"`{flag}`, {run} run", *cells)


if __name__ == "__main__":
    measure_start(sys.argv[2:]) if sys.argv[1:2] == ["train"] else main()
