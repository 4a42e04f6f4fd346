"""--num_negatives: turns a split of matching pairs into a two-class split for a ranker."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..data.labels import LabelledPair, LabelledPairs, get_label_key
from ..errors import InputError
from .row_table import RowTable
from .splits import Split, combine_hashes, is_in_sorted

NO_MATCH, MATCH = RANKER_LABELS = ("no_match", "match")
# A query that matches nearly every candidate has fewer negatives than requested after this many draws.
MAX_DRAW_COUNT = 30
NEGATIVE_LABEL_KEYS = ("0", "false", "no", NO_MATCH)


def has_only_matches(split: Split) -> bool:
    """Whether the split has no label, or the same one in every row, and that one does not mean a mismatch."""
    keys = set(map(get_label_key, split.summarize_labels().count_labels()))
    return len(keys) <= 1 and keys.isdisjoint(NEGATIVE_LABEL_KEYS)


def collect_match_keys(splits: Iterable[Split]) -> np.ndarray:
    """Returns the sorted keys of the matching pairs, each in both directions."""
    keys = []
    for split in splits:
        is_match = np.array([get_label_key(label or "") != NO_MATCH for label in split.rows.metadata.labels])
        queries, candidates, _ = split.rows.hashes[is_match[split.rows.label_ids]].T  # also of skipped rows
        keys += [combine_hashes(queries, candidates), combine_hashes(candidates, queries)]
    return np.unique(np.concatenate(keys))


def sample_negatives(hashes: np.ndarray, excluded_keys: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Returns `[rows, count]` indices of rows whose candidates are negatives for each row's query, or -1.

    Candidates are drawn as often as they match, so that a candidate alone does not predict the label.
    """
    random, negatives = np.random.default_rng(seed), np.full((len(hashes), count), -1)
    for _ in range(MAX_DRAW_COUNT):
        rows, slots = np.nonzero(negatives < 0)
        sampled_rows = random.integers(len(hashes), size=len(rows))
        queries, candidates = hashes[rows, 0], hashes[sampled_rows, 1]
        is_valid = (queries != candidates) & ~is_in_sorted(combine_hashes(queries, candidates), excluded_keys)
        negatives[rows[is_valid], slots[is_valid]] = sampled_rows[is_valid]
        # Within a row, keep only the first of equal candidates.
        changed_rows = np.unique(rows[is_valid])
        rows, slots = np.nonzero(negatives[changed_rows] >= 0)
        rows = changed_rows[rows]
        keys = combine_hashes(rows.astype(np.uint64), hashes[negatives[rows, slots], 1])
        repeats = np.delete(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
        negatives[rows[repeats], slots[repeats]] = -1
    return negatives


def add_negatives(split: Split, excluded_keys: np.ndarray, count: int, seed: int) -> Split:
    """Pairs each query with up to `count` of the split's candidates. No new pair has one of `excluded_keys`."""
    negatives = sample_negatives(split.rows.hashes[split.indices], excluded_keys, min(count, len(split)), seed)
    if not (negatives >= 0).any():
        cause = "every query matches every candidate, or the pair is a validation or test pair"
        raise InputError(f"--num_negatives finds no negative in {split.rows.source}: {cause}.")
    matches = list(split.rows.iter_items(split.indices))

    def iter_items() -> Iterator[LabelledPair]:
        for item, indices in zip(matches, negatives, strict=True):
            yield item._replace(label=MATCH)
            for other in map(matches.__getitem__, indices[indices >= 0]):
                pair, parses = (item.pair[0], other.pair[1]), (item.parses[0], other.parses[1])
                yield LabelledPair(pair, NO_MATCH, parses, None, "", item.location)

    return Split.from_table(
        RowTable.from_items(iter_items(), LabelledPairs(split.rows.source, skipped=split.skipped_count))
    )
