"""Batches of tokenised pairs for the Trainer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..data.encoding import EncodedPairs

# A micro-batch may pad a pair to this length, or to twice its own.
MIN_MICRO_BATCH_LENGTH = 128


@dataclass
class Targets:
    """Indexes like an array of labels. With `teacher_scores`, an item is a class and then the probabilities."""

    values: np.ndarray  # the class index or the score of each label id
    label_ids: np.ndarray
    teacher_scores: np.ndarray | None = None
    score_indices: np.ndarray | None = None  # the column of `teacher_scores` for each class

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        labels = self.values[self.label_ids[indices]]
        if self.teacher_scores is None:
            return labels
        return np.column_stack([labels.astype(np.float32), self.teacher_scores[indices][:, self.score_indices]])


def split_by_token_budget(lengths: np.ndarray, max_token_count: int) -> list[np.ndarray]:
    """Groups indices of similar `lengths`. A group of several pairs has at most `max_token_count` padded tokens."""
    order, groups = np.argsort(-lengths, kind="stable"), []
    while len(order):
        max_length = lengths[order[0]]
        similar_count = np.count_nonzero(max_length <= (2 * lengths[order]).clip(min=MIN_MICRO_BATCH_LENGTH))
        group, order = np.split(order, [max(min(similar_count, max_token_count // max_length), 1)])
        groups.append(group)
    return groups


def round_up_lengths(lengths: np.ndarray) -> np.ndarray:
    """To a multiple of 4 with at most three significant bits, so that a run has few batch shapes."""
    units = 1 << (np.frexp(lengths)[1] - 3).clip(min=2)
    return -(-lengths // units) * units


class PairDataset(torch.utils.data.Dataset):
    """Builds a whole batch at once, so the collator has nothing left to do.

    Args:
        encoded: The pairs.
        targets: The label of each pair.
        pad_token_id: The tokenizer's.
        pair_indices: The pair of each item, to repeat or omit pairs. By default each pair is one item.
        sentence_lengths: `encoded.get_sentence_lengths()`, if it is stored.
    """

    def __init__(
        self,
        encoded: EncodedPairs,
        targets: Targets | np.ndarray,
        pad_token_id: int,
        pair_indices: np.ndarray | None = None,
        sentence_lengths: np.ndarray | None = None,
    ) -> None:
        self.encoded, self.targets, self.pad_token_id = encoded, targets, pad_token_id
        self.pair_indices = np.arange(len(encoded)) if pair_indices is None else pair_indices
        self.sentence_lengths = encoded.get_sentence_lengths() if sentence_lengths is None else sentence_lengths
        # The trainer sets these two.
        self.pads_to_buckets = False
        self.max_token_count: int | None = None

    def __len__(self) -> int:
        return len(self.pair_indices)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        return {name: values[0] for name, values in self._get_tensors(self.pair_indices[[index]]).items()}

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        """A batch above `max_token_count` has `micro_batches`, and the index in the batch of each of their pairs."""
        pair_indices = self.pair_indices[np.asarray(indices)]
        lengths = self.encoded.lengths[pair_indices]
        if self.max_token_count is None or len(lengths) * int(lengths.max()) <= self.max_token_count:
            return [self._get_batch(pair_indices)]
        groups = split_by_token_budget(lengths, self.max_token_count)
        batches = [self._get_batch(pair_indices[group]) for group in groups]
        # Trainer counts the tokens in `input_ids`.
        input_ids = torch.cat([batch["input_ids"][batch["attention_mask"] > 0] for batch in batches])
        return [{"micro_batches": batches, "order": torch.from_numpy(np.concatenate(groups)), "input_ids": input_ids}]

    def _get_batch(self, pair_indices: np.ndarray) -> dict[str, Any]:
        if not self.pads_to_buckets:
            return self._get_tensors(pair_indices)
        # In the model, a hypothesis also has a copy of [CLS].
        max_lengths = round_up_lengths(self.sentence_lengths[:, pair_indices].max(1) + np.array([0, 1])).tolist()
        return {**self._get_tensors(pair_indices, sum(max_lengths)), "max_sentence_lengths": max_lengths}

    def _get_tensors(self, pair_indices: np.ndarray, min_length: int = 0) -> dict[str, torch.Tensor]:
        tensors = {"labels": torch.from_numpy(self.targets[pair_indices])}
        for name, array in self.encoded.collate(pair_indices, self.pad_token_id).items():
            if (padding := min_length - array.shape[1]) > 0:
                array = np.pad(array, ((0, 0), (0, padding)), constant_values=self.pad_token_id * (name == "input_ids"))
            tensors[name] = torch.from_numpy(array)
        return tensors

    def get_sort_keys(self) -> np.ndarray:
        """Items with close keys need little padding in one batch."""
        if not self.pads_to_buckets:  # a CPU pays only for the batch's longest sentence
            return np.maximum(*self.sentence_lengths)[self.pair_indices]
        premise_lengths, hypothesis_lengths = self.sentence_lengths[:, self.pair_indices]
        bucket_lengths = np.unique(round_up_lengths(np.arange(1, premise_lengths.max() + 1)))
        buckets = bucket_lengths.searchsorted(premise_lengths)
        # Hypothesis lengths ascend in one bucket and descend in the next, so a batch across a boundary is uniform too.
        return 2 * buckets * hypothesis_lengths.max() + np.where(buckets % 2, -hypothesis_lengths, hypothesis_lengths)

    @staticmethod
    def collate(batches: list[Any]) -> dict[str, Any]:
        (batch,) = batches
        return batch
