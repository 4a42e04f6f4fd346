"""The training program's arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from transformers import TrainingArguments

from ..formats.options import ReadOptions, option
from ..hub.publishing import HubTarget
from ..model_names import resolve_model_name
from ..vocabulary.vocabulary import VocabularyOptions

Flags = Mapping[str, Any]


@dataclass
class DataArguments(ReadOptions):
    train_file: list[str] | None = option(None, "Files of labelled pairs: CSV, TSV, JSON Lines, JSON, Parquet or xlsx.")
    validation_file: list[str] | None = option(None, "Files for choosing the best checkpoint (default: held-out rows).")
    test_file: list[str] | None = option(None, "Files that are scored once, after training.")
    dataset_name: str | None = option(
        None, "A data set on the Hub or in a directory, for the splits that have no file."
    )
    dataset_config_name: str | None = option(None, "The data set's configuration.")
    train_split: list[str] | None = option(None, "The data set's splits to train on (default: train).")
    validation_split: list[str] | None = option(
        None, "The data set's splits for choosing the best checkpoint (default: validation, validation_matched or dev)."
    )
    test_split: list[str] | None = option(
        None, "The data set's splits to score after training (default with --do_predict: test)."
    )
    augmented_dir: list[str] | None = option(None, "Outputs of esim augment, to train on instead of --train_file.")
    kind_weights: list[str] | None = option(
        None, "How often an epoch repeats each kind of pair in --augmented_dir, as in labelled=3."
    )
    num_negatives: int | None = option(
        None, "Train a ranker on a file of matching pairs, with this many sampled non-matching pairs for each row."
    )
    max_train_samples: int | None = option(None, "Use only this many training rows, from the start of the data.")
    skip_longer_than: int | None = option(None, "Skip and count the rows with more tokens than this.")


@dataclass
class ModelArguments(VocabularyOptions):
    model_name_or_path: str | None = field(
        default=None,
        metadata={
            "aliases": ["--model"],
            "help": "An ESIM checkpoint to fine-tune: a directory, a Hub id or bundled (default: bundled for English "
            "text, unless --embeddings or an architecture flag asks for a new model).",
        },
    )
    embeddings: str | None = option(
        None, "Train a new model, with word vectors from: random, a vector file, OWNER/REPO/FILE, or a model's name."
    )
    problem_type: str | None = option(
        None,
        "single_label_classification or regression. By default, labels with fractions are scores.",
    )
    separate_submodels: bool = option(
        False, "With --variant hybrid, train the sequential and the tree model in separate runs, and then join them."
    )
    calibrate: bool = option(True, "Whether to fit the probabilities' temperature on the validation rows.")
    save_dtype: Literal["float32", "float16"] = option("float32", "Precision on disk. Either loads as float32.")

    def __post_init__(self) -> None:
        self.model_name_or_path = self.model_name_or_path and resolve_model_name(self.model_name_or_path)
        self.embeddings = self.embeddings and resolve_model_name(self.embeddings)


@dataclass
class TeacherArguments:
    teacher: str | None = option(None, "A pair classifier that scores the rows which have no teacher_scores.")
    teacher_weight: float = option(0.9, "The teacher's share of the loss. 0 ignores a teacher_scores column.")
    teacher_temperature: float = option(2.0, "Softens the teacher's and the model's probabilities in that loss.")
    new_pairs: int | None = option(
        None, "Generate this many more pairs from the training rows, for the teacher to score."
    )

    def __post_init__(self) -> None:
        self.teacher = self.teacher and resolve_model_name(self.teacher)


@dataclass
class ConfigArguments:
    """Fields of ESIMConfig. None leaves the value to the config, or to the checkpoint that is being fine-tuned."""

    variant: str | None = option(None, "The architecture: sequential (default), tree or hybrid.")
    embedding_size: int | None = option(None, "Size of a word vector (default: that of the vector file, or 300).")
    hidden_size: int | None = option(None, "Hidden size of each LSTM direction (default: 300).")
    share_encoder: bool = option(None, "Whether both sentences have the same encoder (default: true).")
    parser_size: int | None = option(
        None, "Hidden size of the parser (default: 96, or 0 if no training row has a parse)."
    )
    encoder_type: str | None = option(None, "The layer that encodes each sentence: lstm (default) or feedforward.")
    composer_type: str | None = option(None, "The layer after the alignment: lstm (default) or feedforward.")
    pooling: str | None = option(None, "How token vectors are pooled: mean_max (default) or sum.")
    difference_and_product: bool = option(
        None, "Whether the projection also gets the difference and product of aligned vectors (default: true)."
    )
    premise_attention: bool = option(None, "Whether the premise attends to the hypothesis (default: true).")
    hypothesis_attention: bool = option(None, "Whether the hypothesis attends to the premise (default: true).")
    word_shortcut: bool = option(
        None, "Whether word vectors have a skip connection around the encoder (default: false)."
    )
    dropout: float | None = option(None, "Dropout rate (default: the checkpoint's, or 0.5 for a new model).")
    initializer_range: float | None = option(None, "Standard deviation of new linear layers (default: 0.01).")
    max_pair_length: int | None = option(None, "The maximum number of tokens in a pair (default: 8192).")

    def get_overrides(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass
class CardArguments:
    license: str = option("unknown", "The model's licence, as the Hub names it, such as apache-2.0.")
    language: list[str] | None = option(None, "The model's languages, such as en.")
    card_datasets: list[str] | None = option(None, "The Hub ids of the data sets that the files came from.")
    widget_examples: list[str] | None = option(None, "Examples for the card, each as 'premise [SEP] hypothesis'.")

    def __post_init__(self) -> None:
        if not all(premise and hypothesis for premise, hypothesis in self.get_example_pairs()):
            raise ValueError(
                f"Each of --widget_examples must be 'premise [SEP] hypothesis', got {self.widget_examples}."
            )

    def get_example_pairs(self) -> list[tuple[str, str]]:
        parts = (text.partition("[SEP]") for text in self.widget_examples or ())
        return [(premise.strip(), hypothesis.strip()) for premise, _, hypothesis in parts]


@dataclass
class ESIMTrainingArguments(TrainingArguments):
    embedding_optim: Literal["rowwise", "dense"] = option(
        "rowwise", "rowwise updates only the word vectors that a batch uses. dense treats them like any other weight."
    )
    embedding_learning_rate: float | None = option(
        None, "The word vectors' learning rate (default: learning_rate, times 3 if rowwise)."
    )
    max_halvings: int | None = option(
        None,
        "The paper's schedule: after an evaluation below the best, restore the best weights and halve the "
        "learning rate. Training ends at this many halvings.",
    )
    balance_classes: bool = option(
        None, "Whether to give rare classes more weight and choose the checkpoint by macro_f1 (default: if skewed)."
    )
    early_stopping_patience: int | None = option(
        None,
        "Stop after this many evaluations in a row that improve neither the metric nor the validation loss. 0 never "
        "stops early (default: a quarter of the epochs, at least 2; 0 with --num_train_epochs or --max_steps).",
    )
    max_tokens_per_pass: int | None = option(
        None,
        "A batch with more tokens than this, padding included, runs in several passes whose gradients add up. Lower "
        "it if memory runs out (default: 512 times the batch size).",
    )
    cuda_graphs: bool = option(False, "Whether a sequential model on one GPU replays its steps from CUDA graphs.")
    overwrite_output_dir: bool = option(False, "Replace the model and the checkpoints in output_dir.")

    def __post_init__(self) -> None:
        # Left unset, these depend on the task, which is not known yet. TrainingArguments would fill them in.
        metric, greater_is_better = self.metric_for_best_model, self.greater_is_better
        super().__post_init__()
        self.metric_for_best_model, self.greater_is_better = metric and metric.removeprefix("eval_"), greater_is_better
        if ".." in self.output_directory.parts:  # after a directory that does not exist yet, it hides existing files
            self.output_dir = str(self.output_directory.resolve())

    @property
    def output_directory(self) -> Path:
        return Path(str(self.output_dir))

    @property
    def needs_best_checkpoint(self) -> bool:
        return self.load_best_model_at_end or bool(self.max_halvings)

    @property
    def n_gpu(self) -> int:
        """With more than one, Trainer would use nn.DataParallel and multiply the batch size."""
        return min(super().n_gpu, 1)

    @property
    def shuffling_seed(self) -> int:
        return self.seed if self.data_seed is None else self.data_seed


@dataclass
class Arguments:
    data: DataArguments
    model: ModelArguments
    teacher: TeacherArguments
    config: ConfigArguments
    card: CardArguments
    training: ESIMTrainingArguments
    destination: HubTarget | None = None  # where to publish the model

    def get_flags(self) -> Flags:
        """The current value of every flag by its name, and `process_count`."""
        groups = (self.data, self.model, self.teacher, self.config, self.card, self.training)
        flags = {name: value for group in groups for name, value in vars(group).items()}
        return {**flags, "process_count": self.training.world_size}
