"""Escapes CSV and TSV cells that a spreadsheet would evaluate as formulas."""

import re

from .numbers import parse_number

# Text that already starts with apostrophes gets one more, so that `unescape_formula` is an exact inverse.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def escape_formula(text: str) -> str:
    if not _FORMULA.match(text) or text in ("-", "+") or (text[0] == "-" and parse_number(text) is not None):
        return text
    return f"'{text}"


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
