import json
from pathlib import Path

import pytest
import torch
from helpers import generate_toy_rows, write_rows
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification

from modeling_esim import Predictor
from modeling_esim.train.trainer import ESIMTrainer


def read_json(*parts):
    return json.loads(Path(*parts).read_text())


def test_a_tiny_model_learns_and_loads_to_the_same_score(toy_model, toy_files, run_cli):
    assert read_json(toy_model, "train_results.json")["train_samples_per_second"] > 0
    assert read_json(toy_model, "test_results.json")["test_accuracy"] > 0.9
    accuracy = read_json(toy_model, "eval_results.json")["eval_accuracy"]
    assert accuracy > 0.9
    report = run_cli("evaluate", "--model", toy_model, "--input", toy_files["validation"], "--json")
    assert json.loads(report.out)["accuracy"] == accuracy


def mock_validation_scores(monkeypatch, scores):
    remaining = iter(scores)
    monkeypatch.setattr("modeling_esim.train.run.compute_metrics", lambda _: {"accuracy": next(remaining, 0)})


def test_the_best_checkpoint_is_the_saved_model(run_training, toy_files, tmp_path, monkeypatch):
    mock_validation_scores(monkeypatch, [0.5, 0.9, 0.6, 0.7])
    run_training("--validation_file", toy_files["validation"], "--num_train_epochs", 4, "--max_train_samples", 64)
    saved, best, last = (
        load_file(tmp_path / "out" / name / "model.safetensors") for name in ("", "checkpoint-4", "checkpoint-8")
    )
    torch.testing.assert_close(saved, best)
    assert not torch.equal(saved["classifier.dense.weight"], last["classifier.dense.weight"])


def test_max_halvings_restores_the_best_weights_and_halves_the_rate(run_training, toy_files, tmp_path, monkeypatch):
    mock_validation_scores(monkeypatch, [0.5, 0.6, 0.55, 0.6, 0.7, 0.65, 0.6])
    flags = (
        "--max_halvings 3 --num_train_epochs 50 --lr_scheduler_type constant --logging_steps 1 --save_total_limit 50"
    )
    run_training(
        "--validation_file",
        toy_files["validation"],
        "--max_train_samples",
        32,
        "--learning_rate",
        0.008,
        *flags.split(),
    )
    log = read_json(tmp_path, "out", "trainer_state.json")["log_history"]
    assert [entry["learning_rate"] for entry in log if "loss" in entry] == [0.008] * 3 + [0.004] * 3 + [0.002]
    best, restored, moved = (load_file(tmp_path / f"out/checkpoint-{step}/model.safetensors") for step in (2, 3, 4))
    torch.testing.assert_close(restored, best, atol=0, rtol=0)
    assert not torch.equal(moved["classifier.dense.weight"], best["classifier.dense.weight"])


def test_a_resumed_run_ends_with_the_same_weights(run_training, tmp_path):
    flags = "--save_total_limit 9 --num_train_epochs 2 "
    flags += "--max_train_samples 150 --save_strategy steps --save_steps 7 --embedding_size 8"
    run_training(*flags.split(), output_name="unbroken")
    run_training(*flags.split(), "--resume_from_checkpoint", tmp_path / "unbroken/checkpoint-7", output_name="resumed")
    unbroken, resumed = (load_file(tmp_path / name / "model.safetensors") for name in ("unbroken", "resumed"))
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)


def test_rows_without_an_agreed_label_are_dropped_and_counted(run_training, tmp_path):
    rows = generate_toy_rows(20) + [{**generate_toy_rows(1)[0], "label": label} for label in ("-", -1, "-1", None)]
    results = run_training(data=["--train_file", write_rows(tmp_path / "rows.jsonl", rows)])
    assert (results["train_samples"], results["train_skipped"]) == (20, 4)
    assert Predictor(tmp_path / "out").labels == ["entailment", "neutral", "contradiction"]


def test_overlong_rows_are_rejected_or_left_out(run_training, run_cli_expect_error, tmp_path):
    path = write_rows(
        tmp_path / "rows.jsonl", [*generate_toy_rows(20), {**generate_toy_rows(1)[0], "premise": "dog " * 9000}]
    )
    message = run_cli_expect_error("train", "--train_file", path, "--output_dir", tmp_path / "out", "--hidden_size", 8)
    assert "line 21" in message and "--skip_longer_than" in message
    assert not (tmp_path / "out").exists()
    assert run_training("--skip_longer_than", 100, data=["--train_file", path])["train_skipped"] == 1


def test_fine_tuning_starts_from_the_checkpoint(toy_model, toy_files, run_training):
    flags = ["--model_name_or_path", toy_model, "--hidden_size", 16, "--max_steps", 1, "--learning_rate", 1e-5]
    assert run_training(*flags, "--dropout", 0.1, "--validation_file", toy_files["validation"])["eval_accuracy"] > 0.9


def test_half_precision_on_disk_loads_as_float32(run_training, tmp_path):
    run_training("--save_dtype", "float16", "--max_steps", 1)
    assert {weight.dtype for weight in load_file(tmp_path / "out/model.safetensors").values()} == {torch.float16}
    assert {
        weight.dtype for weight in AutoModelForSequenceClassification.from_pretrained(tmp_path / "out").parameters()
    } == {torch.float32}


def test_an_existing_model_is_replaced_only_on_request(run_training, run_cli_expect_error, toy_files, tmp_path):
    run_training("--max_steps", 3)
    before = (tmp_path / "out/model.safetensors").read_bytes()
    assert "--overwrite_output_dir" in run_cli_expect_error(
        "train", "--train_file", toy_files["train"], "--output_dir", tmp_path / "out"
    )
    assert (tmp_path / "out/model.safetensors").read_bytes() == before
    run_training("--max_steps", 1, "--overwrite_output_dir")
    assert (tmp_path / "out/model.safetensors").read_bytes() != before
    assert [path.name for path in (tmp_path / "out").glob("checkpoint-*")] == ["checkpoint-1"]


def test_a_diverged_run_stops_and_keeps_its_last_good_checkpoint(run_training, tmp_path, monkeypatch):
    compute_loss = ESIMTrainer.compute_loss

    def run_diverging_step(trainer, model, *args, **kwargs):
        loss = compute_loss(trainer, model, *args, **kwargs)
        return loss * torch.nan if trainer.state.global_step == 4 else loss

    monkeypatch.setattr(ESIMTrainer, "compute_loss", run_diverging_step)
    with pytest.raises(AssertionError, match=r"diverged: at step 5 .*checkpoint-3"):
        run_training("--save_strategy", "steps", "--save_steps", 3)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["checkpoint-3"]
    assert all(
        weight.isfinite().all() for weight in load_file(tmp_path / "out/checkpoint-3/model.safetensors").values()
    )


def test_a_run_never_writes_over_its_inputs(run_training, run_cli_expect_error, toy_files, tmp_path):
    run_training("--max_steps", 2)
    command = ["train", "--train_file", toy_files["train"], "--output_dir", tmp_path / "out"]
    for model in ("out", "out/checkpoint-2"):
        assert "its input" in run_cli_expect_error(
            *command, "--overwrite_output_dir", "--model_name_or_path", tmp_path / model
        )
    assert "part of a model" in run_cli_expect_error(
        "predict", "--input", toy_files["test"], "--output", tmp_path / "out/config.json"
    )
    (tmp_path / "layers.py").write_text("mine = True")
    assert "layers.py" in run_cli_expect_error(*command[:-1], tmp_path)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_part_of_a_model_is_not_overwritten(name, run_cli_expect_error, toy_files, tmp_path):
    (tmp_path / name).write_text("mine")
    for directory in (tmp_path, tmp_path / "missing/.."):
        assert name in run_cli_expect_error("train", "--train_file", toy_files["train"], "--output_dir", directory)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("flags", ["--optim lomo --embedding_optim dense", "--lr_scheduler_type warmup_stable_decay"])
def test_optimizer_and_scheduler_errors_name_their_flag(flags, run_training):
    with pytest.raises(AssertionError, match=f"esim: Cannot set up .* {flags.split()[0]} "):
        run_training(*flags.split())


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--hiden_size 8", "--hiden_size"),
        ("--learning_rate fast", "learning_rate"),
        ("--dropout 1.5", "dropout is 1.5"),
        ("--variant cubic", "cubic"),
        ("--validation_file missing.jsonl", "missing.jsonl"),
        ("--max_halvings 8 --eval_strategy no", "--validation_file"),
        ("--save_strategy best --max_train_samples 20", "--save_strategy best needs validation"),
        ("--max_halvings 2 --lr_scheduler_type greedy", "Leave one out"),
        ("--embeddings missing.txt", "missing.txt"),
        ("--resume_from_checkpoint missing", "--resume_from_checkpoint is missing"),
        ("--max_train_samples 1", "two labels"),
        ("--max_train_samples 0", "at least 1"),
        ("--per_device_train_batch_size 0", "at least 1"),
        ("--metric_for_best_model bleu", "macro_f1"),
        ("--gradient_checkpointing", "not supported"),
        ("--new_pairs 5", "--teacher"),
        ("--optim sgd", "--embedding_optim dense"),
        ("--model_name_or_path ./missing", "./missing"),
    ],
)
def test_invalid_arguments_exit_with_status_2(flags, cause, run_cli_expect_error, toy_files, tmp_path):
    assert cause in run_cli_expect_error(
        "train", "--train_file", toy_files["train"], "--output_dir", tmp_path / "out", *flags.split()
    )
    assert not (tmp_path / "out").exists()
