"""`esim verify`"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from ..errors import InputError, reraise_as_input_error
from ..formats.files import STANDARD_INPUT, get_source_name
from ..formats.invalid_rows import InvalidRows
from ..formats.records import get_format, write_records
from ..formats.rows import Row
from ..formats.text import is_blank
from ..inference.streaming import Texts, map_rows, merge_columns
from ..jobs.evidence import EvidenceIndex
from ..jobs.inputs import read_texts
from ..jobs.verification import Claim, ClaimVerifier, Verification, split_claim
from . import load_predictor
from .rows import check_output, make_job_options, open_input, report_progress

CLAIM_NAMES = ("claim", "hypothesis", "summary", "answer", "response", "statement", "sentence", "text")
DOCUMENT_NAMES = (
    "document",
    "documents",
    "premise",
    "context",
    "contexts",
    "evidence",
    "article",
    "passage",
    "source",
    "sources",
)


def run(args: Namespace) -> None:
    if bool(args.claims) == bool(args.input) or not (args.documents or args.input):
        raise InputError(
            'Pass claims and documents, as in esim verify "CLAIM" --documents FILE, '
            "or esim verify --input FILE [--documents FILE]."
        )
    paths = args.documents or []
    if [args.input, *paths].count(STANDARD_INPUT) > 1:
        raise InputError("Standard input can be read only once, but --input and --documents name - more than once.")
    if paths and args.premise_column:
        raise InputError(f"--premise_column {args.premise_column} and --documents both name documents. Pass one.")
    if args.input and not paths and get_format(args.input) == ".txt" and not (args.premise_column or args.no_header):
        raise InputError(f"--input {args.input} has one claim on each line, and so requires --documents.")
    args.text_column = args.hypothesis_column = args.text_column or args.hypothesis_column  # both name the claims
    check_output(args.output, paths or [None])
    documents = [_read_document(path, args.encoding) for path in paths]
    if args.input:
        _verify_file(args, documents)
    else:
        _verify_arguments(args, documents)


def _read_document(path: str, encoding: str) -> str:
    """Keeps line endings as they are, so that offsets count the file's characters after any byte-order mark."""
    source = get_source_name(path)
    with reraise_as_input_error(f"Cannot read {source} as plain text with --encoding {encoding}"):
        text = (sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()).decode(encoding)
    if "\0" in text or text.startswith("%PDF-"):
        raise InputError(f"{source} is not plain text with --encoding {encoding}. Convert it, or name its encoding.")
    return text.removeprefix("\ufeff")


def _verify_arguments(args: Namespace, documents: list[str]) -> None:
    predictor = load_predictor(args)
    results = predictor.verify_claims(args.claims, documents, split_claims=args.split_claims, threshold=args.threshold)
    if args.json or args.output:
        write_records(results, args.output)
        return
    for result in results:
        print(f"{result['prediction']}  {result['support']:.3f}  {result['claim']}")
        for item in result["evidence"]:
            source = get_source_name(args.documents[item["document_index"]])
            print(f"  {source}, {item['start']}-{item['end']}: {' '.join(item['text'].split())}")


def _verify_file(args: Namespace, documents: list[str]) -> None:
    if documents:
        options = make_job_options(args, text_names=CLAIM_NAMES)
    else:
        options = make_job_options(args, pair_names=list(product(DOCUMENT_NAMES, CLAIM_NAMES)))
    rows, column_types = open_input(args, options)
    verifier = ClaimVerifier(load_predictor(args).scorer, args.threshold)
    build_index = lru_cache(EvidenceIndex)
    shared_index = EvidenceIndex(documents) if documents else None

    def verify_chunk(rows: list[Row], texts: list[Texts]) -> list[list[Verification]]:
        groups = []
        for row, (claim, *_) in zip(rows, texts, strict=True):
            index = shared_index or build_index(tuple(_read_row_documents(row)))
            parts = split_claim(claim) if args.split_claims else [claim]
            groups.append([Claim(part, index, row.location) for part in parts])
        results = iter(verifier.verify([claim for group in groups for claim in group]))
        return [list(islice(results, len(group))) for group in groups]

    invalid_rows = InvalidRows(args.skip_invalid_rows)
    results = map_rows(rows, (lambda row: row.pair[:1]) if documents else _read_row_texts, verify_chunk, invalid_rows)
    columns = dict.fromkeys([*(["claim"] if args.split_claims else []), "prediction", "support", "evidence"])

    def iter_records() -> Iterator[dict[str, Any]]:
        for row, row_results in report_progress(results, invalid_rows):
            results_or_empty: Sequence[Mapping[str, Any]] = row_results or [columns]
            for result in results_or_empty:
                yield merge_columns(row.values, {name: value for name, value in result.items() if name in columns})

    write_records(iter_records(), args.output, merge_columns(column_types, columns))


def _read_row_texts(row: Row) -> Texts:
    """Returns the claim, and the documents that are not blank, whose length limits the size of a chunk."""
    if row.error:
        raise InputError(row.error)
    return row.get_text(row.columns.sentences[1]), *(text for text in _read_row_documents(row) if not is_blank(text))


def _read_row_documents(row: Row) -> Sequence[str]:
    """The cell has one document or a list. It is not normalized, so that offsets apply to the text in the file."""
    name = row.columns.sentences[0]
    if isinstance(value := row.values.get(name), str | list):
        return read_texts(value, f"{row.location}: {name}", allow_blank=True)
    return [row.get_text(name)]
