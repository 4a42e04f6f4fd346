"""Runs requests on worker threads, and merges those that arrive while the workers are busy."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .limits import Limits

# With two, one batch runs in native code while the other is tokenized, and one slow request does not block the rest.
WORKER_COUNT = 2
# After a merged batch, its clients get this long to send their next requests, which doubles the batch size under load.
REFILL_DELAY_SECONDS = 0.002

Request = TypeVar("Request")
Result = TypeVar("Result")


class QueueFullError(Exception):
    """The server answers it with status 429."""


class _Entry(NamedTuple):
    process_batch: Callable[[list[Any]], list[Any]]
    request: Any
    pair_count: int
    future: asyncio.Future[Any]


class Batcher:
    """A first-in, first-out queue. A request that finds an idle worker starts at once."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.request_count = 0  # queued or running
        self._queue: deque[_Entry] = deque()
        self._workers: set[asyncio.Task[None]] = set()

    async def submit(
        self, process_batch: Callable[[list[Request]], list[Result]], request: Request, pair_count: int
    ) -> Result:
        """Returns the result of `request`. Consecutive requests with an equal `process_batch` share one call of it."""
        if self.request_count >= self.limits.max_concurrent_requests:
            raise QueueFullError(
                f"The server has {self.request_count:,} requests, which is max_concurrent_requests. Retry later."
            )
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._queue.append(_Entry(process_batch, request, pair_count, future))
        if len(self._workers) < WORKER_COUNT:
            self._workers.add(asyncio.create_task(self._drain_queue()))
        self.request_count += 1
        try:
            return await future
        finally:
            self.request_count -= 1

    async def run_alone(self, function: Callable[[], Result]) -> Result:
        """Returns `function()`, which waits in the same queue but is never merged with another request."""
        return await self.submit(lambda _: [function()], None, pair_count=0)

    async def _drain_queue(self) -> None:
        while self._queue:
            batch = self._take_batch()
            for entry, result in zip(batch, await asyncio.to_thread(_process_entries, batch), strict=True):
                if entry.future.cancelled():
                    continue
                if isinstance(result, Exception):
                    entry.future.set_exception(result)
                else:
                    entry.future.set_result(result)
            if len(batch) > 1:
                await asyncio.sleep(REFILL_DELAY_SECONDS)
        # A done callback would run later, when `submit` may already have counted this worker as active.
        self._workers.difference_update([asyncio.current_task()])

    def _take_batch(self) -> list[_Entry]:
        batch = [self._queue.popleft()]
        pair_count = batch[0].pair_count
        while self._queue and self._queue[0].process_batch == batch[0].process_batch:
            pair_count += self._queue[0].pair_count
            if pair_count > self.limits.max_client_batch_size:
                break
            batch.append(self._queue.popleft())
        return batch


def _process_entries(entries: list[_Entry]) -> list[Any]:
    """Returns a result or an exception for each entry. A batch that fails is bisected, to isolate the cause."""
    try:
        return entries[0].process_batch([entry.request for entry in entries])
    except Exception as error:
        if len(entries) == 1:
            return [error]
    middle = len(entries) // 2
    return _process_entries(entries[:middle]) + _process_entries(entries[middle:])
