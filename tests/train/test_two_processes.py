import json

import numpy as np
import pytest
import torch
from helpers import add_parses, generate_toy_rows, launch_two_processes, write_rows
from safetensors.torch import load_file

from modeling_esim import Predictor

# Each process has its own working directory, so a relative --output_dir is not shared.
SCRIPT = """
import json, os, sys
from modeling_esim.cli import main
os.chdir(os.path.join(sys.argv[1], os.environ["RANK"]))
for flags in json.loads(sys.argv[2]):
    assert main(["train", *flags]) == 0
"""
# Adam hides a gradient's scale unless its epsilon is large, and so does clipping.
STEP_FLAGS = "--embedding_size 8 --hidden_size 8 --dropout 0 --initializer_range 0.3 --max_steps 3 --max_grad_norm 0 "
STEP_FLAGS += "--use_cpu --learning_rate 0.5 "
STEP_CASES = {
    "rowwise": "--adam_epsilon 1",
    "micro_batches": "--adam_epsilon 1 --max_tokens_per_pass 104",
    "dense_hybrid": "--embedding_optim dense --optim sgd --variant hybrid --parser_size 4",
}
# The highest loss is the best score here, so the run returns to its first checkpoint after each later one.
RESUME_FLAGS = "--embedding_size 8 --hidden_size 8 --learning_rate 0.03 --initializer_range 0.3 --num_train_epochs 4 "
RESUME_FLAGS += "--per_device_train_batch_size 16 --per_device_eval_batch_size 16 --save_total_limit 0 --use_cpu "
RESUME_FLAGS += "--metric_for_best_model loss --greater_is_better true --max_halvings 9 "
ROWS = [add_parses(row) if index % 4 == 0 else row for index, row in enumerate(generate_toy_rows(64))]


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """One launch for all runs, since starting the processes takes longer than training."""
    directory = tmp_path_factory.mktemp("processes")
    for rank in "01":
        (directory / rank).mkdir()
    (directory / "run.py").write_text(SCRIPT)
    path = write_rows(directory / "rows.jsonl", ROWS)
    data_flags = ["--train_file", path, "--validation_file", path]
    runs = [
        f"{STEP_FLAGS}{flags} --per_device_train_batch_size 8 --output_dir {name}" for name, flags in STEP_CASES.items()
    ]
    runs += [
        f"{RESUME_FLAGS}--output_dir {flags}"
        for flags in ("unbroken", "resumed --resume_from_checkpoint unbroken/checkpoint-4")
    ]
    result = launch_two_processes(
        directory / "run.py", directory, json.dumps([run.split() + data_flags for run in runs])
    )
    assert result.returncode == 0, result.stderr
    return directory, data_flags


@pytest.mark.parametrize("case", STEP_CASES)
def test_two_processes_take_the_steps_of_one_with_the_doubled_batch(case, launch, run_cli, tmp_path):
    directory, data_flags = launch
    assert (directory / "0" / case / "checkpoint-3/rng_state_1.pth").exists()
    flags = [*(STEP_FLAGS + STEP_CASES[case]).split(), *data_flags, "--max_tokens_per_pass", 9999]
    for size in ("16", "8"):
        run_cli("train", *flags, "--per_device_train_batch_size", size, "--output_dir", tmp_path / size)
    two, doubled, same = (
        load_file(path / "model.safetensors") for path in (directory / "0" / case, tmp_path / "16", tmp_path / "8")
    )
    torch.testing.assert_close(two, doubled, atol=1e-5, rtol=0)
    assert all((two[name] - same[name]).abs().max() > 1e-4 for name in two if "parser" not in name)


def test_processes_need_no_shared_file_system(launch):
    directory, _ = launch
    assert not any((directory / "1").iterdir())
    unbroken, resumed = directory / "0/unbroken", directory / "0/resumed"
    for name in ("model.safetensors", "checkpoint-8/optimizer.pt"):
        assert (unbroken / name).read_bytes() == (resumed / name).read_bytes()
    predictor = Predictor(unbroken, backend="torch")
    scores = predictor.scores([(row["premise"], row["hypothesis"]) for row in ROWS])
    loss = -np.log(scores[np.arange(len(ROWS)), [predictor.labels.index(row["label"]) for row in ROWS]]).mean()
    assert json.loads((unbroken / "eval_results.json").read_text())["eval_loss"] == pytest.approx(loss, abs=1e-5)
