"""Reads and writes Parquet files."""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from ..errors import reraise_as_input_error
from .options import ReadOptions
from .rows import Row, decode_class_labels, iter_rows
from .values import format_value


def read_parquet(file: IO[bytes], source: str, options: ReadOptions) -> Iterator[Row]:
    with reraise_as_input_error(f"Cannot read {source} as a Parquet file"):
        reader = pyarrow.parquet.ParquetFile(file)
        metadata = json.loads((reader.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = metadata.get("info", {}).get("features", {})
        classes = {name: spec["names"] for name, spec in features.items() if isinstance(spec, dict) and "names" in spec}
        types = {field.name: field.type for field in reader.schema_arrow if field.name not in classes}
        records = (
            decode_class_labels(record, classes) for batch in reader.iter_batches(4096) for record in batch.to_pylist()
        )
        located = ((record, f"{source}, row {number}") for number, record in enumerate(records, start=1))
        yield from iter_rows(located, options, types)


def write_parquet(records: Iterable[Mapping[str, Any]], types: Mapping[str, Any], file: IO[bytes]) -> None:
    """`types` has the Arrow type of each column, or None where it is to be inferred."""
    rows = list(records)
    arrays = [_build_array([row.get(name) for row in rows], arrow_type) for name, arrow_type in types.items()]
    pyarrow.parquet.write_table(pyarrow.table(arrays, names=list(map(_escape_surrogates, types))), file)


def _build_array(values: list[Any], arrow_type: Any) -> Any:
    """Stores the values as text if no single Parquet type holds them all."""
    python_types = set(map(type, values)) - {type(None)}
    if python_types == {datetime.date, datetime.datetime}:  # Arrow would drop the times
        values = [value and datetime.datetime.fromisoformat(value.isoformat()) for value in values]
    elif len(python_types) > 1 and python_types != {int, float} and arrow_type is None:
        return _build_text_array(values)
    with suppress(pyarrow.ArrowException, OverflowError, UnicodeError):
        array = pyarrow.array(values, arrow_type)
        # Parquet lacks some of Arrow's types, such as a struct without fields.
        pyarrow.parquet.write_table(pyarrow.table({"column": array[:0]}), pyarrow.BufferOutputStream())
        return array
    return _build_text_array(values)


def _build_text_array(values: list[Any]) -> Any:
    return pyarrow.array([None if value is None else _escape_surrogates(format_value(value)) for value in values])


def _escape_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
