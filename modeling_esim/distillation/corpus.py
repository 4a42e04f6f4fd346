"""The labelled pairs and the passages that new pairs are made from."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO

from ..data.encoding import Pair, count_characters
from ..data.labels import LabelledPairs
from ..data.tasks import Task
from ..errors import InputError, reraise_as_input_error
from ..formats.files import get_source_name, read_open_file
from ..model.configuration_esim import NLI_LABELS
from .arguments import AugmentArguments
from .probabilities import get_stored_probabilities

MAX_PAIR_CHARACTERS = 1200
MIN_SENTENCE_WORDS, MAX_SENTENCE_WORDS = 3, 60
# Two lower-case letters or digits before the mark exclude most initials and abbreviations.
SENTENCE_BOUNDARY = re.compile(r"(?<=[a-z0-9)%]{2}[.!?])(?<!Mrs\.)\s+(?=[A-Z\"])")

LabelledPair = tuple[str, str, int]  # the label is an index into NLI_LABELS


def get_text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", text.lower())


def split_sentences(text: str) -> list[str]:
    sentences = (" ".join(sentence.split()) for sentence in SENTENCE_BOUNDARY.split(text))
    return [sentence for sentence in sentences if MIN_SENTENCE_WORDS <= sentence.count(" ") + 1 <= MAX_SENTENCE_WORDS]


@dataclass
class Corpus:
    labelled_files: list[list[LabelledPair]]
    stored_scores: list[list[list[float] | None]]  # the teacher_scores of each of those pairs, in NLI_LABELS order
    passages: list[list[str]]  # the sentences of each paragraph
    excluded_keys: set[str]

    @classmethod
    def read_inputs(cls, args: AugmentArguments, files: Mapping[str, Sequence[tuple[str, IO[bytes]]]]) -> "Corpus":
        """`files` maps the name of each file flag to its paths and their open, seekable files."""
        excluded_keys = set[str]()
        for path, file in files["exclude_file"]:
            excluded_keys.update(get_text_key(row.pair[0]) for row in read_open_file(file, get_source_name(path), args))

        def is_usable(pair: Pair) -> bool:
            return count_characters(pair) <= MAX_PAIR_CHARACTERS and get_text_key(pair[0]) not in excluded_keys

        labelled_files, stored_scores, task = [], [], Task(list(NLI_LABELS))
        for path, file in files["train_file"]:
            rows = islice(read_open_file(file, get_source_name(path), args), args.max_train_samples)
            data = task.filter_labeled(LabelledPairs.read(rows, path, teacher=not args.rescore))
            data = data.select([index for index, pair in enumerate(data.pairs) if is_usable(pair)])
            pairs = [(*pair, label) for pair, label in zip(data.pairs, task.encode_targets(data).tolist(), strict=True)]
            probabilities = get_stored_probabilities(data, task).tolist()
            stored_scores.append([scores if any(scores) else None for scores in probabilities])
            if not pairs:
                limit = f"more than {MAX_PAIR_CHARACTERS:,} characters"
                raise InputError(f"Every pair of {path} has a premise of --exclude_file, or {limit}.")
            labelled_files.append(pairs)
        passages = []
        for path, file in files["text_file"]:
            file.seek(0)
            with reraise_as_input_error(f"Cannot read --text_file={path} with --encoding={args.encoding}"):
                lines = file.read().decode(args.encoding).removeprefix("\ufeff").splitlines()
            file_passages = [
                sentences
                for line in lines
                if get_text_key(line) not in excluded_keys
                and (sentences := [text for text in split_sentences(line) if get_text_key(text) not in excluded_keys])
            ]
            if not file_passages:
                expected = f"{MIN_SENTENCE_WORDS} to {MAX_SENTENCE_WORDS} words"
                raise InputError(f"--text_file={path} has no sentence of {expected}.")
            passages += file_passages
        return cls(labelled_files, stored_scores, passages, excluded_keys)

    def to_json(self) -> str:
        return json.dumps([self.labelled_files, self.stored_scores, self.passages, sorted(self.excluded_keys)])

    @classmethod
    def from_json(cls, text: str) -> "Corpus":
        labelled_files, stored_scores, passages, excluded_keys = json.loads(text)
        return cls(labelled_files, stored_scores, passages, set(excluded_keys))
