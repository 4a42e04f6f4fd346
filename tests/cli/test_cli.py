import csv
import json

import pytest
from helpers import generate_toy_rows, write_rows

from modeling_esim import Predictor
from modeling_esim.cli import parse_arguments

ROW = {"premise": "A dog runs.", "hypothesis": "The dog runs.", "label": "entailment"}
LINE = json.dumps(ROW).encode() + b"\n"


def test_one_pair(run_cli, toy_model):
    command = ["predict", "--model", toy_model, ROW["premise"], ROW["hypothesis"]]
    assert json.loads(run_cli(*command, "--json").out) == Predictor(toy_model).predict([command[-2:]])[0]
    assert [line.split()[0] for line in run_cli(*command).out.splitlines()] == [
        "entailment",
        "entailment",
        "neutral",
        "contradiction",
    ]


@pytest.mark.parametrize(
    "flags, options", [(["--int8"], {"int8": True}), (["--backend", "torch"], {"backend": "torch"})]
)
def test_backend_flags_reach_the_predictor(flags, options, run_cli):
    pair = ROW["premise"], ROW["hypothesis"]
    result = json.loads(run_cli("predict", "--model", "bundled", *pair, "--json", *flags).out)
    assert result == Predictor(**options).predict([pair])[0]


@pytest.mark.parametrize(
    "command, expected",
    [
        ("rank q --top_k 1 a b", {"query": "q", "candidates": ["a", "b"], "top_k": 1}),
        ("rank q a --json b --top_k 1 -- -c", {"query": "q", "candidates": ["a", "b", "-c"], "json": True}),
        ("predict a --json b", {"premise": "a", "hypothesis": "b", "json": True}),
        ("predict --json -- -a -b", {"premise": "-a", "hypothesis": "-b"}),
        ("verify a --json b --documents c d", {"claims": ["a", "b"], "documents": ["c", "d"]}),
        ("classify a --labels c d --json b", {"texts": ["a", "b"], "labels": ["c", "d"]}),
        ("explain a --output c b", {"premise": "a", "hypothesis": "b"}),
        ("parse a --model c parse", {"sentences": ["a", "parse"], "model": "c"}),
        ("join a --output c b", {"sequential": "a", "tree": "b"}),
    ],
)
def test_flags_are_accepted_between_positional_arguments(command, expected):
    args = parse_arguments(command.split())
    assert args.command == command.split()[0]
    assert {name: getattr(args, name) for name in expected} == expected


def test_output_keeps_the_rows_and_columns(run_cli, toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_esim.inference.streaming.CHUNK_ROW_COUNT", 7)
    rows = [{"id": f"00{index}", **row} for index, row in enumerate(generate_toy_rows(20))]
    rows[3]["hypothesis"], rows[5]["note"] = " ", "né\u2028e"
    printed = run_cli("predict", "--model", toy_model, "--input", write_rows(tmp_path / "rows.jsonl", rows))
    records = [json.loads(line) for line in printed.out.split("\n")[:-1]]
    assert records.pop(3) == {**rows.pop(3), "prediction": None, "scores": None}
    assert printed.err.strip().endswith("no prediction: 1")
    expected = Predictor(toy_model).predict([(row["premise"], row["hypothesis"]) for row in rows])
    for record, row, result in zip(records, rows, expected, strict=True):
        assert record == {**row, **result, "scores": pytest.approx(result["scores"], abs=1e-5)}


def test_input_column_named_prediction_gets_a_prefix(run_cli, toy_model, tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", [{**ROW, "prediction": "mine"}])
    record = json.loads(run_cli("predict", "--model", toy_model, "--input", path).out)
    assert (record["input_prediction"], record["prediction"]) == ("mine", "entailment")


@pytest.mark.parametrize(
    "suffix, read",
    [
        ("jsonl", lambda file: map(json.loads, file)),
        ("json", json.load),
        ("csv", csv.DictReader),
        ("tsv", lambda file: csv.DictReader(file, delimiter="\t")),
    ],
)
def test_output_formats(suffix, read, run_cli, toy_model, tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", [ROW, {**ROW, "note": '=1+1,\t"é"\n'}])
    assert (
        run_cli("predict", "--model", toy_model, "--input", path, "--output", tmp_path / f"new/out.{suffix}").out == ""
    )
    with open(tmp_path / f"new/out.{suffix}", encoding="utf-8", newline="") as file:
        records = list(read(file))
    assert [record["prediction"] for record in records] == ["entailment"] * 2
    assert records[1]["note"] == ("'" if suffix.endswith("sv") else "") + '=1+1,\t"é"\n'


@pytest.mark.parametrize(
    "content, cause",
    [
        (LINE + b"{broken\n", "line 2 is not JSON"),
        (LINE + b"[1]\n", "line 2 is not a JSON object"),
        (LINE + b'{"a": "x", "b": "y"}\n', "'a', 'b'"),
        (LINE + b'{"premise": [7], "hypothesis": "y"}\n', "must be text"),
        (LINE + json.dumps({**ROW, "premise": "dog " * 9000}).encode(), "line 2 has 9,007 tokens"),
        (LINE.decode().encode("utf-16"), "not UTF-8"),
        (b"", "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_leaves_no_output(content, cause, run_cli_expect_error, toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_esim.inference.streaming.CHUNK_ROW_COUNT", 1)
    (tmp_path / "rows.jsonl").write_bytes(content)
    (tmp_path / "out.jsonl").write_text("earlier")
    command = ["predict", "--model", toy_model, "--input", tmp_path / "rows.jsonl"]
    assert cause in run_cli_expect_error(*command)
    assert cause in run_cli_expect_error(*command, "--output", tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "argv, cause",
    [
        ([], "COMMAND"),
        (["predict", "A dog runs."], "two sentences"),
        (["predict", "a", "b", "--input", "rows.jsonl"], "two sentences"),
        (["predict", "--input", "missing.jsonl"], "missing.jsonl"),
        (["predict", "--input", "rows.jsonl", "--output", "./rows.jsonl"], "also the input"),
        (["predict", "--input", "rows.jsonl", "--output", "out.doc"], ".csv"),
        (["predict", "a", "b", "--model", "./missing"], "no directory ./missing"),
        (["predict", "a", "b", "--model", "missing/"], "no directory missing/"),
        (["evaluate"], "--input"),
        (["train"], "--output_dir"),
        (["train", "--output_dir", "out"], "--train_file"),
    ],
)
def test_invalid_arguments_exit_with_status_2(argv, cause, run_cli_expect_error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "rows.jsonl", [ROW])
    assert cause in run_cli_expect_error(*argv)
