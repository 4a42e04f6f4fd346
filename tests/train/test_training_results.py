"""What a run reports: on skewed classes, on a data set's splits, and on pairs that it has trained on."""

import json

import numpy as np
import pytest
import torch
from helpers import generate_toy_rows, write_rows
from huggingface_hub import ModelCard
from test_datasets import write_dataset

from modeling_esim import Predictor
from modeling_esim.cli import main
from modeling_esim.train.loss import LabelLoss, compute_class_weights, is_skewed
from modeling_esim.train.results import list_class_warnings

SMALL = ["--embedding_size", 4, "--hidden_size", 4, "--max_steps", 1, "--use_cpu"]


def test_a_default_run_finds_a_rare_class(run_training, tmp_path):
    """Only 40% of the rows with "never" are rare, so a model that maximizes accuracy predicts none."""
    rows = generate_toy_rows(300)
    for index, row in enumerate(rows):
        row["label"] = "rare" if row["label"] == "contradiction" and index % 5 < 2 else "common"
    path = write_rows(tmp_path / "rows.jsonl", rows)
    flags = "--embedding_size 8 --dropout 0 --learning_rate 1e-2 --num_train_epochs 4"
    run_training(*flags.split(), data=["--train_file", path, "--validation_file", path])
    pairs = [(row["premise"], row["hypothesis"]) for row in rows if row["label"] == "rare"]
    assert Predictor(tmp_path / "out").scores(pairs).argmax(1).mean() > 0.8
    assert "| metric_for_best_model | macro_f1 |" in (tmp_path / "out/README.md").read_text("utf-8").replace("\\", "")


@pytest.mark.parametrize(
    "counts, expected",
    [
        ([920, 80], True),
        ([96, 4], True),
        ([700, 220, 80], True),
        ([103, 341, 56], False),
        ([500, 500, 1, 0], False),
    ],
)
def test_is_skewed(counts, expected):
    assert is_skewed(np.array(counts)) == expected


def test_class_weights_and_smoothing_apply_to_training_only():
    logits, labels = torch.tensor([[0.9, 0.1], [0.6, 0.4]]).log(), torch.tensor([0, 1])
    weights = compute_class_weights(np.array([90, 10]))
    assert weights @ [90, 10] == pytest.approx(100) and weights[1] == pytest.approx(9 * weights[0])
    loss = LabelLoss(torch.from_numpy(weights), label_smoothing=0.2)
    assert loss(labels, logits) == pytest.approx(-np.log([0.9, 0.4]).mean())
    expected = -(weights * (np.log([[0.9, 0.1], [0.4, 0.6]]) @ [0.9, 0.1])).mean()
    assert loss(labels, logits.requires_grad_()).item() == pytest.approx(expected, rel=1e-5)


def test_class_warnings():
    labels = np.arange(200) % 2
    assert not list_class_warnings(labels, labels, ["a", "b"])
    (warning,) = list_class_warnings(np.where(np.arange(200) < 106, labels, 1 - labels), labels, ["a", "b"])
    assert "does not significantly beat" in warning and "53.0%" in warning
    assert "no row of 1 of the 2 classes" in list_class_warnings(0 * labels, labels, ["a", "b"])[1]


def test_a_useless_model_and_shared_pairs_are_reported(run_cli, tmp_path):
    rows = [{**row, "premise": f"{index} {row['premise']}"} for index, row in enumerate(generate_toy_rows(80))]
    test_rows = [*rows[70:], rows[0], {**rows[1], "premise": f" {rows[1]['premise'].upper()}"}]
    files = ["--train_file", write_rows(tmp_path / "train.jsonl", rows[:40])]
    files += ["--validation_file", write_rows(tmp_path / "validation.jsonl", rows[40:70])]
    files += ["--test_file", write_rows(tmp_path / "test.jsonl", test_rows)]
    printed = run_cli("train", *files, *SMALL, "--learning_rate", 0, "--output_dir", tmp_path / "out")
    for text in (printed.err, (tmp_path / "out/README.md").read_text("utf-8")):
        assert "2 of the 12 test pairs are also training pairs" in text and "validation pairs are also" not in text
        assert "always predicting the majority class" in text


def test_held_out_rows_count_as_training_pairs(run_cli, toy_files, tmp_path):
    files = ["--train_file", toy_files["train"], "--test_file", toy_files["train"]]
    assert "600 of the 600 test pairs" in run_cli("train", *files, *SMALL, "--output_dir", tmp_path).err


@pytest.mark.parametrize("variant", ["sequential", "tree"])
def test_the_validation_loss_is_that_of_the_calibrated_model(variant, run_training, toy_files, tmp_path):
    files = ["--validation_file", toy_files["validation"], "--test_file", toy_files["validation"]]
    results = run_training(*SMALL, *files, "--variant", variant, "--initializer_range", 2)
    assert json.loads((tmp_path / "out/config.json").read_text())["temperature"] > 1.2
    assert results["eval_loss"] == pytest.approx(results["test_loss"], rel=1e-5)


def test_named_splits_are_trained_on_scored_and_put_on_the_card(run_training, tmp_path):
    directory = write_dataset(tmp_path / "nli", train_r1=40, train_r2=200, dev_r1=10, test_r1=12)
    data = ["--dataset_name", directory, "--dataset_config_name", "default", "--train_split", "train_r1", "train_r2"]
    assert (
        run_training(*SMALL, "--validation_split", "dev_r1", "--test_split", "test_r1", data=data)["train_samples"]
        == 240
    )
    card = ModelCard.load(tmp_path / "out/README.md")
    assert {result.dataset_split for result in card.data.eval_results} == {"dev_r1", "test_r1"}
    assert card.data.eval_results[0].dataset_name == "a local data set (default), dev_r1"
    assert str(tmp_path) not in card.content

    run_training(*SMALL, data=data, output_name="held_out")
    result = ModelCard.load(tmp_path / "held_out/README.md").data.eval_results[0]
    assert result.dataset_split == "train_r1+train_r2" and result.dataset_name.startswith("Rows held out of")


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("", "no split train, only first, second. Pass --train_split"),
        ("--train_split first --do_predict", "no split test, only first, second. Pass --test_split"),
        ("--train_split first --validation_split third", "no split third"),
        ("--train_split first second --test_split second", "second is used twice"),
    ],
)
def test_invalid_splits_are_rejected(flags, cause, capsys, tmp_path):
    directory = write_dataset(tmp_path / "nli", first=5, second=6)
    assert main(["train", "--dataset_name", directory, "--output_dir", str(tmp_path / "out"), *flags.split()]) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]
