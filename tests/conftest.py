import json
import os
from pathlib import Path

import pytest
from helpers import CONVERGING_TRAINING_FLAGS, generate_toy_rows, write_rows

from modeling_esim.cli import main


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("toy")
    sizes = {"train": 600, "validation": 60, "test": 40}
    return {
        name: write_rows(directory / f"{name}.jsonl", generate_toy_rows(size, seed=size))
        for name, size in sizes.items()
    }


@pytest.fixture(scope="session")
def toy_model(toy_files, tmp_path_factory):
    """The directory of a tiny model that `esim train` has trained on the toy task."""
    directory = str(tmp_path_factory.mktemp("model"))
    file_flags = [f"--{split}_file={path}" for split, path in toy_files.items()]
    assert main(["train", "--output_dir", directory, *file_flags, *CONVERGING_TRAINING_FLAGS, "--use_cpu"]) == 0
    return directory


@pytest.fixture
def run_cli(capsys):
    """Runs the command, and returns its captured stdout and stderr."""

    def run(*argv):
        capsys.readouterr()
        status = main([str(argument) for argument in argv])
        captured = capsys.readouterr()
        assert status == 0, captured.err
        return captured

    return run


@pytest.fixture
def run_cli_expect_error(capsys):
    """Runs a command that must exit with status 2, and returns its one-line error message."""

    def run(*argv):
        capsys.readouterr()
        assert main([str(argument) for argument in argv]) == 2
        captured = capsys.readouterr()
        assert captured.out == ""
        assert captured.err.count("\n") == 1, captured.err
        return captured.err

    return run


@pytest.fixture
def run_training(run_cli, toy_files, tmp_path):
    """Trains a tiny model for one epoch, and returns the results."""

    def run(*flags, output_name="out", data=("--train_file", toy_files["train"])):
        default_flags = ["--hidden_size", 8, "--num_train_epochs", 1, "--use_cpu"]
        return json.loads(run_cli("train", "--output_dir", tmp_path / output_name, *data, *default_flags, *flags).out)

    return run


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("ESIM_DATA"):
        pytest.skip("ESIM_DATA is not set")
    return Path(os.environ["ESIM_DATA"])


@pytest.fixture(scope="session")
def require_hub():
    if not os.environ.get("ESIM_HUB_TESTS"):
        pytest.skip("ESIM_HUB_TESTS is not set")
