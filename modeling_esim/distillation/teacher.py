"""Scores pairs with a teacher model, and caches the scores in SQLite."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from huggingface_hub import cached_assets_path
from tqdm.auto import tqdm
from transformers.utils import cached_file

from ..data.encoding import find_indices_within_limit
from ..inference.predictor import Predictor
from ..resumable import FINGERPRINT_PREFIX, fingerprint_files

# The number of pairs scored between two cache writes. A killed run loses at most one chunk.
CHUNK_SIZE, GPU_CHUNK_SIZE = 4096, 65536


class Teacher:
    """The cache file is named after a hash of the model's files. It stores a hash of each pair, never its text."""

    def __init__(self, name: str, device: str, dtype: str) -> None:
        self.predictor = Predictor(name, device=device, dtype=dtype)
        self.cache_path = cached_assets_path("modeling-esim", "teachers") / f"{_hash_model_files(name)}.sqlite"

    def score_pairs(self, pairs: Sequence[tuple[str, str]], *, quiet: bool = False) -> np.ndarray:
        """Returns probabilities of shape `(len(pairs), num_labels)`. A pair over the teacher's token limit gets NaN."""
        digests = b"".join(hashlib.blake2b(ascii(pair).encode(), digest_size=8).digest() for pair in pairs)
        records = np.zeros(len(pairs), [("key", "<u8"), ("scores", "<f4", (len(self.predictor.labels),))])
        records["key"] = np.frombuffer(digests, "<u8")
        with closing(sqlite3.connect(self.cache_path, timeout=600)) as cache:
            # One row per chunk: one row per pair is slower than a teacher on a GPU. Stored caches use these names.
            cache.execute("CREATE TABLE IF NOT EXISTS windows (records BLOB)")
            stored = b"".join(chunk for (chunk,) in cache.execute("SELECT records FROM windows"))
            missing = _copy_cached_scores(records, np.frombuffer(stored, records.dtype))
            chunk_size = CHUNK_SIZE if self.predictor.info.device == "cpu" else GPU_CHUNK_SIZE
            cached_count, disable = len(pairs) - len(missing), quiet or not len(missing)
            with tqdm(desc="Teacher", unit=" pairs", initial=cached_count, total=len(pairs), disable=disable) as bar:
                for start in range(0, len(missing), chunk_size):
                    chunk = missing[start : start + chunk_size]
                    records["scores"][chunk] = self._compute_scores([pairs[index] for index in chunk])
                    with cache:
                        cache.execute("INSERT INTO windows VALUES (?)", [records[chunk].tobytes()])
                    bar.update(len(chunk))
        return records["scores"]

    def _compute_scores(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        scores = np.full((len(pairs), len(self.predictor.labels)), np.nan)
        indices = find_indices_within_limit(self.predictor.tokenizer, pairs, self.predictor.info.max_length)
        scores[indices] = self.predictor.scores([pairs[index] for index in indices])
        return scores


def _copy_cached_scores(records: np.ndarray, stored: np.ndarray) -> np.ndarray:
    """Copies the scores of `stored` into `records`, and returns the indices of the cache misses."""
    if not len(stored):
        return np.arange(len(records))
    keys, first_indices = np.unique(stored["key"], return_index=True)
    matches = stored[first_indices[keys.searchsorted(records["key"]).clip(max=len(keys) - 1)]]
    records["scores"] = matches["scores"]
    return np.flatnonzero(matches["key"] != records["key"])


def _hash_model_files(name: str) -> str:
    paths = sorted(Path(str(cached_file(name, "config.json"))).parent.iterdir())
    names, suffixes = ("config.json", "tokenizer.json"), (".safetensors", ".bin", ".onnx")
    fingerprint = fingerprint_files(path for path in paths if path.name in names or path.suffix in suffixes)
    return fingerprint.removeprefix(FINGERPRINT_PREFIX)[:32]
