"""Builds a run's model and data sets, and validates them before anything is written to the output directory."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..data.encoding import find_indices_within_limit, truncate_characters
from ..data.labels import LabelledPairs
from ..data.tasks import IGNORE_INDEX, Task
from ..distillation.pair_augmenter import generate_augmented_pairs
from ..distillation.probabilities import compute_teacher_probabilities, get_class_ids
from ..distillation.teacher import Teacher
from ..errors import InputError
from ..formats.numbers import parse_number
from ..loading import load_esim
from ..model.configuration_esim import NLI_LABELS
from ..resumable import check_same_settings
from .arguments import Arguments
from .dataset import PairDataset, Targets
from .models import InitialModel, adapt_classification_head, create_model, load_initial_model
from .negatives import MATCH, RANKER_LABELS, add_negatives, collect_match_keys, has_only_matches
from .row_table import RowTable, hash_sentence
from .settings import SETTINGS_FILE, get_model_settings
from .splits import Split, apply_kind_weights, combine_hashes, count_shared_pairs, hold_out
from .token_table import VALID_PARSE, RowEncoder

MAX_CLASSES_SHOWN = 20
COVERAGE_ROW_COUNT = 50_000


@dataclass
class TrainingInputs:
    initial: InitialModel
    datasets: dict[str, PairDataset]
    class_counts: np.ndarray | None  # the rows of each class in an epoch, or None for a regression
    statistics: dict[str, float]  # for train_results.json
    log_messages: list[str]  # printed after the last check, so that an error is the only output
    shared_pair_counts: dict[str, int]  # for each evaluation split, its rows that are also training pairs


@dataclass
class Preparation:
    """The steps of `prepare_inputs`, which replace items of `splits`."""

    args: Arguments
    splits: dict[str, Split]
    is_default_model: bool  # whether the run starts from the bundled model without a flag that asks for it
    log_messages: list[str] = field(default_factory=list)
    statistics: dict[str, float] = field(default_factory=dict)
    initial: InitialModel = field(init=False)
    task: Task = field(init=False)
    encoder: RowEncoder = field(init=False)

    def prepare_inputs(self, checkpoint: Path | None) -> TrainingInputs:
        """`checkpoint` is the one that the run resumes from."""
        data, training, splits, teacher = self.args.data, self.args.training, self.splits, None
        if self.args.teacher.teacher:
            device = "cpu" if training.use_cpu else str(training.device)
            teacher = Teacher(self.args.teacher.teacher, device, "bfloat16" if training.bf16 else "float32")
        match_splits = self._label_matches() if data.num_negatives else []
        self._set_model_and_task(teacher)
        if data.kind_weights:
            splits["train"] = apply_kind_weights(splits["train"], data.kind_weights, training.shuffling_seed)
        self._encode_splits()
        splits |= {name: self._filter_split(split, is_training=name == "train") for name, split in splits.items()}
        if not data.augmented_dir:  # its text is generated, and may have any characters
            self._extend_vocabulary()
        splits |= {name: self._drop_invalid_rows(split) for name, split in splits.items()}
        ids = splits["train"].tokens.gather_ids(splits["train"].sample_indices(COVERAGE_ROW_COUNT))
        coverage = self.statistics["train_vector_coverage"] = self.initial.compute_embedding_coverage(ids)
        if checkpoint:
            self._restore_vocabulary(checkpoint)
        is_held_out = "validation" not in splits and training.eval_strategy != "no" and self._hold_out()
        if data.num_negatives:
            self._add_negatives(match_splits + ["validation"] * is_held_out, data.num_negatives)
        if teacher:
            for split in splits.values():  # an unknown label must fail before the teacher's long pass
                split.encode_labels(self.task)
            self._score_with_teacher(teacher, splits["validation"] if is_held_out else None)

        datasets = {name: self._create_dataset(split, is_training=name == "train") for name, split in splits.items()}
        # Without parses the parser's gradients are zero, but weight decay would shrink it.
        if datasets["train"].encoded.heights is None:
            for name, weight in self.initial.model.named_parameters():
                weight.requires_grad_(".parser." not in name)
        self._record_row_counts()
        self.log_messages.append(f"{coverage:.1%} of the training tokens have a pretrained vector")
        training_splits = ["train", "validation"] if is_held_out else ["train"]
        shared_pair_counts = {} if data.augmented_dir else count_shared_pairs(splits, training_splits)
        return TrainingInputs(
            self.initial, datasets, self._count_classes(), self.statistics, self.log_messages, shared_pair_counts
        )

    def _label_matches(self) -> list[str]:
        """Labels the splits that have only matching pairs, and returns their names."""
        names = [name for name, split in self.splits.items() if has_only_matches(split)]
        if "train" not in names:
            labels = self.splits["train"].summarize_labels()
            problem = f"{labels.source} has the labels {', '.join(list(labels.count_labels())[:MAX_CLASSES_SHOWN])}"
            raise InputError(
                f"--num_negatives requires only matching pairs, but {problem}. Remove the other pairs, or the flag."
            )
        for name in names:
            self.splits[name].rows.set_all_labels(MATCH)
        return names

    def _set_model_and_task(self, teacher: Teacher | None) -> None:
        """A new vocabulary comes from all rows of the training files, so that no seed or held-out row changes it."""
        args, train = self.args, self.splits["train"]
        labels, problem_type = train.summarize_labels(), args.model.problem_type
        loaded = load_initial_model(args.model, args.config) if args.model.model_name_or_path else None
        if problem_type is None and loaded and loaded.model.config.problem_type == "regression":
            are_numbers = all(label is None or parse_number(label) is not None for label in labels.labels)
            problem_type = "regression" if are_numbers else None
        if args.data.num_negatives:
            task = Task(list(RANKER_LABELS))
        else:
            teacher_labels = teacher.predictor.labels if teacher else train.rows.metadata.teacher_labels
            is_regression = None if problem_type is None else problem_type == "regression"
            task = Task.infer_from_labels(
                labels, NLI_LABELS, is_regression=is_regression, teacher_labels=teacher_labels
            )
        if self.is_default_model:
            self.log_messages.append(
                "Starting from the bundled English model. To train from scratch, add --embeddings random."
            )
        if loaded:
            task = adapt_classification_head(
                loaded.model, task, train, self.log_messages.append, is_default=self.is_default_model
            )
        self.initial, self.task = loaded or create_model(args.model, args.config, train, task), task
        classes = ", ".join(task.names[:MAX_CLASSES_SHOWN]) + ", ..." * (len(task.names) > MAX_CLASSES_SHOWN)
        self.log_messages.append(
            "The labels are scores to predict." if task.is_regression else f"{len(task.names)} classes: {classes}"
        )

    def _encode_splits(self) -> None:
        """Call it again whenever the tokenizer changes."""
        tokenizer, config = self.initial.tokenizer, self.initial.model.config
        uses_parses, truncate = config.variant != "sequential", self.args.data.truncate
        self.encoder = RowEncoder(
            tokenizer.backend_tokenizer, tokenizer.unk_token_id, config.max_pair_length, truncate, uses_parses
        )
        self.splits |= {name: self._encode_split(split) for name, split in self.splits.items()}

    def _encode_split(self, split: Split) -> Split:
        return split.with_tokens(self.encoder.encode_table(split.rows))

    def _filter_split(self, split: Split, *, is_training: bool) -> Split:
        """Drops the rows that have no target, and those above --skip_longer_than."""
        data, has_target = self.args.data, split.find_labelled_rows(self.task)
        if not is_training:
            labels = split.summarize_labels()
            if set(labels.labels) <= {None, "-1"} and not labels.renamed and "-1" not in self.task.names:
                hint = "Train without it, and score it with esim predict."
                raise InputError(f"{labels.source} has no row with a label (-1 marks an unlabelled row). {hint}")
            self.task.filter_labeled(labels)  # raises if a marker of missing labels is ambiguous
        elif split.rows.metadata.teacher_labels:
            has_target |= split.find_scored_rows()
        if not (is_training and self.args.teacher.teacher):
            split = split.filter(has_target)
        if data.skip_longer_than or (is_training and data.augmented_dir):
            limit = self._get_max_length() if data.augmented_dir else data.skip_longer_than
            if not len(split := split.filter(split.tokens["untruncated_length"] <= limit)):
                raise InputError(
                    f"A limit of {limit:,} tokens (--skip_longer_than) leaves no row of {split.rows.source}."
                )
        return split

    def _get_max_length(self) -> int:
        return min(self.encoder.max_length, self.args.data.skip_longer_than or self.encoder.max_length)

    def _extend_vocabulary(self) -> None:
        train = self.splits["train"]
        if len(indices := train.filter(train.tokens["has_unknown_token"] > 0).indices):
            pairs = (truncate_characters([pair], self.encoder.max_length)[0] for pair in train.rows.iter_pairs(indices))
            if count := self.initial.extend_vocabulary(pairs):
                self.log_messages.append(
                    f"Added {count:,} tokens to the vocabulary, for training text that it did not cover."
                )
                self._encode_splits()

    def _drop_invalid_rows(self, split: Split) -> Split:
        """Raises for a row that is too long or has a malformed parse, or drops it with --skip_invalid_rows."""
        invalid_rows = split.rows.get_invalid_rows(skip=self.args.data.skip_invalid_rows)
        is_invalid = self.encoder.find_invalid_rows(split.tokens)
        if len(indices := split.filter(is_invalid).indices):
            try:
                self.encoder.raise_row_error(split.rows, indices[0])
            except InputError as error:
                invalid_rows.add(error)
            invalid_rows.count += len(indices) - 1
            split = split.filter(~is_invalid)
            invalid_rows.require_valid_rows(len(split))
        if invalid_rows.count:
            self.log_messages.append(invalid_rows.format_summary())
        return split

    def _restore_vocabulary(self, checkpoint: Path) -> None:
        """Switches to the tokenizer that the checkpoint's weights belong to."""
        initial, (model, tokenizer) = self.initial, load_esim(str(checkpoint))
        check_same_settings(checkpoint, get_model_settings(model.config), get_model_settings(initial.model.config))
        if tokenizer.get_vocab() == initial.tokenizer.get_vocab():
            return

        def count_unknown_rows() -> int:
            return self.splits["train"].count_rows(self.splits["train"].tokens["has_unknown_token"] > 0)

        expected_count, initial.tokenizer = count_unknown_rows(), tokenizer
        initial.model.resize_token_embeddings(model.config.vocab_size, mean_resizing=False)
        self._encode_splits()
        has_fingerprints = (checkpoint / SETTINGS_FILE).exists()
        if not has_fingerprints and count_unknown_rows() > expected_count:
            source, hint = self.splits["train"].rows.source, "Pass the original --train_file and vocabulary flags."
            raise InputError(f"Cannot resume from {checkpoint}: its vocabulary lacks words of {source}. {hint}")
        self.log_messages.append(
            f"The run keeps the vocabulary of {checkpoint}, which a new run would build differently."
        )

    def _hold_out(self) -> bool:
        self.splits |= hold_out(self.splits["train"], self.task, self.args.training.shuffling_seed)
        self.log_messages.append(
            "Validation rows are held out of the training data. See --validation_file and --validation_split."
            if "validation" in self.splits
            else "There are too few labelled rows to hold any out."
        )
        return "validation" in self.splits

    def _add_negatives(self, names: list[str], count: int) -> None:
        """The training split is the last, so that none of its negatives is a validation or test pair."""
        excluded_keys = collect_match_keys(self.splits.values())  # of all splits, so that held-out matches stay known
        match_count = len(self.splits["train"])
        for name in sorted(names, key=lambda name: name == "train"):
            if name == "train":
                scored_keys = [split.get_pair_keys() for other, split in self.splits.items() if other != "train"]
                excluded_keys = np.unique(np.concatenate([excluded_keys, *scored_keys]))
            split = add_negatives(self.splits[name], excluded_keys, count, self.args.training.shuffling_seed)
            split = self._encode_split(split)
            # A query may be too long with another row's candidate. Every match has passed this check.
            is_invalid = (split.tokens["length"] > self._get_max_length()) | self.encoder.find_invalid_rows(
                split.tokens
            )
            self.splits[name] = split.filter(~is_invalid, count_as_skipped=False)
        negative_count = self.statistics["train_negatives"] = len(self.splits["train"]) - match_count
        self.log_messages.append(f"Sampled {negative_count:,} negatives for {match_count:,} matching pairs.")

    def _score_with_teacher(self, teacher: Teacher, held_out: Split | None) -> None:
        """Replaces the training split with one that has the new pairs, and `teacher`'s scores where it had none."""
        train, metadata = self.splits["train"], self.splits["train"].rows.metadata
        pairs = LabelledPairs(train.rows.source, skipped=train.skipped_count, label_map=metadata.label_map)
        pairs.extend(train.rows.iter_items(train.indices))
        if count := self.args.teacher.new_pairs:
            tokenizer, embeddings = self.encoder.tokenizer, self.initial.model.esim.embeddings.weight.detach()
            new_pairs = generate_augmented_pairs(
                pairs.pairs, tokenizer, embeddings, count, self.args.training.shuffling_seed
            )
            new_pairs = [
                new_pairs[index] for index in find_indices_within_limit(tokenizer, new_pairs, self._get_max_length())
            ]
            if held_out and new_pairs:
                keys = combine_hashes(*np.array([list(map(hash_sentence, pair)) for pair in new_pairs], np.uint64).T)
                new_pairs = [new_pairs[index] for index in np.flatnonzero(~np.isin(keys, held_out.get_pair_keys()))]
            pairs.add_unlabelled(new_pairs)
        self.statistics["train_new_pairs"] = len(pairs.pairs) - len(train)
        probabilities = compute_teacher_probabilities(pairs, self.task, teacher, self.args.training)
        items = (
            item._replace(
                teacher_scores=dict(zip(self.task.names, scores.tolist(), strict=True)) if scores.any() else None
            )
            for item, scores in zip(pairs.iter_items(), probabilities, strict=True)
        )
        train = self._encode_split(Split.from_table(RowTable.from_items(items, pairs)))
        self.splits["train"] = train.filter(train.find_labelled_rows(self.task) | probabilities.any(1))
        if not len(self.splits["train"]):
            raise InputError(f"No row of {pairs.source} has a label or is short enough for the teacher.")

    def _create_dataset(self, split: Split, *, is_training: bool) -> PairDataset:
        tokens, metadata = split.tokens, split.rows.metadata
        targets = Targets(split.encode_labels(self.task), split.rows.label_ids)
        if is_training and metadata.teacher_labels:
            source = split.rows.update_file_name(metadata.teacher_location)
            targets.teacher_scores = tokens["teacher_scores"]
            targets.score_indices = np.argsort(get_class_ids(metadata.teacher_labels, self.task, source))
        encoded = tokens.to_encoded_pairs(with_heights=split.count_rows(tokens["parse_status"] == VALID_PARSE) > 0)
        return PairDataset(
            encoded, targets, self.initial.tokenizer.pad_token_id, split.indices, tokens["sentence_lengths"].T
        )

    def _count_classes(self) -> np.ndarray | None:
        if self.task.is_regression:
            return None
        classes, counts = self.splits["train"].encode_labels(self.task), self.splits["train"].count_label_ids()
        has_class = classes != IGNORE_INDEX
        return np.bincount(classes[has_class], counts[has_class], len(self.task.names)).astype(np.int64)

    def _record_row_counts(self) -> None:
        data, train = self.args.data, self.splits["train"]
        self.statistics |= {"train_samples": train.count_rows(), "train_skipped": train.skipped_count}
        if train.rows.metadata.teacher_labels:
            count = self.statistics["train_teacher_scored"] = train.count_rows(train.find_scored_rows())
            new_count = train.count_rows(~train.find_labelled_rows(self.task)) if data.augmented_dir else 0
            self.statistics.setdefault("train_new_pairs", new_count)
            self.log_messages.append(f"Distilling: {count:,} rows have a teacher's scores.")
        reason = "without an agreed label or text" + ", or too long" * bool(data.skip_longer_than or data.augmented_dir)
        for name, split in self.splits.items():
            repeats = f" ({len(split):,} in an epoch)" * (len(split) != split.count_rows())
            self.log_messages.append(
                f"{name}: {split.count_rows():,} rows{repeats}; dropped {split.skipped_count:,} {reason}"
            )
