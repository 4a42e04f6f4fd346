"""Measures the bundled model's speed and memory for each interface and kind of input. Run it on an idle machine."""

import argparse
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from inputs import build_workloads, load_shuffled_pairs, write_pairs
from processes import run_esim, run_worker
from tables import print_header, print_row

from modeling_esim import PRETRAINED

COLUMNS = {"`Predictor`": "predictor", "`Predictor`, int8": "predictor-int8", "Pipeline": "pipeline"}


def format_cell(rate: float, peak_mb: float) -> str:
    return f"{rate:,.{int(rate < 10)}f} ({peak_mb:,.0f} MB)"


def measure_command(path: Path, row_count: int) -> str:
    result = run_esim("predict", "--input", path, "--output", path.with_stem("scored"))
    return format_cell(row_count / result.seconds, result.peak_mb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a directory with snli/{train,test}.jsonl and mnli/dev_matched.jsonl")
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000], help="sizes of the large files")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        print_header("Input", "`esim predict`", *COLUMNS)
        for name, pairs in build_workloads(args.data).items():
            path = write_pairs(pairs, Path(scratch, "pairs.jsonl"))
            results = [run_worker(interface, PRETRAINED, path) for interface in COLUMNS.values()]
            if len(pairs) == 1:
                print_row("Start-up", "", *(f"{result['start_up']:.1f} s" for result in results))
            cells = (format_cell(result["rate"], result["peak_mb"]) for result in results)
            print_row(name, measure_command(path, len(pairs)), *cells)
        # A row repeats only after all others, which is too far for it to be in one chunk with its copy.
        pairs = list(dict.fromkeys(load_shuffled_pairs(args.data / "snli/train.jsonl")))
        for row_count in args.rows:
            path = write_pairs(list(islice(cycle(pairs), row_count)), Path(scratch, "pairs.csv"))
            print_row(f"{row_count:,} rows of CSV", measure_command(path, row_count), *[""] * len(COLUMNS))


if __name__ == "__main__":
    main()
