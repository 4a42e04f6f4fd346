"""The Parquet files of teacher-scored pairs that `esim augment` writes and `esim train` reads."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from ..outputs import write_atomically


def list_shards(directories: Sequence[str]) -> list[Path]:
    shards = []
    for directory in directories:
        if not (paths := sorted(Path(directory).glob("pairs-*.parquet"))):
            raise InputError(f"--augmented_dir={directory} has no pairs-*.parquet. Pass an output of esim augment.")
        shards += paths
    return shards


def get_shard_path(directory: str | Path, name: str) -> Path:
    return Path(directory, f"pairs-{name}.parquet")


def write_shard(path: Path, columns: Mapping[str, Sequence[str | None]], scores: Mapping[str, np.ndarray]) -> None:
    """`columns` has premise, hypothesis, label and kind. `scores` has each label's probabilities."""
    arrays = {name: pa.array(values, pa.string()) for name, values in columns.items()}
    teacher_scores = pa.StructArray.from_arrays([values.astype(np.float32) for values in scores.values()], list(scores))
    with write_atomically(path.parent) as staging:
        pq.write_table(pa.table({**arrays, "teacher_scores": teacher_scores}), staging / path.name, compression="zstd")
