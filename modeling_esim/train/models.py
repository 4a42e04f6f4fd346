"""The model that a run starts from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from ..constants import PRETRAINED
from ..data.encoding import Pair, truncate_characters
from ..data.label_hints import format_label_map
from ..data.labels import get_label_key
from ..data.tasks import Task
from ..errors import InputError
from ..formats.numbers import parse_number
from ..loading import get_label_names, load_esim
from ..model.configuration_esim import ESIMConfig
from ..model.modeling_esim import ESIMClassificationHead, ESIMForSequenceClassification
from ..vocabulary.embeddings import load_embeddings
from ..vocabulary.tokenizer import UNK, build_pair_tokenizer
from ..vocabulary.vocabulary import VocabularyOptions, build_tokenizer, extend_vocabulary
from .arguments import ConfigArguments, ModelArguments
from .cache import derive_cache_key, load_cache_entry
from .splits import Split

# These do not change the shapes of the weights.
ADJUSTABLE_FIELDS = ("dropout", "initializer_range", "max_pair_length")
# Text counts as English if this share of its words, in a sample of the rows, are in the bundled vocabulary.
MIN_ENGLISH_WORD_SHARE = 0.7
SAMPLE_ROW_COUNT, SAMPLE_TOKEN_COUNT = 1000, 50

LogFunction = Callable[[str], None]


@dataclass
class InitialModel:
    model: ESIMForSequenceClassification
    tokenizer: PreTrainedTokenizerFast
    pretrained_token_ids: np.ndarray
    vocabulary_options: VocabularyOptions

    def extend_vocabulary(self, pairs: Iterable[Pair]) -> int:
        """Adds tokens, with new vectors, for the words that would be the unknown token. Returns their number."""
        old_size = len(self.tokenizer)
        self.tokenizer = extend_vocabulary(self.tokenizer, pairs, self.vocabulary_options)
        if (size := len(self.tokenizer)) > old_size:
            deviation = self.model.esim.embeddings.weight.std().item()
            self.model.resize_token_embeddings(max(size, self.model.config.vocab_size), mean_resizing=False)
            torch.nn.init.normal_(self.model.esim.embeddings.weight.detach()[old_size:], std=deviation)
        return size - old_size

    def compute_embedding_coverage(self, ids: np.ndarray) -> float:
        """The share of `ids` that have a pretrained vector, without [CLS] and [SEP]."""
        counts = np.bincount(ids, minlength=len(self.tokenizer))
        counts[[self.tokenizer.cls_token_id, self.tokenizer.sep_token_id]] = 0
        known_ids = self.pretrained_token_ids[self.pretrained_token_ids != self.tokenizer.unk_token_id]
        return float(counts[known_ids].sum() / max(counts.sum(), 1))


def is_bundled_model(name: str | None) -> bool:
    """Also true for the bundled model of another installation or clone."""
    return name is not None and Path(name).resolve().parts[-2:] == Path(PRETRAINED).parts[-2:]


def specifies_model(model_args: ModelArguments, config_args: ConfigArguments) -> bool:
    """Whether a flag names a checkpoint, or describes a model or a vocabulary to build."""
    has_architecture = bool(config_args.get_overrides().keys() - ADJUSTABLE_FIELDS)
    return has_architecture or not model_args.lowercase or bool(model_args.model_name_or_path or model_args.embeddings)


def is_english(split: Split) -> bool:
    """The bundled tokenizer splits other languages into pieces, or into characters that it has no training for."""
    tokenizer = Tokenizer.from_file(str(Path(PRETRAINED, "tokenizer.json")))
    pairs = truncate_characters(list(split.rows.iter_pairs(split.sample_indices(SAMPLE_ROW_COUNT))), SAMPLE_TOKEN_COUNT)
    texts = map(tokenizer.normalizer.normalize_str, chain.from_iterable(pairs))
    words = [word for text in texts for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text) if word.isalpha()]
    known_count = sum(word.isascii() and tokenizer.token_to_id(word) is not None for word in words)
    return known_count > MIN_ENGLISH_WORD_SHARE * len(words)


def create_model(model_args: ModelArguments, config_args: ConfigArguments, train: Split, task: Task) -> InitialModel:
    def build_cached_tokenizer(pairs: Iterable[Pair], options: VocabularyOptions) -> PreTrainedTokenizerFast:
        values = [getattr(options, option.name) for option in fields(VocabularyOptions)]
        return load_cache_entry(
            derive_cache_key(train.rows.key, "tokenizer", values),
            lambda directory: build_tokenizer(pairs, options).backend_tokenizer.save(str(directory / "tokenizer.json")),
            lambda directory: build_pair_tokenizer(Tokenizer.from_file(str(directory / "tokenizer.json")), UNK),
        )

    source, pairs = model_args.embeddings or "random", train.rows.iter_pairs()
    embeddings = load_embeddings(source, pairs, config_args.embedding_size, model_args, build_cached_tokenizer)
    tokenizer = embeddings.tokenizer
    config_fields = {
        **config_args.get_overrides(),
        "vocab_size": len(tokenizer),
        "embedding_size": embeddings.vectors.shape[1],
        "pad_token_id": tokenizer.pad_token_id,
        "sep_token_id": tokenizer.sep_token_id,
    }
    if config_args.variant in ("tree", "hybrid") and not train.rows.has_parses:
        config_fields.setdefault("parser_size", 0)
    model = ESIMForSequenceClassification(ESIMConfig(**config_fields, id2label=dict(enumerate(task.names))))
    with torch.no_grad():
        vectors = torch.from_numpy(embeddings.vectors).float()
        model.esim.embeddings.weight[embeddings.token_ids] = vectors.repeat(1, len(model.config.get_submodel_configs()))
    _set_task(model, task, train)
    return InitialModel(model, tokenizer, embeddings.token_ids[: embeddings.pretrained_count], model_args)


def load_initial_model(model_args: ModelArguments, config_args: ConfigArguments) -> InitialModel:
    name, overrides = str(model_args.model_name_or_path), config_args.get_overrides()
    if model_args.embeddings:
        raise InputError("A checkpoint has its own word vectors. Pass --model or --embeddings, not both.")
    adjusted = {field: overrides[field] for field in ADJUSTABLE_FIELDS if field in overrides}
    model, tokenizer = load_esim(name, "To start from its word vectors, pass it as --embeddings.", **adjusted)
    for field, value in overrides.items():
        if (actual := getattr(model.config, field)) != value:
            raise InputError(f"--{field} is {value}, but {name} has {field} {actual}, which fine-tuning cannot change.")
    return InitialModel(model, tokenizer, np.arange(len(tokenizer)), model_args)


def adapt_classification_head(
    model: ESIMForSequenceClassification, task: Task, train: Split, log: LogFunction, *, is_default: bool
) -> Task:
    """Keeps a checkpoint's last layer if it fits `task`, or replaces it. Returns the task of the model's head.

    With `is_default`, the user has not named the checkpoint, so any labels but exactly its own get a new head.
    """
    config, keys, labels = model.config, set(map(get_label_key, task.names)), train.summarize_labels()
    old_task = Task(get_label_names(config), config.problem_type == "regression")
    if task.is_regression and old_task.is_regression and _matches_target_scale(model, _get_scores(train, task)):
        return old_task
    if not task.is_regression and config.problem_type in (None, "single_label_classification"):
        old_keys, has_unique_names = old_task.get_class_ids().keys(), len(set(old_task.names)) == len(old_task.names)
        if has_unique_names and (keys == old_keys if is_default else keys <= old_keys):
            config.temperature = 1.0
            return old_task
        are_numbers = [all(parse_number(name) is not None for name in names) for names in (task.names, old_task.names)]
        if are_numbers == [True, False] and len(keys) == len(old_task.names) and not labels.renamed and not is_default:
            keep_flag = format_label_map(labels, {task.names[0]: task.names[0]})
            hint = f"{old_task.format_hint(labels)} (or {keep_flag} to train a new head on the numbers)."
            raise InputError(f"The labels are numbers, but the model's are not. {hint}")
    log(f"Replaced the head for {', '.join(old_task.names)} with a new one for {', '.join(task.names)}.")
    for head in [module for module in model.modules() if isinstance(module, ESIMClassificationHead)]:
        head.out_proj = type(head.out_proj)(head.out_proj.in_features, len(task.names))
        model._init_weights(head.out_proj)
    _set_task(model, task, train)
    return task


def _get_scores(split: Split, task: Task) -> np.ndarray:
    if not len(split := split.filter(split.find_labelled_rows(task))):
        raise InputError(f"{split.rows.source} has no row with two sentences and a label.")
    return split.encode_labels(task)[split.rows.label_ids[split.indices]]


def _matches_target_scale(model: ESIMForSequenceClassification, scores: np.ndarray) -> bool:
    """Whether a regression head has about the mean and spread of `scores`, as `_set_task` would give a new one."""
    bias = next(weight for name, weight in model.named_parameters() if name.endswith("out_proj.bias"))
    scaled = scores * model.config.temperature
    return len(bias) == 1 and 0.5 < scaled.std() < 2 and abs(scaled.mean() - bias.item()) < 1


def _set_task(model: ESIMForSequenceClassification, task: Task, train: Split) -> None:
    config, model.num_labels = model.config, len(task.names)
    config.id2label = dict(enumerate(task.names))
    config.label2id = {name: index for index, name in enumerate(task.names)}
    config.problem_type, config.temperature = "regression" if task.is_regression else "single_label_classification", 1.0
    if task.is_regression:  # the head then works with a deviation of 1 around the mean, whatever the scores' scale
        scores = _get_scores(train, task).astype(float)
        config.temperature = 1 / (float(scores.std()) or 1)
        for name, weight in model.named_parameters():
            if name.endswith("out_proj.bias"):
                torch.nn.init.constant_(weight, scores.mean() * config.temperature)
