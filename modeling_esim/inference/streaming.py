"""Processes the rows of a file in chunks, so that memory does not grow with the file."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from ..data.encoding import iter_chunks
from ..errors import InputError
from ..formats.invalid_rows import InvalidRows
from ..formats.rows import Row
from ..formats.text import is_blank
from .predictor import Predictor
from .results import Prediction

Result = TypeVar("Result")
Texts = tuple[str, ...]

# A chunk has about CHUNK_ROW_COUNT rows with TYPICAL_ROW_CHARACTERS of text each, or fewer rows with longer texts.
CHUNK_ROW_COUNT, TYPICAL_ROW_CHARACTERS = 16384, 100


def iter_predictions(
    predictor: Predictor, rows: Iterable[Row], invalid_rows: InvalidRows, **options: Any
) -> Iterator[tuple[Row, Prediction | None]]:
    """Yields each row with the prediction for its pair, as `map_rows` does. `options` go to `Predictor.predict`."""

    def predict_chunk(rows: list[Row], pairs: list[Texts]) -> list[Prediction]:
        parses = [row.parses for row in rows] if predictor.info.has_trees else None
        return predictor.predict(pairs, [row.location for row in rows], parses=parses, **options)

    return map_rows(rows, lambda row: row.pair, predict_chunk, invalid_rows)


def map_rows(
    rows: Iterable[Row],
    read_texts: Callable[[Row], Texts],
    process: Callable[[list[Row], list[Texts]], Iterable[Result]],
    invalid_rows: InvalidRows,
) -> Iterator[tuple[Row, Result | None]]:
    """Yields each row in order, with its result, or with None if the row is invalid or one of its texts is blank.

    `process` returns one result for each row of a chunk. It and `read_texts` reject a row by raising an `InputError`
    that contains the row's location; `invalid_rows` then counts the row or stops the iteration.
    """

    def read_row(row: Row) -> tuple[Row, Texts]:
        try:
            texts = read_texts(row)
        except InputError as error:
            invalid_rows.add(error)
            return row, ()
        return row, () if any(map(is_blank, texts)) else texts

    def process_chunk(chunk: list[tuple[Row, Texts]]) -> Iterator[tuple[Row, Result | None]]:
        valid_rows, valid_texts = [row for row, texts in chunk if texts], [texts for _, texts in chunk if texts]
        locations = [row.location for row in valid_rows]
        results = iter(invalid_rows.map_valid(lambda part: process(valid_rows[part], valid_texts[part]), locations))
        return ((row, next(results) if texts else None) for row, texts in chunk)

    def get_size(item: tuple[Row, Texts]) -> int:
        return TYPICAL_ROW_CHARACTERS + sum(map(len, item[1]))

    row_count = 0
    for chunk in iter_chunks(map(read_row, rows), get_size, CHUNK_ROW_COUNT * 2 * TYPICAL_ROW_CHARACTERS):
        yield from process_chunk(chunk)
        row_count += len(chunk)
    invalid_rows.require_valid_rows(row_count - invalid_rows.count)


def merge_columns(input_columns: Mapping[str, Any], output_columns: Mapping[str, Any]) -> dict[str, Any]:
    """An input column with the name of an output column is kept with the prefix `input_`."""
    record = dict(input_columns)
    for name, value in output_columns.items():
        unused_name = name
        while unused_name in record:
            unused_name = f"input_{unused_name}"
        if unused_name != name:
            record[unused_name] = record.pop(name)
        record[name] = value
    return record
