"""A run that is killed resumes to the weights of an unbroken one."""

import json
import signal
import subprocess
import sys

import pytest
import torch
from helpers import TRAINING, launch_two_processes
from safetensors.torch import load_file

FLAGS = "--embedding_size 8 --hidden_size 8 --max_steps 14 --save_strategy steps --save_steps 3 "
FLAGS += "--max_train_samples 150 --per_device_train_batch_size 12 --use_cpu"
# The nth call of a function whose second argument contains a path sends a real signal to its own process.
PRELUDE = """
import json, multiprocessing, os, signal, sys
import modeling_esim.cli.train
from modeling_esim.cli import main
def train_until_signal(flags, module, name, path, count, signal_name="SIGKILL"):
    original, calls = getattr(sys.modules[module], name), []
    def call(*args, **kwargs):
        if path in str(args[1]):
            calls.append(1)
            if len(calls) == count:
                os.kill(os.getpid(), getattr(signal, signal_name))
        return original(*args, **kwargs)
    setattr(sys.modules[module], name, call)
    sys.exit(main(["train", *flags]))
"""
# Each run is a fork, so the libraries are imported once.
ONE_PROCESS = """
for name, trigger in json.loads(sys.argv[1]).items():
    process = multiprocessing.get_context("fork").Process(
        target=train_until_signal, args=([*sys.argv[2:], "--output_dir", name], *trigger)
    )
    process.start()
    process.join()
    print("exit", name, process.exitcode, flush=True)
"""
TWO_PROCESSES = """
assert main(["train", *sys.argv[2:], "--output_dir", sys.argv[1] + "/unbroken"]) == 0
train_until_signal([*sys.argv[2:], "--output_dir", sys.argv[1] + "/resumed"], "torch", "save", "scheduler.pt", 3)
"""
TRIGGERS = {
    "first_checkpoint": ["torch", "save", "scheduler.pt", 1],
    "later_checkpoint": ["torch", "save", "scheduler.pt", 3],
    "final_model": ["os", "replace", "final_model/config.json", 1],
    "ctrl_c": ["torch", "save", "scheduler.pt", 2, "SIGINT"],
}


@pytest.fixture
def flags(toy_files):
    return [*FLAGS.split(), "--train_file", toy_files["train"]]


def assert_same_model(unbroken, resumed):
    torch.testing.assert_close(*(load_file(path / "model.safetensors") for path in (unbroken, resumed)), atol=0, rtol=0)
    assert (unbroken / "config.json").read_text() == (resumed / "config.json").read_text()
    assert not list(resumed.glob(".*"))


def test_one_process(flags, run_cli, tmp_path):
    command = [sys.executable, "-c", PRELUDE + ONE_PROCESS, json.dumps(TRIGGERS), *flags]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert "Traceback" not in result.stderr
    run_cli("train", *flags, "--output_dir", tmp_path / "unbroken")
    for name in TRIGGERS:
        assert f"exit {name} {130 if name == 'ctrl_c' else -signal.SIGKILL}" in result.stdout
        assert not (tmp_path / name / "config.json").exists()
        run_cli("train", *flags, "--output_dir", tmp_path / name, "--resume_from_checkpoint", "true")
        assert_same_model(tmp_path / "unbroken", tmp_path / name)


def test_two_processes(flags, tmp_path):
    (tmp_path / "killed.py").write_text(PRELUDE + TWO_PROCESSES)
    assert launch_two_processes(tmp_path / "killed.py", tmp_path, *flags).returncode
    assert (tmp_path / "resumed/checkpoint-6").exists() and not (tmp_path / "resumed/checkpoint-9").exists()
    result = launch_two_processes(
        TRAINING / "run.py", *flags, "--output_dir", tmp_path / "resumed", "--resume_from_checkpoint", "true"
    )
    assert result.returncode == 0, result.stderr
    assert_same_model(tmp_path / "unbroken", tmp_path / "resumed")
