"""A device that several worker processes share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..model.matmul import CPU_HAS_BF16

# Two concurrent workers keep a GPU busy between kernel launches. The others do their CPU work meanwhile.
WORKERS_PER_GPU = 2
CPU_MEMORY_BUDGET = 2**30


@dataclass
class SharedDevice:
    name: str
    semaphore: AbstractContextManager[Any] = field(default_factory=nullcontext)

    @property
    def is_cpu(self) -> bool:
        return self.name == "cpu"

    @property
    def dtype(self) -> torch.dtype:
        """The dtype for inference."""
        if self.is_cpu:
            return torch.bfloat16 if CPU_HAS_BF16 else torch.float32
        return torch.float16

    @property
    def memory_budget(self) -> int:
        """The bytes that one batch may take."""
        if self.is_cpu:
            return CPU_MEMORY_BUDGET
        return torch.cuda.get_device_properties(self.name).total_memory // (2 * WORKERS_PER_GPU + 1)

    @contextmanager
    def reserve(self) -> Iterator[None]:
        """Acquires the device's semaphore, and empties the CUDA cache on exit."""
        # cuDNN's attention compiles a plan for each shape, and nearly every batch here has a new one.
        with self.semaphore, sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            yield
            torch.cuda.empty_cache()
