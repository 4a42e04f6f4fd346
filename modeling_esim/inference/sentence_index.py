"""The distinct sentences of many pairs, and an order of work in which each is encoded once."""

from collections.abc import Sequence

import numpy as np

from ..data.encoding import EncodedPairs

# A task is the pairs that one thread encodes and compares. It holds their encoded sentences until it ends.
MIN_TASK_TOKENS, MAX_TASK_TOKENS = 128, 32768
# Sentences that several tasks need are held for the whole call, up to this many tokens.
MAX_SHARED_TOKENS = 131072


class SentenceIndex:
    """Splits `[CLS] premise [SEP] hypothesis [SEP]` into `[CLS] premise [SEP]` and `[CLS] hypothesis [SEP]`."""

    def __init__(self, pairs: EncodedPairs, *, share_encoder: bool) -> None:
        data, size = pairs.ids.astype(np.int32, copy=False).tobytes(), np.int32().nbytes
        bounds = size * np.array(
            [pairs.starts, pairs.starts + pairs.get_sentence_lengths()[0], pairs.starts + pairs.lengths]
        )
        ids: dict[tuple[int, bytes], int] = {}
        hypothesis_encoder = 0 if share_encoder else 1
        pair_ids = [
            (
                ids.setdefault((0, data[start:middle]), len(ids)),
                ids.setdefault((hypothesis_encoder, data[start : start + size] + data[middle:end]), len(ids)),
            )
            for start, middle, end in zip(*bounds.tolist(), strict=True)
        ]
        self.pair_ids = np.array(pair_ids).T  # [2, pairs], the sentence ids of each premise and hypothesis
        self.encoder_indices = np.array([encoder_index for encoder_index, _ in ids])
        self._token_bytes = [token_bytes for _, token_bytes in ids]
        self.lengths = np.array([len(token_bytes) // size for token_bytes in self._token_bytes])

    def get_token_ids(self, sentence_ids: Sequence[int]) -> np.ndarray:
        """The tokens of those sentences, concatenated."""
        return np.frombuffer(b"".join([self._token_bytes[index] for index in sentence_ids]), np.int32)

    def plan_tasks(self, thread_count: int) -> list[np.ndarray]:
        """Returns the pair indices of each task. Tasks have equal token counts, and share as few tokens as possible."""
        lengths = self.lengths[self.pair_ids]
        token_count = int(lengths.sum())
        task_count = min(
            thread_count * -(-token_count // (thread_count * MAX_TASK_TOKENS)), token_count // MIN_TASK_TOKENS
        )
        if task_count <= 1:
            return [np.arange(lengths.shape[1])]
        repeated_tokens = [self.lengths[np.flatnonzero(np.bincount(ids) > 1)].sum() for ids in self.pair_ids]
        side = int(np.argmax(repeated_tokens))
        order = np.lexsort((lengths[1 - side], self.pair_ids[side], lengths[side]))
        task_indices = (lengths.sum(0)[order].cumsum() - 1) * task_count // token_count
        return np.split(order, np.flatnonzero(np.diff(task_indices)) + 1)

    def find_shared_sentences(self, tasks: Sequence[np.ndarray]) -> np.ndarray:
        """The ids of the sentences that occur in several tasks. If they exceed the limit, those that occur in most."""
        task_counts = np.bincount(np.concatenate([np.unique(self.pair_ids[:, task]) for task in tasks]))
        ids = (-task_counts).argsort(kind="stable")[: np.count_nonzero(task_counts > 1)]
        return ids[self.lengths[ids].cumsum() <= MAX_SHARED_TOKENS]
