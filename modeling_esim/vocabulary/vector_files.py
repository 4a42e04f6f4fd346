"""Reads word vectors in the text format of GloVe, word2vec and fastText."""

import gzip
import io
import zipfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from tqdm.auto import tqdm

from ..errors import InputError


def read_vectors(path: Path, words: Container[str], member: str | None = None) -> dict[str, np.ndarray]:
    """Returns the vectors of `words` that the file has. `member` selects a file inside a zip archive."""
    vectors: dict[str, np.ndarray] = {}
    size = 0
    try:
        # Published files contain a few tokens with truncated UTF-8 sequences, which match no word.
        with _open_vector_file(path, member) as file, io.TextIOWrapper(file, "utf-8-sig", "replace") as text:
            lines = map(str.rstrip, text)
            for number, line in enumerate(tqdm(lines, desc="Reading vectors", unit=" words", delay=2), start=1):
                if not line:
                    continue
                location = f"{path}, line {number}"
                if not size:
                    size, is_header = _parse_first_line(line.split(" "), location)
                    if is_header:
                        continue
                space_count = line.count(" ")
                if space_count < size:
                    raise _make_format_error(location, size)
                # A token may contain spaces, so the numbers are counted from the right.
                word = line.partition(" ")[0] if space_count == size else line.rsplit(" ", size)[0]
                if word in words and word not in vectors:
                    vectors[word] = _parse_vector(line[len(word) + 1 :], location, size)
    except (OSError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read the word vectors in {path}: {error}") from None
    if not size:
        raise InputError(f"{path} is empty.")
    if not vectors:
        hint = "Check its language, or lower --min_sentence_count."
        raise InputError(f"{path} has a vector for none of the words in the vocabulary. {hint}")
    return vectors


@contextmanager
def _open_vector_file(path: Path, member: str | None) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if path.suffix.lower() != ".zip":
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        matches = [name for name in names if member in (None, name)]
        if len(matches) != 1:
            raise InputError(f"{path} contains {', '.join(names)}. Select one by adding ::NAME to --embeddings.")
        with archive.open(matches[0]) as file:
            yield file


def _parse_first_line(fields: list[str], location: str) -> tuple[int, bool]:
    """Returns the vector size, and whether the first line is a word2vec header: the word count and the size."""
    if len(fields) == 2 and all(field.isdecimal() for field in fields):
        return int(fields[1]), True
    size = 0
    for field in reversed(fields[1:]):
        try:
            float(field)
        except ValueError:
            break
        size += 1
    if not size:
        raise _make_format_error(location, "one or more")
    return size, False


def _parse_vector(text: str, location: str, size: int) -> np.ndarray:
    try:
        vector = np.array(text.split(" "), dtype=np.float32)
    except ValueError:
        raise _make_format_error(location, size) from None
    if not np.isfinite(vector).all():
        raise _make_format_error(location, size)
    return vector


def _make_format_error(location: str, count: int | str) -> InputError:
    return InputError(f"{location}: expected a token and {count} numbers separated by spaces, as in a GloVe file.")
