"""Reads the pairs that a Predictor is given: tuples, dictionaries or a table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..data.encoding import Pair
from ..errors import InputError
from ..formats.columns import LABELS, Columns
from ..formats.options import ReadOptions
from ..formats.rows import validate_unicode
from ..formats.text import is_blank

# A DataFrame, a datasets.Dataset and a dictionary of columns are also iterables.
PairInputs = Iterable[Sequence[str] | Mapping[str, Any]]


def read_pairs(inputs: PairInputs, get_location: Callable[[int], str]) -> list[Pair]:
    """Validates every pair. `get_location` names the pair with an index in error messages."""
    return [_validate_pair(item, get_location(index)) for index, item in enumerate(_get_rows(inputs))]


def _get_rows(inputs: Any) -> Iterable[Any]:
    """The two sentence columns of a table, zipped. Any other input already yields its rows."""
    if isinstance(inputs, Mapping) and all(isinstance(key, str) for key in inputs):
        if any(isinstance(value, str) for value in inputs.values()):
            raise InputError("pairs is one dictionary, but must be a list of pairs. Call predict([pair]).")
        names: Any = inputs or None
    else:
        names = getattr(inputs, "column_names", getattr(inputs, "columns", None))
    if names is None:
        return inputs
    premise, hypothesis = _find_sentence_keys(tuple(names), "pairs", accept_any_two=True)
    return zip(inputs[premise], inputs[hypothesis], strict=True)


def _find_sentence_keys(keys: tuple[Any, ...], location: str, *, accept_any_two: bool = False) -> tuple[Any, ...]:
    candidates = _find_candidates(keys)
    if len(candidates) == 1:
        return candidates[0]
    if accept_any_two and len(keys) == 2 and not set(keys) & set(LABELS[0]):
        return keys
    raise InputError(
        f"{location} has the fields {list(keys)}, which do not identify the two sentences. "
        'Name them "premise" and "hypothesis", or "text" and "text_pair".'
    )


@lru_cache
def _find_candidates(keys: tuple[Any, ...]) -> list[tuple[str, str]]:
    return Columns([key for key in keys if isinstance(key, str)], ReadOptions(), "pairs").sentence_candidates


def _validate_pair(item: Any, location: str) -> Pair:
    if isinstance(item, Mapping):
        item = [item[key] for key in _find_sentence_keys(tuple(item), location)]
    match item.tolist() if isinstance(item, np.ndarray) else item:
        case [str(premise), str(hypothesis)]:
            pair = validate_unicode(premise, location), validate_unicode(hypothesis, location)
            if any(map(is_blank, pair)):
                raise InputError(f"{location} has an empty sentence. Pass both a premise and a hypothesis.")
            return pair
    raise InputError(f"{location} is not two strings. Call predict([(premise, hypothesis), ...]).")
