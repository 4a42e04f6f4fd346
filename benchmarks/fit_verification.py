"""Fits the weights in `modeling_esim/jobs/support.py` on constructed claims, and prints them.

    python benchmarks/fit_verification.py DATA_DIRECTORY [--model MODEL]

It reads MultiNLI dev, FEVER train, unlabelled paragraphs and jobs_claims.yaml, and nothing under grounding/.
"""

import argparse
import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from random import Random

import numpy as np
import yaml

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.evaluation.thresholds import compute_roc_auc
from modeling_esim.jobs.evidence import EvidenceIndex
from modeling_esim.jobs.support import WEIGHTS, Features
from modeling_esim.jobs.verification import Claim, ClaimVerifier, split_claim

Example = tuple[str, str, bool]  # a document, a claim, and whether the document supports it

EXAMPLES_PER_SOURCE = 384
ALTERNATIVES = re.compile(r"\{(.*?)\}")
AUXILIARIES = {"is", "was", "are", "were", "has", "had", "can", "will"}
PREPOSITIONS = {"in", "on", "at", "by", "for", "with", "to"}
PRONOUNS = {"He", "She", "It", "They"}
L2_PENALTY = 1.0
# Half of the copied claims are corrupted, but copies in real text are mostly right. They are weighted to this rate.
COPIED_SUPPORT_RATE = 0.7


def iter_written_examples(random: Random) -> Iterator[Example]:
    """Paraphrases, half of them with one wrong detail."""
    entries = yaml.safe_load(Path(__file__).with_name("jobs_claims.yaml").read_text(encoding="utf-8"))
    while True:
        for entry in entries:
            for template in entry["claims"]:
                parts = [part.split("|") for part in ALTERNATIVES.split(template)]
                errors = [(index, text[1:]) for index, part in enumerate(parts) for text in part if text[:1] == "!"]
                for is_supported in (True, False):
                    choices = [random.choice([text for text in part if text[:1] != "!"]) for part in parts]
                    if not is_supported:
                        index, text = random.choice(errors)
                        choices[index] = text
                    yield entry["document"], "".join(choices), is_supported


def iter_nli_examples(path: Path, random: Random) -> Iterator[Example]:
    """A hypothesis, and its premise among other premises."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if len(row["premise"]) > 60]
    groups = {value: [row for row in rows if (row["label"] == "entailment") == value] for value in (True, False)}
    while True:
        for is_supported, group in groups.items():
            row = random.choice(group)
            premises = [other["premise"] for other in [row, *random.sample(rows, 7)]]
            yield "\n\n".join(random.sample(premises, len(premises))), row["hypothesis"], is_supported


def iter_copied_examples(path: Path, random: Random) -> Iterator[Example]:
    """Shortened sentences of a paragraph, half of them corrupted."""
    paragraphs = [line for line in path.read_text(encoding="utf-8").splitlines() if 800 < len(line) < 2000]
    is_supported = True
    while True:
        paragraph = random.choice(paragraphs)
        sentences = [sentence for sentence in split_claim(paragraph) if len(sentence.split()) > 11]
        if len(sentences) < 3:
            continue
        words, other_words = map(shorten_sentence, random.sample(sentences, 2))
        edits = list_valid_edits(words, other_words) if is_supported else list_corruptions(words, other_words)
        if is_supported:
            edits += [list(iter_resolved_pronouns(sentences))] * 8  # rarely possible
        if candidates := random.choice(edits):
            yield paragraph, " ".join(random.choice(candidates)) + ".", is_supported
            is_supported = not is_supported


def shorten_sentence(sentence: str) -> list[str]:
    """Drops a short opening phrase or a final clause, and returns the words."""
    parts = sentence.rstrip(".").split(", ")
    if len(parts) > 1 and len(parts[0].split()) < 5:
        del parts[0]
    elif len(parts) > 1 and len(parts[0].split()) > 6:
        del parts[-1]
    return ", ".join(parts).split()


def list_valid_edits(words: list[str], other_words: list[str]) -> list[list[list[str]]]:
    """For each kind of edit, its possible results. A kind that is listed several times is more frequent."""
    optional = [index for index, word in enumerate(words) if word.endswith("ly") or word in ("also", "the", "then")]
    deletions = [words[:index] + words[index + 1 :] for index in optional]
    text = " ".join(words)
    deletions += [text.replace(aside, "").split() for aside in re.findall(r" \(.*?\)|, (?:which|who) [^,]*,", text)]
    return [[words]] * 6 + [deletions] * 3 + [[[*words, "and", *other_words]]]


def iter_resolved_pronouns(sentences: list[str]) -> Iterator[list[str]]:
    """Replaces a leading pronoun by the subject of the previous sentence."""
    for previous, words in pairwise(map(shorten_sentence, sentences)):
        subject_length = min(find_indices(previous, AUXILIARIES, r"[a-z]+ed"), default=0)
        if words[0] in PRONOUNS and previous[0] not in PRONOUNS and 0 < subject_length < 6:
            yield previous[:subject_length] + words[1:]


def list_corruptions(words: list[str], other_words: list[str]) -> list[list[list[str]]]:
    verbs, other_verbs = (find_indices(text, AUXILIARIES, r"[a-z]+ed") for text in (words, other_words))
    prepositions, other_prepositions = (find_indices(text, PREPOSITIONS) for text in (words, other_words))
    skips = [words[:first] + words[last:] for first in verbs for last in verbs if last - first > 4]
    splices = [
        words[:index] + other_words[other_index:]
        for indices, other_indices in ((verbs, other_verbs), (prepositions, other_prepositions))
        for index in indices
        for other_index in other_indices
    ]
    substitutions = [
        [*words[:index], other_words[other_index], *words[index + 1 :]]
        for pattern in (r"[A-Z][a-z]+", r"\d+")
        for index in find_indices(words, set(), pattern)
        for other_index in find_indices(other_words, set(), pattern)
        if other_words[other_index] not in words
    ]
    negations = [[*words[: index + 1], "not", *words[index + 1 :]] for index in find_indices(words, AUXILIARIES)]
    third = len(words) // 3
    interleavings = [
        [*words[:third], *other_words[index : index + 3], *words[-third:-2], *other_words[-2:]]
        for index in range(len(other_words) - 5)
    ]
    return [skips] * 4 + [splices] * 2 + [interleavings] * 2 + [substitutions] * 3 + [negations * ("not" not in words)]


def find_indices(words: list[str], vocabulary: set[str], pattern: str = "") -> list[int]:
    """The indices, after the first, of the words that are in `vocabulary` or match `pattern`."""
    return [index for index, word in enumerate(words) if index and (word in vocabulary or re.fullmatch(pattern, word))]


def compute_features(verifier: ClaimVerifier, examples: list[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the features and the label of each sentence of the claims."""
    claims = [Claim(claim, EvidenceIndex([document]), claim) for document, claim, _ in examples]
    scored = list(verifier.score_sentences(claims))
    features = [verifier.compute_features(check, scores) for check, scores in scored]
    return np.array(features), np.array([examples[check.claim_index][2] for check, _ in scored])


def fit_logistic_regression(features: np.ndarray, labels: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """Newton's method."""
    weights = np.zeros(features.shape[1])
    for _ in range(25):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        gradient = features.T @ (row_weights * (probabilities - labels)) + L2_PENALTY * weights
        hessian = (features.T * row_weights * probabilities * (1 - probabilities)) @ features
        weights -= np.linalg.solve(hessian + L2_PENALTY * np.eye(len(weights)), gradient)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--model", default=PRETRAINED)
    args = parser.parse_args()
    sources = {
        "written": iter_written_examples(Random(0)),
        "mnli": iter_nli_examples(args.data_directory / "mnli/dev_matched.jsonl", Random(0)),
        "fever": iter_nli_examples(args.data_directory / "more_training/fever.jsonl", Random(0)),
        "copied": iter_copied_examples(args.data_directory / "more_training/paragraphs.txt", Random(0)),
    }
    verifier = ClaimVerifier(Predictor(args.model).scorer)
    data = {name: compute_features(verifier, list(islice(rows, EXAMPLES_PER_SOURCE))) for name, rows in sources.items()}

    features, labels = map(np.concatenate, zip(*data.values(), strict=True))
    is_copied = np.concatenate([np.full(len(values), name == "copied") for name, (_, values) in data.items()])
    row_weights = np.where(is_copied, 2 * np.where(labels, COPIED_SUPPORT_RATE, 1 - COPIED_SUPPORT_RATE), 1)
    weights = Features(*fit_logistic_regression(features, labels, row_weights).round(2).tolist())
    print(f"WEIGHTS = {weights}\n")
    print(
        "| Source | ROC AUC, fitted | Accuracy, fitted | ROC AUC, current | Accuracy, current |\n|---|---|---|---|---|"
    )
    for name, (features, labels) in data.items():
        cells = [
            f"{compute_roc_auc(logits, labels):.3f} | {np.mean((logits > 0) == labels):.1%}"
            for logits in (features @ weights, features @ WEIGHTS)
        ]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
