"""A generated card ends with its checksum, which shows whether it has been edited since."""

import hashlib
import re

# Stored cards contain this text, so it must not change.
_MARKER = "Generated. Once you edit this card, it is left alone."
_SIGNED_CARD = re.compile(rf"(.*)\n<!-- {re.escape(_MARKER)} (\w+) -->\s*", re.DOTALL)


def append_checksum(card: str) -> str:
    return f"{card}\n<!-- {_MARKER} {_compute_checksum(card)} -->\n"


def strip_valid_checksum(card: str) -> str | None:
    """Returns `card` without its checksum line, or None if the checksum is missing or does not match."""
    match = _SIGNED_CARD.fullmatch(card)
    return match[1] if match and match[2] == _compute_checksum(match[1]) else None


def _compute_checksum(card: str) -> str:
    return hashlib.sha256(card.encode()).hexdigest()[:16]
