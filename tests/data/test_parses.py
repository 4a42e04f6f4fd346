"""From brackets to the heights of a tokenizer's splits, and through training and prediction."""

import json
import random

import datasets
import numpy as np
import pytest
from helpers import add_parses, build_toy_parse, generate_toy_rows, write_rows
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, pipeline

from modeling_esim import PRETRAINED, DataCollatorWithParses, Predictor, tokenize_with_parses
from modeling_esim.cli import main
from modeling_esim.data.brackets import read_brackets, write_brackets
from modeling_esim.errors import InputError
from modeling_esim.vocabulary.tokenizer import build_pair_tokenizer

TINY = "--embedding_size 24 --hidden_size 16 --parser_size 16 --dropout 0 --learning_rate 1e-2 --use_cpu"


def generate_random_tree(rng, words):
    if len(words) == 1:
        return words[0]
    split_index = rng.randrange(1, len(words))
    return f"( {generate_random_tree(rng, words[:split_index])} {generate_random_tree(rng, words[split_index:])} )"


@pytest.mark.parametrize("seed", range(5))
def test_brackets_read_back_and_a_damaged_one_is_rejected(seed):
    rng = random.Random(seed)
    for _ in range(100):
        words = rng.choices(["a", "-LRB-", "é", "1\xa01/2", "狗", "''"], k=rng.randint(2, 30))
        parse = generate_random_tree(rng, words)
        assert read_brackets(parse)[0] == words
        assert write_brackets(*read_brackets(parse)) == parse
        assert read_brackets(parse.replace("( ", "(").replace(" )", ")")) == read_brackets(parse)
        pieces, index = parse.split(" "), rng.randrange(parse.count(" ") + 1)
        with pytest.raises(InputError):
            read_brackets(" ".join([*pieces[:index], rng.choice(["(", ")", "x y"]), *pieces[index:]]))


def test_deep_brackets_need_no_recursion():
    parse = "( a " * 5000 + "a" + " )" * 5000
    assert write_brackets(*read_brackets(parse)) == parse


def build_byte_tokenizer():
    tokenizer = Tokenizer(models.BPE({c: i for i, c in enumerate(pre_tokenizers.ByteLevel.alphabet())}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return build_pair_tokenizer(tokenizer, None)


@pytest.mark.parametrize(
    "tokenizer, sentence, parse, heights",
    [
        (None, "Dogs (pugs) bark", "( ( Dogs ( -LRB- ( pugs -RRB- ) ) ) bark )", [4, 3, 1, 2, 5]),
        (None, 'I can\'t "go"', "( I ( ( ca n't ) ( `` ( go '' ) ) ) )", [5, 2, 1, 4, 3, 2]),
        (None, "A grey colour &amp; more", "( ( A ( gray color ) ) ( & more ) )", [3, 2, 4, 1, 1, 2]),
        (None, "Yes", "Yes", []),
        (build_byte_tokenizer, "ab é c", "( ab ( é c ) )", [1, 3, 1, 1, 2, 1]),
    ],
)
def test_parse_aligns_to_subword_tokens(tokenizer, sentence, parse, heights):
    tokenizer = tokenizer() if tokenizer else AutoTokenizer.from_pretrained(PRETRAINED)
    assert tokenize_with_parses(tokenizer, (sentence, "a"), (parse, None))["split_heights"] == [0, *heights, 0, 0, 0, 0]
    assert tokenize_with_parses(tokenizer, ("a", sentence), ("", parse))["split_heights"] == [0, 0, 0, *heights, 0, 0]


@pytest.fixture(scope="module")
def trained(toy_files, tmp_path_factory):
    """A tree model and a hybrid, from a file in which every other row has parses."""
    directory = tmp_path_factory.mktemp("trees")
    rows = [add_parses(row) if index % 2 else row for index, row in enumerate(generate_toy_rows(600, seed=600))]
    files = ["--train_file", write_rows(directory / "train.jsonl", rows), "--validation_file", toy_files["validation"]]
    for variant in ("tree", "hybrid"):
        flags = [
            "--variant",
            variant,
            "--output_dir",
            str(directory / variant),
            "--num_train_epochs",
            "10",
            "--initializer_range",
            "0.2",
        ]
        assert main(["train", *flags, *files, *TINY.split()]) == 0
    return directory


@pytest.mark.parametrize("variant", ["tree", "hybrid"])
def test_a_trained_model_works_on_raw_text(variant, trained, run_cli, run_cli_expect_error, tmp_path):
    directory, rows = trained / variant, generate_toy_rows(30, seed=1)
    path = write_rows(tmp_path / "rows.jsonl", map(add_parses, rows))
    report = json.loads(run_cli("evaluate", "--model", directory, "--input", path, "--json", "--ignore_parses").out)
    assert report["accuracy"] > 0.9 and report["bracket_f1"] > 0.95
    sentence = "A very small dog runs."
    assert run_cli("parse", "--model", directory, sentence).out == build_toy_parse(sentence) + "\n"

    pairs = [(row["premise"], row["hypothesis"]) for row in rows]
    classify = pipeline("text-classification", str(directory), batch_size=4, top_k=None)
    for actual, expected in zip(
        classify([{"text": p, "text_pair": h} for p, h in pairs]), Predictor(directory).predict(pairs), strict=True
    ):
        assert {item["label"]: item["score"] for item in actual} == pytest.approx(expected["scores"], abs=1e-5)
    assert "Only the sequential" in run_cli_expect_error("export", "--model", directory, "--output", tmp_path / "onnx")


def test_given_parses_are_used_and_scored(trained, run_cli, tmp_path):
    row = {"sentence1": "A big dog runs.", "sentence2": "The dog runs.", "gold_label": "entailment"}
    path = write_rows(
        tmp_path / "rows.jsonl", [row, {**row, "sentence1_binary_parse": "( A ( big ( dog ( runs . ) ) ) )"}]
    )
    command = ["--model", trained / "tree", "--input", path]
    for flags, same in (([], False), (["--ignore_parses"], True)):
        first, second = (json.loads(line)["scores"] for line in run_cli("predict", *command, *flags).out.splitlines())
        assert (first == second) == same
    assert json.loads(run_cli("evaluate", *command, "--json").out)["bracket_f1"] == pytest.approx(2 / 4)


@pytest.mark.parametrize("parse", ["( A ( dog runs )", "( A dog runs )", "( The ( cat sleeps ) )", "( )"])
def test_a_malformed_parse_names_its_row(parse, trained, run_cli_expect_error, tmp_path):
    row = {"premise": "It rains", "hypothesis": "A dog runs", "label": "neutral", "hypothesis_parse": parse}
    path = write_rows(tmp_path / "rows.jsonl", [*generate_toy_rows(9), row])
    cause = "line 10: the hypothesis's parse is malformed"
    assert cause in run_cli_expect_error("predict", "--model", trained / "tree", "--input", path)
    assert cause in run_cli_expect_error(
        "train", "--variant", "tree", "--train_file", path, "--output_dir", tmp_path / "out"
    )


def test_without_parses_there_is_no_parser(run_training, run_cli, run_cli_expect_error, toy_model, tmp_path):
    run_training("--variant", "tree", "--max_steps", 1)
    assert run_cli("parse", "--model", tmp_path / "out", "a (b) c").out == "( ( ( a -LRB- ) ( b -RRB- ) ) c )\n"
    assert "no trees" in run_cli_expect_error("parse", "--model", toy_model, "a b")


def test_join_averages_two_submodels(trained, run_training, run_cli, run_cli_expect_error, toy_model, tmp_path):
    run_training("--max_steps", 5, "--embedding_size", 5, "--pooling", "sum")
    config = json.loads((tmp_path / "out/config.json").read_text())
    config.update(id2label={0: "neutral", 1: "contradiction", 2: "entailment"}, label2id=None)
    (tmp_path / "out/config.json").write_text(json.dumps(config))
    run_cli("join", trained / "tree", tmp_path / "out", "--output", tmp_path / "hybrid")
    pairs = [(row["premise"], row["hypothesis"]) for row in generate_toy_rows(9)]
    hybrid, sequential, tree = (
        Predictor(path, backend="torch").scores(pairs)
        for path in (tmp_path / "hybrid", tmp_path / "out", trained / "tree")
    )
    np.testing.assert_allclose(hybrid, (sequential + tree[:, [1, 2, 0]]) / 2, atol=1e-5)
    assert "one sequential and one tree" in run_cli_expect_error(
        "join", toy_model, toy_model, "--output", tmp_path / "other"
    )
    assert "different tokenizers" in run_cli_expect_error(
        "join", PRETRAINED, trained / "tree", "--output", tmp_path / "other"
    )
    assert "not an empty directory" in run_cli_expect_error(
        "join", toy_model, trained / "tree", "--output", tmp_path / "hybrid"
    )


@pytest.mark.parametrize("side", ["left", "right"])
def test_stock_trainer_accepts_data_collator_with_parses(side, trained, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(trained / "tree", padding_side=side)
    pairs = [(row["premise"], row["hypothesis"]) for row in generate_toy_rows(9)]
    rng = random.Random(0)
    parses = [(generate_random_tree(rng, [*premise[:-1].split(), "."]), None) for premise, _ in pairs]
    rows = [{**tokenize_with_parses(tokenizer, *row), "label": 0} for row in zip(pairs, parses, strict=True)]
    rows[0]["split_heights"], parses[0] = None, (None, None)
    model = AutoModelForSequenceClassification.from_pretrained(trained / "tree")
    trainer = Trainer(model, TrainingArguments(tmp_path, use_cpu=True), DataCollatorWithParses(tokenizer))
    logits = trainer.predict(datasets.Dataset.from_list(rows)).predictions
    expected = Predictor(trained / "tree").scores(pairs, parses=parses)
    np.testing.assert_allclose(np.exp(logits) / np.exp(logits).sum(1, keepdims=True), expected, atol=1e-5)
