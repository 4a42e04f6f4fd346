"""Writes records to standard output, or to a file in the format that its extension names."""

import csv
import gzip
import io
import pickle
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast

from ..errors import InputError, get_error_summary
from ..outputs import write_atomically
from .formulas import escape_formula
from .values import encode_json, format_value

TABLE_FORMATS = (".csv", ".tsv", ".txt", ".xlsx")

Records = Iterable[Mapping[str, Any]]
ColumnTypes = Mapping[str, Any]  # each column's Arrow type, or None


def get_format(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def check_format(path: str) -> None:
    if get_format(path) not in WRITERS:
        raise InputError(f"--output must end with one of {', '.join(WRITERS)}, optionally followed by .gz, got {path}.")


def write_records(records: Records, path: str | None, types: ColumnTypes | None = None) -> None:
    """Writes nothing until `records` is exhausted. Records are spooled to disk, so memory use is constant."""
    with TemporaryFile() as spool:
        names: dict[str, None] = {}  # any row may add a column
        record_count = 0
        for record in records:
            names.update(dict.fromkeys(record))
            pickle.dump(record, spool)  # unlike JSON, it keeps every type
            record_count += 1
        spool.seek(0)
        records = (pickle.load(spool) for _ in range(record_count))
        columns = {name: (types or {}).get(name) for name in names}
        if path is None:
            _write_json_lines(records, columns, sys.stdout.buffer)  # UTF-8, regardless of the locale
            return
        target = Path(path)
        opener = gzip.open if target.suffix.lower() == ".gz" else open
        try:
            with write_atomically(target.parent) as staging, opener(staging / target.name, "wb") as file:
                WRITERS[get_format(path)](records, columns, cast(IO[bytes], file))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror or get_error_summary(error)}.") from None


def _encode_record(record: Mapping[str, Any]) -> bytes:
    return encode_json(record).encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape


def _write_json_lines(records: Records, columns: ColumnTypes, file: IO[bytes]) -> None:
    file.writelines(_encode_record(record) + b"\n" for record in records)


def _write_json_array(records: Records, columns: ColumnTypes, file: IO[bytes]) -> None:
    file.write(b"[")
    for index, record in enumerate(records):
        file.write((b",\n" if index else b"\n") + _encode_record(record))
    file.write(b"\n]\n")


def _iter_cells(records: Records, columns: ColumnTypes) -> Iterable[list[Any]]:
    yield list(columns)
    for record in records:
        yield [record.get(name) for name in columns]


def _write_delimited(records: Records, columns: ColumnTypes, file: IO[bytes], *, delimiter: str) -> None:
    rows = ([escape_formula(format_value(cell)) for cell in cells] for cells in _iter_cells(records, columns))
    with io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        csv.writer(text, delimiter=delimiter).writerows(rows)


def _write_workbook(records: Records, columns: ColumnTypes, file: IO[bytes]) -> None:
    from .workbooks import write_workbook

    write_workbook(_iter_cells(records, columns), file)


def _write_parquet(records: Records, columns: ColumnTypes, file: IO[bytes]) -> None:
    from .parquet import write_parquet

    write_parquet(records, columns, file)


WRITERS: dict[str, Callable[[Records, ColumnTypes, IO[bytes]], None]] = {
    ".jsonl": _write_json_lines,
    ".json": _write_json_array,
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".txt": partial(_write_delimited, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
