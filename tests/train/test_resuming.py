"""A resumed run ends with the unbroken run's model, or is rejected with the name of what differs."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import generate_toy_rows, write_rows
from safetensors.torch import load_file

from modeling_esim.cli import main
from modeling_esim.data.shards import get_shard_path, write_shard
from modeling_esim.train.trainer import ESIMTrainer

# The highest loss is the best score here, so the first checkpoint is the best and differs from the last.
FLAGS = "--embedding_size 4 --hidden_size 4 --num_train_epochs 4 --learning_rate 0.01 --use_cpu "
FLAGS += "--metric_for_best_model loss --greater_is_better true"
# Release 0.3.0 saved this state after 4 of 6 steps, and then ended with final.safetensors. Never change it.
STORED_STATE = Path(__file__).parents[1] / "checkpoints/training_state"


@pytest.fixture(scope="module")
def unbroken_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("unbroken")
    command = ["train", *FLAGS.split(), "--train_file", write_rows(directory / "train.jsonl", generate_toy_rows(40))]
    command += ["--validation_file", str(directory / "train.jsonl")]
    assert main([*command, "--output_dir", str(directory / "run"), "--save_total_limit", "0"]) == 0
    return command, directory / "run"


@pytest.fixture
def command(unbroken_run, tmp_path, monkeypatch):
    """Resumes in ./copy, which has the first two of the unbroken run's four checkpoints."""
    command, directory = unbroken_run
    for name in ("checkpoint-2", "checkpoint-4"):
        shutil.copytree(directory / name, tmp_path / "copy" / name)
    monkeypatch.chdir(tmp_path)
    return [*command, "--output_dir", "copy", "--resume_from_checkpoint", "true"]


def assert_same_weights(first, second):
    first, second = (load_file(Path(directory, "model.safetensors")) for directory in (first, second))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


def list_checkpoints(directory):
    return sorted(path.name for path in Path(directory).glob("checkpoint-*"))


@pytest.mark.parametrize(
    "flags, directory",
    [
        ("", "copy"),
        ("--output_dir missing/../copy", "copy"),
        ("--output_dir other --resume_from_checkpoint copy/checkpoint-4", "other"),
    ],
)
def test_a_copied_run_keeps_its_best_checkpoint(flags, directory, command, unbroken_run, run_cli):
    shutil.copy(command[command.index("--train_file") + 1], "renamed.jsonl")
    run_cli(*command, "--train_file", "renamed.jsonl", *flags.split())
    assert list_checkpoints(directory) == ["checkpoint-2", "checkpoint-8"]
    assert_same_weights(directory, unbroken_run[1] / "checkpoint-2")
    assert_same_weights(Path(directory, "checkpoint-8"), unbroken_run[1] / "checkpoint-8")


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--learning_rate 0.02", "--learning_rate was 0.01 and is now 0.02"),
        ("--dropout 0.1", "--dropout was 0.5 and is now 0.1"),
        ("--no_lowercase", "--lowercase was True"),
        ("--train_file reordered.jsonl", "(--train_file or --dataset_name) differs"),
        ("--validation_file reordered.jsonl", "(--validation_file or --dataset_name) differs"),
        ("--embeddings vectors.txt", "--embeddings differs"),
    ],
)
def test_other_data_or_flags_are_rejected(flags, cause, command, run_cli_expect_error):
    write_rows(Path("reordered.jsonl"), generate_toy_rows(40)[::-1])
    Path("vectors.txt").write_text("dog 1 2 3 4\n")
    assert cause in run_cli_expect_error(*command, *flags.split())
    assert sorted(path.name for path in Path("copy").iterdir()) == ["checkpoint-2", "checkpoint-4"]


@pytest.mark.parametrize(
    "name", ["4/optimizer.pt", "4/trainer_state.json", "4/rng_state.pth", "4/run_settings.json", "2/model.safetensors"]
)
def test_a_truncated_file_is_named(name, command, run_cli_expect_error):
    path = Path(f"copy/checkpoint-{name}")
    path.write_bytes(path.read_bytes()[:-50])
    assert str(path) in run_cli_expect_error(*command)


def test_a_missing_best_checkpoint_is_named_and_the_hint_works(command, unbroken_run, run_cli_expect_error, run_cli):
    shutil.rmtree("copy/checkpoint-2")
    message = run_cli_expect_error(*command)
    assert "checkpoint-2" in message and "--load_best_model_at_end false" in message
    run_cli(*command, "--load_best_model_at_end", "false")
    assert_same_weights("copy", unbroken_run[1] / "checkpoint-8")


def test_a_second_run_in_the_same_directory_is_rejected(command, capsys, monkeypatch):
    statuses, original_train = [], ESIMTrainer.train

    def start_second_run(trainer, checkpoint):
        monkeypatch.setattr(ESIMTrainer, "train", original_train)
        statuses.append(main([*command, "--output_dir", str(Path("copy").absolute()), "--overwrite_output_dir"]))
        raise KeyboardInterrupt

    monkeypatch.setattr(ESIMTrainer, "train", start_second_run)
    assert main(command) == 130 and statuses == [2]
    assert "Another run is using" in capsys.readouterr().err


def test_a_failed_write_is_named_and_leaves_the_checkpoints(command, capsys, monkeypatch):
    def raise_write_error(*args, **kwargs):
        raise RuntimeError("unexpected pos 64 vs 0")  # torch.save's message on a full disk

    monkeypatch.setattr(torch, "save", raise_write_error)
    assert main(command) == 2
    assert f"esim: Cannot write {Path('copy/checkpoint-6')} (" in capsys.readouterr().err
    assert sorted(path.name for path in Path("copy").iterdir()) == ["checkpoint-2", "checkpoint-4"]


def test_an_overwriting_run_that_is_rejected_deletes_nothing(command):
    flags = "--resume_from_checkpoint false --overwrite_output_dir --lr_scheduler_type cosine_with_min_lr"
    assert main([*command, *flags.split()]) == 2
    assert list_checkpoints("copy") == ["checkpoint-2", "checkpoint-4"]


def test_a_save_at_the_end_of_an_epoch_follows_its_evaluation(unbroken_run, run_cli, tmp_path):
    flags = "--eval_strategy epoch --save_steps 2 --load_best_model_at_end false --max_steps 2"
    run_cli(*unbroken_run[0], *flags.split(), "--output_dir", tmp_path)
    assert "eval_loss" in (tmp_path / "checkpoint-2/trainer_state.json").read_text()


def test_a_stored_state_resumes_with_its_own_vocabulary(run_cli, run_cli_expect_error, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED_STATE, tmp_path / "run"))
    flags = "--train_file train.csv --validation_file validation.csv --output_dir . --resume_from_checkpoint true "
    flags += "--embedding_size 4 --hidden_size 2 --learning_rate 0.01 --num_train_epochs 3 --use_cpu"
    command, rows = ["train", *flags.split()], Path("train.csv").read_text()
    assert "--learning_rate was 0.01" in run_cli_expect_error(*command, "--learning_rate", 0.1)
    Path("other.csv").write_text(rows.replace("dog", "wolf"))
    assert "lacks words of other.csv" in run_cli_expect_error(*command, "--train_file", "other.csv")

    # A row that training drops still reaches a new vocabulary, which then differs from the stored one.
    Path("train.csv").write_text(rows + "A zebra.,A zebra.,-\n")
    run_cli(*command)
    final = load_file("checkpoint-6/model.safetensors")
    torch.testing.assert_close(final, load_file("final.safetensors"), atol=1e-4, rtol=0)
    assert_same_weights(".", "checkpoint-2")
    stored = STORED_STATE / "checkpoint-4"
    vocabularies = [json.loads(Path(name, "tokenizer.json").read_text())["model"] for name in (".", stored)]
    assert vocabularies[0] == vocabularies[1]


def test_a_state_of_release_0_4_0_resumes_with_the_same_held_out_rows(
    run_cli, run_cli_expect_error, tmp_path, monkeypatch
):
    """That release saved it after 3 of 9 steps, and then ended with final.safetensors. Never change it."""
    monkeypatch.chdir(shutil.copytree(STORED_STATE.with_name("training_state_0.4.0"), tmp_path / "run"))
    flags = "--train_file train.csv --output_dir . --resume_from_checkpoint true "
    flags += "--embedding_size 4 --hidden_size 2 --learning_rate 0.01 --num_train_epochs 3 --use_cpu"
    Path("other.csv").write_text(Path("train.csv").read_text().replace("dog", "cat"))
    assert "the training data" in run_cli_expect_error("train", *flags.split(), "--train_file", "other.csv")
    run_cli("train", *flags.split())
    torch.testing.assert_close(
        load_file("checkpoint-9/model.safetensors"), load_file("final.safetensors"), atol=1e-4, rtol=0
    )


def test_scored_shards_are_identified_by_their_content(toy_model, run_cli, tmp_path, capsys):
    def write_pairs(directory, seed):
        rows = generate_toy_rows(40, seed)
        columns = {name: [row[name] for row in rows] for name in rows[0]} | {"kind": ["labelled"] * 40}
        scores = {name: np.full(40, 1 / 3) for name in ("entailment", "neutral", "contradiction")}
        write_shard(get_shard_path(tmp_path / directory, "0"), columns, scores)
        return str(tmp_path / directory)

    command = ["train", "--model_name_or_path", toy_model, "--output_dir", str(tmp_path / "out"), "--max_steps", "1"]
    command += ["--eval_strategy", "no", "--resume_from_checkpoint", "true", "--augmented_dir"]
    for directory in ("first", "same"):
        run_cli(*command, write_pairs(directory, 0))
    assert main([*command, write_pairs("other", 1), "--kind_weights", "labelled=2"]) == 2
    message = capsys.readouterr().err
    assert "--augmented_dir differs" in message and "--kind_weights was" in message
