"""The exception for invalid user input, and helpers that raise it."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The message is one line that names the flag or parameter, its value and what is accepted."""


def get_error_summary(error: BaseException) -> str:
    """Returns the first non-empty line of the message, or the name of the exception class.

    A line that ends with a colon only introduces the cause, so the next line is appended to it.
    """
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    last_index = next((index for index, line in enumerate(lines) if not line.endswith(":")), len(lines))
    return " ".join(lines[: last_index + 1]) or type(error).__name__


@contextmanager
def reraise_as_input_error(prefix: str) -> Iterator[None]:
    """Converts any exception into an `InputError`. For library calls whose arguments come from the user."""
    try:
        yield
    except Exception as error:
        raise InputError(f"{prefix}: {get_error_summary(error)}") from error


@contextmanager
def require_extra(name: str) -> Iterator[None]:
    """Converts a failed import into an `InputError` that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        hint = f'Install the {name} extra: pip install ".[{name}]" in a clone of modeling-esim.'
        raise InputError(f"{error.name} is not installed. {hint}") from error
