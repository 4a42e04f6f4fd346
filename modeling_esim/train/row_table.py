"""The text, labels and teacher scores of a split, as a memory-mapped table with no Python object for each row."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xxhash import xxh3_64_intdigest, xxh3_128

from ..data.encoding import Pair, count_characters, iter_chunks
from ..data.labels import LabelledPair, LabelledPairs, get_label_key
from ..errors import InputError, reraise_as_input_error
from ..formats.invalid_rows import InvalidRows
from ..resumable import FINGERPRINT_PREFIX
from .cache import (
    derive_cache_key,
    get_column_values,
    load_cache_entry,
    read_table,
    write_contiguous_table,
    write_table,
)

BATCH_CHARACTER_COUNT, SHARD_BATCH_ROW_COUNT = 1_000_000, 16_384
SENTENCE_COLUMNS, PARSE_COLUMNS = ("premise", "hypothesis"), ("premise_parse", "hypothesis_parse")
TEXT_COLUMNS = (*SENTENCE_COLUMNS, *PARSE_COLUMNS, "label")
SCHEMA = pa.schema(
    {
        **dict.fromkeys((*TEXT_COLUMNS, "location", "kind"), pa.large_string()),
        "teacher_scores": pa.list_(pa.float32()),
        "label_id": pa.int32(),
    }
)
METADATA_FILE = "metadata.json"


@dataclass
class RowMetadata:
    """What a pass over the rows has found. It is cached with them."""

    fingerprint: str = ""  # of the rows' content. Checkpoints store it, so its definition must never change
    labels: list[str | None] = field(default_factory=list)  # by label_id
    label_locations: list[str] = field(default_factory=list)  # of each label's first row
    teacher_labels: list[str] = field(default_factory=list)  # the order of the values in teacher_scores
    teacher_location: str = ""
    file_names: list[str] = field(default_factory=list)  # as the locations spell them
    skipped_count: int = 0
    invalid_count: int = 0
    first_error: str = ""
    label_map: dict[str, str] = field(default_factory=dict)
    unmapped_keys: list[str] = field(default_factory=list)
    has_decimal_comma: bool = False


class RowTable:
    def __init__(self, directory: Path, source: str, key: str | None, file_names: Sequence[str]) -> None:
        self.source, self.key, self.dataset = source, key, read_table(directory)
        self.metadata = RowMetadata(**json.loads((directory / METADATA_FILE).read_bytes()))
        self.current_file_names = dict(zip(self.metadata.file_names, file_names, strict=True))
        self.label_ids: np.ndarray = self.dataset.data.column("label_id").to_numpy()

    @classmethod
    def from_items(
        cls,
        items: Iterable[LabelledPair],
        data: LabelledPairs,
        key: str | None = None,
        file_names: Sequence[str] = (),
        *,
        interprets_labels: bool = False,
    ) -> "RowTable":
        """`data` has what `data.parse_rows` records while it yields `items`. On a cache hit, `items` is not read."""

        def write(directory: Path) -> None:
            metadata = RowMetadata(file_names=list(file_names))
            chunks = iter_chunks(items, lambda item: count_characters(item.pair), BATCH_CHARACTER_COUNT)
            counts = _write_rows(directory, (_convert_items(chunk, metadata) for chunk in chunks), metadata)
            summary = LabelledPairs("", labels=metadata.labels, label_map=data.label_map, label_counts=counts)
            if interprets_labels:
                summary.interpret_labels()
            metadata.labels, metadata.has_decimal_comma = summary.labels, summary.has_decimal_comma
            metadata.label_map, metadata.unmapped_keys = data.label_map, list(data.unmapped_keys)
            metadata.skipped_count, metadata.invalid_count = data.skipped, data.invalid_rows.count
            metadata.first_error = data.invalid_rows.first_error
            (directory / METADATA_FILE).write_text(json.dumps(asdict(metadata)))

        return load_cache_entry(key, write, lambda directory: cls(directory, data.source, key, file_names))

    @classmethod
    def from_shards(cls, shards: Sequence[Path], key: str | None) -> "RowTable":
        """The output of `esim augment` is valid by construction, so no row passes through Python."""

        def write(directory: Path) -> None:
            metadata = RowMetadata(teacher_location="--augmented_dir")
            _write_rows(directory, (batch for shard in shards for batch in _read_shard(shard, metadata)), metadata)
            (directory / METADATA_FILE).write_text(json.dumps(asdict(metadata)))

        return load_cache_entry(key, write, lambda directory: cls(directory, "--augmented_dir", key, ()))

    def __len__(self) -> int:
        return len(self.label_ids)

    @property
    def has_parses(self) -> bool:
        return any(self.dataset.data.column(name).null_count < len(self) for name in PARSE_COLUMNS)

    def update_file_name(self, location: str) -> str:
        """The cached table may have been read from a file of the same content and another name."""
        for old_name, name in self.current_file_names.items():
            if location.startswith(f"{old_name}, "):
                return name + location.removeprefix(old_name)
        return location

    def set_all_labels(self, label: str) -> None:
        """Renames every label to `label`. If no row has one, all rows get it."""
        has_labels = any(self.metadata.labels)
        self.metadata.labels = [old and label if has_labels else label for old in self.metadata.labels]

    def get_invalid_rows(self, *, skip: bool) -> InvalidRows:
        return InvalidRows(skip, self.metadata.invalid_count, self.update_file_name(self.metadata.first_error))

    def iter_batches(self, indices: np.ndarray | None = None) -> Iterator[pa.RecordBatch]:
        """Yields the rows at `indices`, or all rows, once each and in the table's order."""
        if indices is None:
            yield from self.dataset.data.to_batches()
            return
        is_selected, start = np.zeros(len(self), bool), 0
        is_selected[indices] = True
        for batch in self.iter_batches():
            if (mask := is_selected[start : start + len(batch)]).any():
                yield batch.filter(mask)
            start += len(batch)

    def iter_pairs(self, indices: np.ndarray | None = None) -> Iterator[Pair]:
        for batch in self.iter_batches(indices):
            yield from get_pairs(batch)

    def iter_items(self, indices: np.ndarray) -> Iterator[LabelledPair]:
        for batch in self.iter_batches(indices):
            for row in batch.to_pylist():
                pair, parses = (row["premise"], row["hypothesis"]), (row["premise_parse"], row["hypothesis_parse"])
                scores = row["teacher_scores"] and dict(
                    zip(self.metadata.teacher_labels, row["teacher_scores"], strict=True)
                )
                label, location = self.metadata.labels[row["label_id"]], self.update_file_name(row["location"])
                yield LabelledPair(pair, label, parses, scores, "", location)

    @cached_property
    def hashes(self) -> np.ndarray:
        """For each row, `hash_sentence` of the premise and of the hypothesis, and a hash of the exact pair."""

        def hash_batch(batch: pa.RecordBatch) -> dict[str, np.ndarray]:
            rows = [
                (
                    hash_sentence(premise),
                    hash_sentence(hypothesis),
                    xxh3_64_intdigest(f"{premise}\0{hypothesis}".encode()),
                )
                for premise, hypothesis in get_pairs(batch)
            ]
            return {"hashes": np.array(rows, np.uint64)}

        table = load_cache_entry(
            derive_cache_key(self.key, "hashes"),
            lambda directory: write_contiguous_table(directory, map(hash_batch, self.iter_batches())),
            read_table,
        )
        return get_column_values(table, "hashes")


def hash_sentence(sentence: str) -> int:
    """Equal for sentences that differ only in letter case and whitespace."""
    return xxh3_64_intdigest("".join(sentence.casefold().split()).encode())


def get_pairs(batch: pa.RecordBatch, columns: Sequence[str] = SENTENCE_COLUMNS) -> list[Pair]:
    return list(zip(*(batch[name].to_pylist() for name in columns), strict=True))


def _convert_items(items: list[LabelledPair], metadata: RowMetadata) -> dict[str, pa.Array]:
    pairs, labels, parses, teacher_scores, _, locations = zip(*items, strict=True)
    encoded_locations = [location.encode(errors="replace") for location in locations]  # a path need not be UTF-8
    texts = [*zip(*pairs, strict=True), *zip(*parses, strict=True), labels, encoded_locations]
    columns = {name: pa.array(values, pa.large_string()) for name, values in zip(SCHEMA.names, texts, strict=False)}
    scores = [
        row and _order_scores(row, location, metadata) for row, location in zip(teacher_scores, locations, strict=True)
    ]
    return {**columns, "teacher_scores": pa.array(scores, SCHEMA.field("teacher_scores").type)}


def _order_scores(scores: dict[str, float], location: str, metadata: RowMetadata) -> list[float]:
    """Returns the values in the order of `metadata.teacher_labels`, which the first row with scores sets."""
    if not metadata.teacher_labels:
        metadata.teacher_labels, metadata.teacher_location = list(scores), f"{location}: teacher_scores"
    if list(scores) == metadata.teacher_labels:
        return list(scores.values())
    keys, expected_keys = (list(map(get_label_key, names)) for names in (scores, metadata.teacher_labels))
    if sorted(keys) != sorted(expected_keys):
        names, expected = ", ".join(scores), ", ".join(metadata.teacher_labels)
        raise InputError(f"{location}: teacher_scores has the labels {names}, but earlier rows have {expected}.")
    return list(map(dict(zip(keys, scores.values(), strict=True)).__getitem__, expected_keys))


def _read_shard(path: Path, metadata: RowMetadata) -> Iterator[dict[str, pa.Array]]:
    with reraise_as_input_error(f"Cannot read the shard {path}"):
        for batch in pq.ParquetFile(path).iter_batches(SHARD_BATCH_ROW_COUNT):
            scores = batch["teacher_scores"]
            metadata.teacher_labels = metadata.teacher_labels or [label.name for label in scores.type]
            values = np.column_stack([scores.field(name).to_numpy() for name in metadata.teacher_labels])
            columns = {name: batch[name] for name in (*SENTENCE_COLUMNS, "label", "kind")}
            columns["teacher_scores"] = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
            yield {name: column.cast(SCHEMA.field(name).type) for name, column in columns.items()}


def _write_rows(
    directory: Path, batches: Iterable[dict[str, pa.Array]], metadata: RowMetadata
) -> dict[str | None, int]:
    """Adds label_id, sets the labels and the fingerprint in `metadata`, and returns the row count of each label."""
    label_ids: dict[str | None, int] = {}
    label_counts: dict[str | None, int] = {}
    # A digest for each column's lengths and one for its values, so that the batch boundaries do not matter.
    digests = {name: (xxh3_128(), xxh3_128()) for name in (*TEXT_COLUMNS, "teacher_scores")}

    def complete_batch(columns: dict[str, pa.Array]) -> pa.RecordBatch:
        columns = {spec.name: pa.nulls(len(columns["label"]), spec.type) for spec in SCHEMA} | columns
        encoded = columns["label"].dictionary_encode(null_encoding="encode")
        labels, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        _, first_rows, counts = np.unique(indices, return_index=True, return_counts=True)
        locations = columns["location"].take(first_rows).to_pylist()
        for label, location, count in zip(labels, locations, counts.tolist(), strict=True):
            if label not in label_ids:
                label_ids[label], label_counts[label] = len(label_ids), 0
                metadata.label_locations.append(location or metadata.teacher_location)
            label_counts[label] += count
        columns["label_id"] = pa.array(np.array([label_ids[label] for label in labels], np.int32)[indices])
        for name, (length_digest, value_digest) in digests.items():
            column = columns[name]
            if name == "teacher_scores":
                lengths, content = column.value_lengths(), column.flatten().to_numpy().tobytes()
            else:
                texts = pa.LargeListArray.from_arrays([0, len(column)], column.fill_null(""))
                lengths, content = (
                    pc.binary_length(column),
                    pc.binary_join(texts, pa.scalar("", column.type))[0].as_buffer(),
                )
            length_digest.update(lengths.fill_null(0).to_numpy().astype("<i8").tobytes())
            value_digest.update(content)
        return pa.record_batch(columns, SCHEMA)

    write_table(directory, SCHEMA, map(complete_batch, batches))
    metadata.labels = list(label_ids)
    parts = [digest.hexdigest() for pair in digests.values() for digest in pair]
    metadata.fingerprint = (
        FINGERPRINT_PREFIX + hashlib.sha256(ascii([parts, metadata.teacher_labels]).encode()).hexdigest()
    )
    if not label_ids:
        raise InputError("--augmented_dir has no rows.")
    return label_counts
