"""The output of `esim predict` preserves the input's text and types."""

import csv
import datetime
import json
import zipfile
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest
from helpers import write_rows
from openpyxl import load_workbook

from modeling_esim.formats.files import read_file
from modeling_esim.formats.options import ReadOptions
from modeling_esim.formats.records import write_records

PAIR = {"premise": "A dog runs.", "hypothesis": "The dog runs."}
TEXTS = [
    "-",
    "+",
    "+2.5",
    "-2",
    "=A1",
    " @a",
    "'=A1",
    "''-",
    "'tis",
    "- a list",
    "a_x0041_",
    "_x005F_",
    "_x0041\x01",
    "\uffff",
]
TYPED_COLUMNS = {
    "time": pyarrow.array([1_700_000_000_123_456_789], pyarrow.timestamp("ns", "Europe/Paris")),
    "day": pyarrow.array([datetime.date(2021, 3, 4)]),
    "amount": pyarrow.array([Decimal("12.30")], pyarrow.decimal128(9, 2)),
    "digest": pyarrow.array([b"\xff\x00"]),
    "count": pyarrow.array([2**64 - 1], pyarrow.uint64()),
    "scores": pyarrow.array([[0.5]], pyarrow.list_(pyarrow.float32())),
    "tags": pyarrow.array([[("a", 1)]], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
    "genre": pyarrow.array(["news"]).dictionary_encode(),
    "unset": pyarrow.array([None], pyarrow.int16()),
}


def read_values(path):
    return [row.values for row in read_file(str(path), ReadOptions())]


@pytest.fixture
def run_predict(run_cli, toy_model, tmp_path):
    def run(input_path, suffix):
        run_cli("predict", "--model", toy_model, "--input", input_path, "--output", tmp_path / f"out{suffix}")
        return tmp_path / f"out{suffix}"

    return run


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_table_reads_back_unchanged_with_a_column_for_each_score(suffix, run_predict, tmp_path):
    rows = [{**PAIR, "=a, b": text, "scores_neutral": "mine"} for text in TEXTS]
    records = read_values(run_predict(write_rows(tmp_path / "rows.jsonl", rows), suffix))
    assert [record["=a, b"] for record in records] == TEXTS
    assert records[0]["input_scores_neutral"] == "mine"
    for label, score in json.loads(records[0]["scores"]).items():
        assert float(records[0][f"scores_{label}"]) == pytest.approx(score)


def test_apostrophes_in_other_files_are_text(tmp_path):
    (tmp_path / "rows.csv").write_text("premise,hypothesis\n'-' is a dash,b\n")
    assert read_values(tmp_path / "rows.csv")[0]["premise"] == "'-' is a dash"


def test_escapes_in_shared_strings_are_decoded_once(tmp_path):
    """Excel stores text as shared strings, and openpyxl inline."""
    write_records([{"premise": "inline", "hypothesis": "b"}], str(tmp_path / "inline.xlsx"))
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    with zipfile.ZipFile(tmp_path / "inline.xlsx") as source, zipfile.ZipFile(tmp_path / "shared.xlsx", "w") as target:
        for name in set(source.namelist()) - {"xl/sharedStrings.xml"}:
            content = source.read(name).replace(b'"inlineStr"><is><t>inline</t></is>', b'"s"><v>0</v>')
            if name == "[Content_Types].xml":
                content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
                part = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{content_type}"/></Types>'
                content = content.replace(b"</Types>", part.encode())
            target.writestr(name, content)
        target.writestr("xl/sharedStrings.xml", f'<sst xmlns="{namespace}"><si><t>a_x005F_x0020_b</t></si></sst>')
    assert read_values(tmp_path / "shared.xlsx")[0]["premise"] == "a_x0020_b"


def test_columns_keep_their_types(run_predict, tmp_path):
    input_path = tmp_path / "rows.parquet"
    pyarrow.parquet.write_table(pyarrow.table({name: [PAIR[name]] for name in PAIR} | TYPED_COLUMNS), input_path)
    expected = pyarrow.parquet.read_table(input_path).rename_columns({"scores": "input_scores"})
    assert (
        pyarrow.parquet.read_table(run_predict(input_path, ".parquet")).select(expected.column_names).equals(expected)
    )

    cells = dict(zip(*load_workbook(run_predict(input_path, ".xlsx")).active.values, strict=True))
    assert [cells[name] for name in ("day", "amount", "count")] == [datetime.datetime(2021, 3, 4), 12.3, str(2**64 - 1)]
    assert cells["time"].endswith("+01:00") and isinstance(cells["scores_neutral"], float)

    (record,) = read_values(run_predict(input_path, ".json"))
    assert [record[name] for name in ("day", "amount", "digest", "count")] == ["2021-03-04", "12.30", "/wA=", 2**64 - 1]


@pytest.mark.parametrize(
    "values, expected",
    [
        ([{}, None], ["{}", None]),
        ([[{"a": {}}]], ['[{"a": {}}]']),
        ([True, 1.5], ["True", "1.5"]),
        ([1, 1.5], [1, 1.5]),
        (["lone \udc00"], ["lone \\udc00"]),
        (
            [datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3)],
            [datetime.datetime(2020, 1, 2, hour) for hour in (0, 3)],
        ),
    ],
)
def test_parquet_column_without_a_common_type(values, expected, tmp_path):
    write_records([{"column": value} for value in values], str(tmp_path / "out.parquet"))
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["column"].to_pylist() == expected


def test_values_that_a_format_lacks(tmp_path):
    record = {**PAIR, "label": float("nan"), "nested": [float("inf")], "surrogate": "\udc00"}
    for suffix in ("json", "jsonl", "csv", "xlsx"):
        write_records([record], str(tmp_path / f"out.{suffix}"))
    assert (
        read_values(tmp_path / "out.json")
        == read_values(tmp_path / "out.jsonl")
        == [{**record, "label": None, "nested": [None]}]
    )
    assert read_values(tmp_path / "out.xlsx") == [{**record, "label": None, "nested": "[null]"}]
    with open(tmp_path / "out.csv", newline="") as file:
        assert next(csv.DictReader(file))["label"] == ""
