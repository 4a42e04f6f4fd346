"""Pairs with their labels as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError
from ..formats.invalid_rows import InvalidRows
from ..formats.numbers import normalize_number, parse_number
from ..formats.rows import Row, has_both_sentences
from .parses import Parses

# 1.0 and 1.00 are how tables store 1. 1.000 and 1,000 may be a thousand.
_INTEGER = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,](?:0{0,2}|0{4,}))?")
_SCIENTIFIC = re.compile(r".*[.,].*e.*|.*e[+-].*", re.IGNORECASE)  # 1.0e1 or 1E+01, but not a code such as 1E1
THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
# SNLI marks the few rows without an agreed label with -, and the Hub with -1. More than this share may be a class.
MAX_MARKER_SHARE = 0.05
_LIST_FIELDS = ("pairs", "labels", "parses", "teacher_scores", "groups", "locations")


@lru_cache(4096)
def normalize_label(label: str) -> str:
    """Without stray spaces, and 1.0 as 1. Other numbers keep their spelling: 007, 1.10 and 1,000 may be codes."""
    label = " ".join(unicodedata.normalize("NFC", label).split())
    if (number := parse_number(label)) is not None and number.is_integer() and _SCIENTIFIC.fullmatch(label):
        return str(int(number))
    match = _INTEGER.fullmatch(normalize_number(label))
    return match[1] if match else label


@lru_cache(4096)
def get_label_key(label: str) -> str:
    """Equal for the spellings of one label."""
    return unicodedata.normalize("NFKC", normalize_label(label)).casefold()


def read_label_map(text: str | None) -> dict[str, str]:
    """A backslash escapes a comma or an equals sign inside a label."""
    label_map: dict[str, str] = {}
    for entry in re.split(r"(?<!\\),", text) if text else ():
        labels = [
            normalize_label(re.sub(r"\\([,=])", r"\1", part)) for part in re.split(r"(?<!\\)=", entry, maxsplit=1)
        ]
        if len(labels) != 2 or not all(labels):
            hint = "Write it as in 0=entailment,1=neutral,2=contradiction, with a backslash before a , or = in a label."
            raise InputError(f"--label_map is {text!r}. {hint}")
        if label_map.setdefault(get_label_key(labels[0]), labels[1]) != labels[1]:
            raise InputError(f"--label_map gives {labels[0]!r} two new names. Keep one.")
    return label_map


class LabelledPair(NamedTuple):
    pair: tuple[str, str]
    label: str | None
    parses: Parses
    teacher_scores: dict[str, float] | None
    group: str
    location: str


@dataclass
class LabelledPairs:
    source: str
    pairs: list[tuple[str, str]] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)  # None where there is no agreed one
    parses: list[Parses] = field(default_factory=list)
    teacher_scores: list[dict[str, float] | None] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    locations: list[str] = field(default_factory=list)
    skipped: int = 0  # includes the invalid rows
    invalid_rows: InvalidRows = field(default_factory=InvalidRows)
    label_map: dict[str, str] = field(default_factory=dict)  # the user's, by the key of the old label
    unmapped_keys: set[str] = field(default_factory=set)  # of the file's labels that `label_map` lacks
    has_decimal_comma: bool = False  # a label such as 4,5 shows that 1,250 has a decimal comma too
    # Set if this summarizes a table, with one item for each distinct label: the number of rows that have the label.
    label_counts: dict[str | None, int] | None = None

    @property
    def renamed(self) -> frozenset[str]:
        """The labels that --label_map produces. They are never taken for markers of a missing label."""
        return frozenset(self.label_map.values())

    @classmethod
    def read(
        cls,
        rows: Iterable[Row],
        source: str,
        *,
        by: str | None = None,
        teacher: bool = False,
        needs_labels: bool = True,
    ) -> "LabelledPairs":
        """Skips the rows with an empty sentence. `by` names a column to group by, `teacher` reads teacher_scores."""
        data = cls(source)
        data.extend(data.parse_rows(rows, by=by, teacher=teacher, needs_labels=needs_labels))
        data.interpret_labels()
        return data

    def parse_rows(
        self, rows: Iterable[Row], *, by: str | None = None, teacher: bool, needs_labels: bool
    ) -> Iterator[LabelledPair]:
        """Yields the valid rows without storing them, and counts the others in `skipped`."""
        columns, has_teacher_scores, has_label_column, valid_count = None, False, False, 0
        for row in rows:
            if columns is None:
                self.label_map = read_label_map(row.columns.options.label_map)
                self.invalid_rows.skip = row.columns.options.skip_invalid_rows
            try:
                pair, label, parses = row.pair, normalize_label(row.label), row.parses
                teacher_scores = row.teacher_scores if teacher else None
            except InputError as error:
                self.invalid_rows.add(error)
                self.skipped += 1
                continue
            if columns is None:
                columns, by = row.columns, by and row.columns.find_column(by, "--by with one of them")
            if not has_both_sentences(pair):
                self.skipped += 1
                continue
            if (new_label := self.label_map.get(get_label_key(label))) is None:
                self.unmapped_keys.add(get_label_key(label))
            mapped_label = None if new_label == "-" else new_label or label or None
            group = row.get_text(by).strip() if by else ""
            yield LabelledPair(pair, mapped_label, parses, teacher_scores, group, row.location)
            valid_count += 1
            has_label_column |= row.columns.label is not None
            has_teacher_scores |= teacher_scores is not None
        self.invalid_rows.require_valid_rows(valid_count)
        if columns is None or not valid_count:
            raise InputError(f"{self.source} has no rows with two sentences.")
        if not has_label_column and (columns.options.label_column or (needs_labels and not has_teacher_scores)):
            raise columns.make_column_error("the label", "--label_column")

    def extend(self, items: Iterable[LabelledPair]) -> None:
        for name, values in zip(_LIST_FIELDS, zip(*items, strict=True), strict=False):
            getattr(self, name).extend(values)

    def iter_items(self) -> Iterator[LabelledPair]:
        return map(LabelledPair, *(getattr(self, name) for name in _LIST_FIELDS))

    def count_labels(self) -> Counter[str]:
        """Returns the number of rows of each label, in the order of first occurrence."""
        counts = Counter(filter(None, self.labels))
        return Counter({label: self.label_counts[label] for label in counts}) if self.label_counts else counts

    def interpret_labels(self) -> None:
        """Decides what depends on the whole label column. `Task` decides about the markers that remain."""
        counts = self.count_labels()
        numbers = {label: number for label in counts if (number := parse_number(label)) is not None}
        self.has_decimal_comma = any("," in label and not THOUSANDS.fullmatch(label) for label in numbers)
        markers = set()
        if "+" not in counts and counts["-"] <= MAX_MARKER_SHARE * counts.total():
            markers.add("-")
        if all(numbers.get(label) == -1 for label in counts) and "-1" not in self.renamed:  # GLUE's test splits
            markers.update(counts)
        self.labels = [None if label in markers else label for label in self.labels]

    def select(self, indices: Sequence[int]) -> "LabelledPairs":
        values = {name: [getattr(self, name)[index] for index in indices] for name in _LIST_FIELDS}
        return replace(self, **values, skipped=self.skipped + (len(self.pairs) - len(indices)))  # type: ignore[arg-type]

    def add_unlabelled(self, pairs: Sequence[tuple[str, str]]) -> None:
        self.extend(LabelledPair(pair, None, (None, None), None, "", "A new pair") for pair in pairs)
