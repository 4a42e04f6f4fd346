"""Each format and dialect yields the same rows."""

import csv
import datetime
import gzip
import io
import json
import random
import re
import subprocess
import sys
import unicodedata
from types import SimpleNamespace

import datasets
import pyarrow.parquet
import pytest
from helpers import generate_toy_rows, write_rows
from openpyxl import Workbook, load_workbook

from modeling_esim.errors import InputError
from modeling_esim.formats.files import read_file
from modeling_esim.formats.options import ReadOptions
from modeling_esim.formats.records import WRITERS, write_records

HEADER = ["premise", "hypothesis", "label"]
ROWS = [["None", "N/A", "007"], ["2024-01-02", "Café; au lait", "yes"], ['"Hi," he said', 'a 5" nail', "no"]]
CSV = 'premise,hypothesis,label\nNone,N/A,007\n2024-01-02,Café; au lait,yes\n"""Hi,"" he said","a 5"" nail",no\n'
PIECES = ["a", "é", "狗", " ", ",", ";", "\t", "\n", '"', '""', "'", "|", "None", "007", "\\", "{", "\u2028", "\x0b"]


def read_rows(path, **options):
    return [[*row.pair, row.label] for row in read_file(str(path), ReadOptions(**options))]


def format_delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def write_workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
TEXTS = {
    "clean": CSV,
    "BOM and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "decomposed": unicodedata.normalize("NFD", CSV),
    "title": '"Pairs, 2024\n\nby me,,\n' + CSV + ",,\n\n  \n",
    "repeated header": CSV.replace("2024", "premise,hypothesis,label\n2024"),
    "BOM in each concatenated file": "\ufeff"
    + format_delimited([HEADER, ROWS[0]])
    + "\ufeff"
    + format_delimited([HEADER, *ROWS[1:]], quoting=csv.QUOTE_ALL),
    "repeated header in another order": format_delimited(
        [HEADER, ROWS[0], ["Label", "Hypothesis", "Premise"], *(row[::-1] for row in ROWS[1:])]
    ),
    "semicolons": "sep=;\n" + format_delimited([HEADER, *ROWS], delimiter=";"),
    "spaces": CSV.replace(",", ", ").replace("Hi, ", "Hi,"),
    "empty columns": format_delimited(["", row[0], "", *row[1:], "", ""] for row in [HEADER, *ROWS]),
    "other names": format_delimited(row[::-1] for row in [[" Sentence 1", "SENTENCE_2", "Gold Label "], *ROWS]),
    "quoted TSV": format_delimited([HEADER, *ROWS], delimiter="\t"),
    "all quoted TSV": format_delimited([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "unquoted TSV": "\n".join(map("\t".join, [HEADER, *ROWS])),
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)),
    "JSON array": "\ufeff" + json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("name", TEXTS)
def test_text_dialects(name, compress, tmp_path, monkeypatch):
    content = compress(TEXTS[name].encode())
    (tmp_path / "Pairs [1].TXT").write_bytes(content)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(content)))
    assert read_rows(tmp_path / "Pairs [1].TXT") == read_rows("-") == ROWS


def test_unbalanced_quotes_do_not_merge_tsv_rows(tmp_path):
    rows = [['"It begins', "a", "x"], ["goes on", '"Whole."', "y"], ['and ends."', "c", "z"]]
    for subset in (rows, rows[1:2]):
        (tmp_path / "pairs.tsv").write_text("\n".join(map("\t".join, [HEADER, *subset])))
        assert read_rows(tmp_path / "pairs.tsv") == subset


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("suffix", [*WRITERS, ".csv.gz"])
def test_write_read_round_trip(suffix, seed, tmp_path):
    rng = random.Random(seed)
    for _ in range(10):
        pieces = rng.sample(PIECES, 4)
        rows = [
            ["".join(rng.choices(pieces, k=rng.randint(0, 5))) + "x" for _ in HEADER] for _ in range(rng.randint(1, 5))
        ]
        write_records((dict(zip(HEADER, row, strict=True)) for row in rows), str(tmp_path / f"pairs{suffix}"))
        assert read_rows(tmp_path / f"pairs{suffix}") == rows


def test_xlsx_sheet_selection_and_cell_types(tmp_path):
    rows = [
        ["My pairs"],
        [],
        [None, *HEADER],
        [None, 7, datetime.datetime(2024, 1, 2), 1],
        [],
        [None, "=typed", None, 0.5],
    ]
    path = write_workbook(tmp_path / "pairs.xlsx", notes=[["Read me"]], pairs=rows)
    assert read_rows(path) == [["7", "2024-01-02", "1"], ["=typed", "", "0.5"]]
    path = write_workbook(tmp_path / "two.xlsx", train=[HEADER, *ROWS], test=[HEADER])
    assert read_rows(path, sheet="train") == ROWS
    with pytest.raises(InputError, match=r"'train', 'test'.*--sheet"):
        read_rows(path)


def test_parquet_class_labels_are_decoded(tmp_path):
    data = datasets.Dataset.from_dict({"premise": ["a", "b"], "hypothesis": ["c", None], "label": [1, -1]})
    data.cast_column("label", datasets.ClassLabel(names=["no", "yes"])).to_parquet(tmp_path / "pairs.parquet")
    assert read_rows(tmp_path / "pairs.parquet") == [["a", "c", "yes"], ["b", "", ""]]


def test_column_and_encoding_options(tmp_path):
    (tmp_path / "pairs.csv").write_text(CSV.replace("premise,hypothesis,label", "Début,Fin,Verdict final"), "cp1252")
    assert (
        read_rows(
            tmp_path / "pairs.csv",
            premise_column="début",
            hypothesis_column="Fin",
            label_column="verdict_final",
            encoding="cp1252",
        )
        == ROWS
    )


@pytest.mark.parametrize("dialect_name", ["unquoted", "quoted", "all quoted", "comma", "semicolon", "xlsx"])
def test_table_without_a_header(dialect_name, tmp_path):
    rows = [["{A} man, a dog, a cat.", "Some pets, a man.", "1"], ['"Hi," he said.', "He spoke, then left.", "0"]]
    dialects = {
        "quoted": {"delimiter": "\t"},
        "all quoted": {"delimiter": "\t", "quoting": csv.QUOTE_ALL},
        "comma": {"lineterminator": ",\n"},
        "semicolon": {"delimiter": ";"},
    }
    path = tmp_path / "pairs"
    if dialect_name == "xlsx":
        write_workbook(path, empty=[], pairs=rows)
    else:
        path.write_text(
            "\n".join(map("\t".join, rows))
            if dialect_name == "unquoted"
            else format_delimited(rows, **dialects[dialect_name])
        )
    assert read_rows(path, no_header=True) == rows
    assert read_rows(path, no_header=True, premise_column="2", hypothesis_column="1") == [[b, a, c] for a, b, c in rows]


@pytest.mark.parametrize("line", ["{id}\t{premise}\t{hypothesis}\t1", "{label}\t{premise}\t{hypothesis}"])
def test_proposed_column_numbers_keep_the_first_row(line, run_cli, run_cli_expect_error, toy_model, tmp_path):
    rows = generate_toy_rows(4)
    (tmp_path / "pairs.tsv").write_text("\n".join(line.format(id=id, **row) for id, row in enumerate(rows, start=1)))
    command = ["predict", "--model", toy_model, "--input", tmp_path / "pairs.tsv"]
    for flags in ([], ["--no_header"], ["--premise_column", 2, "--hypothesis_column", 1]):
        proposed_flags = re.search(r"as in (.*)\.$", run_cli_expect_error(*command, *flags))[1].split()
        assert proposed_flags == ["--no_header", "--premise_column", "2", "--hypothesis_column", "3"]
    run_cli(*command, *proposed_flags, "--output", tmp_path / "out.csv")
    options = {"premise_column": "2", "hypothesis_column": "3"}
    with pytest.raises(InputError, match="Remove --no_header"):
        read_rows(tmp_path / "out.csv", no_header=True, **options)
    assert read_rows(tmp_path / "out.csv", **options) == [[row["premise"], row["hypothesis"], ""] for row in rows]


def test_no_header_rejects_a_header_and_numbers_out_of_range(tmp_path):
    (tmp_path / "pairs.csv").write_text(CSV)
    with pytest.raises(InputError, match="has a header"):
        read_rows(tmp_path / "pairs.csv", no_header=True)
    (tmp_path / "pairs.csv").write_text(format_delimited(ROWS))
    with pytest.raises(InputError, match="from 1 to 3"):
        read_rows(tmp_path / "pairs.csv", no_header=True, premise_column="0", hypothesis_column="1")


def test_invalid_row_does_not_change_how_a_tsv_is_quoted(tmp_path):
    (tmp_path / "pairs.tsv").write_text(format_delimited([HEADER, ["short"], ["two\nlines", "b", "c"]], delimiter="\t"))
    invalid, valid = read_file(str(tmp_path / "pairs.tsv"), ReadOptions())
    assert "line 2 has 1 cells" in invalid.error and valid.pair == ("two\nlines", "b")


def test_binary_parses_are_preferred_to_penn_trees(tmp_path):
    record = {
        "premise": "It rains",
        "hypothesis": "It pours",
        "premise_binary_parse": "( It rains )",
        "hypothesis_binary_parse": "",
    }
    record |= {f"{name}_parse": "(ROOT (S (NP (PRP It)) (VP (VBZ rains))))" for name in ("premise", "hypothesis")}
    (row,) = read_file(write_rows(tmp_path / "pairs.jsonl", [record]), ReadOptions())
    assert row.parses == ("( It rains )", None)


def test_unnamed_and_duplicate_columns_are_kept(tmp_path):
    (tmp_path / "pairs.csv").write_text(",note,premise,hypothesis,note\n0,x,a,b,y\n")
    (row,) = read_file(str(tmp_path / "pairs.csv"), ReadOptions())
    assert list(row.values.values()) == ["0", "x", "a", "b", "y"]


@pytest.mark.parametrize(
    "content, message",
    [
        (b'premise,hypothesis\n"a\nb",c\nd,e,f\n', "line 4 has 3 cells"),
        (b"title\npremise\thypothesis\tlabel\na\tb\tc\na\tb\n", "line 4 has 2 cells"),
        (b'premise,hypothesis\na,b\n"c,d\ne,f\n', "line 3 is malformed"),
        (b"id;left;right\n1;a;b\n", "'id', 'left', 'right'.*--premise_column"),
        (b'id,left,right\n1,"a\nb, c, d, e, f",g\n', "columns 'id', 'left', 'right'"),
        (b"Title;;\n;left;right\n1;a, b, c, d;e\n", "columns '', 'left', 'right'"),
        (b"premise,hypothesis,question1,question2\na,b,c,d\n", "'question1'.*--premise_column"),
        (b"premise,hypothesis,Premise\na,b,c\n", "--premise_column"),
        (b"premise,hypothesis,label,gold_label\na,b,c,d\n", "--label_column"),
        (CSV.encode("cp1252"), "not UTF-8.*--encoding"),
        (CSV.encode("utf-16"), "not UTF-8.*--encoding"),
        (b"p\0r\0e\0", "not UTF-8.*--encoding"),
        (b'[{"premise": "a",\n"hypothesis": }]', "line 2 is not JSON"),
        (gzip.compress(CSV.encode())[:-9], "Cannot read"),
        (b"PAR1 cut", "Parquet"),
        (b"PK\x03\x04 cut", "xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_file_error_messages(content, message, tmp_path):
    (tmp_path / "pairs").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / "pairs")


def test_published_files_yield_all_rows(real_data):
    paths = [
        path for path in (real_data / "formats").iterdir() if not any(word in path.name for word in ("glove", "vec"))
    ]
    assert len(paths) >= 14
    for path in paths:
        rows = read_rows(path)
        assert len(rows) == len(path.read_bytes().splitlines()) - (".json" not in path.suffix), path
        labels = {label.lower() for _, _, label in rows}
        assert (
            labels == {""} if "test_matched" in path.name else labels <= {"entailment", "neutral", "contradiction", "-"}
        )
        assert not any(premise.startswith("(") for premise, _, _ in rows)


def test_formulas_are_escaped_in_output(tmp_path):
    texts = ["=1+1", "+a", "-b", "@c", " =d", "#N/A"]
    for suffix in ("xlsx", "csv", "parquet"):
        write_records(
            ({"=name": text, "number": "-1", "mixed": index or "x"} for index, text in enumerate(texts)),
            str(tmp_path / f"out.{suffix}"),
        )
    cells = next(load_workbook(tmp_path / "out.xlsx").active.columns)
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=name", *texts]]
    with open(tmp_path / "out.csv", newline="") as file:
        assert [(row["'=name"], row["number"]) for row in csv.DictReader(file)][:5] == [
            (f"'{text}", "-1") for text in texts[:5]
        ]
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["mixed"].to_pylist() == list("x12345")
    with pytest.raises(InputError, match="does not fit in xlsx"):
        write_records([{"text": "a" * 40_000}], str(tmp_path / "long.xlsx"))


def test_broken_pipe_exits_without_a_message(toy_model, tmp_path):
    command = [sys.executable, "-m", "modeling_esim", "predict", "--model", toy_model, "--input", "-"]
    with open(write_rows(tmp_path / "rows.jsonl", generate_toy_rows(1000))) as rows:
        process = subprocess.Popen(command, stdin=rows, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert json.loads(process.stdout.readline())["prediction"]
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)
