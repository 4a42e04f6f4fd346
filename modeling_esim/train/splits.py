"""A split is a selection of a table's rows. This module selects, weights and compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import pyarrow.compute as pc

from ..data.labels import LabelledPairs, get_label_key
from ..data.tasks import Task
from ..errors import InputError
from ..formats.numbers import parse_number
from .row_table import RowTable
from .token_table import TokenTable

# A tenth is held out. A small file gives up to a fifth, to get enough rows, and a large one no more than is useful.
TARGET_HELD_OUT, MAX_HELD_OUT = 200, 5000
MIN_ROWS_TO_HOLD_OUT = 50
MAX_KIND_WEIGHT = 100
CHUNK_ROW_COUNT = 1 << 18  # bounds the temporary arrays of a pass over a split


@dataclass
class Split:
    rows: RowTable
    indices: np.ndarray  # into `rows`. A row that an epoch repeats occurs several times
    skipped_count: int = 0
    _tokens: TokenTable | None = None

    @classmethod
    def from_table(cls, rows: RowTable) -> "Split":
        return cls(rows, np.arange(len(rows), dtype=np.int32), rows.metadata.skipped_count)

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def tokens(self) -> TokenTable:
        assert self._tokens is not None
        return self._tokens

    def with_tokens(self, tokens: TokenTable) -> "Split":
        return replace(self, _tokens=tokens)

    def count_rows(self, row_mask: np.ndarray | bool = True) -> int:
        """The number of distinct rows, or of those among them in `row_mask`, which has an item for each of `rows`."""
        is_selected = np.zeros(len(self.rows), bool)
        is_selected[self.indices] = True
        return int(np.count_nonzero(is_selected & row_mask))

    def filter(self, row_mask: np.ndarray, *, count_as_skipped: bool = True) -> "Split":
        skipped_count = self.skipped_count + count_as_skipped * self.count_rows(~row_mask)
        return replace(self, indices=self.indices[row_mask[self.indices]], skipped_count=skipped_count)

    def sample_indices(self, max_count: int) -> np.ndarray:
        return self.indices[:: -(-len(self) // max_count)]

    def get_index_chunks(self) -> list[np.ndarray]:
        return np.split(self.indices, range(CHUNK_ROW_COUNT, len(self), CHUNK_ROW_COUNT))

    def count_label_ids(self) -> np.ndarray:
        label_count = len(self.rows.metadata.labels)
        return np.sum(
            [np.bincount(self.rows.label_ids[chunk], minlength=label_count) for chunk in self.get_index_chunks()], 0
        )

    def summarize_labels(self) -> LabelledPairs:
        """Returns one item for each distinct label, in the order of the label ids, for the methods of `Task`."""
        metadata, counts = self.rows.metadata, self.count_label_ids()
        label_ids = np.flatnonzero(counts).tolist()
        summary = LabelledPairs(
            self.rows.source, label_map=metadata.label_map, unmapped_keys=set(metadata.unmapped_keys)
        )
        summary.add_unlabelled([("", "")] * len(label_ids))
        summary.labels = [metadata.labels[label_id] for label_id in label_ids]
        summary.locations = [self.rows.update_file_name(metadata.label_locations[label_id]) for label_id in label_ids]
        summary.label_counts = dict(zip(summary.labels, counts[label_ids].tolist(), strict=True))
        summary.has_decimal_comma = metadata.has_decimal_comma
        return summary

    def find_labelled_rows(self, task: Task) -> np.ndarray:
        return np.array(list(map(task.has_label, self.rows.metadata.labels)))[self.rows.label_ids]

    def find_scored_rows(self) -> np.ndarray:
        return np.asarray(self.tokens["teacher_scores"].any(1))

    def encode_labels(self, task: Task) -> np.ndarray:
        """Returns the class index or the score of each label id."""
        values = task.encode_targets(self.summarize_labels())
        targets = np.zeros(len(self.rows.metadata.labels), values.dtype)
        targets[self.count_label_ids() > 0] = values
        return targets

    def get_pair_keys(self, indices: np.ndarray | None = None) -> np.ndarray:
        indices, hashes = self.indices if indices is None else indices, self.rows.hashes
        return combine_hashes(hashes[indices, 0], hashes[indices, 1])

    def find_pairs(self, keys: np.ndarray) -> np.ndarray:
        """Returns the indices of the rows whose pair key is one of `keys`."""
        keys = np.unique(keys)
        return np.concatenate(
            [chunk[is_in_sorted(self.get_pair_keys(chunk), keys)] for chunk in self.get_index_chunks()]
        )


def combine_hashes(premise_hashes: np.ndarray, hypothesis_hashes: np.ndarray) -> np.ndarray:
    """Returns pair keys, which are equal for pairs that differ only in letter case and whitespace."""
    return premise_hashes * np.uint64(0x9E3779B97F4A7C15) + hypothesis_hashes


def is_in_sorted(values: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """Unlike `np.isin`, it sorts nothing."""
    return sorted_keys[sorted_keys.searchsorted(values).clip(max=len(sorted_keys) - 1)] == values


def count_shared_pairs(splits: Mapping[str, Split], training_splits: Sequence[str]) -> dict[str, int]:
    """For each of the other splits, the number of its rows whose pair is also in one of `training_splits`."""
    counts = {}
    for name in [name for name in splits if name not in training_splits]:
        keys, trained = splits[name].get_pair_keys(), [splits[other] for other in splits if other in training_splits]
        shared_keys = np.concatenate([split.get_pair_keys(split.find_pairs(keys)) for split in trained])
        counts[name] = int(np.isin(keys, shared_keys).sum())
    return counts


def hold_out(split: Split, task: Task, seed: int) -> dict[str, Split]:
    """Takes the same share of each class, and leaves no copy of a held-out pair in the training rows.

    A resumed run must hold out the same rows, so the selection must never change.
    """
    is_labelled = split.find_labelled_rows(task)
    indices, label_ids = _deduplicate_pairs(split.filter(is_labelled))
    if len(indices) < MIN_ROWS_TO_HOLD_OUT:
        return {"train": split}
    share = min(max(0.1, min(0.2, TARGET_HELD_OUT / len(indices))), MAX_HELD_OUT / len(indices))
    names = ["" if task.is_regression else get_label_key(str(label)) for label in split.rows.metadata.labels]
    classes = np.unique(names, return_inverse=True)[1].astype(np.int32)[label_ids]
    random, held_indices = Random(seed), []
    for class_index in pc.unique(classes).to_pylist():  # in the order of first occurrence
        members = indices[classes == class_index]
        held_indices += members[random.sample(range(len(members)), round(share * len(members)))].tolist()
    if not held_indices:  # every class has a row or two
        return {"train": split}
    is_held = np.zeros(len(split.rows), bool)
    is_held[split.find_pairs(split.get_pair_keys(np.array(held_indices)))] = True
    if not len(train := split.filter(~is_held, count_as_skipped=False)):
        return {"train": split}
    validation = replace(split.filter(is_held), skipped_count=0)
    return {"train": train, "validation": validation.filter(is_labelled)}


def _deduplicate_pairs(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """Returns the index of each distinct pair's first row, and the label id of its last row."""
    hashes = split.rows.hashes[split.indices, 2]
    hashes.sort()
    repeated_hashes = np.unique(hashes[1:][hashes[1:] == hashes[:-1]])
    del hashes
    label_ids, is_first = split.rows.label_ids.copy(), np.ones(len(split.rows), bool)
    if len(repeated_hashes):
        repeats = np.concatenate(
            [chunk[is_in_sorted(split.rows.hashes[chunk, 2], repeated_hashes)] for chunk in split.get_index_chunks()]
        )
        first_rows, last_rows = (
            rows[np.unique(split.rows.hashes[rows, 2], return_index=True)[1]] for rows in (repeats, repeats[::-1])
        )
        is_first[repeats] = False
        is_first[first_rows], label_ids[first_rows] = True, label_ids[last_rows]
    indices = split.filter(is_first).indices
    return indices, label_ids[indices]


def apply_kind_weights(split: Split, kind_weights: Sequence[str], seed: int) -> Split:
    """Repeats each row by its kind's weight. A weight's fraction selects random rows, the same in every epoch."""
    column = split.rows.dataset.data.column("kind")
    kinds = pc.unique(column)
    weights = dict.fromkeys(kinds.to_pylist(), 1.0)
    for entry in kind_weights:
        kind, _, text = entry.partition("=")
        if kind not in weights or (weight := parse_number(text)) is None or not 0 <= weight <= MAX_KIND_WEIGHT:
            expected = f"a weight from 0 to {MAX_KIND_WEIGHT} and one of the kinds {', '.join(sorted(weights))}"
            raise InputError(f"--kind_weights has {entry!r}. Expected KIND=WEIGHT, with {expected}.")
        weights[kind] = weight
    kind_ids, values = pc.index_in(column, kinds).to_numpy(), np.array(list(weights.values()))
    random = np.random.default_rng(seed)
    parts = [
        chunk.repeat((values[kind_ids[chunk]] + random.random(len(chunk))).astype(int))
        for chunk in split.get_index_chunks()
    ]
    if not len(indices := np.concatenate(parts)):
        raise InputError(f"--kind_weights {' '.join(kind_weights)} leaves no row of --augmented_dir.")
    return replace(split, indices=indices)
