import csv
import io
import json

import pytest
from helpers import run_python, write_rows

from modeling_esim.formats.records import write_records

DOCUMENT = "Cafe\u0301 menu\r\n\r\nThe kitchen opens at noon. Soup costs 4 euros.\r\n"
CLAIMS = ["Soup costs 4 euros.", "Soup costs 9 euros."]
TEXTS = ["The striker scored two goals, then left.", "Fry the onions in butter."]
LABELS = ["sports", "cooking"]


@pytest.fixture(autouse=True)
def create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "menu.txt").write_bytes(DOCUMENT.encode("utf-8-sig"))
    (tmp_path / "texts.txt").write_text("\n\n".join(TEXTS))


def parse_records(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def test_verify_prints_claims_and_evidence(run_cli):
    command = ["verify", " ".join(CLAIMS), "--documents", "texts.txt", "menu.txt", "--split_claims"]
    lines = run_cli(*command).out.splitlines()
    start = DOCUMENT.index("Soup")
    assert lines[0].startswith("entailment") and lines[1] == f"  menu.txt, {start}-{start + 19}: {CLAIMS[0]}"
    assert [record["claim"] for record in parse_records(run_cli(*command, "--json"))] == CLAIMS


def test_verify_keeps_the_rows_of_a_claims_file(run_cli):
    write_records([{"id": index, "Claim": claim} for index, claim in enumerate([*CLAIMS, ""])], "claims.csv")
    run_cli("verify", "--input", "claims.csv", "--documents", "menu.txt", "--output", "out.csv")
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["id", "Claim", "prediction", "support", "evidence"]
    assert [row["prediction"] == "entailment" for row in rows] == [True, False, False] and rows[2]["support"] == ""
    assert json.loads(rows[0]["evidence"])[0]["text"] == CLAIMS[0]


def test_verify_reads_each_rows_documents(run_cli, tmp_path):
    documents = [["", DOCUMENT], DOCUMENT, None, [7]]
    rows = [{"question": "How much?", "contexts": value, "answer": " ".join(CLAIMS)} for value in documents]
    path = write_rows(tmp_path / "rows.jsonl", rows)
    printed = run_cli("verify", "--input", path, "--split_claims", "--skip_invalid_rows")
    records = parse_records(printed)
    assert [record["claim"] for record in records] == [*CLAIMS * 3, None] and "line 4" in printed.err
    (evidence,) = records[0]["evidence"]
    assert evidence["document_index"] == 1 and DOCUMENT[evidence["start"] : evidence["end"]] == CLAIMS[0]
    assert records[2]["support"] == pytest.approx(records[0]["support"]) and records[4]["support"] == 0


@pytest.mark.parametrize("name", ["one.csv", "one.tsv", "one.xlsx", "one.parquet", "one.jsonl.gz"])
def test_classify_reads_a_file_with_one_column(name, run_cli):
    texts = [f'{TEXTS[0]}\n"Great"', TEXTS[1]]
    write_records([{"Message": text} for text in texts], name)
    records = parse_records(run_cli("classify", "--input", name, "--labels", *LABELS))
    assert [(record["Message"], record["prediction"]) for record in records] == list(zip(texts, LABELS, strict=True))


@pytest.mark.parametrize(
    "content, flags",
    [
        (',text\n0,"{}"\n1,{}\n', []),
        ("Tickets\n\nid;text\n0;{}\n1;{}\n", []),
        ("text\tnote\nx\t{}\ny\t{}\n", ["--text_column", "note"]),
        ("0\t{}\n1\t{}\n", ["--no_header", "--text_column", "2"]),
        ("{}\n{}\n", ["--no_header"]),
    ],
)
def test_classify_finds_the_text_on_standard_input(content, flags, run_cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.format(*TEXTS).encode())))
    records = parse_records(run_cli("classify", "--input", "-", "--labels", "sports, cooking", *flags))
    assert all(text in record.values() for text, record in zip(TEXTS, records, strict=True))
    assert [record["prediction"] for record in records] == LABELS


def test_txt_file_with_a_header_is_a_table(run_cli):
    write_records([{"id": "7", "text": TEXTS[0]}], "table.txt")
    (record,) = parse_records(run_cli("classify", "--input", "table.txt", "--labels", *LABELS))
    assert (record["id"], record["text"]) == ("7", TEXTS[0])


def test_data_cell_is_not_taken_for_the_header(run_cli_expect_error, tmp_path):
    (tmp_path / "rows.csv").write_text("note,type\nHello,greeting\nWhy?,question\nBye,greeting\n")
    assert "'note', 'type'. Use --text_column" in run_cli_expect_error(
        "classify", "--input", "rows.csv", "--labels", "a"
    )


def test_classify_reads_descriptions(run_cli):
    write_records([{"label": "A", "description": "sports"}, {"label": "cooking", "description": ""}], "labels.csv")
    for flags in (
        ["--labels_file", "labels.csv"],
        ["--labels", "A=sports", "cooking"],
        ["--labels", "cooking,A=sports"],
    ):
        records = parse_records(run_cli("classify", "--input", "texts.txt", *flags))
        assert [(record["text"], record["prediction"]) for record in records] == [
            (TEXTS[0], "A"),
            (TEXTS[1], "cooking"),
        ]
    assert run_cli("classify", TEXTS[1], "--labels", *LABELS).out.split()[:2] == ["cooking", "cooking"]
    output = run_cli("classify", TEXTS[1], "--labels", *LABELS, "--multi_label", "--threshold", 0).out
    assert output.startswith("cooking, sports\n")


def test_rank_orders_arguments_and_rows(run_cli):
    assert run_cli("rank", TEXTS[1], *TEXTS, "--top_k", 1).out.split(maxsplit=1)[1] == f"{TEXTS[1]}\n"
    write_records([{"text": text, "score": "kept"} for text in ["", *TEXTS]], "faq.csv")
    records = parse_records(run_cli("rank", TEXTS[1], "--input", "faq.csv"))
    assert [(record["rank"], record["index"], record["input_score"]) for record in records] == [
        (1, 2, "kept"),
        (2, 1, "kept"),
    ]
    records = parse_records(run_cli("rank", "--queries", "texts.txt", "--input", "faq.csv", "--top_k", 1))
    assert [(record["query"], record["text"]) for record in records] == [(text, text) for text in TEXTS]


@pytest.mark.parametrize("query_arguments", [[TEXTS[1]], ["--queries", "texts.txt"]])
@pytest.mark.parametrize("word_count", [9000, 8185])  # the second exceeds the limit only beside a query
def test_rank_skips_an_overlong_candidate(word_count, query_arguments, run_cli, run_cli_expect_error):
    write_records([{"text": text} for text in [TEXTS[0], "dog " * word_count, TEXTS[1]]], "faq.csv")
    command = ["rank", *query_arguments, "--input", "faq.csv"]
    error = run_cli_expect_error(*command)
    assert "line 3 has" in error and "--skip_invalid_rows" in error
    printed = run_cli(*command, "--skip_invalid_rows")
    assert {record["index"] for record in parse_records(printed)} == {0, 2}
    assert "Invalid rows skipped: 1" in printed.err


def test_rank_skips_or_truncates_an_overlong_query(run_cli):
    write_records([{"query": text} for text in ["dog " * 9000, TEXTS[0]]], "queries.csv")
    command = ["rank", "--queries", "queries.csv", "--input", "texts.txt"]
    assert [record["query"] for record in parse_records(run_cli(*command, "--skip_invalid_rows"))] == [TEXTS[0]] * 2
    assert len(parse_records(run_cli(*command, "--truncate"))) == 4


@pytest.mark.parametrize(
    "command, message",
    [
        ("verify claim", "Pass claims and documents"),
        ("verify claim --documents missing.txt", "Cannot read missing.txt"),
        ("verify claim --documents menu.txt --encoding ascii", "--encoding ascii"),
        ("verify claim --documents menu.txt --output menu.txt", "also the input"),
        ("verify --input - --documents -", "only once"),
        ("verify --input texts.txt", "--documents"),
        ("classify text", "--labels"),
        ("classify text --labels ,", "labels is empty"),
        ("classify text --labels a=b a=c", "two different descriptions"),
        ("classify text --labels a=b,c", "a comma may separate labels"),
        ("classify --labels a b text", "Pass either texts"),
        ("classify text --labels_file texts.txt --output texts.txt", "also the input"),
        ("rank query", "Pass a query and candidates"),
        ("rank query --unknown a", "unrecognized arguments: --unknown"),
        ("rank query a --top_k 0", "top_k is 0"),
        ("rank --queries texts.txt --input menu.txt --output texts.txt", "also the input"),
    ],
)
def test_invalid_arguments_exit_with_status_2(command, message, run_cli_expect_error):
    assert message in run_cli_expect_error(*command.split())


@pytest.mark.parametrize("command", ["classify text --labels_file", "rank --input texts.txt --queries"])
@pytest.mark.parametrize(
    "name, content, message",
    [
        ("list.csv", "a\nb\n", "header has one of"),
        ("list.jsonl", '{"a": "b"}', "header has one of"),
        ("list.txt", "", "no rows"),
    ],
)
def test_invalid_list_file_is_named(command, name, content, message, run_cli_expect_error, tmp_path):
    (tmp_path / name).write_text(content)
    error = run_cli_expect_error(*command.split(), name)
    assert name in error and message in error and "--text_column" not in error


def test_commands_import_neither_torch_nor_transformers():
    code = """
import sys
from modeling_esim.cli import main
for command in ("verify a --documents menu.txt", "classify --input texts.txt --labels a b", "rank a --input texts.txt"):
    assert main(command.split()) == 0
print(sorted({"torch", "transformers"} & set(sys.modules)))
"""
    assert run_python(code).stdout.splitlines()[-1] == "[]"
