"""Finds the files or data set splits of a run's training, validation and test rows, and reads them into tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from ..data.labels import LabelledPairs
from ..data.shards import list_shards
from ..errors import InputError
from ..formats.files import get_source_name, read_file
from ..formats.hub_datasets import read_dataset
from ..formats.options import ReadOptions
from ..formats.rows import Row
from .arguments import DataArguments
from .cache import get_cache_key
from .row_table import RowTable
from .splits import Split

# MultiNLI has no split that is called validation.
DEFAULT_SPLIT_NAMES = {"train": ["train"], "validation": ["validation", "validation_matched", "dev"], "test": ["test"]}


@dataclass
class Source:
    name: str
    rows: Iterable[Row]  # lazy, so that nothing is parsed on a cache hit
    paths: list[str] = field(default_factory=list)
    dataset_splits: list[str] = field(default_factory=list)
    teacher: bool = False  # this and the next are arguments of `LabelledPairs.parse_rows`
    needs_labels: bool = True


def list_sources(data: DataArguments, *, needs_test: bool) -> dict[str, Source]:
    """Returns the source of each split that has one. The rows of --augmented_dir are not among them."""
    files = {"train": data.train_file, "validation": data.validation_file, "test": data.test_file}
    sources = {
        split: Source(", ".join(map(get_source_name, paths)), chain(*(read_file(path, data) for path in paths)), paths)
        for split, paths in files.items()
        if paths
    }
    is_needed = {"train": not data.augmented_dir, "validation": True, "test": needs_test or data.test_split}
    missing_splits = [split for split in files if split not in sources and is_needed[split]]
    if data.dataset_name and missing_splits:
        dataset = read_dataset(data.dataset_name, data.dataset_config_name, data)
        for split in missing_splits:
            if names := _select_dataset_splits(split, getattr(data, f"{split}_split"), list(dataset)):
                rows = chain(*map(dataset.__getitem__, names))
                sources[split] = Source(f"The {' + '.join(names)} split", rows, dataset_splits=names)
        all_names = [name for source in sources.values() for name in source.dataset_splits]
        if repeated := [name for name in all_names if all_names.count(name) > 1]:
            flags = "--train_split, --validation_split and --test_split"
            raise InputError(f"The data set's split {repeated[0]} is used twice. {flags} must name different splits.")
    if "train" in sources:
        sources["train"].rows = islice(sources["train"].rows, data.max_train_samples)
    return sources


def _select_dataset_splits(split: str, requested: list[str] | None, available: list[str]) -> list[str]:
    """Only the validation split is optional, because rows can be held out instead."""
    names = requested or [name for name in DEFAULT_SPLIT_NAMES[split] if name in available][:1]
    missing = [name for name in names if name not in available]
    if missing or not (names or split == "validation"):
        hint = f"Pass --{split}_split with some of them, or --{split}_file."
        raise InputError(f"The data set has no split {(missing or [split])[0]}, only {', '.join(available)}. {hint}")
    return names


def read_splits(sources: dict[str, Source], data: DataArguments) -> dict[str, Split]:
    """The training split comes first."""
    splits = {"train": _read_shards(data.augmented_dir)} if data.augmented_dir else {}
    options = [getattr(data, option.name) for option in fields(ReadOptions)]
    for name in filter(sources.__contains__, DEFAULT_SPLIT_NAMES):
        source, pairs = sources[name], LabelledPairs(sources[name].name)
        max_row_count = data.max_train_samples if name == "train" else None
        key = get_cache_key(list(map(Path, source.paths)), options, max_row_count, source.teacher, source.needs_labels)
        items = pairs.parse_rows(source.rows, teacher=source.teacher, needs_labels=source.needs_labels)
        splits[name] = Split.from_table(RowTable.from_items(items, pairs, key, source.paths, interprets_labels=True))
    return splits


def _read_shards(directories: list[str]) -> Split:
    """A shard that is listed twice is stored once, and its rows occur twice in the split."""
    listed_shards = [shard.resolve() for shard in list_shards(directories)]
    shards = list(dict.fromkeys(listed_shards))
    table = RowTable.from_shards(shards, get_cache_key(shards, "shards"))
    ends = np.cumsum([pq.read_metadata(shard).num_rows for shard in shards])
    shard_indices = dict(zip(shards, np.split(np.arange(len(table), dtype=np.int32), ends[:-1]), strict=True))
    return Split(table, np.concatenate([shard_indices[shard] for shard in listed_shards]))
