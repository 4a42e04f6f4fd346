"""Validates output paths, and writes files atomically."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import InputError

MODEL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
STAGING_PREFIX = ".esim-"


def check_output_directory_empty(path: str) -> None:
    target = _resolve_path(path)
    if target.is_file() or any(target.glob("*")):
        raise InputError(f"--output {path} exists and is not an empty directory. Pass a new or empty directory.")
    _check_writable(target, path)


def check_output_file(path: str, *, source: str | None) -> None:
    target = _resolve_path(path)
    if target.is_dir():
        raise InputError(f"--output {path} is a directory. Pass a file path.")
    source = "/dev/stdin" if source == "-" else source
    if target.exists() and source and Path(source).exists() and target.samefile(source):
        raise InputError(f"--output {path} is also the input. Pass another path.")
    for file in (target, _resolve_path(Path(path).parent) / Path(path).name):  # the Hub cache uses symlinks
        if file.name in MODEL_FILES and (file.parent / "config.json").exists():
            raise InputError(f"--output {path} is part of a model. Pass another path.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Pass another --output.")
    _check_writable(Path(path).parent, path)
    if target.is_file() or not target.exists():
        _check_writable(target.parent, path)


@contextmanager
def write_atomically(directory: str | Path) -> Iterator[Path]:
    """Yields an empty staging directory, whose files are moved into `directory` unless the block raises.

    The result is that of `open(path, "w")`: an existing file keeps its mode, a symbolic link is followed, and a new
    file gets its mode from the umask.
    """
    directory = _resolve_path(directory)
    with _create_staging_directory(directory) as name:
        staging = Path(name)
        default_mode = _get_default_mode(staging)
        yield staging
        directory.mkdir(parents=True, exist_ok=True)
        for path in filter(Path.is_file, staging.rglob("*")):
            target = directory / path.relative_to(staging)
            mode = target.stat().st_mode if target.is_file() else default_mode
            if path.stat().st_mode != mode:  # safetensors creates files with mode 0600
                path.chmod(stat.S_IMODE(mode))
        # config.json marks a complete model, so the old one is deleted first and the new one is moved last.
        if (staging / "config.json").exists() and (directory / "config.json").is_file():
            _resolve_path(directory / "config.json").unlink()
        for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
            _move_file(path, directory / path.name)


def _resolve_path(path: str | Path) -> Path:
    """Follows links, and removes `..` after a missing directory too. `Path.resolve` raises on a loop of links."""
    return Path(os.path.realpath(path))


def _create_staging_directory(directory: str | Path) -> TemporaryDirectory[str]:
    """Uses `directory` or its nearest existing ancestor, because a rename cannot cross file systems."""
    directory = _resolve_path(directory)
    ancestor = next(path for path in (directory, *directory.parents) if path.exists())
    return TemporaryDirectory(dir=ancestor, prefix=STAGING_PREFIX)


def _check_writable(directory: Path, output: str) -> None:
    try:
        _create_staging_directory(directory).cleanup()
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}. Pass another --output.") from None


def _get_default_mode(directory: Path) -> int:
    """Returns the mode of a new file. `os.umask` cannot read the mask without changing it for all threads."""
    probe = directory / "probe"
    probe.touch()
    mode = probe.stat().st_mode
    probe.unlink()
    return mode


def _move_file(source: Path, target: Path) -> None:
    if target.exists() and not (target.is_file() or target.is_dir()):  # a named pipe or a device must not be replaced
        with source.open("rb") as reader, target.open("wb") as writer:
            shutil.copyfileobj(reader, writer)
    elif target.is_symlink():  # it may point to another file system
        target = _resolve_path(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        with _create_staging_directory(target.parent) as name:
            os.replace(shutil.move(source, name), target)
    else:
        os.replace(source, target)
