"""Detects the sentence, label and parse columns from their names."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..errors import InputError
from .options import JobReadOptions, ReadOptions, is_single_text

# Normalized names, in groups of descending priority. A group is tried only if no earlier group has a match.
SENTENCES = [
    [
        ("premise", "hypothesis"),
        ("evidence", "claim"),
        ("text", "textpair"),
        *((f"{name}1", f"{name}2") for name in ("sentence", "question", "text", "sent")),
        *((f"{name}a", f"{name}b") for name in ("sentence", "question", "text")),
    ],
    [
        ("s1", "s2"),
        ("q1", "q2"),
        ("1string", "2string"),
        ("premises", "hypotheses"),
        ("text", "hypothesis"),
        *(
            (first, second)
            for first in ("question", "query")
            for second in ("sentence", "answer", "passage", "document")
        ),
    ],
]
LABELS = [
    ["label", "labels", "goldlabel"],
    ["isduplicate", "isparaphrase", "entailmentjudgment", "entailmentlabel", "class", "target", "verdict"],
    ["score", "relatednessscore", "similarity", "similarityscore", "quality"],
]
# MultiNLI on the Hub has Penn Treebank parses in premise_parse, in addition to the binary parses.
PARSES = [
    [["premisebinaryparse", "sentence1binaryparse"], ["premiseparse"]],
    [["hypothesisbinaryparse", "sentence2binaryparse"], ["hypothesisparse"]],
]


class ColumnError(InputError):
    """No column, or more than one, matches a role."""


def _normalize_name(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


@dataclass
class Columns:
    """The names in a header and their roles. An ambiguous role raises `ColumnError` only when it is accessed."""

    names: Sequence[str]
    options: ReadOptions
    location: str
    types: Mapping[str, Any] = field(default_factory=dict)  # Arrow types, if the format stores them

    @cached_property
    def sentence_candidates(self) -> list[tuple[str, str]]:
        options = self.options
        if is_single_text(options):
            if options.text_column and options.text_column in self.names:
                return [(options.text_column, options.text_column)]
            names = [options.text_column] if options.text_column else options.text_names
            return [(name, name) for name in self._find_first_group([[name] for name in names])]
        first, second = options.premise_column, options.hypothesis_column
        for group in [[pair] for pair in options.pair_names] if isinstance(options, JobReadOptions) else SENTENCES:
            matches = {
                (premise, hypothesis): None
                for default_first, default_second in group
                for premise in self._find_matching_columns(first or default_first)
                for hypothesis in self._find_matching_columns(second or default_second)
                if premise != hypothesis
            }
            if matches:
                return list(matches)
        return []

    @cached_property
    def sentences(self) -> tuple[str, str]:
        if len(self.sentence_candidates) != 1:
            if is_single_text(self.options):
                raise self.make_column_error("the text", "--text_column")
            raise self.make_column_error("the two sentences", "--premise_column and --hypothesis_column")
        return self.sentence_candidates[0]

    @cached_property
    def label(self) -> str | None:
        for group in [[self.options.label_column]] if self.options.label_column else LABELS:
            matches = [name for name in self._find_first_group([group]) if name not in self.sentences]
            if len(matches) > 1:
                raise self.make_column_error("the label", "--label_column")
            if matches:
                return matches[0]
        return None

    @cached_property
    def parses(self) -> list[list[str]]:
        """For each sentence, the candidate columns of its parse."""
        if self.options.ignore_parses:
            return [[], []]
        first, second = map(self._find_first_group, PARSES)
        is_reversed = _normalize_name(self.sentences[0]) in ("hypothesis", "sentence2")
        return [second, first] if is_reversed else [first, second]

    @cached_property
    def teacher_scores(self) -> str | None:
        return next(iter(self._find_matching_columns("teacherscores")), None)

    def find_column(self, name: str, flag: str) -> str:
        if len(matches := self._find_matching_columns(name)) != 1:
            raise self.make_column_error(repr(name), flag)
        return matches[0]

    def make_column_error(self, role: str, flags: str) -> InputError:
        names = ", ".join(repr(name[:40]) for name in self.names[:40])
        return ColumnError(f"{self.location}: cannot identify {role} among the columns {names}. Use {flags}.")

    def _find_first_group(self, groups: list[list[str]]) -> list[str]:
        matches = ([name for candidate in group for name in self._find_matching_columns(candidate)] for group in groups)
        return next(filter(None, matches), [])

    def _find_matching_columns(self, query: str) -> list[str]:
        """An exact match of a column flag takes precedence over matches of the normalized name."""
        flag_values = self.options.premise_column, self.options.hypothesis_column, self.options.label_column
        if query in flag_values and query in self.names:
            return [query]
        key = _normalize_name(query)
        return [name for name, name_key in zip(self.names, self._normalized_names, strict=True) if name_key == key]

    @cached_property
    def _normalized_names(self) -> list[str]:
        return [_normalize_name(name) for name in self.names]
