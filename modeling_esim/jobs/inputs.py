"""Validates the arguments of the jobs."""

from collections.abc import Iterable, Mapping
from numbers import Real

from ..errors import InputError
from ..formats.rows import validate_unicode
from ..formats.text import is_blank

Texts = str | Iterable[str]


def read_texts(texts: Texts, name: str, *, allow_blank: bool = False) -> list[str]:
    """Returns the argument called `name` as a list. One string is a list of one."""
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping | bytes) or hasattr(texts, "columns"):
        raise InputError(f"{name} has the type {type(texts).__name__}, but must be a string or a list of strings.")
    items = [texts] if isinstance(texts, str) else list(texts)
    for text, location in zip(items, make_locations(name, len(items)), strict=True):
        validate_text(text, location, allow_blank=allow_blank)
    return list(map(str, items))


def validate_text(text: object, location: str, *, allow_blank: bool = False) -> None:
    if not isinstance(text, str):
        raise InputError(f"{location} is {text!r:.60}, but must be a string.")
    if is_blank(validate_unicode(text, location)) and not allow_blank:
        raise InputError(f"{location} is empty, but must have text.")


def make_locations(name: str, count: int) -> list[str]:
    return [f"{name}[{index}]" for index in range(count)]


def validate_probability(value: float, name: str) -> None:
    if not (isinstance(value, Real) and 0 <= value <= 1):
        raise InputError(f"{name} is {value!r}, but must be a number from 0 to 1.")
