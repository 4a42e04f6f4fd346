import json
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import CONVERGING_TRAINING_FLAGS, generate_toy_rows, write_rows
from torch.nn import functional as F
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from modeling_esim import Predictor
from modeling_esim.distillation.teacher import Teacher
from modeling_esim.train.loss import DistillationLoss

PAIRS = [(row["premise"], row["hypothesis"]) for row in generate_toy_rows(600, seed=600)]


@pytest.fixture(autouse=True)
def isolate_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def teacher_calls(monkeypatch):
    """The pairs that a teacher has scored on a cache miss."""
    pairs, compute = [], Teacher._compute_scores
    monkeypatch.setattr(
        Teacher, "_compute_scores", lambda teacher, chunk: pairs.extend(chunk) or compute(teacher, chunk)
    )
    return pairs


def test_distillation_loss_matches_its_formula():
    logits, teacher = torch.randn(3, 3, generator=torch.manual_seed(0)), torch.tensor([0.7, 0.3, 0.0])
    labels = torch.tensor([[1, *teacher], [-100, *teacher], [2, 0, 0, 0]])
    targets = (teacher.log() / 2).softmax(0).expand(3, 3)
    soft = 4 * F.kl_div((logits / 2).log_softmax(1), targets, reduction="none").sum(1)
    hard = F.cross_entropy(logits, torch.tensor([1, 0, 2]), reduction="none")
    expected = (0.9 * soft[0] + 0.1 * hard[0] + 0.9 * soft[1] + hard[2]) / 3
    torch.testing.assert_close(DistillationLoss(0.9, 2)(labels, logits), expected)


def test_teacher_labels_are_matched_by_name_and_scores_are_cached(
    run_training, toy_model, toy_files, teacher_calls, tmp_path
):
    teacher = AutoModelForSequenceClassification.from_pretrained(toy_model)
    for weight in teacher.classifier.out_proj.parameters():
        weight.data = weight.data.flip(0)
    teacher.config.id2label, teacher.config.label2id = dict(enumerate(["CONTRADICTION", "NEUTRAL", "ENTAILMENT"])), None
    for part in (teacher, AutoTokenizer.from_pretrained(toy_model)):
        part.save_pretrained(tmp_path / "teacher")
    data = ["--train_file", write_rows(tmp_path / "rows.jsonl", [{"premise": p, "hypothesis": h} for p, h in PAIRS])]
    flags = ["--teacher", tmp_path / "teacher", "--new_pairs", 40, "--validation_file", toy_files["validation"]]
    results = run_training(*CONVERGING_TRAINING_FLAGS, *flags, "--word_shortcut", data=data)
    assert results["eval_accuracy"] > 0.9 and (results["train_new_pairs"], results["train_teacher_scored"]) == (40, 640)
    assert "model-labelled" in (tmp_path / "out/README.md").read_text("utf-8")
    teacher_calls.clear()
    run_training(*CONVERGING_TRAINING_FLAGS, *flags, "--max_steps", 1, "--overwrite_output_dir", data=data)
    assert not teacher_calls


def test_stored_teacher_scores_take_precedence(run_training, toy_model, toy_files, teacher_calls, tmp_path):
    flipped = {"entailment": "contradiction", "contradiction": "entailment", "neutral": "neutral"}
    rows = [
        {**row, "teacher_scores": {name: float(name == flipped[row["label"]]) for name in flipped}}
        for row in generate_toy_rows(600)
    ]
    data = ["--train_file", write_rows(tmp_path / "rows.jsonl", rows), "--eval_strategy", "no"]
    flags = ["--teacher", toy_model, "--test_file", toy_files["test"]]
    assert run_training(*CONVERGING_TRAINING_FLAGS, *flags, data=data)["test_accuracy"] < 0.5
    assert not teacher_calls
    results = run_training("--teacher_weight", 0, "--max_steps", 1, "--overwrite_output_dir", data=data)
    assert not results.get("train_teacher_scored")


def test_interrupted_teacher_resumes_from_the_cache(toy_model, teacher_calls, monkeypatch):
    pairs, teacher = list(dict.fromkeys(PAIRS))[:25], Teacher(toy_model, "cpu", "float32")
    monkeypatch.setattr("modeling_esim.distillation.teacher.CHUNK_SIZE", 10)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            "modeling_esim.distillation.teacher.tqdm.update", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt)
        )
        teacher.score_pairs(pairs)
    scores = Teacher(toy_model, "cpu", "float32").score_pairs([*pairs, ("dog " * 9000, "a")])
    assert teacher_calls[:-1] == pairs and np.isnan(scores[-1]).all()
    np.testing.assert_allclose(scores[:-1], Predictor(toy_model).scores(pairs), atol=1e-5)
    assert b"dog" not in teacher.cache_path.read_bytes()


@pytest.mark.parametrize(
    "scores, message",
    [
        ({"yes": 0.5, "no": 0.5}, "line 1: teacher_scores has the labels yes, no"),
        ([0.1, 0.9], "line 1"),
        ({"entailment": 3.2}, "probability"),
    ],
)
def test_invalid_teacher_scores_are_rejected(scores, message, run_cli_expect_error, tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", [{**row, "teacher_scores": scores} for row in generate_toy_rows(20)])
    assert message in run_cli_expect_error(
        "train", "--train_file", path, "--output_dir", tmp_path / "out", "--hidden_size", 8
    )


def test_teacher_from_the_hub(require_hub, run_training, tmp_path):
    flags = ["--teacher", "cross-encoder/nli-deberta-v3-xsmall", "--max_train_samples", 20, "--new_pairs", 5]
    assert run_training(*flags)["train_teacher_scored"] == 25
    assert json.loads((tmp_path / "out/config.json").read_text())["id2label"]["0"] == "entailment"


def test_no_new_pair_is_a_held_out_pair(run_cli, toy_model, toy_files, monkeypatch, tmp_path):
    monkeypatch.setattr("modeling_esim.train.preparation.generate_augmented_pairs", lambda *_: PAIRS)
    flags = ["--teacher", toy_model, "--new_pairs", 600, "--hidden_size", 4, "--embedding_size", 4, "--max_steps", 1]
    printed = run_cli("train", "--train_file", toy_files["train"], "--output_dir", tmp_path / "out", *flags)
    assert 0 < json.loads(printed.out)["train_new_pairs"] < 600 and "also training pairs" not in printed.err


def test_cache_file_name_is_that_of_earlier_releases():
    teacher = Teacher(str(Path(__file__).parents[1] / "checkpoints/sequential"), "cpu", "float32")
    assert teacher.cache_path.name == "d6e0b0fa1ac6e56a77074a67248d471c.sqlite"
