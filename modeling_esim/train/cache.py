"""Memory-mapped tables in the `datasets` cache, which later runs and the other processes of a run share."""

import hashlib
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, TypeVar

import datasets
import numpy as np
import pyarrow as pa
from filelock import FileLock

from .. import __version__
from ..errors import InputError, get_error_summary, reraise_as_input_error
from ..resumable import fingerprint_files

# Smaller inputs are read again by each run, and leave nothing in the cache.
MIN_CACHED_BYTE_COUNT = 5_000_000
# A new entry evicts the least recently used ones above this total size, and all that were not used for this long.
MAX_CACHE_BYTE_COUNT, MAX_UNUSED_SECONDS = 10 * 10**9, 30 * 24 * 3600
# A more recent entry is kept whatever its size, so that a large run does not evict its own tables.
MIN_UNUSED_SECONDS = 3600
TABLE_FILE = "table.arrow"

Entry = TypeVar("Entry")


def derive_cache_key(parent: str | None, *parameters: object) -> str | None:
    """What is derived from an uncached input, whose key is None, is not cached either."""
    return parent and hashlib.sha256(ascii([__version__, parent, parameters]).encode()).hexdigest()[:32]


def get_cache_key(paths: list[Path], *parameters: object) -> str | None:
    """Depends on the content and the suffixes of `paths`. It is None for small files, and for pipes."""
    if not all(map(Path.is_file, paths)) or sum(path.stat().st_size for path in paths) < MIN_CACHED_BYTE_COUNT:
        return None
    return derive_cache_key(fingerprint_files(paths), [path.suffixes[-2:] for path in paths], *parameters)


def load_cache_entry(key: str | None, write: Callable[[Path], object], read: Callable[[Path], Entry]) -> Entry:
    """Returns `read(directory)`, after `write(directory)` if the cache has no entry for `key`.

    One process writes while the others wait for its lock. The directory gets its name when it is complete.
    """
    if key is None:
        with TemporaryDirectory(ignore_cleanup_errors=True) as name:  # a memory map outlives its file
            write(Path(name))
            return read(Path(name))
    directory = Path(datasets.config.HF_DATASETS_CACHE, "modeling-esim", key)
    staging = directory.with_suffix(".incomplete")
    try:
        directory.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(directory.with_suffix(".lock")), ExitStack() as stack:
            if not directory.exists():
                _evict_entries(directory.parent)
                shutil.rmtree(staging, ignore_errors=True)  # of a killed run
                stack.callback(shutil.rmtree, staging, ignore_errors=True)
                staging.mkdir(0o700)  # the entry contains the user's text
                write(staging)
                staging.rename(directory)
            directory.touch()  # the modification time is the time of the last use
    except OSError as error:
        hint = "Set HF_DATASETS_CACHE to a writable directory with free space."
        raise InputError(f"Cannot write the cache in {directory.parent}: {get_error_summary(error)}. {hint}") from error
    with reraise_as_input_error(f"The cache entry {directory} is damaged. Delete it"):
        return read(directory)


def _evict_entries(cache_directory: Path) -> None:
    """Skips the entries that are locked. A run that has mapped an evicted entry can still read it."""
    entries = []
    for directory in cache_directory.glob("*/"):
        with suppress(FileNotFoundError):  # another process has evicted or completed it
            size = sum(path.stat().st_size for path in directory.iterdir())
            entries.append((directory.stat().st_mtime, size, directory))
    total_size = 0
    for _, size, directory in sorted(entries, reverse=True):
        total_size += size
        max_age = MIN_UNUSED_SECONDS if total_size > MAX_CACHE_BYTE_COUNT else MAX_UNUSED_SECONDS
        with suppress(OSError), FileLock(directory.with_suffix(".lock"), blocking=False):  # `Timeout` is an OSError
            if time.time() - directory.stat().st_mtime > max_age:
                # It is renamed first, so that a kill leaves no partial entry under the key.
                shutil.rmtree(directory.rename(directory.with_suffix(".incomplete")))


def read_table(directory: Path) -> datasets.Dataset:
    return datasets.Dataset.from_file(str(directory / TABLE_FILE))


def write_table(directory: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    options = pa.ipc.IpcWriteOptions(allow_64bit=True)
    with pa.ipc.new_stream(str(directory / TABLE_FILE), schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_contiguous_table(
    directory: Path, batches: Iterable[Mapping[str, np.ndarray]], list_columns: Collection[str] = ()
) -> None:
    """Writes one record batch, so that `get_column_values` needs no copy. It never holds a complete column in memory.

    A batch has the flattened values of each of `list_columns`, and the length of each row's list in "length".
    """
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        for batch in batches:
            for name, values in batch.items():
                if name not in files:
                    files[name] = stack.enter_context(TemporaryFile(dir=directory, buffering=0))
                values.tofile(files[name])
        arrays = {name: np.memmap(file, batch[name].dtype, "r") for name, file in files.items()}
        columns = {name: pa.array(values) for name, values in arrays.items()}
        offsets = np.concatenate([[0], arrays["length"].cumsum(dtype=np.int64)]) if list_columns else None
        for name, values in batch.items():
            if name in list_columns:
                columns[name] = pa.LargeListArray.from_arrays(offsets, columns[name])
            elif values.ndim == 2:
                columns[name] = pa.FixedSizeListArray.from_arrays(columns[name], values.shape[1])
        table = pa.record_batch(columns)
        write_table(directory, table.schema, [table])


def get_column_values(table: datasets.Dataset, name: str) -> np.ndarray:
    """A read-only view of a column of `write_contiguous_table`. Lists of varying length are flattened."""
    (column,) = table.data.column(name).chunks
    if isinstance(column, pa.FixedSizeListArray):
        return column.values.to_numpy().reshape(len(column), -1)
    return (column.values if isinstance(column, pa.LargeListArray) else column).to_numpy()
