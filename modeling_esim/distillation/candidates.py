"""A new pair before a teacher has scored it, and the word lists that pairs are made from."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml


class Candidate(NamedTuple):
    premise: str
    hypothesis: str
    kind: str
    is_entailed: bool | None = None  # set where the construction decides it, to correct the teacher
    label: str | None = None  # from a training file


@cache
def load_word_lists() -> dict[str, Any]:
    """The contents of words.yaml, with each string value of a mapping split at its commas."""

    def split_lists(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: split_lists(item) for name, item in value.items()}
        return [item.strip() for item in value.split(",")] if isinstance(value, str) else value

    return split_lists(yaml.safe_load(Path(__file__).with_name("words.yaml").read_text(encoding="utf-8")))


def format_sentence(text: str) -> str:
    """With a capital letter and a full stop."""
    text = text.strip(" ,;:")
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "!", "?", '"')))
