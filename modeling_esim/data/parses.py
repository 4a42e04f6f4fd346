"""Maps a parse over words on to a tokenizer's tokens, through the characters that both cover."""

import html
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from tokenizers import Encoding

from ..errors import InputError
from .brackets import read_brackets

Parses = tuple[str | None, str | None]

# A split inside a word is lower than any between words.
INSIDE_A_WORD = 1
# Treebank tools rewrite these, and sometimes a spelling.
_REWRITTEN = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "``": '"', "''": '"'}
_REWRITE = re.compile("|".join(_REWRITTEN), re.IGNORECASE)
MAX_CHANGED_LETTER_SHARE = 0.15


def get_sentence_token_indices(encoding: Encoding, side: int) -> list[int]:
    """Returns the indices of the premise's (0) or the hypothesis's (1) tokens in an encoded pair."""
    return [index for index, sequence_id in enumerate(encoding.sequence_ids) if sequence_id == side]


def compute_split_heights(encoding: Encoding, pair: Sequence[str], parses: Parses, location: str) -> list[int]:
    """For each token of an encoded pair, the height of the split after it, or 0 where no parse gives one."""
    heights, offsets = [0] * len(encoding), encoding.offsets
    for side, (name, sentence, parse) in enumerate(zip(("premise", "hypothesis"), pair, parses, strict=True)):
        if parse and parse.strip():
            tokens = get_sentence_token_indices(encoding, side)
            try:
                sentence_heights = _compute_token_heights(sentence, parse, [offsets[index][0] for index in tokens])
            except InputError as error:
                raise InputError(
                    f"{location}: the {name}'s parse is malformed: {error}. Correct or remove it."
                ) from None
            for index, height in zip(tokens, sentence_heights, strict=False):
                heights[index] = height
    return heights


def _compute_token_heights(sentence: str, parse: str, offsets: list[int]) -> list[int]:
    words, word_heights = read_brackets(parse)
    # Positions count characters other than spaces, since some tokenizers count a space to the word after it.
    positions = list(accumulate((not character.isspace() for character in sentence), initial=0))
    token_starts = [positions[offset] for offset in offsets]
    heights = [INSIDE_A_WORD] * (len(offsets) - 1)
    for start, height in zip(_find_word_starts(words, "".join(sentence.split()))[1:], word_heights, strict=True):
        # Where one token covers the end of a word and the start of the next, the split comes after it.
        split = bisect_left(token_starts, start) - 1
        if 0 <= split < len(heights):
            heights[split] = max(heights[split], INSIDE_A_WORD + height)
    return heights


def _find_word_starts(words: list[str], text: str) -> list[int]:
    """Returns the offset of each word in `text`, a sentence without its spaces."""
    if "".join(words) != text:
        words = ["".join(_REWRITE.sub(lambda match: _REWRITTEN[match[0].upper()], word).split()) for word in words]
    joined, starts = "".join(words), list(accumulate(map(len, words[:-1]), initial=0))
    if joined == text:
        return starts
    parse_letters, text_letters = (_extract_letters(characters) for characters in (joined, text))
    if (
        parse_letters != text_letters
        and SequenceMatcher(None, parse_letters, text_letters, autojunk=False).ratio() < 1 - MAX_CHANGED_LETTER_SHARE
    ):
        raise InputError("its words are not those of the sentence")
    positions = [0] * (len(joined) + 1)
    matcher = SequenceMatcher(None, list(map(str.lower, joined)), list(map(str.lower, text)), autojunk=False)
    for _, start, end, text_start, text_end in matcher.get_opcodes():
        positions[start:end] = (min(text_start + step, text_end) for step in range(end - start))
    return [positions[start] for start in starts]


def _extract_letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", html.unescape(text)).casefold()))
