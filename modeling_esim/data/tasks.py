"""What a file's labels ask a model to predict, and how they map to a model's classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..formats.numbers import parse_number
from .label_hints import format_label_hint, format_label_map, format_labels
from .labels import MAX_MARKER_SHARE, THOUSANDS, LabelledPairs, get_label_key

IGNORE_INDEX = -100  # as in PyTorch's losses
MARKERS = ("-", "-1")  # either is a class or stands for no label
# Among more distinct numbers than this, two spellings of one number are no sign of codes.
MAX_CODE_COUNT = 100


@dataclass
class Task:
    names: list[str]
    is_regression: bool = False
    can_merge: bool = False  # whether a label not_NAME would be scored as all classes but NAME

    @classmethod
    def infer_from_labels(
        cls,
        data: LabelledPairs,
        preferred_order: Sequence[str],
        *,
        is_regression: bool | None,
        teacher_labels: Sequence[str] = (),
    ) -> "Task":
        """Classes keep their first spelling: those of `preferred_order` come first, and the rest sorted."""
        counts = data.count_labels()
        if is_regression is None:
            is_regression = _infer_regression(data, counts)
        if is_regression:
            return cls(["score"], is_regression=True)
        for marker in MARKERS:
            if marker in counts and not _is_class(marker, data, counts):
                _check_marker(marker, data, counts)
                del counts[marker]
        names = list(counts)
        # With a teacher, the rows need not have every class.
        if set(map(get_label_key, names)) <= set(map(get_label_key, teacher_labels)):
            names += teacher_labels
        spellings = {get_label_key(label): label for label in reversed(names)}
        if len(spellings) < 2:
            problem = (
                f"Every row has the label {next(iter(spellings.values()))!r}" if spellings else "No row has a label"
            )
            raise InputError(f"{data.source}: {problem}. Training needs at least two labels.")
        preferred = [name for name in preferred_order if spellings.pop(name, None)]
        return cls(
            preferred + sorted(spellings.values(), key=lambda name: (parse_number(name) or 0, get_label_key(name)))
        )

    def has_label(self, label: str | None) -> bool:
        return label is not None and (
            label not in MARKERS or label in self.names or (label == "-1" and self.is_regression)
        )

    def filter_labeled(self, data: LabelledPairs) -> LabelledPairs:
        counts = data.count_labels()
        for marker in MARKERS:
            if marker in counts and not self.has_label(marker) and not self.is_regression:
                if _is_class(marker, data, counts):
                    raise self._make_label_error(data, data.labels.index(marker))
                _check_marker(marker, data, counts)
        data = data.select([index for index, label in enumerate(data.labels) if self.has_label(label)])
        if not data.pairs:
            raise InputError(f"{data.source} has no row with two sentences and a label.")
        return data

    def get_class_ids(self) -> dict[str, int]:
        """By name only, since models and data sets number the same labels in different orders."""
        ids = {get_label_key(name): index for index, name in enumerate(self.names)}
        if self.names == [f"LABEL_{index}" for index in range(len(self.names))]:  # transformers' names for numbers
            ids.update({str(index): index for index in range(len(self.names))})
        return ids

    def encode_targets(self, data: LabelledPairs) -> np.ndarray:
        """Each row's score, or its class's index."""
        ids, targets = self.get_class_ids(), []
        for index, label in enumerate(data.labels):
            if label is None or not self.has_label(label):
                targets.append(float(IGNORE_INDEX))
            elif self.is_regression:
                targets.append(_parse_score(data, index, label))
            elif (class_id := ids.get(get_label_key(label))) is not None:
                targets.append(class_id)
            else:
                raise self._make_label_error(data, index)
        return np.array(targets, np.float32 if self.is_regression else np.int64)

    def format_hint(self, data: LabelledPairs) -> str:
        """Returns a hint on how to map the labels of `data` to these classes."""
        counts = data.count_labels()
        if _has_fractions(counts) and not _has_fractions(Counter(self.names)):
            return (
                "These labels are scores, but it predicts classes. Use a regression model, or another --label_column."
            )
        labels = {
            get_label_key(label): label for label in counts if label not in MARKERS or _is_class(label, data, counts)
        }
        ordered = sorted(
            labels.values(), key=lambda label: (parse_number(label) or 0, get_label_key(label) not in ("yes", "true"))
        )
        hint = format_label_hint(data, ordered, self.names, can_merge=self.can_merge)
        return f"Its labels are {format_labels(self.names)}. {hint}"

    def _make_label_error(self, data: LabelledPairs, index: int) -> InputError:
        return InputError(
            f"{data.locations[index]}: the model has no label {data.labels[index]!r}. {self.format_hint(data)}"
        )


def _has_fractions(counts: Counter[str]) -> bool:
    """Fractions are scores, unless they are a few among words."""
    numbers = {label: number for label in counts if (number := parse_number(label)) is not None}
    number_count = sum(counts[label] for label in numbers)
    return not all(map(float.is_integer, numbers.values())) and 2 * number_count > counts.total() - counts["-"]


def _infer_regression(data: LabelledPairs, counts: Counter[str]) -> bool:
    if not _has_fractions(counts):
        return False
    collisions = [label for label in counts if re.fullmatch(r"\d+\.\d+", label) and f"{label}0" in counts]
    if not collisions or len(counts) > MAX_CODE_COUNT:
        return True
    # Codes that count up reach 1.10 first. Scores in two formats also have 0.1 and 0.10, or 2.5 and 2.50.
    if all(re.fullmatch(r"[1-9]\d*\.1", label) and counts[f"{label}0"] > 1 for label in collisions):
        return False
    hint = "Add --problem_type regression if they are one score, or --problem_type single_label_classification."
    raise InputError(f"{data.source} has both of the labels {collisions[0]} and {collisions[0]}0. {hint}")


def _parse_score(data: LabelledPairs, index: int, label: str) -> float:
    if (score := parse_number(label)) is None:
        hint = f"Correct it, name another --label_column, or skip such rows with {format_label_map(data, {label: '-'})}"
        if all(parse_number(other) is None for other in filter(None, data.labels)):
            hint = "These labels are classes. Use a classifier, or another --label_column."
        raise InputError(
            f"{data.locations[index]}: the label {label!r} is not a number, but the task is a score. {hint}"
        )
    if THOUSANDS.fullmatch(label) and not data.has_decimal_comma:
        hint = "Save scores without thousands separators and with a decimal point."
        hint += " To train on such labels as classes, add --problem_type single_label_classification."
        raise InputError(
            f"{data.locations[index]}: the label {label} could be {label.replace(',', '')} or {score}. {hint}"
        )
    return score


def _is_class(marker: str, data: LabelledPairs, counts: Counter[str]) -> bool:
    """Whether the other labels, or the user's --label_map, show that `marker` is a class."""
    if marker == "-":
        return "+" in counts or "+" in data.label_map
    has_lower_number = any((parse_number(label) or 0) < -1 for label in counts)
    return marker in data.renamed or has_lower_number or counts.keys() - {"-"} == {"-1", "1"}


def _check_marker(marker: str, data: LabelledPairs, counts: Counter[str]) -> None:
    """Raises if `marker` is too common to drop its rows, except beside the NLI labels that it is known from."""
    keys = {get_label_key(label) for label in counts if label not in MARKERS}
    nli_keys = keys & {"entailment", "neutral", "contradiction"}
    is_nli = len(nli_keys) == 3 or (marker == "-" and bool(nli_keys & data.unmapped_keys - {"neutral"}))
    if keys and not is_nli and counts[marker] > MAX_MARKER_SHARE * counts.total():
        as_class, as_no_label = (
            format_label_map(data, {marker: new}) for new in ("minus" if marker == "-" else marker, "-")
        )
        hint = f"Add {as_class} if it is a class, or {as_no_label} if such rows have no label."
        raise InputError(
            f"{data.source}: {counts[marker]:,} of {counts.total():,} rows have the label {marker}. {hint}"
        )
