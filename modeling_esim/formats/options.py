"""Options for reading a file of pairs. Each command that reads files has them as flags."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard


def option(default: Any, help: str) -> Any:
    """A dataclass field with the help text of its flag."""
    return field(default=default, metadata={"help": help})


@dataclass
class ReadOptions:
    premise_column: str | None = option(None, "The column of the first sentence, if its name is not detected.")
    hypothesis_column: str | None = option(None, "The column of the second sentence.")
    label_column: str | None = option(None, "The column of the label.")
    no_header: bool = option(False, "The table has no header. The column flags then take numbers from 1.")
    label_map: str | None = option(None, "New names for labels, as in 0=entailment,1=neutral,2=contradiction.")
    encoding: str = option("utf-8", "The encoding of text files, such as cp1252 or utf-16.")
    sheet: str | None = option(None, "The sheet of an xlsx file, if several contain pairs.")
    ignore_parses: bool = option(False, "Do not pass the file's parses to a tree model.")
    skip_invalid_rows: bool = option(False, "Count and skip rows that cannot be read or scored, instead of failing.")
    truncate: bool = option(False, "Truncate a pair that exceeds the token limit, instead of failing.")


@dataclass
class JobReadOptions(ReadOptions):
    """For `esim verify`, `classify` and `rank`, which detect other column names. Exactly one of the lists is set."""

    text_names: Sequence[str] = ()  # in order of preference, for one text in each row; `Row.pair` then has it twice
    pair_names: Sequence[tuple[str, str]] = ()  # in order of preference, for two texts in each row
    text_column: str | None = None


def is_single_text(options: ReadOptions) -> TypeGuard[JobReadOptions]:
    return isinstance(options, JobReadOptions) and bool(options.text_names)
