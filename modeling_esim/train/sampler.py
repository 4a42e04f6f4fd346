"""A random order in which each batch holds pairs of similar length."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from torch.utils.data import Sampler

# Batches that are sorted together. With more, the same pairs would share a batch in every epoch.
POOL_BATCH_COUNT = 50


class LengthSampler(Sampler[int]):
    """An LSTM takes as many steps as the longest sentence of a batch has tokens.

    The order depends on the seed and the epoch alone, so all processes agree on it and a resumed run repeats it.
    """

    def __init__(self, lengths: np.ndarray, batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed = lengths, batch_size, seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = np.arange(len(self), dtype=np.int32)
        random.shuffle(order)
        order, last_batch = np.split(order, [len(self) - len(self) % self.batch_size])
        for start in range(0, len(order), POOL_BATCH_COUNT * self.batch_size):
            pool = order[start : start + POOL_BATCH_COUNT * self.batch_size]
            pool[:] = pool[self.lengths[pool].argsort(kind="stable")]
        batches = order.reshape(-1, self.batch_size)
        shuffled = map(batches.__getitem__, random.permutation(len(batches)))
        return chain.from_iterable(batch.tolist() for batch in chain(shuffled, [last_batch]))
