"""Each TrainingArguments flag works, or is rejected by name before training starts."""

import json

import pytest
import torch
from helpers import add_parses, generate_toy_rows, write_rows
from safetensors.torch import load_file

from modeling_esim.cli.train import parse_arguments
from modeling_esim.errors import InputError


def parse_flags(flags):
    return parse_arguments(["--train_file", "rows.jsonl", "--output_dir", "out", *flags.split()]).training


@pytest.mark.parametrize(
    "flags",
    [
        "--neftune_noise_alpha 5",
        "--torch_compile",
        "--deepspeed config.json",
        "--debug underflow_overflow",
        "--dataloader_drop_last",
        "--eval_do_concat_batches false",
        "--bf16_full_eval",
        "--enable_jit_checkpoint",
        "--hub_strategy checkpoint",
        "--report_to nowhere",
        "--ddp_backend gloo",
        "--optim_args momentum=0.9",
        "--lr_scheduler_kwargs {",
        '--accelerator_config {"split_batches":true}',
        "--dataloader_multiprocessing_context fork",
        "--label_smoothing_factor 1.5",
        "--learning_rate nan",
        "--seed -1",
        "--max_steps 0",
        "--save_steps 5 --save_strategy epoch",
        "--do_predict",
        "--test_split test",
    ],
)
def test_an_unusable_flag_is_rejected_by_name(flags):
    with pytest.raises(InputError, match=f"^{flags.split()[0]} "):
        parse_flags(flags)


@pytest.mark.parametrize(
    "flags, expected",
    [
        ("--save_steps 7", (7, 7)),
        ("--eval_steps 7", (7, 7)),
        ("--eval_strategy steps --eval_steps 7 --save_strategy epoch", (7, 7)),
        ("--eval_strategy steps --logging_steps 7", (7, 7)),
        ("--eval_strategy steps --eval_steps 7 --save_steps 14", (7, 14)),
        ("--save_strategy steps", (500, 500)),
    ],
)
def test_a_step_interval_selects_the_steps_strategy(flags, expected):
    training = parse_flags(flags)
    assert (training.eval_strategy, training.save_strategy) == ("steps", "steps")
    assert (training.eval_steps, training.save_steps) == expected


@pytest.mark.parametrize("has_teacher", [False, True])
def test_label_smoothing_changes_the_loss_and_trains_the_parser(has_teacher, run_training, tmp_path):
    scores = {"entailment": 0.2, "neutral": 0.3, "contradiction": 0.5} if has_teacher else None
    rows = [{**add_parses(row), "teacher_scores": scores} for row in generate_toy_rows(20)]
    data = ["--train_file", write_rows(tmp_path / "rows.jsonl", rows)]
    flags = ["--variant", "hybrid", "--embedding_size", 4, "--parser_size", 4, "--initializer_range", 1]
    unsmoothed, smoothed = (
        run_training(*flags, "--label_smoothing_factor", factor, data=data, output_name=str(factor))["train_loss"]
        for factor in (0, 0.5)
    )
    assert abs(unsmoothed - smoothed) > 1e-3
    assert load_file(tmp_path / "0.5/model.safetensors")["esim.tree.parser.score"].any()  # it starts at zero


@pytest.mark.parametrize("flag", ["--label_smoothing_factor=0.1", "--balance_classes"])
def test_a_flag_for_classes_is_rejected_for_scores(flag, run_cli_expect_error, tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", [{**row, "label": i / 7} for i, row in enumerate(generate_toy_rows(20))])
    message = run_cli_expect_error(
        "train", "--train_file", path, "--output_dir", tmp_path / "out", "--hidden_size", 4, flag
    )
    assert f"{flag.partition('=')[0]} requires classes" in message


def test_rising_accuracy_is_no_plateau_and_a_best_step_between_saves_is_kept(
    run_training, toy_files, tmp_path, monkeypatch
):
    scores = iter([0.1, 0.2, 0.3, 0.25])
    monkeypatch.setattr("modeling_esim.train.run.compute_metrics", lambda _: {"accuracy": next(scores, 0)})
    flags = "--embedding_size 4 --max_steps 4 --eval_steps 1 --save_steps 4 --logging_steps 1 "
    flags += '--lr_scheduler_type reduce_lr_on_plateau --lr_scheduler_kwargs {"patience":0}'
    run_training(*flags.split(), "--validation_file", toy_files["validation"])
    log = json.loads((tmp_path / "out/trainer_state.json").read_text())["log_history"]
    assert [entry["learning_rate"] for entry in log if "loss" in entry] == [1e-3] * 4
    saved, best = (load_file(tmp_path / "out" / name / "model.safetensors") for name in ("", "checkpoint-3"))
    torch.testing.assert_close(saved, best, atol=0, rtol=0)
