"""Input and output of the commands that process the rows of a file."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from tqdm import tqdm

from ..errors import InputError
from ..formats.columns import ColumnError
from ..formats.files import get_source_name, read_file
from ..formats.invalid_rows import InvalidRows
from ..formats.options import JobReadOptions, ReadOptions
from ..formats.records import TABLE_FORMATS, ColumnTypes, check_format, get_format, write_records
from ..formats.rows import Row
from ..inference.streaming import Result, merge_columns
from ..outputs import check_output_file
from . import read_options

NO_PREDICTION = {"prediction": None, "scores": None}


def make_job_options(args: Namespace, **column_names: Any) -> JobReadOptions:
    """`column_names` has `text_names` or `pair_names`."""
    return JobReadOptions(**asdict(read_options(args)), text_column=args.text_column, **column_names)


def check_output(output: str | None, sources: Iterable[str | None]) -> None:
    """Raises unless `output` is None, or a path with a known format that can be written and is none of `sources`."""
    if output:
        check_format(output)
        for source in sources:
            check_output_file(output, source=source)


def open_input(args: Namespace, options: ReadOptions) -> tuple[Iterator[Row], ColumnTypes]:
    """Returns the rows of `--input` and their types. A wrong path or header fails here, before the model loads."""
    check_output(args.output, [args.input])
    return _open_rows(args.input, options)


def open_list_file(flag: str, path: str, encoding: str, text_names: Sequence[str]) -> Iterator[Row]:
    """Yields the rows of a job's second file, to which the flags that describe `--input` do not apply."""
    try:
        for row in _open_rows(path, JobReadOptions(encoding=encoding, text_names=text_names))[0]:
            if not (row.error or row.columns.sentence_candidates):  # JSON has no header that would have been checked
                raise ColumnError
            yield row
    except ColumnError:
        raise InputError(
            f"{flag} {path} must be a .txt file with one text on each line, "
            f"or a table whose header has one of the columns {', '.join(text_names)}."
        ) from None


def _open_rows(path: str, options: ReadOptions) -> tuple[Iterator[Row], ColumnTypes]:
    rows = read_file(path, options)
    if (first_row := next(rows, None)) is None:
        raise InputError(f"{get_source_name(path)} has no rows.")
    return chain([first_row], rows), first_row.columns.types


def report_progress(
    results: Iterable[tuple[Row, Result | None]], invalid_rows: InvalidRows
) -> Iterator[tuple[Row, Result | None]]:
    """Passes on the output of `streaming.map_rows` with a progress bar, and then counts the rows without a result."""
    unscored_count = 0
    for row, result in tqdm(results, unit=" rows", delay=3, disable=None):
        unscored_count += result is None
        yield row, result
    if invalid_rows.count:
        print(invalid_rows.format_summary(), file=sys.stderr)
    if empty_count := unscored_count - invalid_rows.count:
        print(f"Rows with an empty sentence, and so with no prediction: {empty_count:,}", file=sys.stderr)


def write_predictions(
    results: Iterable[tuple[Row, Mapping[str, Any] | None]],
    labels: Sequence[str],
    column_types: ColumnTypes,
    output: str | None,
) -> None:
    """A spreadsheet cannot sort by the JSON in `scores`, so in a table each of `labels` also gets a column."""
    score_labels = labels if output and get_format(output) in TABLE_FORMATS else []

    def make_record(row: Row, result: Mapping[str, Any] | None) -> dict[str, Any]:
        scores = {f"scores_{label}": result["scores"][label] if result else None for label in score_labels}
        return merge_columns(row.values, {**(result or NO_PREDICTION), **scores})

    records = (make_record(row, result) for row, result in results)
    write_records(records, output, merge_columns(column_types, NO_PREDICTION))


def print_scores(scores: Mapping[str, float]) -> None:
    max_label_length = max(map(len, scores))
    for label, score in scores.items():
        print(f"  {label:<{max_label_length}}  {score:.3f}")
