"""--skip_invalid_rows: an error in one row either stops the command, or is counted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..errors import InputError
from .columns import ColumnError

Result = TypeVar("Result")


@dataclass
class InvalidRows:
    skip: bool = False
    count: int = 0
    first_error: str = ""

    def add(self, error: InputError) -> None:
        """Counts the row that caused `error`, or raises if `skip` is false."""
        if not self.skip:
            hint = "" if isinstance(error, ColumnError) else " To skip such rows, add --skip_invalid_rows."
            raise InputError(f"{error}{hint}") from None
        self.count += 1
        self.first_error = self.first_error or str(error)

    def map_valid(
        self, function: Callable[[slice], Iterable[Result]], locations: Sequence[str], start: int = 0
    ) -> list[Result | None]:
        """Returns the result of `function` for each row, or None for an invalid row.

        `function` takes a slice of the rows, and raises an `InputError` that contains a row's location if it cannot
        process that row. Bisection finds such rows, so that the others are still processed in batches.
        """
        try:
            return list(function(slice(start, start + len(locations))))
        except InputError as error:
            message = str(error)
            if not any(location in message for location in locations):  # the error is not about a row
                raise
            if len(locations) == 1 or not self.skip:
                self.add(error)
                return [None]
        middle = len(locations) // 2
        first_half = self.map_valid(function, locations[:middle], start)
        return first_half + self.map_valid(function, locations[middle:], start + middle)

    def require_valid_rows(self, valid_count: int) -> None:
        """If every row is invalid, the cause is the file's format or a flag."""
        if self.count and not valid_count:
            raise InputError(f"No row is valid. {self.first_error}")

    def format_summary(self) -> str:
        return f"Invalid rows skipped: {self.count:,}. For example, {self.first_error}"
