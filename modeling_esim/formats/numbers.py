"""Parses numbers as tables and spreadsheets write them."""

import math
import re
import unicodedata

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def normalize_number(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")


def parse_number(text: str) -> float | None:
    """Returns None unless `text` is a finite number. A decimal comma is accepted."""
    text = normalize_number(text)
    return number if _NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))) else None
