import json
import shlex

import numpy as np
import pytest
from helpers import build_tiny_model, write_rows
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from modeling_esim import Predictor
from modeling_esim.evaluation.ranking import compute_ranking_scores
from modeling_esim.evaluation.thresholds import compute_average_precision, compute_roc_auc, find_threshold

SCORES = np.array([0.9, 0.8, 0.7, 0.7, 0.4, 0.2])
IS_POSITIVE = np.array([1, 0, 1, 0, 1, 0], bool)
PAIRS = [
    (f"A {subject} runs.", f"The {other} {verb}.")
    for subject in ("dog", "cat")
    for other in ("dog", "cat")
    for verb in ("runs", "eats")
]


def save_model(directory, labels, **config):
    """Saves a random model with `labels`, and returns its directory."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "A", "The", "dog", "cat", "runs", "eats", "."]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    build_tiny_model(id2label=dict(enumerate(labels)), **config).save_pretrained(directory)
    tokenizer.save(str(directory / "tokenizer.json"))
    return directory


def write_labelled_pairs(path, labels):
    return write_rows(
        path,
        [
            {"premise": first, "hypothesis": second, "label": label}
            for (first, second), label in zip(PAIRS, labels, strict=True)
        ],
    )


def test_roc_auc_and_average_precision_handle_ties():
    assert compute_roc_auc(SCORES, IS_POSITIVE) == pytest.approx((3 + 1.5 + 1) / 9)
    assert compute_average_precision(SCORES, IS_POSITIVE) == pytest.approx((1 + 2 / 4 + 3 / 5) / 3)
    assert compute_roc_auc(np.ones(6), IS_POSITIVE) == compute_average_precision(np.ones(6), IS_POSITIVE) == 0.5


@pytest.mark.parametrize(
    "min_precision, precision, recall", [(1, 1, 1 / 3), (0.61, 1, 1 / 3), (0.6, 0.6, 1), (0, 0.6, 1)]
)
def test_threshold_has_the_highest_recall_at_the_precision(min_precision, precision, recall):
    result = find_threshold(SCORES, IS_POSITIVE, min_precision)
    assert (result["precision"], result["recall"]) == pytest.approx((precision, recall))
    assert IS_POSITIVE[result["threshold"] <= SCORES].mean() == pytest.approx(precision)


def test_threshold_separates_nearly_equal_scores():
    threshold = find_threshold(np.array([0.9999992, 0.9999991]), np.array([True, False]), 1)["threshold"]
    assert 0.9999991 < threshold < 0.9999992


def test_ranking_counts_ties_as_errors_and_ignores_queries_with_one_class():
    scores = np.array([0.9, 0.5, 0.1, 0.5, 0.3, 0.2, 0.8])
    is_positive = np.array([1, 1, 0, 0, 1, 0, 0], bool)
    result = compute_ranking_scores(scores, is_positive, "ababcdb")
    assert result == pytest.approx({"mrr": (1 + 1 / 3) / 2, "top_1_accuracy": 0.5, "queries": 2})


def test_reported_threshold_reproduces_its_precision(run_cli, tmp_path):
    scores = Predictor().scores(PAIRS)[:, 0]
    is_positive = np.isin(np.argsort(np.argsort(-scores)), [0, 1, 3, 6])
    path = write_labelled_pairs(tmp_path / "rows.jsonl", np.where(is_positive, "entailment", "not_entailment"))
    output = run_cli("evaluate", "--input", path, "--min_precision", 0.7).out
    assert "ROC AUC            0.7500" in output and "Precision 75.00% and recall 75.00% for entailment with" in output
    flags = shlex.split(output.splitlines()[-1].split(" with ")[1])
    report = json.loads(run_cli("evaluate", "--input", path, "--json", *flags).out)
    assert report["classes"]["entailment"]["precision"] == report["classes"]["entailment"]["recall"] == 0.75
    predictions = [
        json.loads(line)["prediction"] for line in run_cli("predict", "--input", path, *flags).out.splitlines()
    ]
    assert [prediction == "entailment" for prediction in predictions] == list(scores > np.median(scores))


@pytest.mark.parametrize("merged_label", ["not_entailment", "neutral"])
def test_threshold_for_a_merged_class_applies_in_predict(merged_label, run_cli, tmp_path):
    scores = Predictor().scores(PAIRS)[:, 0]
    is_merged_class = scores < np.sort(scores)[3]
    path = write_labelled_pairs(tmp_path / "rows.jsonl", np.where(is_merged_class, merged_label, "entailment"))
    output = run_cli("evaluate", "--input", path, "--min_precision", 1, "--positive_label", merged_label).out
    flags = shlex.split(output.splitlines()[-1].split(" with ")[1])
    records = map(json.loads, run_cli("predict", "--input", path, *flags).out.splitlines())
    assert [record["prediction"] != "entailment" for record in records] == list(is_merged_class)
    assert json.loads(run_cli("evaluate", "--input", path, "--json", *flags).out)["accuracy"] == 1


def test_unreachable_precision_is_reported(run_cli, tmp_path):
    scores = Predictor().scores(PAIRS)[:, 0]
    path = write_labelled_pairs(tmp_path / "rows.jsonl", np.where(scores == scores.min(), "entailment", "neutral"))
    assert "No threshold reaches --min_precision" in run_cli("evaluate", "--input", path, "--min_precision", 0.9).out


@pytest.mark.parametrize(
    "model_labels, config, positive_index, file_labels",
    [
        (["match", "no_match"], {}, 0, ("match", "no_match")),
        (["LABEL_0", "LABEL_1"], {}, 1, ("1", "0")),
        (["score"], {"problem_type": "regression"}, 0, ("1", "0")),
        (["LABEL_0"], {}, 0, ("1", "0")),
    ],
)
def test_mrr_agrees_with_rank_candidates(model_labels, config, positive_index, file_labels, run_cli, tmp_path):
    directory = save_model(tmp_path / "model", model_labels, **config)
    predictor, labels = Predictor(directory), []
    for rank, group in enumerate([PAIRS[:4], PAIRS[4:]]):
        ranking = predictor.rank_candidates(group[0][0], [candidate for _, candidate in group])
        assert ranking[0]["score"] == pytest.approx(predictor.scores(group)[:, positive_index].max())
        labels += [file_labels[index != ranking[rank]["index"]] for index in range(4)]
    command = ["evaluate", "--model", directory, "--input", write_labelled_pairs(tmp_path / "rows.jsonl", labels)]
    report = json.loads(run_cli(*command, "--json").out)
    assert (report["mrr"], report["top_1_accuracy"], report["queries"]) == (0.75, 0.5, 2)
    output = run_cli(*command, "--by", "premise", "--min_precision", 0.1).out
    assert "top-1 accuracy" in output and output.count("MRR") == 2


def test_threshold_selects_the_best_other_label():
    predictor = Predictor()
    for result in predictor.predict(PAIRS, threshold=1, positive_label="Neutral"):
        assert result["prediction"] == max(["entailment", "contradiction"], key=result["scores"].get)
    assert {result["prediction"] for result in predictor.predict(PAIRS, threshold=0)} == {"entailment"}


@pytest.mark.parametrize(
    "flags, message",
    [
        ("evaluate --min_precision 0.9", "requires two classes"),
        ("evaluate --min_precision 90 --positive_label neutral", "--min_precision is 90.0"),
        ("evaluate --min_precision 0.9 --positive_label entailment", "both positive and negative rows"),
        ("evaluate --positive_label yes", "one of entailment, neutral, contradiction"),
        ("predict --threshold nan", "from 0 to 1"),
        ("predict --positive_label neutral", "only with a threshold"),
    ],
)
def test_invalid_flags_are_rejected(flags, message, run_cli_expect_error, tmp_path):
    path = write_labelled_pairs(tmp_path / "rows.jsonl", ["neutral", "contradiction"] * 4)
    assert message in run_cli_expect_error(*flags.split(), "--input", path)
