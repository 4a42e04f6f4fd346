"""Finds the graphs of an architecture: in the package, in the user's cache, or by tracing the model."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..outputs import write_atomically
from .graphs import PACKAGED_GRAPHS, Architecture, Graphs


@cache
def load_graphs(architecture: Architecture) -> Graphs:
    if architecture in PACKAGED_GRAPHS:
        return Graphs(PACKAGED_GRAPHS[architecture].read_bytes())
    path = _get_cache_path(architecture)
    with suppress(OSError):
        return Graphs(path.read_bytes())
    from .tracing import trace_graphs

    archive = trace_graphs(architecture)
    with suppress(OSError), write_atomically(path.parent) as staging:  # a read-only cache costs only time
        (staging / path.name).write_bytes(archive)
    return Graphs(archive)


def _get_cache_path(architecture: Architecture) -> Path:
    """The name changes with the model's source and with the packaged graphs, so a stale file is never read."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    sources = [*sorted(Path(__file__).parents[1].glob("model/*.py")), *PACKAGED_GRAPHS.values()]
    digest = hashlib.sha256(b"".join([repr(architecture).encode(), *map(Path.read_bytes, sources)]))
    return Path(HF_ASSETS_CACHE, "modeling-esim", "graphs", f"{digest.hexdigest()[:32]}.zip")
