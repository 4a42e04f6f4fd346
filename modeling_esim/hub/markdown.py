"""Escapes user text for Markdown."""

import re
from collections.abc import Iterable, Sequence

# Characters that can start markup, HTML, a formula, a template, a link or an emoji. `- _ / .` inside a word cannot.
_SPECIAL = re.compile(r"[\\`*{}\[\]<>#!|$~&@]|(?<!\w)[-_]|[-_](?!\w)|:(?! )|(?<=www)\.")


def escape_markdown(value: object) -> str:
    """Returns `value` as one line of literal text. The items of a list are separated by commas."""
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return _SPECIAL.sub(lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(escape_markdown, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "| --- " * len(header) + "|", *lines[1:]])
