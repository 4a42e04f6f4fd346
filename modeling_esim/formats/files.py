"""Reads a file of rows. The format is detected from the first bytes, so standard input works too."""

import codecs
import gzip
import io
import json
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast

from ..errors import InputError, get_error_summary, reraise_as_input_error
from .delimited import read_delimited
from .options import ReadOptions, is_single_text
from .rows import Row, iter_rows
from .tables import parse_header

STANDARD_INPUT = "-"
_DECODER = json.JSONDecoder(strict=False)  # accepts control characters, such as a tab, in strings


def get_source_name(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def read_file(path: str, options: ReadOptions) -> Iterator[Row]:
    with open_seekable(path) as file:
        yield from read_open_file(file, get_source_name(path), options)


def open_seekable(path: str) -> IO[bytes]:
    """Copies standard input or a pipe to a temporary file, so that it can be read more than once."""
    with _translate_read_errors(get_source_name(path)), ExitStack() as stack:
        if path != STANDARD_INPUT and Path(path).is_file():
            return open(path, "rb")
        pipe = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
        file = TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(pipe, file)
        file.seek(0)
        return file


def read_open_file(file: IO[bytes], source: str, options: ReadOptions) -> Iterator[Row]:
    """Reads the seekable `file` from its start. `source` names it in messages."""
    with _translate_read_errors(source):
        if _peek_magic(file).startswith(b"\x1f\x8b"):
            file = cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
        try:
            yield from _read_detected_format(file, source, options)
        except UnicodeError:
            raise _make_encoding_error(source, options) from None


@contextmanager
def _translate_read_errors(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or get_error_summary(error)
        raise InputError(f"Cannot read {source}: {cause}.") from None


def _peek_magic(file: IO[bytes]) -> bytes:
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    return magic


def _read_detected_format(file: IO[bytes], source: str, options: ReadOptions) -> Iterator[Row]:
    magic = _peek_magic(file)
    if magic == b"PAR1":
        from .parquet import read_parquet

        return read_parquet(file, source, options)
    if magic == b"PK\x03\x04":
        from .workbooks import read_workbook

        return read_workbook(file, source, options)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{source} is an .xls or password-protected Excel file. Save it as .xlsx without a password.")
    with reraise_as_input_error(f"--encoding must name a text encoding, got {options.encoding!r}"):
        text = io.TextIOWrapper(file, codecs.lookup(options.encoding).name)

    def iter_lines() -> Iterator[str]:
        text.seek(0)
        for line in iter(text.readline, ""):
            yield line.removeprefix("\ufeff")  # each of several concatenated files has its own byte-order mark

    prefix = text.read(4096).lstrip("\ufeff \t\n")
    if "\0" in prefix[:4]:  # UTF-16 without a byte-order mark can be valid UTF-8
        raise _make_encoding_error(source, options)
    if _has_one_text_per_line(prefix, source, options):
        lines = enumerate((line.rstrip("\n") for line in iter_lines()), start=1)
        return iter_rows(
            (({"text": line}, f"{source}, line {number}") for number, line in lines if line.strip()), options
        )
    has_json_name = source.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))
    if has_json_name or not options.no_header:  # a table's first sentence may start with a bracket
        if re.match(r"\[\s*[{\[\]]", prefix):
            return iter_rows(_iter_json_array(iter_lines, source), options)
        if has_json_name or prefix.startswith("{"):
            return iter_rows(_iter_json_lines(iter_lines, source), options)
    return read_delimited(iter_lines, source, options)


def _has_one_text_per_line(prefix: str, source: str, options: ReadOptions) -> bool:
    """A .txt file that starts with a header is a table, as spreadsheets save one."""
    if not is_single_text(options) or options.text_column:
        return False
    has_text_name = source.lower().removesuffix(".gz").endswith(".txt")
    if options.no_header:
        return has_text_name or source == get_source_name(STANDARD_INPUT)
    header = prefix.partition("\n")[0].split("\t")
    return has_text_name and not (len(header) > 1 and parse_header(header, options, source).sentence_candidates)


def _make_encoding_error(source: str, options: ReadOptions) -> InputError:
    hint = "Save it as UTF-8, or pass its encoding with --encoding, such as cp1252 or utf-16."
    return InputError(f"{source} is not {options.encoding.upper()} text. {hint}")


def _parse_json(text: str, source: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "too large or deep")
        hint = "Write one JSON object on each line, or one array of objects."
        raise InputError(f"{source}, line {line} is not JSON ({cause}). {hint}") from None


def _iter_json_lines(iter_lines: Callable[[], Iterator[str]], source: str) -> Iterator[tuple[Any, str]]:
    for number, line in enumerate(iter_lines(), start=1):
        if line := line.strip():
            try:
                record = _parse_json(line, source, number)
            except InputError as error:
                record = error
            yield record, f"{source}, line {number}"


def _iter_json_array(iter_lines: Callable[[], Iterator[str]], source: str) -> Iterator[tuple[Any, str]]:
    for number, record in enumerate(_parse_json("".join(iter_lines()), source, 1), start=1):
        yield record, f"{source}, item {number}"
