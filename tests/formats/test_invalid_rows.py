"""Tests of --skip_invalid_rows."""

import json

import pytest
from helpers import generate_toy_rows, write_rows

from modeling_esim import Predictor
from modeling_esim.errors import InputError
from modeling_esim.formats.invalid_rows import InvalidRows

ROWS = generate_toy_rows(8)
LONG_TEXT = "dog " * 9000
INVALID_LINES = {
    "rows.csv": ["a,b,c,d", "a,b", '"never closed,b,neutral', '"closed" early,b,neutral', f"{LONG_TEXT},b,neutral"],
    "rows.tsv": ["a\tb\tc\td", "half a row"],
    "rows.jsonl": [
        "{broken",
        "[1]",
        '{"other": 1}',
        '{"premise": [1], "hypothesis": "b"}',
        r'{"premise": "\ud83d", "hypothesis": "b"}',
    ],
}


def write_file(path):
    """Each invalid line comes before a valid one."""
    separator = "," if path.suffix == ".csv" else "\t"
    lines = [json.dumps(row) if path.suffix == ".jsonl" else separator.join(row.values()) for row in ROWS]
    for index, line in enumerate(INVALID_LINES[path.name]):
        lines.insert(2 * index, line)
    path.write_text("\n".join([separator.join(ROWS[0])] * (path.suffix != ".jsonl") + lines))
    return path


@pytest.mark.parametrize("name", INVALID_LINES)
def test_predict_keeps_a_record_for_each_row(name, run_cli, run_cli_expect_error, toy_model, tmp_path):
    command, count = ["predict", "--model", toy_model, "--input", write_file(tmp_path / name)], len(INVALID_LINES[name])
    assert "add --skip_invalid_rows" in run_cli_expect_error(*command)
    printed = run_cli(*command, "--skip_invalid_rows")
    records = list(map(json.loads, printed.out.splitlines()))
    results = Predictor(toy_model).predict([(row["premise"], row["hypothesis"]) for row in ROWS])
    expected = [pytest.approx(result["scores"], abs=1e-5) for result in results]
    for index in range(count):
        expected.insert(2 * index, None)
    assert [record["scores"] for record in records] == expected
    assert records[0]["prediction"] is None and f"Invalid rows skipped: {count}." in printed.err


@pytest.mark.parametrize("name", INVALID_LINES)
def test_evaluate_counts_invalid_rows(name, run_cli, toy_model, tmp_path):
    command, count = ["evaluate", "--model", toy_model, "--json", "--input"], len(INVALID_LINES[name])
    expected = json.loads(run_cli(*command, write_rows(tmp_path / "valid.jsonl", ROWS)).out)
    printed = run_cli(*command, write_file(tmp_path / name), "--skip_invalid_rows")
    report = json.loads(printed.out)
    assert (report["confusion"], report["skipped"]) == (expected["confusion"], count)
    assert f"Invalid rows skipped: {count}." in printed.err


def test_train_counts_invalid_rows_of_a_file_without_a_header(run_training, tmp_path):
    (tmp_path / "rows.tsv").write_text("\n".join(["half a row", *("\t".join(row.values()) for row in ROWS)]))
    results = run_training("--no_header", "--skip_invalid_rows", data=["--train_file", tmp_path / "rows.tsv"])
    assert (results["train_samples"], results["train_skipped"]) == (len(ROWS), 1)


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_file_without_a_valid_row_is_an_error(command, run_cli_expect_error, toy_model, tmp_path):
    flags = ["--model", toy_model, "--input", write_rows(tmp_path / "rows.jsonl", [{"left": "a", "right": "b"}] * 2)]
    assert "--skip_invalid_rows" not in run_cli_expect_error(command, *flags)
    assert "--premise_column" in run_cli_expect_error(command, *flags, "--skip_invalid_rows")


def test_valid_rows_are_processed_in_batches():
    locations, calls = [f"row {index}" for index in range(1024)], []

    def process_rows(rows):
        calls.append(rows)
        if "row 700" in locations[rows]:
            raise InputError("row 700 has no tokens.")
        return locations[rows]

    assert InvalidRows(skip=True).map_valid(process_rows, locations) == [*locations[:700], None, *locations[701:]]
    assert len(calls) == 21


def test_error_that_names_no_row_is_raised():
    def process_rows(rows):
        raise InputError("The weights are NaN.")

    with pytest.raises(InputError, match=r"NaN\.$"):
        InvalidRows(skip=True).map_valid(process_rows, ["row 1", "row 2"])


def test_invisible_text_is_an_empty_sentence(run_cli, toy_model, tmp_path):
    rows = [{**ROWS[0], "premise": text} for text in ("\u200d \u2060", "\x07\ufffd", "\u200bA dog runs.")]
    printed = run_cli("predict", "--model", toy_model, "--input", write_rows(tmp_path / "rows.jsonl", rows))
    assert [json.loads(line)["scores"] is None for line in printed.out.splitlines()] == [True, True, False]


def test_train_skips_rows_that_it_cannot_encode(run_training, tmp_path):
    rows = [*ROWS, {**ROWS[0], "premise": LONG_TEXT}, {**ROWS[0], "premise_parse": "( A"}]
    data = ["--train_file", write_rows(tmp_path / "rows.jsonl", rows)]
    assert run_training("--variant", "tree", "--skip_invalid_rows", data=data)["train_skipped"] == 2
