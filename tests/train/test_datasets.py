"""--dataset_name, on directories with the shape of stanfordnlp/snli and nyu-mll/multi_nli."""

import json

import datasets
import pytest
from helpers import generate_toy_rows, write_rows

from modeling_esim import Predictor
from modeling_esim.formats.hub_datasets import read_dataset
from modeling_esim.formats.options import ReadOptions

NAMES = ["contradiction", "neutral", "entailment"]  # not our order, so that numbers taken as they are would fail


def write_dataset(directory, **sizes):
    text = datasets.Value("string")
    features = datasets.Features(premise=text, hypothesis=text, label=datasets.ClassLabel(names=NAMES))
    for split, size in sizes.items():
        rows = [{**row, "label": NAMES.index(row["label"])} for row in generate_toy_rows(size, seed=size)]
        datasets.Dataset.from_list([*rows, {**rows[0], "label": -1}], features).to_parquet(
            directory / f"{split}.parquet"
        )
    config = {"config_name": "default", "data_files": [{"split": split, "path": f"{split}.parquet"} for split in sizes]}
    (directory / "README.md").write_text(f"---\nconfigs: [{json.dumps(config)}]\n---\n")
    return str(directory)


@pytest.mark.parametrize("splits", [("validation", "test"), ("validation_matched", "validation_mismatched")])
def test_training(splits, run_training, tmp_path):
    directory = write_dataset(tmp_path / "nli", train=600, **dict.fromkeys(splits, 50))
    flags = "--embedding_size 24 --hidden_size 16 --dropout 0 --learning_rate 1e-2 --num_train_epochs 6 "
    flags += "--do_predict" if "test" in splits else f"--test_split {splits[1]}"
    results = run_training(*flags.split(), data=["--dataset_name", directory])
    assert (results["train_samples"], results["train_skipped"]) == (600, 1)
    assert results["eval_accuracy"] > 0.9
    assert results["test_accuracy"] > 0.9
    assert Predictor(tmp_path / "out").predict([("A dog runs.", "The dog runs.")])[0]["prediction"] == "entailment"


def test_an_edited_directory_is_not_read_from_a_cache(tmp_path):
    for size in (5, 9):
        assert (
            len(list(read_dataset(write_dataset(tmp_path / "nli", train=size), None, ReadOptions())["train"]))
            == size + 1
        )


def test_an_unlabelled_test_split_of_scores_is_rejected_before_training(run_cli_expect_error, tmp_path):
    rows = generate_toy_rows(20)
    train_file = write_rows(tmp_path / "train.jsonl", [{**row, "label": index / 4} for index, row in enumerate(rows)])
    test_file = write_rows(tmp_path / "test.jsonl", [{**row, "label": -1.0} for row in rows])
    message = run_cli_expect_error(
        "train", "--train_file", train_file, "--test_file", test_file, "--output_dir", tmp_path / "out"
    )
    assert "test.jsonl has no row with a label" in message
