"""Users' own labels, scores and languages."""

import json
import random

import numpy as np
import pytest
import torch
from helpers import CONVERGING_TRAINING_FLAGS, generate_toy_rows, write_rows
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.data.labels import LabelledPairs
from modeling_esim.data.tasks import Task
from modeling_esim.formats.files import read_file
from modeling_esim.formats.options import ReadOptions
from modeling_esim.vocabulary.tokenizer import build_pair_tokenizer
from modeling_esim.vocabulary.vocabulary import extend_vocabulary


def write_relabelled_rows(path, labels, count=600):
    names = dict(zip(["entailment", "neutral", "contradiction"], labels, strict=True))
    return write_rows(path, [{**row, "label": names[row["label"]]} for row in generate_toy_rows(count, seed=600)])


def read_labelled_pairs(tmp_path, labels, **options):
    path = write_rows(
        tmp_path / "rows.jsonl", [{"premise": f"a {i}", "hypothesis": "b", "label": x} for i, x in enumerate(labels)]
    )
    return LabelledPairs.read(read_file(path, ReadOptions(**options)), path)


@pytest.mark.parametrize(
    "labels, names",
    [
        (["Yes", " yes ", "NO", "no", "", None], ["NO", "Yes"]),
        ([10, "2", 2.0, "1.0", "007"], ["1", "2", "007", "10"]),
        ([True, "false"], ["false", "True"]),
        ([-1, 1], ["-1", "1"]),
        ([-2, -1, 0], ["-2", "-1", "0"]),
        ([-1, *[0, 1] * 20], ["0", "1"]),
        ([-1, "2,5", 3], ["score"]),
    ],
)
def test_task_is_inferred_from_labels(labels, names, tmp_path):
    assert Task.infer_from_labels(read_labelled_pairs(tmp_path, labels), (), is_regression=None).names == names


def test_numbers_reach_a_named_model_only_through_a_map(run_cli, run_cli_expect_error, toy_model, tmp_path):
    path = write_relabelled_rows(tmp_path / "rows.jsonl", [2, 1, 0], 60)
    assert "--label_map 0=" in run_cli_expect_error("evaluate", "--model", toy_model, "--input", path)
    assert "--label_map 0=" in run_cli_expect_error(
        "train", "--model_name_or_path", toy_model, "--train_file", path, "--output_dir", tmp_path / "out"
    )
    report = run_cli(
        "evaluate",
        "--model",
        toy_model,
        "--input",
        path,
        "--json",
        "--label_map",
        "2=entailment, 1=Neutral,0=contradiction",
    )
    assert json.loads(report.out)["accuracy"] > 0.9


def test_a_small_chinese_spreadsheet_needs_no_other_flag(run_cli, tmp_path):
    rng, lines = random.Random(0), ["Question 1;Question 2;Is duplicate"]
    for index in range(120):
        subject = "".join(rng.sample("狗猫鸟马牛羊鱼虫", 3))
        lines.append(f"{subject}在跑;{subject}{'没' * (index % 3 == 0)}在跑;{int(index % 3 > 0)}")
    (tmp_path / "pairs.csv").write_text("\n".join(lines), "utf-8-sig")
    flags = ["--hidden_size", 16, "--embedding_size", 32, "--learning_rate", 5e-3]  # only to be quick
    results = json.loads(
        run_cli("train", "--train_file", tmp_path / "pairs.csv", "--output_dir", tmp_path / "out", *flags).out
    )
    assert results["epoch"] == 30 and results["eval_accuracy"] > 0.9 > results["eval_majority_accuracy"] > 0.6


@pytest.mark.parametrize("variant", ["sequential", "hybrid"])
def test_scores_of_any_scale(variant, run_training, run_cli, tmp_path):
    path = write_relabelled_rows(tmp_path / "rows.jsonl", [9000.5, 5000, -1])
    assert (
        run_training(*CONVERGING_TRAINING_FLAGS, "--variant", variant, data=["--train_file", path])["eval_pearson"]
        > 0.95
    )
    report = json.loads(run_cli("evaluate", "--model", tmp_path / "out", "--input", path, "--json").out)
    assert report["rows"] == 600 and report["spearman"] > 0.9 and report["mse"] < report["mean_baseline_mse"] / 10

    for scores, replaced in (([9000, 5000, 0], False), ([3, 2, 1], True)):
        flags = [
            "--train_file",
            write_relabelled_rows(tmp_path / "more.jsonl", scores),
            "--output_dir",
            tmp_path / str(replaced),
        ]
        printed = run_cli("train", "--model_name_or_path", tmp_path / "out", *flags, "--max_steps", 1)
        assert "eval_pearson" in printed.out and ("Replaced the head" in printed.err) == replaced


def test_fine_tuning_on_other_labels_and_words(run_cli, toy_model, tmp_path):
    rows = [
        {**row, "hypothesis": f"{row['hypothesis']} {'狗猫'[i % 2]}", "label": ["狗", "猫"][i % 2]}
        for i, row in enumerate(generate_toy_rows(300))
    ]
    flags = [
        "--train_file",
        write_rows(tmp_path / "rows.jsonl", rows),
        "--output_dir",
        tmp_path / "out",
        "--learning_rate",
        1e-2,
    ]
    printed = run_cli("train", "--model_name_or_path", toy_model, *flags, "--num_train_epochs", 6)
    assert "Replaced the head" in printed.err and "Added 2 tokens" in printed.err
    assert json.loads(printed.out)["eval_accuracy"] > 0.9
    assert Predictor(tmp_path / "out").labels == ["狗", "猫"]


def test_fine_tuning_keeps_the_head_of_the_same_labels_in_any_spelling(run_cli, toy_model, tmp_path):
    flags = [
        "--train_file",
        write_relabelled_rows(tmp_path / "rows.jsonl", ["ENTAILMENT", "Neutral", "contradiction "], 40),
    ]
    run_cli(
        "train",
        "--model_name_or_path",
        toy_model,
        *flags,
        "--output_dir",
        tmp_path / "out",
        "--max_steps",
        1,
        "--learning_rate",
        0,
    )
    torch.testing.assert_close(*(load_file(f"{path}/model.safetensors") for path in (toy_model, tmp_path / "out")))


def build_unigram_tokenizer():
    tokenizer = Tokenizer(models.Unigram([("<unk>", 0), ("▁", -1), ("▁a", -1), ("▁dog", -1)], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return build_pair_tokenizer(tokenizer, "<unk>")


@pytest.mark.parametrize("make_tokenizer", [lambda: AutoTokenizer.from_pretrained(PRETRAINED), build_unigram_tokenizer])
def test_vocabulary_extension_keeps_existing_ids(make_tokenizer, tmp_path):
    old, pair = make_tokenizer(), ("a 龘齉 dog", "ሰላም 🦩")
    extend_vocabulary(old, [pair]).save_pretrained(tmp_path)
    new = AutoTokenizer.from_pretrained(tmp_path)
    assert old.unk_token_id in old(*pair)["input_ids"] and new.unk_token_id not in new(*pair)["input_ids"]
    assert new.get_vocab().items() > old.get_vocab().items()
    assert sorted(new.get_vocab().values()) == list(range(len(new)))


def test_unknown_text_logs_a_warning(toy_model, caplog):
    Predictor(toy_model).predict([("Ein Hund rennt", "Nichts rennt")])
    assert "unknown to this model" in caplog.text


def test_truncation_is_opt_in(run_training, run_cli, run_cli_expect_error, tmp_path):
    rows = [*generate_toy_rows(20), {**generate_toy_rows(1)[0], "premise": "dog " * 100_000}]
    path = write_rows(tmp_path / "rows.jsonl", rows)
    assert (
        run_training("--truncate", "--keep_all_words", "--max_pair_length", 30, data=["--train_file", path])[
            "train_samples"
        ]
        == 21
    )
    assert json.loads((tmp_path / "out/tokenizer.json").read_text())["truncation"] is None
    command = ["predict", "--model", tmp_path / "out", "--input", path]
    assert "line 21 has 400," in run_cli_expect_error(*command) and "--truncate" in run_cli_expect_error(*command)
    actual = json.loads(run_cli(*command, "--truncate").out.splitlines()[-1])["scores"]
    hypothesis = rows[-1]["hypothesis"]
    truncated = "dog " * (30 - 3 - len(hypothesis.split()) - 1)
    np.testing.assert_allclose(
        list(actual.values()), Predictor(tmp_path / "out").scores([(truncated, hypothesis)])[0], atol=1e-5
    )


def test_a_pair_at_the_limit_is_not_truncated(toy_model):
    premise = "dog " * 8184
    first, second = Predictor(toy_model).scores([(premise + word, "The dog runs.") for word in ("runs", "perhaps")])
    assert np.abs(first - second).max() > 1e-4
