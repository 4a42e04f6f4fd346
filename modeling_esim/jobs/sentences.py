"""Splits text into sentences of bounded length, with character offsets."""

import re
from collections.abc import Iterator

from sentencex import get_sentence_boundaries

Span = tuple[int, int]

MAX_SENTENCE_LENGTH = 600
# Consecutive lines form one block only if they look hard-wrapped: a long line, and then one that starts like running
# text and not like a list item, a table row or a speaker's turn. Any other line break ends a sentence.
_BLOCK = re.compile(r"(?:[^\r\n]{40,}+\r?\n(?=[ \t]*+[\w\"'(“$])(?![ \t]*+(?:\d+[.)] |[\w .]{1,30}: )))*[^\r\n]+")
_LIST_NUMBER = re.compile(r"\d{1,2}[.)]")
_LINE_BREAKS_TO_SPACES = str.maketrans("\r\n", "  ")


def split_sentences(text: str) -> list[Span]:
    """Returns the offsets of each sentence that has a letter or digit, without the whitespace around it."""
    spans = []
    for block in _BLOCK.finditer(text):
        for start, end in _split_block(block[0].translate(_LINE_BREAKS_TO_SPACES)):
            segment = block[0][start:end]
            sentence = segment.strip()
            is_list_number = start == 0 and end < len(block[0]) and _LIST_NUMBER.fullmatch(sentence)
            if any(map(str.isalnum, sentence)) and not is_list_number:
                offset = block.start() + start + segment.index(sentence)
                spans.append((offset, offset + len(sentence)))
    return spans


def _split_block(block: str) -> Iterator[Span]:
    """Passes at most `MAX_SENTENCE_LENGTH` characters to sentencex at a time.

    sentencex never splits inside quotes or brackets, so one unmatched quote could otherwise merge a whole block.
    """
    start = 0
    while start < len(block):
        window = block[start : start + MAX_SENTENCE_LENGTH]
        ends = [boundary["end_index"] for boundary in get_sentence_boundaries("en", window)][:-1]
        if start + len(window) == len(block):
            ends.append(len(window))
        offset = start
        for end in ends or [window.rfind(". ") + 1 or window.rfind(" ") + 1 or len(window)]:
            yield start, offset + end
            start = offset + end
