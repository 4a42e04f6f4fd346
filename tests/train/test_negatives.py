"""--num_negatives trains a ranker from matching pairs alone."""

import itertools

import numpy as np
import pytest
from helpers import write_rows

from modeling_esim import Predictor
from modeling_esim.train import preparation
from modeling_esim.train.negatives import sample_negatives
from modeling_esim.train.splits import combine_hashes

TINY = ["--embedding_size", 4, "--max_steps", 1, "--save_strategy", "no"]


def test_a_ranker_learns_from_matching_pairs(run_training, tmp_path):
    topics = ["dog", "cat", "bird", "horse"]
    prefixes = map(" ".join, itertools.product(["so", "and", "but", "now", "well"], repeat=2))
    rows = [{"query": f"{prefix} {topic} ?", "answer": f"about a {topic}"} for prefix in prefixes for topic in topics]
    flags = "--num_negatives 2 --embedding_size 16 --hidden_size 16 --dropout 0 --learning_rate 1e-2 --word_shortcut "
    flags += "--num_train_epochs 8 --initializer_range 0.2"
    results = run_training(*flags.split(), data=["--train_file", write_rows(tmp_path / "rows.jsonl", rows)])
    assert (results["train_samples"], results["train_negatives"]) == (240, 160)
    predictor, answers = Predictor(tmp_path / "out", backend="torch"), [f"about a {topic}" for topic in topics]
    assert [predictor.rank_candidates(f"so {topic} ?", answers)[0]["text"] for topic in topics] == answers


@pytest.mark.parametrize("has_files", [False, True], ids=["held out", "validation and test files"])
def test_no_negative_is_a_match_in_any_split(has_files, run_training, tmp_path, monkeypatch):
    matches = [
        (f"q{first}", f"q{second}") for first in range(30) for second in range(first) if (first + second) % 3 == 0
    ]
    rows = [
        {"question1": first.upper() if index % 2 else first, "question2": second}
        for index, (first, second) in enumerate(matches)
    ]
    parts = {"train": rows[::3], "validation": rows[1::3], "test": rows[2::3]} if has_files else {"train": rows}
    data = [word for name, part in parts.items() for word in (f"--{name}_file", write_rows(tmp_path / name, part))]
    splits, add_negatives = [], preparation.add_negatives
    monkeypatch.setattr(preparation, "add_negatives", lambda *args: splits.append(add_negatives(*args)) or splits[-1])
    run_training(*TINY, "--num_negatives", 5, data=data)
    assert len(splits) == 2 + has_files
    *scored_keys, training_keys = (split.get_pair_keys() for split in splits)
    assert not np.isin(np.concatenate(scored_keys), training_keys).any()
    for split in splits:
        negatives = [item.pair for item in split.rows.iter_items(split.indices) if item.label == "no_match"]
        assert len(negatives) > len(split) / 2
        for query, candidate in negatives:
            assert query.lower() != candidate and not {(query.lower(), candidate), (candidate, query.lower())} & {
                *matches
            }


def test_a_resumed_run_rejects_other_test_pairs(run_cli, run_cli_expect_error, tmp_path):
    rows = [{"query": f"q{index}", "answer": f"a{index}"} for index in range(8)]
    command = ["train", "--train_file", write_rows(tmp_path / "rows.jsonl", rows[:4]), "--output_dir", tmp_path / "out"]
    command += ["--num_negatives", 1, "--embedding_size", 2, "--hidden_size", 2, "--max_steps", 1]
    run_cli(*command)
    command += ["--resume_from_checkpoint", "true", "--test_file", write_rows(tmp_path / "test.jsonl", rows[4:])]
    assert "the test data" in run_cli_expect_error(*command)


def test_a_row_gets_each_candidate_once_at_most():
    hashes = np.array([[1, 11], [2, 12], [3, 13], [4, 13]], np.uint64)
    negatives = sample_negatives(hashes, np.sort(combine_hashes(*hashes.T)), count=4, seed=0)
    assert [sorted(hashes[row[row >= 0], 1]) for row in negatives] == [[12, 13], [11, 13], [11, 12], [11, 12]]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("query,answer,label\na,b,1\nc,d,0\n", "has the labels 1, 0"),
        ("query,answer,label\na,b,0\nc,d,0\n", "has the labels 0"),
        ("query,answer\na,b\nc,B\n", "every query matches every candidate"),
    ],
)
def test_unusable_files_are_rejected(text, cause, run_cli_expect_error, tmp_path):
    (tmp_path / "rows.csv").write_text(text)
    flags = ["--train_file", tmp_path / "rows.csv", "--num_negatives", 1, "--hidden_size", 2]
    assert cause in run_cli_expect_error("train", *flags, "--output_dir", tmp_path / "out")
