"""Measures an NLI classifier on public evaluation sets, zero-shot classification and the behaviour benchmark."""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from behaviour import build_behaviour_pairs
from tables import print_header, print_row
from transformers import pipeline

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.data.labels import LabelledPairs, get_label_key
from modeling_esim.evaluation.report import evaluate_pairs
from modeling_esim.formats.files import read_file
from modeling_esim.formats.options import ReadOptions

# Each set's file, and the column to group it by.
PAIR_SETS = {
    "snli_dev": ("snli/dev.jsonl", None),
    "snli_test": ("snli/test.jsonl", None),
    "snli_hard": ("snli/test_hard.jsonl", None),
    "mnli": ("mnli/dev_matched.jsonl", None),
    "breaking_nli": ("breaking_nli/test.jsonl", "category"),
    "hans": ("hans/test.jsonl", "heuristic"),
    "fever": ("general/fever_dev.jsonl", None),
    "rte": ("general/rte.jsonl", None),
    "vitaminc": ("general/vitaminc.jsonl", None),
    "glue_diagnostic": ("general/glue_diagnostic.jsonl", "category"),
}
ZERO_SHOT_SETS = ("ag_news", "snips", "sst2")
NAMES = (*PAIR_SETS, *ZERO_SHOT_SETS, "behaviour")


def measure_quality(
    model: str, data: Path, names: Sequence[str], max_rows: int | None = None
) -> dict[str, dict[str, Any]]:
    """Maps each of `names` to a result with a `score` from 0 to 1, except "behaviour": see `measure_behaviour`.

    With `max_rows`, a larger file is measured on a random sample.
    """
    if unknown := [name for name in names if name not in NAMES]:
        raise ValueError(f"names contains {unknown}. Choose from {', '.join(NAMES)}.")
    predictor = Predictor(model, truncate=True)
    if not {"entailment", "neutral", "contradiction"} <= set(map(get_label_key, predictor.labels)):
        raise ValueError(f"model has the labels {predictor.labels}. Expected entailment, neutral and contradiction.")
    results = {}
    for name in dict.fromkeys(names):
        if name in PAIR_SETS:
            results[name] = measure_pair_set(predictor, data, name, max_rows)
        elif name in ZERO_SHOT_SETS:
            rows = sample_rows((data / f"zero_shot/{name}.jsonl").read_bytes().splitlines(), max_rows)
            results[name] = measure_zero_shot(model, list(map(json.loads, rows)), predictor.info.max_length)
        else:
            results[name] = measure_behaviour(predictor)
    return results


def sample_rows(rows: list[Any], max_rows: int | None) -> list[Any]:
    return Random(0).sample(rows, max_rows) if max_rows and len(rows) > max_rows else rows


def measure_pair_set(predictor: Predictor, data: Path, name: str, max_rows: int | None) -> dict[str, Any]:
    """`score` is the ROC AUC for "rte", the accuracy over two labels for "fever", and otherwise the accuracy."""
    file, by = PAIR_SETS[name]
    pairs = LabelledPairs.read(sample_rows(list(read_file(str(data / file), ReadOptions())), max_rows), file, by=by)
    if name not in ("fever", "rte"):
        report = evaluate_pairs(predictor, pairs, use_parses=False, by_group=bool(by))
        return {"score": report["accuracy"], **report}
    scores = dict(zip(map(get_label_key, predictor.labels), predictor.scores(pairs.pairs).T, strict=True))
    entailment, is_entailed = scores["entailment"], np.array(pairs.labels) == "entailment"
    if name == "fever":
        score = np.mean((entailment > scores["contradiction"]) == is_entailed)
    else:  # The share of (positive, negative) pairs that are ranked correctly, with 0.5 for a tie.
        score = (np.sign(entailment[is_entailed, None] - entailment[~is_entailed]).mean() + 1) / 2
    return {"score": float(score), "rows": len(is_entailed)}


def measure_zero_shot(model: str, rows: list[dict[str, str]], max_length: int) -> dict[str, Any]:
    """The accuracy of the stock pipeline with its default hypothesis template."""
    classify = pipeline("zero-shot-classification", model, batch_size=32, device=0 if torch.cuda.is_available() else -1)
    classify.tokenizer.model_max_length = max_length  # the pipeline truncates a premise to this length
    outputs = classify([row["text"] for row in rows], candidate_labels=sorted({row["label"] for row in rows}))
    correct_count = sum(output["labels"][0] == row["label"] for output, row in zip(outputs, rows, strict=True))
    return {"score": correct_count / len(rows), "rows": len(rows)}


def measure_behaviour(predictor: Predictor) -> dict[str, dict[str, float]]:
    """Maps each kind to its shares of expected predictions: `changed` and `twins`, or `neutral` for "unrelated"."""
    rows = build_behaviour_pairs()
    share_names = {"non-entailment": "changed", "entailment": "twins", "neutral": "neutral"}
    outcomes = defaultdict(lambda: defaultdict(list))
    for row, result in zip(rows, predictor.predict((row["premise"], row["hypothesis"]) for row in rows), strict=True):
        label, expected = get_label_key(result["prediction"]), row["expected"]
        is_correct = label != "entailment" if expected == "non-entailment" else label == expected
        outcomes[row["kind"]][share_names[expected]].append(is_correct)
    return {
        kind: {name: float(np.mean(values)) for name, values in shares.items()} for kind, shares in outcomes.items()
    }


def print_results(results: dict[str, dict[str, Any]]) -> None:
    print_header("Measurement", "Score (%)", "Calibration error")
    for name, result in results.items():
        if name == "behaviour":
            for kind, shares in result.items():
                for share_name, share in shares.items():
                    print_row(f"behaviour: {kind}, {share_name}", f"{100 * share:.1f}", "")
        else:
            error = result.get("calibration_error")
            print_row(name, f"{100 * result['score']:.1f}", "" if error is None else f"{error:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with snli/, mnli/, general/, zero_shot/ and so on")
    parser.add_argument("--model", default=str(PRETRAINED), help="a directory or a Hub id (default: the bundled model)")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--max_rows", type=int, help="measure a larger file on a random sample of this size")
    parser.add_argument("--output", type=Path, help="a JSON file for the full results")
    args = parser.parse_args()
    results = measure_quality(args.model, args.data, args.only, args.max_rows)
    print_results(results)
    if args.output:
        args.output.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
