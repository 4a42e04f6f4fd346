"""Finds the header of a CSV, TSV or xlsx table, and converts its lines to rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import InputError
from .columns import Columns
from .options import ReadOptions, is_single_text
from .rows import Row

# The header must be within this many lines. Titles and notes above it are ignored.
MAX_PREAMBLE_LINES = 100


class Line(NamedTuple):
    number: int
    cells: Sequence[Any]
    error: str | None = None  # follows the line's location in a message


def is_blank_line(cells: Iterable[Any]) -> bool:
    return not any(cell is not None and str(cell).strip() for cell in cells)


def is_prediction_header(cells: Sequence[Any]) -> bool:
    """Whether `esim predict` wrote this table."""
    return "prediction" in cells and "scores" in cells


def parse_header(cells: Sequence[Any], options: ReadOptions, location: str) -> Columns:
    """A duplicate name gets a trailing underscore, so that no column is lost. An unnamed column is `""`."""
    names: list[str] = []
    for cell in cells:
        name = "" if cell is None else str(cell).strip()
        while name and name in names:
            name += "_"
        names.append(name)
    while names and not names[-1]:
        names.pop()
    return Columns(names, options, location)


def find_header(lines: Iterable[Line], options: ReadOptions) -> Line | None:
    """Returns the first line that names two sentence columns."""
    candidates = [line for line in lines if not is_blank_line(line.cells)]
    if (options.premise_column or "").isdecimal():  # a row's id and label can equal the numbers in the flags
        candidates = candidates[:1]
    if is_single_text(options):  # a data cell can equal one column name, so only lines with fewer cells are titles
        cell_counts = [sum(not is_blank_line([cell]) for cell in line.cells) for line in candidates]
        candidates = candidates[:1] + [
            line for index, line in enumerate(candidates) if index and cell_counts[index] > max(cell_counts[:index])
        ]
    return next((line for line in candidates if parse_header(line.cells, options, "").sentence_candidates), None)


def make_missing_header_error(sample: Sequence[Line], options: ReadOptions, source: str) -> InputError:
    """Lists the cells of the first line that is nearly full. A header may leave an index column unnamed."""
    cell_counts = [sum(not is_blank_line([cell]) for cell in line.cells) for line in sample]
    if not any(cell_counts):
        return InputError(f"{source} has no rows.")
    min_count = max(max(cell_counts) - 1, min(max(cell_counts), 2))
    start = next(index for index, count in enumerate(cell_counts) if count >= min_count)
    if is_single_text(options):
        flags = "--text_column if those are names, or --no_header if they are data"
        return parse_header(sample[start].cells, options, source).make_column_error("the text", flags)
    flags = "--premise_column and --hypothesis_column if those are names"
    if len(numbers := _guess_sentence_columns(sample[start:])) == 2:
        flags += ". If they are data, add --no_header and column numbers from 1, as in " + _format_flags(numbers)
    return parse_header(sample[start].cells, options, source).make_column_error("the two sentences", flags)


def create_numbered_columns(sample: Sequence[Line], options: ReadOptions, source: str) -> Columns:
    """For --no_header: names the columns 1, 2 and so on. `sample` has the first lines that are not blank."""
    if not sample:
        raise InputError(f"{source} has no rows.")
    if is_prediction_header(sample[0].cells):
        raise InputError(f"{source} has a header. Remove --no_header.")
    if find_header(sample[:1], ReadOptions()):
        raise InputError(f"{source} has a header. Remove --no_header and the column numbers.")
    names = [str(number) for number in range(1, max(len(line.cells) for line in sample) + 1)]
    if is_single_text(options):
        return Columns(
            names, replace(options, text_column=options.text_column or ("1" if len(names) == 1 else None)), source
        )
    if len(names) < 2:
        raise InputError(f"{source} has only one column. Separate the two sentences with a tab or a comma.")
    has_more_columns = not all(is_blank_line(line.cells[3:]) for line in sample)
    guessed_numbers = _guess_sentence_columns(sample)
    if not (options.premise_column or options.hypothesis_column) and not has_more_columns and guessed_numbers == [1, 2]:
        options = replace(options, premise_column="1", hypothesis_column="2")
    numbers = {options.premise_column, options.hypothesis_column}
    if len(numbers.intersection(names)) != 2 or options.label_column not in (None, *names):
        hint = f"Pass column numbers from 1 to {len(names)}, as in {_format_flags(guessed_numbers)}."
        raise InputError(f"{source}: cannot identify the columns to read. {hint}")
    if numbers == {"1", "2"} and len(names) > 2 and not has_more_columns:
        options = replace(options, label_column=options.label_column or "3")
    return Columns(names, options, source)


def _guess_sentence_columns(sample: Sequence[Line]) -> list[int]:
    """Returns the numbers of the two columns with the most spaces, and then the most bytes."""
    texts: dict[int, str] = {}
    for line in sample:
        for number, cell in enumerate(line.cells, start=1):
            texts[number] = texts.get(number, "") + str(cell or "").strip()
    sizes = {number: (text.count(" "), len(text.encode(errors="replace"))) for number, text in texts.items()}
    return sorted(sorted(sizes, key=sizes.__getitem__, reverse=True)[:2])


def _format_flags(numbers: Sequence[int]) -> str:
    return "--no_header --premise_column {} --hypothesis_column {}".format(*numbers)


def iter_table_rows(columns: Columns, lines: Iterable[Line], location_prefix: str) -> Iterator[Row]:
    """`lines` starts after the header. An example of `location_prefix` is "pairs.csv, line"."""
    names_by_key = {_get_cell_key(name): name for name in (*columns.names, "")}
    for number, cells, error in lines:
        if is_blank_line(cells):
            continue
        if _get_cell_key(cells[0]) in names_by_key and not columns.options.no_header:
            keys = list(map(_get_cell_key, parse_header(cells, columns.options, "").names))
            if {*keys, ""} == names_by_key.keys():  # concatenated files repeat the header, possibly in another order
                columns = replace(columns, names=[names_by_key[key] for key in keys])
                continue
        location = f"{location_prefix} {number}"
        yield Row(_map_names_to_cells(cells, columns.names), location, columns, error and f"{location} {error}")


def _get_cell_key(cell: Any) -> str:
    return "" if cell is None else str(cell).strip().casefold()


def _map_names_to_cells(cells: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    values = dict(zip(names, cells, strict=False))
    if "" in values or len(cells) != len(names):
        values = {}
        for index in range(max(len(cells), len(names))):
            cell = cells[index] if index < len(cells) else None
            if index < len(names) and names[index]:
                values[names[index]] = cell
            elif not is_blank_line([cell]):
                values[f"unnamed column {index + 1}"] = cell
    return values
