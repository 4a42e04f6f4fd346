"""Reads and writes xlsx files."""

import datetime
import math
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from decimal import Decimal
from itertools import islice
from typing import IO, Any, cast

from openpyxl import Workbook
from openpyxl.cell.cell import WriteOnlyCell
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from ..errors import InputError, reraise_as_input_error
from .options import ReadOptions
from .rows import Row
from .tables import (
    MAX_PREAMBLE_LINES,
    Line,
    create_numbered_columns,
    find_header,
    is_blank_line,
    iter_table_rows,
    make_missing_header_error,
    parse_header,
)
from .values import format_value

MAX_RECORDS, MAX_CELL_LENGTH, MAX_DIGITS = 1_048_575, 32_767, 15
# What XML forbids or normalizes, and an underscore that would start an escape such as _x0020_.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def read_workbook(file: IO[bytes], source: str, options: ReadOptions) -> Iterator[Row]:
    titles = [sheet.title for sheet in _open_workbook(file, source, data_only=False).worksheets]
    selected = [title for title in titles if options.sheet in (None, title)]
    if not selected:
        raise InputError(f"--sheet must be one of {', '.join(map(repr, titles))} for {source}, got {options.sheet!r}.")
    heads = {title: list(islice(_iter_lines(file, source, title), MAX_PREAMBLE_LINES)) for title in selected}
    heads = {title: [line for line in head if not is_blank_line(line.cells)] for title, head in heads.items()}
    headers = {title: header for title, head in heads.items() if (header := find_header(head, options))}
    matches = [title for title, head in heads.items() if head] if options.no_header else list(headers)
    if not matches:
        raise make_missing_header_error([line for head in heads.values() for line in head], options, source)
    if len(matches) > 1:
        raise InputError(f"{source} has rows in the sheets {', '.join(map(repr, matches))}. Choose one with --sheet.")
    (title,) = matches
    if options.no_header:
        columns, start = create_numbered_columns(heads[title], options, source), 0
    else:
        start = headers[title].number
        columns = parse_header(headers[title].cells, options, f"{source}, row {start}")
    yield from iter_table_rows(columns, islice(_iter_lines(file, source, title), start, None), f"{source}, row")


class _WorkbookReader(ExcelReader):
    def read_strings(self) -> None:
        """Leaves the escapes in shared strings. openpyxl removes `x005F_`, and `unescape` would then decode twice."""
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            with self.archive.open(part.PartName[1:]) as file:
                for _, node in iterparse(file):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(cast(Text, Text.from_tree(node)).content)
                        node.clear()


def _open_workbook(file: IO[bytes], source: str, *, data_only: bool) -> Any:
    # openpyxl warns about unsupported styles and extensions, which contain no text.
    with reraise_as_input_error(f"Cannot read {source} as an xlsx file"), warnings.catch_warnings(action="ignore"):
        reader = _WorkbookReader(file, read_only=True, data_only=data_only)
        reader.read()
        return reader.wb


def _iter_cells(file: IO[bytes], source: str, title: str, *, data_only: bool) -> Iterator[tuple[int, Any]]:
    sheet = _open_workbook(file, source, data_only=data_only)[title]
    sheet.reset_dimensions()  # some programs store a row count that is too low
    with reraise_as_input_error(f"Cannot read {source} as an xlsx file"):
        yield from enumerate(sheet.iter_rows(), start=1)


def _iter_lines(file: IO[bytes], source: str, title: str) -> Iterator[Line]:
    """A formula cell yields its cached result, or its text if it has no cached result."""
    results = _iter_cells(file, source, title, data_only=True)  # lazy: only read if there is a formula
    for number, cells in _iter_cells(file, source, title, data_only=False):
        values = [cell.value for cell in cells]
        if any(cell.data_type == "f" for cell in cells):
            cached_cells = next(row for result_number, row in results if result_number == number)
            values = [
                formula if cell.value is None and cell.data_type != "str" else cell.value
                for formula, cell in zip(values, cached_cells, strict=True)
            ]
        yield Line(number, [_convert_value(value) for value in values])


def _convert_value(value: Any) -> Any:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    return unescape(value).replace("\r\n", "\n") if isinstance(value, str) else value


def write_workbook(rows: Iterable[list[Any]], file: IO[bytes]) -> None:
    workbook = Workbook(write_only=True)
    with closing(workbook.create_sheet("Predictions")) as sheet:
        for number, values in enumerate(rows):
            values = [value if _fits_cell_type(value) else _escape_text(format_value(value)) for value in values]
            if number > MAX_RECORDS or any(len(str(value)) > MAX_CELL_LENGTH for value in values):
                limits = f"{MAX_RECORDS:,} rows, and {MAX_CELL_LENGTH:,} characters in a cell"
                raise InputError(f"Record {number:,} does not fit in xlsx (at most {limits}). Write a .csv file.")
            sheet.append([_create_text_cell(sheet, value) if isinstance(value, str) else value for value in values])
    workbook.save(file)


def _fits_cell_type(value: Any) -> bool:
    """Whether Excel stores `value` as a number, a Boolean, a date or a time without changing it."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= MAX_DIGITS
    if isinstance(value, datetime.date | datetime.time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return value is None or isinstance(value, datetime.timedelta)


def _escape_text(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _create_text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula
    return cell
