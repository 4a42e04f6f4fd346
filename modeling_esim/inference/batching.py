"""Groups pairs or sentences of similar length into batches, and runs batches in parallel."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

Result = TypeVar("Result")


class BatchLimits(NamedTuple):
    """Token counts include padding."""

    target_tokens: int
    max_tokens: int  # only a single item can exceed this
    overhead_tokens: int  # the fixed cost of one more batch
    efficient_size: int = 1  # up to this many items may exceed `target_tokens`, or each LSTM step would be too small


# On a CPU, a small batch stays in the cache. The encoder gains from larger ones, in which more tokens repeat.
ONNX_ENCODER = BatchLimits(target_tokens=4096, max_tokens=20480, overhead_tokens=64, efficient_size=16)
ONNX_COMPARER = BatchLimits(target_tokens=1536, max_tokens=8192, overhead_tokens=32, efficient_size=8)
ESIM_IN_TORCH = BatchLimits(target_tokens=6144, max_tokens=16384, overhead_tokens=1024, efficient_size=8)
TRANSFORMER_ON_CPU = BatchLimits(target_tokens=1536, max_tokens=1536, overhead_tokens=64)
ON_GPU = BatchLimits(target_tokens=32768, max_tokens=32768, overhead_tokens=8192)


def plan_batches(lengths: np.ndarray, limits: BatchLimits) -> list[np.ndarray]:
    """Returns the item indices of each batch. `lengths` is `[segments, items]`; each segment is padded separately.

    Starts from one batch, and splits a batch where that saves most padding, or in the middle if it is only too large.
    """
    batches, pending = [], [np.arange(lengths.shape[1])]
    while pending:
        indices = pending.pop()
        item_count, sorted_lengths = len(indices), np.sort(lengths[:, indices])
        if item_count == 1:
            batches.append(indices)
            continue
        shorter, longest = sorted_lengths[:, :-1], sorted_lengths[:, -1:]
        # Running the first n items apart saves their padding, but costs another pass over the weights for each step.
        savings = np.arange(1, item_count) * (longest - shorter) - shorter
        segment, split_index = divmod(int(savings.argmax()), item_count - 1)
        if savings[segment, split_index] < limits.overhead_tokens:
            max_size = limits.max_tokens if item_count <= limits.efficient_size else limits.target_tokens
            if item_count * longest.sum() <= max_size:
                batches.append(indices)
                continue
            segment, split_index = int(sorted_lengths.var(1).argmax()), item_count // 2 - 1
        pending += np.split(indices[lengths[segment, indices].argsort(kind="stable")], [split_index + 1])
    return batches


def map_in_threads(
    function: Callable[[np.ndarray], Result], batches: Sequence[np.ndarray], thread_count: int
) -> list[Result]:
    """An LSTM step is too small to share among cores, so each thread takes whole batches."""
    if min(thread_count, len(batches)) <= 1:
        return list(map(function, batches))
    with ThreadPoolExecutor(thread_count) as pool:  # a pool that outlived the call would not survive a fork
        return list(pool.map(function, batches))


def restore_order(batches: Sequence[np.ndarray], results: Sequence[np.ndarray]) -> np.ndarray:
    """From one result array for each batch to one row for each item."""
    return np.concatenate(results)[np.concatenate(batches).argsort()]
