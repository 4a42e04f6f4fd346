"""Reads the rows of a dataset on the Hub or in a directory."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import datasets

from ..errors import reraise_as_input_error
from .options import ReadOptions
from .rows import Row, decode_class_labels, iter_rows


def read_dataset(name: str, config_name: str | None, options: ReadOptions) -> dict[str, Iterator[Row]]:
    """Returns the rows of each split. `ClassLabel` ids are decoded to their names."""
    with reraise_as_input_error(f"Cannot load the data set {name}"):
        if Path(name).is_dir():
            # The shared cache can return stale data from another directory of the same name.
            with TemporaryDirectory() as cache_directory:
                splits = datasets.load_dataset(name, config_name, cache_dir=cache_directory, keep_in_memory=True)
        else:
            splits = datasets.load_dataset(name, config_name)

    def iter_records(split: str) -> Iterator[tuple[Any, str]]:
        features = splits[split].features.items()
        class_names = {column: spec.names for column, spec in features if isinstance(spec, datasets.ClassLabel)}
        for number, record in enumerate(splits[split], start=1):
            yield decode_class_labels(record, class_names), f"{name}, {split} row {number}"

    return {split: iter_rows(iter_records(split), options) for split in splits}
