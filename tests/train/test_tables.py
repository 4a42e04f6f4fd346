"""The memory-mapped tables that a run reads its rows from, and their cache."""

import json
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from filelock import FileLock
from helpers import generate_toy_rows, write_rows
from tokenizers import Tokenizer, normalizers

from modeling_esim import PRETRAINED
from modeling_esim.data.encoding import EncodedPairs
from modeling_esim.data.shards import get_shard_path, write_shard
from modeling_esim.data.tasks import Task
from modeling_esim.train.arguments import DataArguments
from modeling_esim.train.cache import load_cache_entry
from modeling_esim.train.sources import list_sources, read_splits
from modeling_esim.train.splits import hold_out
from modeling_esim.train.token_table import RowEncoder, encode_by_word
from modeling_esim.vocabulary.vocabulary import VocabularyOptions, build_tokenizer

TINY = ["--embedding_size", 4, "--max_steps", 2, "--save_strategy", "no"]
FRAGMENTS = [
    "Dog",
    "isn't",
    "'s",
    "1,5",
    "e\u0301",
    "\u0301",
    "狗",
    "ΟΔΟΣ",
    "[SEP]",
    "-",
    " ",
    " ",
    "\t",
    "\xa0",
    "🙂",
    "x" * 101,
]


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("modeling_esim.train.cache.MIN_CACHED_BYTE_COUNT", 1)
    return tmp_path / "cache/modeling-esim"


def read_training_split(path, **options):
    data = DataArguments(train_file=[str(path)], **options)
    sources = list_sources(data, needs_test=False)
    sources["train"].teacher = True
    return read_splits(sources, data)["train"]


def load_bundled_tokenizer():
    return Tokenizer.from_file(str(Path(PRETRAINED, "tokenizer.json")))


@pytest.mark.parametrize("is_bundled", [True, False])
def test_encoding_by_word_equals_the_tokenizer(is_bundled):
    rng = random.Random(0)
    pairs = [tuple("".join(rng.choices(FRAGMENTS, k=rng.randint(1, 9))) for _ in range(2)) for _ in range(500)]
    tokenizer = (
        load_bundled_tokenizer() if is_bundled else build_tokenizer(pairs[:99], VocabularyOptions()).backend_tokenizer
    )
    assert RowEncoder(tokenizer, 1, 99, False, False).can_encode_by_word
    word_cache = {}
    for batch in (pairs[:250], pairs, pairs[:1]):
        actual = encode_by_word(tokenizer, *map(pa.array, zip(*batch, strict=True)), word_cache)
        np.testing.assert_equal(vars(actual), vars(EncodedPairs.encode(tokenizer, batch)))


def test_a_tokenizer_that_merges_across_spaces_encodes_complete_pairs():
    with_phrase, with_replacement = load_bundled_tokenizer(), load_bundled_tokenizer()
    with_phrase.add_tokens(["new york"])
    with_replacement.normalizer = normalizers.Replace("a b", "c")
    for tokenizer in (with_phrase, with_replacement):
        assert not RowEncoder(tokenizer, 1, 99, False, False).can_encode_by_word


def test_batch_boundaries_change_neither_the_table_nor_its_fingerprint(tmp_path, monkeypatch):
    rows = generate_toy_rows(30)
    rows[20]["teacher_scores"], rows[25]["teacher_scores"] = {"yes": 0.75, "no": 0.25}, {"NO": 1, "yes": 0}
    path, tokenizer = write_rows(tmp_path / "rows.jsonl", rows), load_bundled_tokenizer()
    fingerprint = read_training_split(path).rows.metadata.fingerprint
    monkeypatch.setattr("modeling_esim.train.row_table.BATCH_CHARACTER_COUNT", 100)
    table = read_training_split(path).rows
    assert table.metadata.fingerprint == fingerprint
    assert fingerprint.startswith("sha256:f4beeb4c439d0306")  # checkpoints store it, so it must never change
    assert [table.metadata.labels[label_id] for label_id in table.label_ids] == [row["label"] for row in rows]
    tokens = RowEncoder(tokenizer, 100, 99, False, False).encode_table(table)
    expected = EncodedPairs.encode(tokenizer, [(row["premise"], row["hypothesis"]) for row in rows])
    np.testing.assert_equal(vars(tokens.to_encoded_pairs(with_heights=False)), vars(expected))
    assert tokens["teacher_scores"][[0, 20, 25]].tolist() == [[0, 0], [0.75, 0.25], [0, 1]]


def test_a_second_run_reads_and_tokenises_nothing(cache_directory, run_training, tmp_path, monkeypatch):
    path = write_rows(tmp_path / "rows.jsonl", generate_toy_rows(100))
    run_training(*TINY, data=["--train_file", path], output_name="first")
    assert all(path.stat().st_mode & 0o077 == 0 for path in (cache_directory, *cache_directory.glob("*/")))
    for name in (
        "row_table._write_rows",
        "row_table.hash_sentence",
        "models.build_tokenizer",
        "token_table.RowEncoder.encode_batch",
    ):
        monkeypatch.setattr(f"modeling_esim.train.{name}", None)
    run_training(*TINY, data=["--train_file", shutil.move(path, tmp_path / "renamed.jsonl")], output_name="second")
    assert (tmp_path / "first/model.safetensors").read_bytes() == (tmp_path / "second/model.safetensors").read_bytes()


def test_the_cache_depends_on_the_content_the_options_and_the_tokenizer(cache_directory, tmp_path):
    path, tokenizer = tmp_path / "rows.csv", load_bundled_tokenizer()
    for word in ("dog", "cat"):
        path.write_text(f"premise,hypothesis,label\n{word},zzzq,a\n")
        rows = read_training_split(path).rows
        assert list(rows.iter_pairs()) == [(word, "zzzq")]
    assert read_training_split(path, label_map="a=b").rows.metadata.labels == ["b"]
    assert RowEncoder(tokenizer, 100, 99, False, False).encode_table(rows)["length"] > 5
    tokenizer.add_tokens(["zzzq"])
    assert RowEncoder(tokenizer, 100, 99, False, False).encode_table(rows)["length"] == 5


def test_an_error_from_the_cache_names_the_current_file(cache_directory, run_cli_expect_error, tmp_path):
    for name in ("old.jsonl", "new.jsonl"):
        flags = [
            "--train_file",
            write_rows(tmp_path / name, generate_toy_rows(9)),
            "--max_pair_length",
            5,
            "--hidden_size",
            2,
        ]
        assert f"{name}, line 1 has" in run_cli_expect_error("train", *flags, "--output_dir", tmp_path / "out")


def test_an_entry_is_written_once_and_never_read_incomplete(cache_directory):
    (cache_directory / "key.incomplete").mkdir(parents=True)  # as a killed writer leaves it
    (cache_directory / "key.incomplete/value").write_text("partial")
    writes = []

    def load_entry(_):
        return load_cache_entry(
            "key",
            lambda path: writes.append((path / "value").write_text("complete")),
            lambda path: (path / "value").read_text(),
        )

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(load_entry, range(4))) == ["complete"] * 4
    assert len(writes) == 1 and not (cache_directory / "key.incomplete").exists()


@pytest.mark.parametrize(
    "max_byte_count, expected",
    [(1000, {"reused", "recent", "day", "week"}), (35, {"reused", "recent", "day"}), (0, {"reused", "recent"})],
)
def test_a_new_entry_evicts_old_ones(max_byte_count, expected, cache_directory, monkeypatch):
    monkeypatch.setattr("modeling_esim.train.cache.MAX_CACHE_BYTE_COUNT", max_byte_count)
    ages = {"recent": 0.01, "day": 1, "week": 7, "month": 31, "killed.incomplete": 31, "reused": 31, "locked": 31}
    for name, day_count in ages.items():
        (cache_directory / name).mkdir(parents=True)
        (cache_directory / name / "value").write_bytes(bytes(10))
        os.utime(cache_directory / name, (time.time() - day_count * 24 * 3600,) * 2)
    with FileLock(cache_directory / "locked.lock"):
        for key in ("reused", "new"):
            load_cache_entry(key, str, str)
    assert {path.name for path in cache_directory.glob("*/")} == expected | {"new", "locked"}


def test_a_damaged_or_unwritable_cache_is_named(cache_directory, run_cli_expect_error, toy_files, tmp_path):
    key = read_training_split(toy_files["train"]).rows.key
    (cache_directory / key / "table.arrow").write_bytes(b"damaged")
    command = ["train", "--train_file", toy_files["train"], "--output_dir", tmp_path / "out"]
    assert f"{key} is damaged" in run_cli_expect_error(*command)
    shutil.rmtree(cache_directory)
    cache_directory.touch()
    assert "HF_DATASETS_CACHE" in run_cli_expect_error(*command)


def test_small_files_are_not_cached(toy_files):
    assert read_training_split(toy_files["train"]).rows.key is None


def test_a_directory_that_is_listed_twice_is_repeated_but_counted_once(run_cli, tmp_path):
    rows = generate_toy_rows(40)
    columns = {name: [row[name] for row in rows] for name in rows[0]} | {"kind": ["first", "second"] * 20}
    scores = dict.fromkeys(("entailment", "neutral", "contradiction"), np.full(40, 1 / 3))
    write_shard(get_shard_path(tmp_path / "pairs", "0"), columns, scores)
    flags = ["--augmented_dir", tmp_path / "pairs", tmp_path / "pairs", "--kind_weights", "first=3", "--hidden_size", 2]
    printed = run_cli("train", *flags, *TINY, "--eval_strategy", "no", "--output_dir", tmp_path / "out")
    results = json.loads(printed.out)
    assert (results["train_samples"], results["train_teacher_scored"]) == (40, 40)
    assert "40 rows (160 in an epoch)" in printed.err


def test_held_out_rows_are_seeded_stratified_and_have_no_copy_in_training(tmp_path):
    labels = ["a"] * 400 + ["b"] * 100 + ["c"]
    rows = [{"premise": f"A dog {index}", "hypothesis": "Yes", "label": label} for index, label in enumerate(labels)]
    rows += rows[:100] + [{**row, "premise": row["premise"].replace("A dog", "a  DOG"), "label": None} for row in rows]
    split = read_training_split(write_rows(tmp_path / "rows.jsonl", rows))
    first, same, other = (hold_out(split, Task(["a", "b", "c"]), seed) for seed in (0, 0, 1))
    assert (
        first["validation"].indices.tolist()
        == same["validation"].indices.tolist()
        != other["validation"].indices.tolist()
    )
    train, validation = ({rows[index]["premise"].split()[-1] for index in part.indices} for part in first.values())
    assert not train & validation and len(train | validation) == 501
    assert first["validation"].summarize_labels().count_labels()["b"] == 20
