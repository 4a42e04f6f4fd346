"""Reads and writes the pairs that the benchmarks use."""

import random
from pathlib import Path

from modeling_esim.formats.files import read_file
from modeling_esim.formats.options import ReadOptions
from modeling_esim.formats.records import write_records

Pairs = list[tuple[str, str]]


def read_labeled_pairs(path: Path) -> tuple[Pairs, list[str]]:
    """Omits the rows that SNLI marks as having no majority label."""
    rows = [row for row in read_file(str(path), ReadOptions()) if row.label != "-"]
    return [row.pair for row in rows], [row.label for row in rows]


def load_shuffled_pairs(path: Path) -> Pairs:
    pairs = [row.pair for row in read_file(str(path), ReadOptions())]
    random.Random(0).shuffle(pairs)
    return pairs


def write_pairs(pairs: Pairs, path: Path) -> Path:
    write_records(({"premise": premise, "hypothesis": hypothesis} for premise, hypothesis in pairs), str(path))
    return path


def build_workloads(data: Path) -> dict[str, Pairs]:
    snli, mnli = load_shuffled_pairs(data / "snli/test.jsonl"), load_shuffled_pairs(data / "mnli/dev_matched.jsonl")
    words = " ".join(premise for premise, _ in mnli).split()
    texts = [" ".join(words[start : start + 800]) for start in range(0, 64 * 800, 800)]  # about 1,000 tokens each
    hypotheses = [hypothesis for _, hypothesis in mnli]
    labels = [
        f"This example is {topic}."
        for topic in ("art", "business", "food", "health", "law", "science", "sports", "travel")
    ]
    return {
        "One row": snli[:1],
        "Short pairs": snli[:4096],
        "Short, 1 long in 512": [(texts[i // 512] if i % 512 == 0 else p, h) for i, (p, h) in enumerate(snli[:4096])],
        "MultiNLI": mnli[:4096],
        "1,000-token premises": list(zip(texts, hypotheses, strict=False)),
        "One of them, 64 hypotheses": [(texts[0], hypothesis) for hypothesis in hypotheses[:64]],
        "512 texts, 8 labels each": [(premise, label) for premise, _ in mnli[:512] for label in labels],
    }
