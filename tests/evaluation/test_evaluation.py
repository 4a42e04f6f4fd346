import json

import numpy as np
import pytest
from helpers import write_rows

from modeling_esim import Predictor
from modeling_esim.evaluation.calibration import fit_temperature
from modeling_esim.evaluation.scores import (
    compute_calibration_error,
    compute_classification_scores,
    compute_regression_scores,
    compute_wilson_interval,
)

HYPOTHESES = {"entailment": "The dog runs.", "contradiction": "The dog never runs."}


def make_rows(*cases):
    """Each case has the toy model's prediction, the reference label and the genre."""
    return [
        {"premise": "A dog runs.", "hypothesis": HYPOTHESES[prediction], "label": label, "Genre": genre}
        for prediction, label, genre in cases
    ]


def test_metrics_match_known_values():
    expected = {"accuracy": 0.5, "majority_accuracy": 0.75, "macro_f1": (2 / 3 + 0.5) / 3}
    assert compute_classification_scores([0, 0, 1, 2], [0, 1, 1, 1]) == pytest.approx(expected)
    assert compute_wilson_interval(0.8, 100) == pytest.approx([0.7112, 0.8666], abs=1e-4)
    confidences, is_correct = np.array([1, 0.98, 0.5, 0.5]), np.array([1, 0, 1, 0])
    assert compute_calibration_error(confidences, is_correct) == pytest.approx(0.98 / 4)
    expected = {"pearson": 9 / 110**0.5, "spearman": 0.9**0.5, "mse": 2.5, "mean_baseline_mse": 1.25}
    assert compute_regression_scores([1, 2, 2, 7], [1, 2, 3, 4]) == pytest.approx(expected)


def test_report_has_class_and_group_metrics(run_cli, toy_model, tmp_path):
    rows = make_rows(
        ("entailment", " Entailment", "a"),
        ("entailment", "neutral", "a"),
        ("contradiction", "CONTRADICTION", "b"),
        ("entailment", "entailment", "b"),
        ("entailment", "-", "b"),
    )
    command = ["evaluate", "--model", toy_model, "--input", write_rows(tmp_path / "rows.jsonl", rows), "--by", "genre"]
    report = json.loads(run_cli(*command, "--json").out)
    assert [report[name] for name in ("accuracy", "majority_accuracy", "rows", "skipped")] == [0.75, 0.5, 4, 1]
    assert report["classes"]["entailment"] == {"precision": 2 / 3, "recall": 1, "f1": 0.8, "rows": 2}
    assert report["confusion"]["neutral"] == {"entailment": 1, "neutral": 0, "contradiction": 0}
    assert {group: metrics["accuracy"] for group, metrics in report["by"].items()} == {"a": 0.5, "b": 1}
    assert not report.keys() & {"roc_auc", "mrr"}
    output = run_cli(*command).out
    assert all(text in output for text in ("75.00%", "66.67%", "true \\ predicted", "recall: neutral"))


@pytest.mark.parametrize("negative", ["non-entailment", "not_entailment"])
def test_three_labels_are_merged_for_a_two_class_file(negative, run_cli, run_cli_expect_error, toy_model, tmp_path):
    rows = make_rows(("contradiction", negative, ""), ("entailment", negative, ""), ("entailment", "entailment", ""))
    command = ["evaluate", "--model", toy_model, "--input", write_rows(tmp_path / "rows.jsonl", rows)]
    assert json.loads(run_cli(*command, "--json").out)["confusion"] == {
        "entailment": {"entailment": 1, negative: 0},
        negative: {"entailment": 1, negative: 1},
    }
    assert "'Genre'" in run_cli_expect_error(*command, "--by", "topic")


def test_fitted_temperature_corrects_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 3))
    references = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    assert fit_temperature(2.5 * logits, references) == pytest.approx(2.5, rel=0.05)
    assert fit_temperature(np.eye(3), np.arange(3)) > 0.5


def test_training_stores_the_temperature_that_scores_use(run_training, toy_files, tmp_path):
    run_training("--validation_file", toy_files["validation"], "--learning_rate", 1e-2, "--num_train_epochs", 2)
    temperature = json.loads((tmp_path / "out/config.json").read_text())["temperature"]
    best_checkpoint = json.loads((tmp_path / "out/trainer_state.json").read_text())["best_model_checkpoint"]
    calibrated, uncalibrated = (
        np.diff(np.log(Predictor(directory).scores([("A dog runs.", "The cat runs.")])))
        for directory in (tmp_path / "out", best_checkpoint)
    )
    assert temperature != 1 and calibrated == pytest.approx(uncalibrated / temperature, rel=1e-3)
