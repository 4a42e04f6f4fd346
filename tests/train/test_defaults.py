"""What a run does without flags: its initial model, early stopping, and its passes over the validation rows."""

import json
import shutil

import pytest
import torch
from helpers import generate_toy_rows, write_rows
from safetensors.torch import load_file
from test_tables import read_training_split

from modeling_esim import PRETRAINED
from modeling_esim.cli.train import parse_arguments
from modeling_esim.train.models import is_english, specifies_model
from modeling_esim.train.trainer import ESIMTrainer


def test_english_text_starts_from_the_bundled_model(run_cli, tmp_path):
    rows = [
        {**row, "label": ["entailment", "neutral", "contradiction"].index(row["label"])}
        for row in generate_toy_rows(20)
    ]
    flags = ["--train_file", write_rows(tmp_path / "rows.jsonl", rows), "--max_steps", 1, "--learning_rate", 0]
    printed = run_cli("train", *flags, "--save_strategy", "no", "--output_dir", tmp_path / "out")
    assert "Starting from the bundled English model" in printed.err
    trained, bundled = (load_file(f"{directory}/model.safetensors") for directory in (tmp_path / "out", PRETRAINED))
    assert torch.equal(trained["esim.projection.weight"], bundled["esim.projection.weight"].float())
    assert json.loads((tmp_path / "out/config.json").read_text())["id2label"] == {"0": "0", "1": "1", "2": "2"}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("How do I reset my iPhone 15's password without losing WhatsApp chats?", True),
        ("Metformin lowers blood glucose in patients with type 2 diabetes.", True),
        ("Wie kann ich mein Passwort zurücksetzen, ohne meine Daten zu verlieren?", False),
        ("Un homme joue de la guitare sur une scène devant des enfants.", False),
        ("一个男人在台上唱歌", False),
        ("Мужчина играет на гитаре", False),
        ("12 + 7", False),
    ],
)
def test_is_english(text, expected, tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", [{"premise": text, "hypothesis": text, "label": "a"}])
    assert is_english(read_training_split(path)) == expected


@pytest.mark.parametrize(
    "flags, expected",
    [
        ("--dropout 0.2 --keep_all_words", False),
        ("--hidden_size 9", True),
        ("--embeddings random", True),
        ("--no_lowercase", True),
        ("--model bundled", True),
    ],
)
def test_flags_that_specify_a_model(flags, expected):
    args = parse_arguments(["--train_file", "rows.csv", "--output_dir", "out", *flags.split()])
    assert specifies_model(args.model, args.config) == expected
    assert args.model.model_name_or_path == (PRETRAINED if "bundled" in flags else None)


def test_a_recipe_can_name_the_model(tmp_path):
    (tmp_path / "recipe.yaml").write_text("model: bundled\ntrain_file: rows.csv\noutput_dir: out")
    assert parse_arguments([str(tmp_path / "recipe.yaml")]).model.model_name_or_path == PRETRAINED


def test_the_default_model_is_never_overwritten(toy_model, toy_files, run_cli_expect_error, tmp_path, monkeypatch):
    directory = shutil.copytree(toy_model, tmp_path / "pretrained")
    monkeypatch.setattr("modeling_esim.train.run.PRETRAINED", str(directory))
    flags = ["--train_file", toy_files["train"], "--output_dir", directory, "--overwrite_output_dir"]
    assert "write over its input" in run_cli_expect_error("train", *flags)


def test_a_run_resumes_after_the_bundled_model_has_changed(toy_model, toy_files, run_cli, tmp_path, monkeypatch):
    def install_model(source):
        shutil.copytree(source, tmp_path / "modeling_esim/pretrained", dirs_exist_ok=True)

    monkeypatch.setattr("modeling_esim.train.run.PRETRAINED", str(tmp_path / "modeling_esim/pretrained"))
    install_model(toy_model)
    command = [
        "train",
        "--train_file",
        toy_files["validation"],
        "--max_steps",
        2,
        "--save_steps",
        1,
        "--eval_strategy",
        "no",
    ]
    run_cli(*command, "--output_dir", tmp_path / "unbroken")
    install_model(PRETRAINED)
    run_cli(
        *command, "--output_dir", tmp_path / "resumed", "--resume_from_checkpoint", tmp_path / "unbroken/checkpoint-1"
    )
    assert (tmp_path / "unbroken/model.safetensors").read_bytes() == (
        tmp_path / "resumed/model.safetensors"
    ).read_bytes()


@pytest.mark.parametrize(
    "flags, epoch_count", [("", 8), ("--early_stopping_patience 2", 3), ("--num_train_epochs 9", 9)]
)
def test_early_stopping_with_one_validation_pass_for_each_epoch(flags, epoch_count, run_cli, tmp_path, monkeypatch):
    """Without a learning rate no epoch improves on the first. This file gets 30 epochs, and a quarter of them is 7."""
    calls, prediction_step = [], ESIMTrainer.prediction_step
    monkeypatch.setattr(
        ESIMTrainer, "prediction_step", lambda *args, **kwargs: calls.append(1) or prediction_step(*args, **kwargs)
    )
    path = write_rows(tmp_path / "rows.jsonl", generate_toy_rows(9))
    command = [
        "train",
        "--train_file",
        path,
        "--validation_file",
        path,
        "--output_dir",
        tmp_path / "out",
        *flags.split(),
    ]
    command += ["--embedding_size", 2, "--hidden_size", 2, "--initializer_range", 2, "--learning_rate", 0]
    results = json.loads(run_cli(*command).out)
    assert results["epoch"] == len(calls) == epoch_count
    assert json.loads((tmp_path / "out/config.json").read_text())["temperature"] != 1
    resumed = json.loads(run_cli(*command, "--resume_from_checkpoint", "true").out)
    assert len(calls) == epoch_count + 1  # the finished run takes no step
    assert resumed["eval_loss"] == pytest.approx(results["eval_loss"], rel=1e-5)
