"""The tokens and teacher scores of a `RowTable`, as the memory-mapped table that training reads its batches from."""

import copy
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from ..data.encoding import MAX_CHARACTERS_PER_TOKEN, EncodedPairs
from ..data.parses import compute_split_heights
from ..errors import InputError
from ..vocabulary.tokenizer import CLS, SEP, create_empty_tokenizer
from .cache import derive_cache_key, get_column_values, load_cache_entry, read_table, write_contiguous_table
from .row_table import PARSE_COLUMNS, SENTENCE_COLUMNS, RowTable, get_pairs

NO_PARSE, VALID_PARSE, MALFORMED_PARSE = range(3)
MAX_CACHED_WORD_COUNT, MAX_CACHED_WORD_LENGTH = 200_000, 30
MAX_THREAD_COUNT = 8
TOO_LONG_HINT = "Shorten it, truncate such rows with --truncate, or leave them out with --skip_longer_than."


@dataclass
class TokenTable:
    """Its columns are those of `RowEncoder.encode_batch`, and its rows those of the `RowTable`."""

    dataset: datasets.Dataset

    def __getitem__(self, column: str) -> np.ndarray:
        return get_column_values(self.dataset, column)

    def to_encoded_pairs(self, *, with_heights: bool) -> EncodedPairs:
        starts = self.dataset.data.column("input_ids").chunk(0).offsets.to_numpy()[:-1]
        heights = self["split_heights"] if with_heights else None
        return EncodedPairs(self["input_ids"], self["token_type_ids"], starts, self["length"], heights)

    def gather_ids(self, indices: np.ndarray) -> np.ndarray:
        return self.dataset.data.column("input_ids").chunk(0).take(indices).flatten().to_numpy()


@dataclass
class RowEncoder:
    """Encodes every row, and records in columns which rows are too long or have a malformed parse."""

    tokenizer: Tokenizer
    unk_token_id: int | None
    max_length: int
    truncate: bool
    uses_parses: bool
    word_cache: dict[str, list[int]] = field(default_factory=dict)

    def encode_table(self, rows: RowTable) -> TokenTable:
        with_heights, score_count = self.uses_parses and rows.has_parses, len(rows.metadata.teacher_labels)

        def write(directory: Path) -> None:
            list_columns = ("input_ids", "token_type_ids", "split_heights")
            # Arrow and tokenizers release the GIL.
            with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREAD_COUNT)) as threads:
                batches = threads.map(
                    lambda batch: self.encode_batch(batch, with_heights, score_count), rows.iter_batches()
                )
                write_contiguous_table(directory, batches, list_columns)

        key = rows.key and derive_cache_key(
            rows.key, self.tokenizer.to_str(), self.max_length, self.truncate, with_heights
        )
        return TokenTable(load_cache_entry(key, write, read_table))

    def encode_batch(self, batch: pa.RecordBatch, with_heights: bool, score_count: int) -> dict[str, np.ndarray]:
        texts, max_count = batch.select(SENTENCE_COLUMNS), self.max_length * MAX_CHARACTERS_PER_TOKEN
        character_counts = pc.add(*map(pc.utf8_length, texts.columns)).to_numpy()
        if character_counts.max() > max_count:
            texts = pa.record_batch(
                [pc.utf8_slice_codeunits(side, 0, max_count) for side in texts.columns], texts.schema
            )
        if self.can_encode_by_word:
            encoded = encode_by_word(self.tokenizer, texts["premise"], texts["hypothesis"], self.word_cache)
        else:
            encoded = EncodedPairs.encode(self.tokenizer, get_pairs(texts))
        # Like `find_indices_within_limit`, this takes a pair with too many characters for one with too many tokens.
        full_lengths = np.maximum(encoded.lengths, -(-character_counts // MAX_CHARACTERS_PER_TOKEN))
        if self.truncate and encoded.lengths.max() > self.max_length:
            encoded = EncodedPairs.encode(self.final_tokenizer, get_pairs(texts))
        columns = {
            "input_ids": encoded.ids,
            "token_type_ids": encoded.type_ids,
            "length": encoded.lengths.astype(np.int32),
            "untruncated_length": full_lengths.astype(np.int32),
            "sentence_lengths": encoded.get_sentence_lengths().T.astype(np.int32, order="C"),
            "has_unknown_token": np.logical_or.reduceat(encoded.ids == self.unk_token_id, encoded.starts).view(np.int8),
            "parse_status": np.full(len(batch), NO_PARSE, np.int8),
        }
        if with_heights:
            heights, statuses = np.zeros_like(encoded.ids), columns["parse_status"]
            pairs, truncated_pairs, parses = get_pairs(batch), get_pairs(texts), get_pairs(batch, PARSE_COLUMNS)
            for index in np.flatnonzero(self.truncate | (full_lengths <= self.max_length)):
                if any(parses[index]):
                    encoding = self.final_tokenizer.encode(*truncated_pairs[index])
                    try:
                        row_heights = compute_split_heights(encoding, pairs[index], parses[index], "")
                        heights[encoded.starts[index] :][: len(row_heights)], statuses[index] = row_heights, VALID_PARSE
                    except InputError:
                        statuses[index] = MALFORMED_PARSE
            columns["split_heights"] = heights
        if score_count:
            scores = columns["teacher_scores"] = np.zeros((len(batch), score_count), np.float32)
            is_scored = batch["teacher_scores"].is_valid().to_numpy(zero_copy_only=False)
            scores[is_scored] = batch["teacher_scores"].flatten().to_numpy().reshape(-1, score_count)
        return columns

    def find_invalid_rows(self, tokens: TokenTable) -> np.ndarray:
        is_too_long = (tokens["untruncated_length"] > self.max_length) & (not self.truncate)
        return is_too_long | (tokens["parse_status"] == MALFORMED_PARSE)

    def raise_row_error(self, rows: RowTable, index: int) -> None:
        """Raises the `InputError` that describes the invalid row `index`."""
        (item,) = rows.iter_items(np.array([index]))
        parses = [item.parses] if self.uses_parses else ()
        EncodedPairs.encode_with_limit(
            self.max_length, self.final_tokenizer, [item.pair], lambda _: item.location, parses, TOO_LONG_HINT
        )

    @cached_property
    def final_tokenizer(self) -> Tokenizer:
        if not self.truncate:
            return self.tokenizer
        tokenizer = copy.deepcopy(self.tokenizer)  # the one that is saved must not truncate
        tokenizer.enable_truncation(self.max_length)
        return tokenizer

    @cached_property
    def can_encode_by_word(self) -> bool:
        """Whether no step of the tokenizer looks across a space, and its template is BERT's."""
        tokenizer = self.tokenizer
        if not isinstance(tokenizer.model, models.WordPiece) or not (tokenizer.normalizer and tokenizer.pre_tokenizer):
            return False

        def get_steps(backend: Tokenizer) -> tuple[bytes, bytes]:
            return backend.normalizer.__getstate__(), backend.pre_tokenizer.__getstate__()

        is_bert = isinstance(tokenizer.normalizer, normalizers.BertNormalizer) and isinstance(
            tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer
        )
        is_built = any(
            get_steps(tokenizer) == get_steps(create_empty_tokenizer(lowercase=case)) for case in (True, False)
        )
        has_spaces = any(len(token.content.split()) != 1 for token in tokenizer.get_added_tokens_decoder().values())
        expected, actual = tokenizer.encode("a", "b"), encode_by_word(tokenizer, pa.array(["a"]), pa.array(["b"]), {})
        has_template = (expected.ids, expected.type_ids) == (actual.ids.tolist(), actual.type_ids.tolist())
        return (is_bert or is_built) and has_template and not has_spaces


def encode_by_word(
    tokenizer: Tokenizer, premises: pa.Array, hypotheses: pa.Array, cache: dict[str, list[int]]
) -> EncodedPairs:
    """Gives the result of `EncodedPairs.encode`, but tokenises only the space-separated words that `cache` lacks."""
    cls, sep, space = (pa.scalar(text, premises.type) for text in (CLS, SEP, " "))
    sides = [
        pc.binary_join_element_wise(cls, premises, sep, space),
        pc.binary_join_element_wise(hypotheses, sep, space),
    ]
    segments = pa.concat_arrays(sides).take(np.arange(2 * len(premises)).reshape(2, -1).T.ravel())
    segment_words = pc.split_pattern(segments, " ")
    words = segment_words.flatten().dictionary_encode()
    ids_by_word = {word: cache.get(word) for word in words.dictionary.to_pylist()}
    new_words = [word for word, ids in ids_by_word.items() if ids is None]
    for word, encoding in zip(new_words, tokenizer.encode_batch_fast(new_words, add_special_tokens=False), strict=True):
        ids = ids_by_word[word] = encoding.ids
        if len(cache) < MAX_CACHED_WORD_COUNT and len(word) <= MAX_CACHED_WORD_LENGTH:
            cache[word] = ids
    word_ids = pa.array(list(ids_by_word.values()), pa.large_list(pa.int32())).take(words.indices)
    offsets = word_ids.offsets.to_numpy()[segment_words.offsets.to_numpy()]
    type_ids = np.tile(np.array([0, 1], np.int8), len(premises)).repeat(np.diff(offsets))
    return EncodedPairs(word_ids.flatten().to_numpy(), type_ids, offsets[:-1:2], np.diff(offsets[::2]))
