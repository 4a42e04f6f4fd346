"""Reads CSV and TSV. The separator is detected from the first lines, and a TSV's quoting from the whole file."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from statistics import multimode
from typing import Any

from ..errors import InputError
from .formulas import unescape_formula
from .options import ReadOptions
from .rows import Row
from .tables import (
    MAX_PREAMBLE_LINES,
    Line,
    create_numbered_columns,
    find_header,
    is_blank_line,
    is_prediction_header,
    iter_table_rows,
    make_missing_header_error,
    parse_header,
)

SEPARATORS = "\t,;|"
MAX_CELL_LENGTH = 2**24
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')


def read_delimited(iter_lines: Callable[[], Iterator[str]], source: str, options: ReadOptions) -> Iterator[Row]:
    """Each call of `iter_lines` reads the file from its start."""
    csv.field_size_limit(MAX_CELL_LENGTH)
    head = list(islice(iter_lines(), MAX_PREAMBLE_LINES))
    if options.no_header:
        separator, sample = _detect_separator(head)
        columns, start = create_numbered_columns(sample, options, source), 1
    else:
        headers = {sep: header for sep in SEPARATORS if (header := find_header(_parse_lenient(head, sep), options))}
        if not headers:
            raise make_missing_header_error(_detect_separator(head)[1], options, source)
        # A header with one column matches with every separator.
        default_separator = "\t" if ".tsv" in source.lower() else ","
        separator = min(
            headers, key=lambda sep: (headers[sep].number, -len(headers[sep].cells), sep != default_separator)
        )
        columns, start = parse_header(headers[separator].cells, options, source), headers[separator].number

    def parse_lines(**dialect: Any) -> Iterator[Line]:
        parsed = _parse_strict(islice(iter_lines(), start - 1, None), start, delimiter=separator, **dialect)
        return _check_cell_counts(parsed, len(columns.names))

    # With one column, cell counts cannot reveal quoted line breaks, so quoting is assumed wherever it is well-formed.
    is_quoted_column = len(columns.names) == 1 and not any(line.error for line in parse_lines())
    if separator == "\t" and not (is_quoted_column or _is_quoted(parse_lines, has_header=not options.no_header)):
        parsed = parse_lines(quoting=csv.QUOTE_NONE)
    else:
        first_cells = next(csv.reader(head[start - 1 :], delimiter=separator))
        parsed = parse_lines(skipinitialspace=any(cell.startswith(" ") for cell in first_cells[1:]))
    if not options.no_header:
        number, names, error = next(parsed)
        if error:
            raise InputError(f"{source}, line {number} {error}")
        if is_prediction_header(names):  # in any other file, an apostrophe is literal text
            names = list(map(unescape_formula, names))
            parsed = (line._replace(cells=list(map(unescape_formula, line.cells))) for line in parsed)
        columns = parse_header(names, options, f"{source}, line {number}")
    yield from iter_table_rows(columns, parsed, f"{source}, line")


def _detect_separator(head: list[str]) -> tuple[str, list[Line]]:
    """Returns the separator that splits the most lines into equally many cells, and those lines.

    Sentences often contain the other separators, so a tab wins whenever it splits the typical line.
    """
    samples = {}
    for separator in SEPARATORS:
        parsed = [line for line in _parse_strict(iter(head), 1, delimiter=separator) if not is_blank_line(line.cells)]
        if not parsed:
            return separator, []
        cell_count = max(multimode(len(line.cells) for line in parsed))
        samples[separator] = [line for line in parsed if len(line.cells) == cell_count]

    def rank_separator(separator: str) -> tuple[bool, bool, int, int]:
        sample = samples[separator]
        return len(sample[0].cells) > 1, separator == "\t", sum(not line.error for line in sample), len(sample[0].cells)

    separator = max(samples, key=rank_separator)
    return separator, samples[separator]


def _parse_lenient(head: list[str], separator: str) -> list[Line]:
    """Parses one record starting at each line, so that a quotation mark in a title cannot hide the header."""
    parsed: list[Line] = []
    for index in range(len(head)):
        with suppress(csv.Error):
            parsed.append(Line(index + 1, next(csv.reader(head[index:], delimiter=separator, skipinitialspace=True))))
    return parsed


def _parse_strict(lines: Iterator[str], number: int, **dialect: Any) -> Iterator[Line]:
    """After a quoting error, continues on the record's second line, so that an unclosed quote hides no rows."""
    pending: deque[str] = deque()
    consumed: list[str] = []

    def iter_lines() -> Iterator[str]:
        while line := pending.popleft() if pending else next(lines, ""):
            consumed.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(iter_lines(), strict=True, **dialect):
                yield Line(number, cells)
                number += len(consumed)
                consumed.clear()
            return
        except csv.Error as error:
            hint = 'Close each quoted cell at its end, and write a quotation mark inside it as "".'
            yield Line(number, consumed[0].rstrip("\n").split(dialect["delimiter"]), f"is malformed ({error}). {hint}")
            number += 1
            pending.extendleft(reversed(consumed[1:]))
            consumed.clear()


def _check_cell_counts(lines: Iterable[Line], column_count: int) -> Iterator[Line]:
    for line in lines:
        cells = line.cells
        # Extra cells that are not blank indicate an unquoted separator, even if the header has trailing separators.
        if len(cells) != column_count and not is_blank_line(cells[column_count:] or cells) and not line.error:
            hint = "Put text with a separator or a line break in quotation marks, and keep empty cells."
            line = line._replace(error=f"has {len(cells)} cells, but the table has {column_count} columns. {hint}")
        yield line


def _is_quoted(parse_lines: Callable[..., Iterator[Line]], *, has_header: bool) -> bool:
    """Whether this TSV has CSV-style quoting. In SNLI and GLUE, a quotation mark is literal and may be unbalanced."""
    all_well_formed, all_have_commas, has_quoting_evidence, error_count = True, True, False, 0
    for index, (_, cells, error) in enumerate(parse_lines(quoting=csv.QUOTE_NONE)):
        error_count += bool(error)
        for cell in cells:
            if '"' in cell:
                all_well_formed &= bool(_QUOTED_CELL.fullmatch(cell))
                all_have_commas &= "," in cell  # Excel quotes a comma here too
                has_quoting_evidence |= '""' in cell[1:-1] or cell == '""'
                has_quoting_evidence |= index == 0 and (has_header or all('"' in other for other in cells))
    # A quoted cell may contain tabs and line breaks.
    if error_count and sum(bool(line.error) for line in parse_lines()) < error_count:
        return True
    return all_well_formed and (has_quoting_evidence or all_have_commas)
