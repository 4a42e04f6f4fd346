"""What resumable commands share: the lock on their output directory, and the check that their inputs are unchanged."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .errors import InputError

LOCK_FILE = ".esim.lock"
FINGERPRINT_PREFIX = "sha256:"
# How an error names the settings that are not flags.
DESCRIPTIONS = {
    **dict.fromkeys(("train_table", "train_rows"), "the training data (--train_file or --dataset_name)"),
    **dict.fromkeys(
        ("validation_table", "validation_rows"), "the validation data (--validation_file or --dataset_name)"
    ),
    "test_table": "the test data (--test_file or --dataset_name), which --num_negatives depends on,",
    "process_count": "the number of processes",
    "labels": "the list of labels",
}


@contextmanager
def lock_output_directory(directory: Path) -> Iterator[None]:
    """Excludes other runs. The operating system releases the lock of a killed process."""
    new_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    lock = FileLock(directory / LOCK_FILE, blocking=False)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is using {directory}. Wait for it, or choose another --output_dir.") from None
    except OSError as error:
        raise InputError(f"Cannot use --output_dir {directory} as a directory: {error.strerror}.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (directory / LOCK_FILE).unlink()
        lock.release()
        with suppress(OSError):  # they are empty only if the run saved nothing
            for path in new_directories:
                path.rmdir()


def fingerprint_files(paths: Iterable[Path]) -> str:
    def hash_file(path: Path) -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    with ThreadPoolExecutor() as threads:
        return FINGERPRINT_PREFIX + hashlib.sha256(b"".join(threads.map(hash_file, paths))).hexdigest()


def check_same_settings(directory: Path, saved: Mapping[str, Any], current: Mapping[str, Any]) -> None:
    """Compares only the settings that both have, so that a later release can add some."""
    differences = []
    for name, value in current.items():
        if saved.get(name, value) != value:
            is_fingerprint = name.endswith("_file") or FINGERPRINT_PREFIX in f"{saved[name]}{value}"
            change = "differs" if is_fingerprint else f"was {saved[name]} and is now {value}"
            differences.append(f"{DESCRIPTIONS.get(name, f'--{name}')} {change}")
    if differences:
        raise InputError(
            f"Cannot resume from {directory}: {'; '.join(differences)}. Pass the original data and flags, or start a "
            "new run in another --output_dir."
        )
