"""Compares prediction speed with an earlier commit, the baseline and a small transformer. Run it on an idle machine."""

import argparse
import io
import multiprocessing
import subprocess
import sys
import tarfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tables import print_header, print_row
from worker import Pairs, measure_interface

ROOT = Path(__file__).parents[1]
EARLIER_COMMIT = "3e1f52e"
Measurement = Callable[[], float]  # returns pairs a second


def prepend_import_path(directory: Path) -> None:
    sys.path.insert(0, str(directory))


def save_paper_size_model(directory: str) -> None:
    """With random weights, which take the same time as trained ones."""
    from transformers import AutoTokenizer

    from modeling_esim import PRETRAINED, ESIMConfig, ESIMForSequenceClassification

    ESIMForSequenceClassification(ESIMConfig()).save_pretrained(directory)
    AutoTokenizer.from_pretrained(PRETRAINED).save_pretrained(directory)


def build_comparisons(data: Path, scratch: Path) -> list[tuple[str, Measurement, str, Measurement]]:
    """For each row: its name, its measurement, and the name and measurement of its reference."""
    from inputs import build_workloads, load_shuffled_pairs
    from processes import run_python
    from reference_transformer import REFERENCE_MODEL

    archive = subprocess.check_output(["git", "archive", EARLIER_COMMIT, "modeling_esim"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as file:
        file.extractall(scratch, filter="data")
    pools = {
        root: ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prepend_import_path, (root,))
        for root in (ROOT, scratch)
    }
    paper = str(scratch / "paper-size")
    pools[ROOT].submit(save_paper_size_model, paper).result()

    def make_measurement(interface: str, model: str | None, pairs: Pairs, root: Path = ROOT) -> Measurement:
        return lambda: pools[root].submit(measure_interface, interface, model, pairs).result()["rate"]

    def measure_command(root: Path) -> float:
        return 1 / run_python("-m", "modeling_esim", "predict", *snli[0], cwd=root).seconds

    snli, long_pairs = load_shuffled_pairs(data / "snli/test.jsonl"), build_workloads(data)["1,000-token premises"]
    command, earlier_command = (partial(measure_command, root) for root in pools)
    command(), earlier_command()  # compiles the bytecode
    bundled, baseline = make_measurement("predictor", None, snli), make_measurement("baseline", paper, snli[:1152])
    earlier, single_pairs = f"Commit {EARLIER_COMMIT}", snli[:500]
    return [
        ("`esim predict`, one pair, whole process", command, earlier, earlier_command),
        ("`Predictor`, bundled, 10,000 pairs", bundled, earlier, make_measurement("predictor", None, snli, scratch)),
        (
            "`Predictor`, bundled, 10,000 pairs",
            bundled,
            f"`{REFERENCE_MODEL}`",
            make_measurement("predictor", REFERENCE_MODEL, snli[:256]),
        ),
        *(
            (name, make_measurement(interface, None, pairs), earlier, make_measurement(interface, None, pairs, scratch))
            for name, interface, pairs in (
                ("`Predictor`, bundled, one pair a call", "one-by-one", single_pairs),
                ("`Predictor`, bundled, 1,000-token premises", "predictor", long_pairs),
            )
        ),
        (
            "`Predictor`, paper size, 10,000 pairs, fp32",
            make_measurement("predictor", paper, snli),
            "Baseline",
            baseline,
        ),
        (
            "`Predictor`, paper size, 10,000 pairs, int8",
            make_measurement("predictor-int8", paper, snli),
            "Baseline",
            baseline,
        ),
        (
            "The pipeline, paper size, `batch_size=32`",
            make_measurement("pipeline", paper, snli[:2048]),
            "Baseline",
            baseline,
        ),
        (
            "`Predictor`, paper size, one pair a call, int8",
            make_measurement("one-by-one-int8", paper, single_pairs),
            "Baseline, batch size 1",
            make_measurement("baseline-one-by-one", paper, snli[:250]),
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a directory with snli/test.jsonl and mnli/dev_matched.jsonl")
    parser.add_argument("--rounds", type=int, default=2, help="each takes about a minute on two cores")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        comparisons, rounds = build_comparisons(args.data, Path(scratch)), []
        for _ in range(args.rounds):
            get_rate = cache(lambda measurement: measurement())  # rows share measurements within a round
            rounds.append([(get_rate(subject), get_rate(reference)) for _, subject, _, reference in comparisons])

    print_header("Interface", "Pairs a second", "Reference", "Its pairs a second", "Ratio", "Lowest to highest")
    for (name, _, reference_name, _), results in zip(comparisons, zip(*rounds, strict=True), strict=True):
        rate, reference_rate = (f"{value:,.{2 * (value < 10)}f}" for value in map(median, zip(*results, strict=True)))
        ratios = [subject / reference for subject, reference in results]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print_row(name, rate, reference_name, reference_rate, f"{median(ratios):.2f}", spread)


if __name__ == "__main__":
    main()
