"""Detects text without visible content."""

import unicodedata

# Separators, control and format characters, private use, and combining marks without a base character.
_BLANK_CATEGORIES = {"Zs", "Zl", "Zp", "Cc", "Cf", "Co", "Mn", "Mc", "Me"}
# The Hangul fillers, the blank Braille pattern and the two replacement characters.
_PLACEHOLDERS = "\u115f\u1160\u3164\uffa0\u2800\ufffc\ufffd"


def is_blank(text: str) -> bool:
    """True if `text` is empty or has only whitespace and invisible characters, which tokenizers drop."""
    return all(unicodedata.category(character) in _BLANK_CATEGORIES or character in _PLACEHOLDERS for character in text)
