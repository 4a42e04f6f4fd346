"""Finds a quantity that a claim changes. A small NLI model often overlooks a sign, a currency or a unit."""

import re
import unicodedata
from typing import NamedTuple

from .evidence import extract_terms
from .sentences import split_sentences

# Only abbreviations and scale words that have no synonym in the list. Other units are left to the model.
_UNITS = "mcg|mg|g|kg|ml|mm|cm|km|kb|mb|gb|tb|kw|mw|gw|°c|°f|%|thousand|million|billion|trillion"
# A hyphen is a sign only at the start of a word and next to its number, so "3-5" and "3 - 5" are positive.
_QUANTITY = re.compile(
    r"(?:(?P<comparison>[<>])=? ?)?(?P<sign>(?<![^\s(<>=])[-\u2212])?(?:(?P<currency>[$€£¥₹]) ?)?"
    rf"(?P<number>\d+(?:[.,]\d+)*)(?: ?(?P<unit>{_UNITS})(?!\w))?"
)
_COMPARISONS = str.maketrans("≤≥", "<>")


class Quantity(NamedTuple):
    number: str
    is_negative: bool
    attributes: tuple[str | None, ...]  # the comparison, the currency and the unit, or None where the text has none

    def agrees_with(self, other: "Quantity") -> bool:
        attribute_pairs = zip(self.attributes, other.attributes, strict=True)
        return self.is_negative == other.is_negative and all(a == b for a, b in attribute_pairs if a and b)


def extract_quantities(text: str) -> list[Quantity]:
    matches = _QUANTITY.finditer(unicodedata.normalize("NFKC", text).casefold().translate(_COMPARISONS))
    return [
        Quantity(match["number"].replace(",", ""), bool(match["sign"]), match.group("comparison", "currency", "unit"))
        for match in matches
    ]


def has_changed_quantity(sentence: str, context: str) -> bool:
    """Whether `context` has a number of `sentence` only with other attributes, or another number in its position."""
    context_quantities = extract_quantities(context)
    for quantity in extract_quantities(sentence):
        matches = [other for other in context_quantities if other.number == quantity.number]
        if matches and not any(map(quantity.agrees_with, matches)):
            return True
    context_trigrams = _list_number_trigrams(context)
    context_numbers = {number for _, number, _ in context_trigrams}
    context_neighbors = {(before, after) for before, _, after in context_trigrams}
    return any(
        number not in context_numbers and (before, after) in context_neighbors
        for before, number, after in _list_number_trigrams(sentence)
    )


def _list_number_trigrams(text: str) -> list[tuple[str, str, str]]:
    """Each number with the terms before and after it. The term is empty at either end of a sentence."""
    trigrams = []
    for start, end in split_sentences(text):
        terms = ["", *extract_terms(text[start:end]), ""]
        trigrams += [trigram for trigram in zip(terms, terms[1:], terms[2:], strict=False) if trigram[1][0].isdigit()]
    return trigrams
