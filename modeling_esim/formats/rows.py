"""One row of a file or a dataset, with validated access to its values."""

import json
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import InputError
from .columns import Columns
from .options import ReadOptions
from .text import is_blank
from .values import is_missing


class Row(NamedTuple):
    values: Mapping[str, Any]  # as they are in the file
    location: str  # for messages: "pairs.csv, line 7"
    columns: Columns
    error: str | None = None  # why the row is malformed; `pair` raises it

    @property
    def pair(self) -> tuple[str, str]:
        if self.error:
            raise InputError(self.error)
        first, second = self.columns.sentences
        return self.get_text(first), self.get_text(second)

    @property
    def label(self) -> str:
        """Empty if the row has none."""
        return "" if self.columns.label is None else self.get_text(self.columns.label)

    @property
    def parses(self) -> tuple[str | None, str | None]:
        first, second = (next(filter(None, map(self.get_text, names)), None) for names in self.columns.parses)
        return first, second

    @property
    def teacher_scores(self) -> dict[str, float] | None:
        value = self.values.get(self.columns.teacher_scores or "\0")
        if not value or is_missing(value):
            return None
        with suppress(ValueError, TypeError, AttributeError):
            mapping = json.loads(value) if isinstance(value, str) else value
            scores = {name: float(score) for name, score in mapping.items()}
            if min(scores.values()) >= 0 and abs(sum(scores.values()) - 1) < 0.05:
                return scores
        example = '{"yes": 0.9, "no": 0.1}'
        raise InputError(
            f"{self.location}: teacher_scores must map each label to a probability, as in {example}, got {value!r:.80}."
        )

    def get_text(self, name: str) -> str:
        value = self.values.get(name)
        if isinstance(value, str):
            return value if value.isascii() else unicodedata.normalize("NFC", validate_unicode(value, self.location))
        if isinstance(value, dict | list | bytes):
            raise InputError(f"{self.location}: {name!r} is {value!r:.60}, but it must be text or a number.")
        return "" if is_missing(value) else str(value)


def validate_unicode(text: str, location: str) -> str:
    """Rejects lone surrogates. JSON and `sys.argv` can contain them, and tokenizers cannot encode them."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{location} contains the lone surrogate {text[error.start]!a}. Remove it.") from None
    return text


def has_both_sentences(pair: tuple[str, str]) -> bool:
    return not (is_blank(pair[0]) or is_blank(pair[1]))


def iter_rows(
    records: Iterable[tuple[Any, str]], options: ReadOptions, types: Mapping[str, Any] | None = None
) -> Iterator[Row]:
    """Converts `(record, location)` tuples to rows. Columns are detected once for each distinct tuple of keys.

    A record that could not be parsed is passed as its `InputError`.
    """
    columns_by_names: dict[tuple[str, ...], Columns] = {}
    for record, location in records:
        if not isinstance(record, dict):
            message = f"{location} is not a JSON object. Write each pair as one object."
            error = str(record) if isinstance(record, InputError) else message
            yield Row({}, location, Columns((), options, location), error)
        elif record:
            if (names := tuple(record)) not in columns_by_names:
                if len(columns_by_names) > 100:  # bounds memory use if the keys never repeat
                    columns_by_names.clear()
                columns_by_names[names] = Columns(names, options, location, types or {})
            yield Row(record, location, columns_by_names[names])


def decode_class_labels(record: dict[str, Any], class_names: Mapping[str, list[str]]) -> dict[str, Any]:
    """Replaces `ClassLabel` ids with their names, and a negative id with None."""
    for column, names in class_names.items():
        if isinstance(index := record.get(column), int) and index < len(names):
            record[column] = names[index] if index >= 0 else None
    return record
