"""Prints the accuracy and speed of claim verification, zero-shot classification and ranking, as Markdown tables.

    python benchmarks/jobs.py DATA_DIRECTORY [--model MODEL] [--max_rows N] [--reference_rows N] [--jobs JOB ...]

The reference transformer is downloaded from the Hub. It is slow, so it runs on a random sample, and `--model` is
also measured on that sample. `--reference_rows 0` leaves it out.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import yaml

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.evaluation.ranking import compute_ranking_scores
from modeling_esim.evaluation.thresholds import compute_roc_auc
from modeling_esim.jobs.evidence import EvidenceIndex, extract_terms
from modeling_esim.jobs.scoring import compute_log_odds
from modeling_esim.jobs.support import compute_ngram_share
from modeling_esim.jobs.verification import Claim, ClaimVerifier, split_claim

Rows = list[dict[str, Any]]

REFERENCE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
REFERENCE_NAME = "nli-deberta-v3-xsmall"
PIPELINE_TEXT_COUNT = 4
TEMPLATES = ["This example is {}.", "This text is about {}.", "The topic is {}.", "It is {}.", "{}"]
NEUTRAL_TEXT_COUNT = 24
CANDIDATE_COUNT, RANKING_QUERY_COUNT = 10, 500

load_predictor = cache(Predictor)


def read_rows(path: Path, max_rows: int | None) -> Rows:
    """Returns the rows in a fixed random order, so that any prefix is a random sample."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return Random(0).sample(rows, len(rows))[:max_rows]


def measure_seconds(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def print_table(header: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def list_runs(args: argparse.Namespace, rows: Rows, reference_row_count: int) -> list[tuple[str, Predictor, Rows]]:
    sample = rows[:reference_row_count]
    runs = [("This model", load_predictor(args.model), rows)]
    if 0 < len(sample) < len(rows):
        runs.append(("This model", load_predictor(args.model), sample))
    if sample:
        runs.append((REFERENCE_NAME, load_predictor(REFERENCE_MODEL), sample))
    return runs


def verify_rows(predictor: Predictor, rows: Rows) -> list[float]:
    get_index = cache(lambda document: EvidenceIndex([document]))
    claims = [Claim(row["hypothesis"], get_index(row["premise"]), "A claim") for row in rows]
    return [result["support"] for result in ClaimVerifier(predictor.scorer).verify(claims)]


def compute_overlaps(rows: Rows) -> list[float]:
    return [compute_ngram_share(row["hypothesis"], row["premise"], 2) for row in rows]


def iter_verification_rows(args: argparse.Namespace) -> Iterator[Sequence[Any]]:
    for name in ("qags_cnndm", "summedits"):
        rows = read_rows(args.data_directory / f"grounding/{name}.jsonl", args.max_rows)
        runs = [
            (system, partial(verify_rows, predictor), sample)
            for system, predictor, sample in list_runs(args, rows, args.reference_rows)
        ]
        for system, score_rows, sample in [("Word bigram overlap", compute_overlaps, rows), *runs]:
            scores, seconds = measure_seconds(partial(score_rows, sample))
            is_positive = np.array([row["label"] == "entailment" for row in sample])
            auc = compute_roc_auc(np.array(scores), is_positive)
            yield name, system, f"{len(sample):,}", f"{auc:.3f}", f"{len(sample) / seconds:,.1f}"


def iter_document_length_rows(args: argparse.Namespace) -> Iterator[Sequence[Any]]:
    with open(args.data_directory / "more_training/paragraphs.txt", encoding="utf-8") as file:
        text = file.read(4_000_000)
    claims = split_claim(text[:10_000])[:20]
    for length in (10_000, 100_000, 1_000_000, 4_000_000):
        _, seconds = measure_seconds(partial(load_predictor(args.model).verify_claims, claims, text[:length]))
        yield f"{length:,}", f"{seconds:.2f}"


def classify_with_pipeline(texts: list[str], labels: list[str]) -> float:
    """Returns the texts per second of transformers' zero-shot pipeline with its default arguments."""
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", REFERENCE_MODEL)
    classify(texts[0], labels[:2])
    return len(texts) / measure_seconds(partial(classify, texts, labels))[1]


def iter_classification_rows(args: argparse.Namespace) -> Iterator[Sequence[Any]]:
    for name in ("ag_news", "sst2", "snips", "banking77"):
        rows = read_rows(args.data_directory / f"zero_shot/{name}.jsonl", None)
        labels, rows = sorted({row["label"] for row in rows}), rows[: args.max_rows]
        title = f"{name}, {len(labels)} labels"
        has_many_labels = name == "banking77"
        for system, predictor, sample in list_runs(args, rows, 0 if has_many_labels else args.reference_rows):
            results, seconds = measure_seconds(
                partial(predictor.classify_texts, [row["text"] for row in sample], labels)
            )
            accuracy = np.mean(
                [result["prediction"] == row["label"] for result, row in zip(results, sample, strict=True)]
            )
            yield title, system, f"{len(sample):,}", f"{accuracy:.1%}", f"{len(sample) / seconds:,.1f}"
        if has_many_labels and args.reference_rows:
            speed = classify_with_pipeline([row["text"] for row in rows[:PIPELINE_TEXT_COUNT]], labels)
            yield title, f"{REFERENCE_NAME}, stock pipeline", PIPELINE_TEXT_COUNT, "", f"{speed:.2f}"


def iter_template_rows(args: argparse.Namespace) -> Iterator[Sequence[Any]]:
    """Mean accuracy on the development tasks, as is and after subtracting each label's mean log-odds on some texts."""
    tasks = yaml.safe_load(Path(__file__).with_name("jobs_labels.yaml").read_text(encoding="utf-8"))
    with open(args.data_directory / "more_training/paragraphs.txt", encoding="utf-8") as file:
        neutral_texts = [split_claim(next(file))[0] for _ in range(NEUTRAL_TEXT_COUNT)]
    for template in TEMPLATES:
        accuracies = []
        for task in tasks.values():
            references, texts = zip(
                *((index, text) for index, texts in enumerate(task.values()) for text in texts), strict=True
            )
            results = load_predictor(args.model).classify_texts([*texts, *neutral_texts], list(task), template, True)
            logits, neutral_logits = np.split(
                compute_log_odds([list(result["scores"].values()) for result in results]), [len(texts)]
            )
            biases = (0, neutral_logits.mean(0), logits.mean(0))
            accuracies.append([np.mean((logits - bias).argmax(1) == references) for bias in biases])
        yield f"`{template}`", *(f"{accuracy:.1%}" for accuracy in np.mean(accuracies, 0))


def rank_by_model(predictor: Predictor, query: str, candidates: list[str]) -> list[float]:
    ranking = sorted(predictor.rank_candidates(query, candidates), key=lambda result: result["index"])
    return [result["score"] for result in ranking]


def rank_by_overlap(query: str, candidates: list[str]) -> list[float]:
    terms = set(extract_terms(query))
    return [len(terms & other) / len(terms | other) for other in (set(extract_terms(text)) for text in candidates)]


def iter_ranking_rows(args: argparse.Namespace) -> Iterator[Sequence[Any]]:
    """Each Banking77 question is matched with another question of its intent, among questions of other intents."""
    rows, random = read_rows(args.data_directory / "zero_shot/banking77.jsonl", None), Random(0)
    queries = []
    for row in rows[: min(args.max_rows or RANKING_QUERY_COUNT, RANKING_QUERY_COUNT)]:
        match = random.choice([other["text"] for other in rows if other["label"] == row["label"] and other is not row])
        negatives = random.sample(
            [other["text"] for other in rows if other["label"] != row["label"]], CANDIDATE_COUNT - 1
        )
        queries.append({"query": row["text"], "candidates": [match, *negatives]})
    runs = [
        (system, partial(rank_by_model, predictor), sample)
        for system, predictor, sample in list_runs(args, queries, args.reference_rows)
    ]
    for system, rank, sample in [("Word overlap", rank_by_overlap, queries), *runs]:
        start = time.perf_counter()
        scores = np.ravel([rank(row["query"], row["candidates"]) for row in sample])
        speed = len(sample) / (time.perf_counter() - start)
        query_ids, offsets = np.divmod(np.arange(len(scores)), CANDIDATE_COUNT)
        metrics = compute_ranking_scores(scores, offsets == 0, query_ids)
        yield system, len(sample), f"{metrics['mrr']:.3f}", f"{metrics['top_1_accuracy']:.1%}", f"{speed:,.1f}"


def main() -> None:
    jobs = ["verify", "classify", "templates", "rank"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--model", default=PRETRAINED)
    parser.add_argument("--max_rows", type=int, help="of each data set (default: all)")
    parser.add_argument("--reference_rows", type=int, default=100, help="of each data set (default: 100)")
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    args = parser.parse_args()
    load_predictor(args.model).predict([("A dog runs.", "An animal moves.")])  # warm-up
    if "verify" in args.jobs:
        print_table(["Set", "System", "Claims", "ROC AUC", "Claims a second"], iter_verification_rows(args))
        print_table(["Characters in the document", "Seconds for 20 claims"], iter_document_length_rows(args))
    if "classify" in args.jobs:
        print_table(["Set", "System", "Texts", "Accuracy", "Texts a second"], iter_classification_rows(args))
    if "templates" in args.jobs:
        print_table(["Template", "No correction", "Fixed texts", "The input texts"], iter_template_rows(args))
    if "rank" in args.jobs:
        print_table(["System", "Queries", "MRR", "Top-1 accuracy", "Queries a second"], iter_ranking_rows(args))


if __name__ == "__main__":
    main()
