"""ESIM model configuration."""

import copy
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

# The zero-shot pipeline relies on this order.
NLI_LABELS = ("entailment", "neutral", "contradiction")
CHOICES = {
    "variant": ("sequential", "tree", "hybrid"),
    "encoder_type": ("lstm", "feedforward"),
    "composer_type": ("lstm", "feedforward"),
    "pooling": ("mean_max", "sum"),
}
TREE_FIXED_VALUES = {"encoder_type": "lstm", "composer_type": "lstm", "word_shortcut": False}
# The fields in which the submodels of a hybrid may differ.
SUBMODEL_FIELDS = (
    "embedding_size",
    "hidden_size",
    "share_encoder",
    "pooling",
    "difference_and_product",
    "premise_attention",
    "hypothesis_attention",
)


@strict
class ESIMConfig(PreTrainedConfig):
    """The defaults are those of *Enhanced LSTM for Natural Language Inference* (Chen et al., 2017).

    Args:
        vocab_size: Number of embeddings.
        embedding_size: Dimension of the embeddings.
        hidden_size: Dimension of each LSTM direction, of the projection and of the classifier's hidden layer.
        variant: `"sequential"` has BiLSTMs, `"tree"` has Tree-LSTMs, and `"hybrid"` averages one of each.
        share_encoder: Whether premise and hypothesis use the same encoder.
        parser_size: Hidden size of the BiLSTMs that predict a tree model's trees. With 0, trees are balanced.
        encoder_type: `"feedforward"` replaces the encoding BiLSTM with a ReLU layer.
        composer_type: `"feedforward"` replaces the composing BiLSTM with a ReLU layer.
        pooling: `"sum"` pools each sentence by its sum instead of its mean and maximum.
        difference_and_product: Whether the projection's input includes `encoded - aligned` and `encoded * aligned`.
        premise_attention: Whether the premise's tokens attend to the hypothesis. If not, they align with zeros.
        hypothesis_attention: Whether the hypothesis's tokens attend to the premise. If not, they align with zeros.
        word_shortcut: Not in the paper. A sequential model also aligns by the cosine of two embeddings, and
            adds each embedding and its aligned embedding to the projection's input.
        temperature: The logits are divided by it. Training fits it, to calibrate probabilities or to scale a score.
        tree_fields: For a hybrid, the fields in which the tree submodel differs from the sequential one.
        dropout: Dropout probability after the embeddings, after the projection and before each layer of the classifier.
        initializer_range: Standard deviation of new linear layers and embeddings.
        max_pair_length: Maximum number of tokens in a pair. The alignment's memory grows quadratically with it.
        pad_token_id: Marks the padding when no `attention_mask` is given.
        sep_token_id: Splits a row that has no second segment. `None` means the last token of the row.

    Example:
        >>> from modeling_esim import ESIMConfig
        >>> config = ESIMConfig(hidden_size=64, id2label={0: "different", 1: "same"})
        >>> config.label2id
        {'different': 0, 'same': 1}
    """

    model_type = "esim"

    vocab_size: int = 42394
    embedding_size: int = 300
    hidden_size: int = 300
    variant: str = "sequential"
    share_encoder: bool = True
    parser_size: int = 96
    encoder_type: str = "lstm"
    composer_type: str = "lstm"
    pooling: str = "mean_max"
    difference_and_product: bool = True
    premise_attention: bool = True
    hypothesis_attention: bool = True
    word_shortcut: bool = False
    temperature: float | int = 1.0
    tree_fields: dict[str, Any] | None = None
    dropout: float | int = 0.5
    initializer_range: float | int = 0.01
    max_pair_length: int = 8192
    pad_token_id: int | None = 0
    sep_token_id: int | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.id2label is None and kwargs.get("num_labels", len(NLI_LABELS)) == len(NLI_LABELS):
            label2id = self.label2id or {label: index for index, label in enumerate(NLI_LABELS)}
            self.id2label = {int(index): label for label, index in label2id.items()}
        super().__post_init__(**kwargs)
        if self.label2id is None and self.id2label is not None:
            self.label2id = {label: int(index) for index, label in self.id2label.items()}

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        """Drops the stored fields that overrides of the labels make stale, unless `kwargs` sets those too."""
        config_dict, id2label = dict(config_dict), kwargs.get("id2label")
        label_count = len(id2label) if id2label else kwargs.get("num_labels")
        if label_count not in (None, len(config_dict.get("id2label") or ())):
            config_dict.pop("problem_type", None)
        if id2label:
            kwargs.setdefault("label2id", {label: int(index) for index, label in id2label.items()})
        return super().from_dict(config_dict, **kwargs)

    def to_diff_dict(self) -> dict[str, Any]:
        """transformers omits two unnamed labels from config.json as its default, but here the default is three."""
        return {**super().to_diff_dict(), "id2label": self.id2label, "label2id": self.label2id}

    def get_submodel_configs(self) -> list["ESIMConfig"]:
        """Returns the configs of a hybrid's sequential and tree submodel, or `[self]` for the other variants."""
        if self.variant != "hybrid":
            return [self]
        sequential, tree = copy.deepcopy(self), copy.deepcopy(self)
        sequential.update({"variant": "sequential", "tree_fields": None})
        tree.update({"variant": "tree", "tree_fields": None, **TREE_FIXED_VALUES, **(self.tree_fields or {})})
        return [sequential, tree]

    def validate_architecture(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is {getattr(self, name)!r}; choose from {', '.join(choices)}.")
        for name, required in TREE_FIXED_VALUES.items():
            if self.variant == "tree" and getattr(self, name) != required:
                raise ValueError(f"{name} is {getattr(self, name)!r}, but a tree model takes only {required!r}.")
        if not self.temperature > 0:
            raise ValueError(f"temperature is {self.temperature}; it must be above 0.")
        if self.tree_fields and (self.variant != "hybrid" or self.tree_fields.keys() - SUBMODEL_FIELDS):
            accepted = f"it requires variant='hybrid' and accepts the keys {', '.join(SUBMODEL_FIELDS)}"
            raise ValueError(f"tree_fields is {self.tree_fields!r} with variant={self.variant!r}; {accepted}.")
        if self.parser_size < 0:
            raise ValueError(f"parser_size is {self.parser_size}; it must be at least 0.")
        for name in ("vocab_size", "embedding_size", "hidden_size", "max_pair_length"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} is {getattr(self, name)}; it must be at least 1.")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout is {self.dropout}; it must be at least 0 and below 1.")
