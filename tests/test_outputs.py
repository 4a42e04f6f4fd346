"""Output replaces a file as `open(path, "w")` would, and never replaces an input."""

import os
import stat
from pathlib import Path

import pytest
from helpers import generate_toy_rows, write_rows

from modeling_esim.errors import InputError
from modeling_esim.outputs import check_output_directory_empty, write_atomically


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def write_staged(directory, *names):
    with write_atomically(directory) as staging:
        for name in names:
            (staging / name).touch(0o600)
            (staging / name).write_text("new")


@pytest.mark.parametrize("name", ["scored.csv", "config.json"])
def test_existing_file_keeps_its_mode_and_new_file_follows_the_umask(name, tmp_path):
    (tmp_path / name).touch()
    (tmp_path / name).chmod(0o604)
    previous_umask = os.umask(0o027)
    try:
        write_staged(tmp_path, name, "model.safetensors")
    finally:
        os.umask(previous_umask)
    assert {path.name: get_mode(path) for path in tmp_path.iterdir()} == {name: 0o604, "model.safetensors": 0o640}


def test_saved_weights_have_the_mode_of_the_other_files(toy_model):
    modes = [get_mode(path) for path in Path(toy_model).rglob("*.safetensors")]
    assert len(modes) > 1  # the model and its checkpoints
    assert set(modes) == {get_mode(Path(toy_model, "config.json"))}


@pytest.mark.parametrize("name", ["scored.csv", "config.json"])
@pytest.mark.parametrize("target_exists", [True, False])
def test_symbolic_link_is_followed(name, target_exists, tmp_path):
    target = tmp_path / "archive/file"
    target.parent.mkdir()
    if target_exists:
        target.touch()
        target.chmod(0o640)
    (tmp_path / name).symlink_to("archive/file")
    write_staged(tmp_path, name)
    assert (tmp_path / name).is_symlink() and target.read_text() == "new"
    assert list(target.parent.iterdir()) == [target] and (get_mode(target) == 0o640 or not target_exists)


def test_named_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "scored.csv")
    with open(os.open(tmp_path / "scored.csv", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        write_staged(tmp_path, "scored.csv")
        assert pipe.read() == "new"


@pytest.mark.parametrize(
    "output, message",
    [
        ("new/../rows.jsonl", "also the input"),
        ("link.jsonl", "also the input"),
        ("new/../model/config.json", "part of a model"),
        ("rows.jsonl/scored.csv", "Cannot write rows.jsonl/scored.csv"),
    ],
)
def test_invalid_output_fails_before_the_model_loads(output, message, run_cli_expect_error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "rows.jsonl", generate_toy_rows(2))
    (tmp_path / "link.jsonl").symlink_to("rows.jsonl")
    write_staged("model", "config.json")
    assert message in run_cli_expect_error(
        "predict", "--model", "./missing", "--input", "rows.jsonl", "--output", output
    )


def test_output_directory_path_is_resolved_before_the_check(tmp_path):
    write_staged(tmp_path / "model", "config.json")
    with pytest.raises(InputError, match="not an empty"):
        check_output_directory_empty(f"{tmp_path}/new/../model")
    with pytest.raises(InputError, match="Cannot write"):
        check_output_directory_empty(f"{tmp_path}/model/config.json/export")
