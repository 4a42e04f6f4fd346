"""Detects text that a model's vocabulary does not cover."""

import logging
import unicodedata

import numpy as np
from tokenizers import Tokenizer, models

logger = logging.getLogger(__name__)

MAX_UNKNOWN_FRACTION = 0.25
# Higher, because one rare name is spelled in many tokens.
MAX_UNKNOWN_OR_SPELLED_FRACTION = 0.4
# Later characters are words or syllables (Han, Hangul), which are normally tokens of their own.
FIRST_IDEOGRAPH = "\u3400"
OTHER, UNKNOWN, FIRST_LETTER, INNER_LETTER = range(4)


class CoverageMonitor:
    """Warns once if too many tokens are the unknown token, or single letters that spell a word."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.has_warned = tokenizer, False
        self.token_types: dict[int, int] = {}

    def check_tokens(self, token_ids: list[int]) -> None:
        if self.has_warned:
            return
        distinct_ids = set(token_ids)
        for token_id in distinct_ids.difference(self.token_types):
            self.token_types[token_id] = self._classify_token(self.tokenizer.id_to_token(token_id) or "")
        if {UNKNOWN, INNER_LETTER}.isdisjoint(map(self.token_types.__getitem__, distinct_ids)):
            return
        types = np.fromiter(map(self.token_types.__getitem__, token_ids), np.int8)
        is_inner = types == INNER_LETTER
        spelled_count = np.count_nonzero(is_inner) + np.count_nonzero(is_inner[1:] & (types[:-1] == FIRST_LETTER))
        unknown_fraction = np.count_nonzero(types == UNKNOWN) / len(types)
        fraction = unknown_fraction + spelled_count / len(types)
        if unknown_fraction > MAX_UNKNOWN_FRACTION or fraction > MAX_UNKNOWN_OR_SPELLED_FRACTION:
            self.has_warned = True
            logger.warning(
                f"{fraction:.0%} of the tokens are unknown to this model or spell a word letter by letter, "
                "so its scores may mean little."
            )

    def _classify_token(self, token: str) -> int:
        model = self.tokenizer.model
        if token == (getattr(model, "unk_token", None) or "<unk>"):
            return UNKNOWN
        prefix = getattr(model, "continuing_subword_prefix", None) or ""
        text = token.removeprefix(prefix)
        is_letter = len(text) == 1 and text < FIRST_IDEOGRAPH and unicodedata.category(text)[0] in "LM"
        if not is_letter or isinstance(model, models.WordLevel):
            return OTHER
        return INNER_LETTER if token.startswith(prefix) else FIRST_LETTER
