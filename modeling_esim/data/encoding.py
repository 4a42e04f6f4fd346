"""Tokenised pairs, stored compactly, and padded batches of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np
from tokenizers import Tokenizer

from ..errors import InputError
from .parses import Parses, compute_split_heights

# The tokenizer's own objects take about 30 bytes for each character, so only this many are tokenised at a time.
CHUNK_CHARACTER_COUNT = 500_000
# A text with more characters than this for each token of the limit is never tokenised whole.
MAX_CHARACTERS_PER_TOKEN = 40
# Separators, and the spaces that some tokenizers put before each sentence.
MAX_ADDED_TOKENS = 8
TRUNCATION_HINT = "Shorten it, or have it cut with --truncate (in Python, truncate=True)."

Inputs = dict[str, np.ndarray]
Pair = tuple[str, str]
Item = TypeVar("Item")


def disable_padding_and_truncation(tokenizer: Tokenizer) -> Tokenizer:
    """Call it on every loaded tokenizer: tokenizer.json stores both settings, and would truncate silently."""
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def count_characters(pair: Pair) -> int:
    return sum(map(len, pair))


def iter_chunks(items: Iterable[Item], get_size: Callable[[Item], int], min_size: int) -> Iterator[list[Item]]:
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += get_size(item)
        if total >= min_size:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def truncate_characters(pairs: Sequence[Pair], limit: int) -> list[Pair]:
    """Truncates each sentence to the most characters that `limit` tokens may cover."""
    max_count = limit * MAX_CHARACTERS_PER_TOKEN
    return [(premise[:max_count], hypothesis[:max_count]) for premise, hypothesis in pairs]


def find_indices_within_limit(tokenizer: Tokenizer, pairs: Sequence[Pair], limit: int) -> list[int]:
    """Returns the indices of the pairs that have at most `limit` tokens."""
    sizes = np.fromiter(map(count_characters, pairs), np.int64)
    is_ascii = np.fromiter((first.isascii() and second.isascii() for first, second in pairs), bool)
    fits = is_ascii & (sizes + MAX_ADDED_TOKENS <= limit)  # such a character is never more than a token
    if undecided_indices := np.flatnonzero(~fits & (sizes <= limit * MAX_CHARACTERS_PER_TOKEN)).tolist():
        fits[undecided_indices] = (
            EncodedPairs.encode(tokenizer, [pairs[index] for index in undecided_indices]).lengths <= limit
        )
    return fits.nonzero()[0].tolist()


@dataclass
class EncodedPairs:
    """The concatenated tokens of all pairs. Pair `i` has `lengths[i]` tokens from index `starts[i]`."""

    ids: np.ndarray
    type_ids: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    heights: np.ndarray | None = None  # of the split after each token, if any pair has a parse

    @classmethod
    def encode(cls, tokenizer: Tokenizer, pairs: Iterable[Pair]) -> "EncodedPairs":
        ids, type_ids, lengths = [], [], []
        for chunk in iter_chunks(pairs, count_characters, CHUNK_CHARACTER_COUNT):
            encodings = tokenizer.encode_batch_fast(chunk)
            lengths.append(np.fromiter(map(len, encodings), np.int64))
            ids.append(np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int32))
            type_ids.append(np.fromiter(chain.from_iterable(encoding.type_ids for encoding in encodings), np.int8))
        sizes = np.concatenate(lengths)
        return cls(np.concatenate(ids), np.concatenate(type_ids), sizes.cumsum() - sizes, sizes)

    @classmethod
    def encode_with_limit(
        cls,
        limit: int,
        tokenizer: Tokenizer,
        pairs: Sequence[Pair],
        get_location: Callable[[int], str],
        parses: Sequence[Parses] = (),
        hint: str = TRUNCATION_HINT,
    ) -> "EncodedPairs":
        """Raises `InputError` for a pair of more than `limit` tokens, unless `tokenizer` has truncation enabled."""
        max_count, texts = limit * MAX_CHARACTERS_PER_TOKEN, pairs
        if tokenizer.truncation:
            texts = truncate_characters(pairs, limit)
        elif (
            index := next((i for i, pair in enumerate(pairs) if count_characters(pair) > max_count), None)
        ) is not None:
            size = f"{count_characters(pairs[index]):,} characters"
            raise InputError(f"{get_location(index)} has {size}, but the model takes {limit:,} tokens at most. {hint}")
        encoded = cls.encode(tokenizer, texts)
        index = int((encoded.lengths > limit).argmax())
        if (length := encoded.lengths[index]) > limit:
            raise InputError(
                f"{get_location(index)} has {length:,} tokens, but the model takes {limit:,} at most. {hint}"
            )

        if parsed_indices := [index for index, pair_parses in enumerate(parses) if any(pair_parses)]:
            encoded.heights = np.zeros_like(encoded.ids)
            for indices in iter_chunks(
                parsed_indices, lambda index: count_characters(texts[index]), CHUNK_CHARACTER_COUNT
            ):
                # encode_batch_fast computes no character offsets.
                for index, encoding in zip(indices, tokenizer.encode_batch([texts[i] for i in indices]), strict=True):
                    heights = compute_split_heights(encoding, pairs[index], parses[index], get_location(index))
                    encoded.heights[encoded.starts[index] :][: len(heights)] = heights
        return encoded

    def __len__(self) -> int:
        return len(self.lengths)

    def get_sentence_lengths(self) -> np.ndarray:
        """[2, pairs], the tokens in each segment."""
        second = np.add.reduceat(self.type_ids, self.starts, dtype=np.int32)
        return np.stack([self.lengths - second, second])

    def collate(self, indices: Sequence[int] | np.ndarray, pad_token_id: int) -> Inputs:
        """Returns the pairs at `indices` as a model's inputs, padded on the right."""
        lengths = self.lengths[indices, None]
        positions = np.arange(lengths.max())
        mask = positions < lengths
        token_indices = self.starts[indices, None] + positions * mask
        inputs = {
            "input_ids": np.where(mask, self.ids[token_indices], pad_token_id).astype(np.int64),
            "token_type_ids": (self.type_ids[token_indices] * mask).astype(np.int64),
            "attention_mask": mask.astype(np.int64),
        }
        if self.heights is not None:
            inputs["split_heights"] = (self.heights[token_indices] * mask).astype(np.int64)
        return inputs
