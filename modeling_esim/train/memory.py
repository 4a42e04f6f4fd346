"""Tunes the allocator and the garbage collector for a training run."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def configure_malloc_thresholds() -> None:
    """glibc returns a step's tensors to the system, and the next step pays a page fault for every 4 kB of them.

    This holds for the whole process, so only the training program sets it, never the library.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, 512 * 2**20)
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)


@contextmanager
def freeze_existing_objects() -> Iterator[None]:
    """Parsing rows triggers many full collections, and each would visit every object of the imported libraries."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
