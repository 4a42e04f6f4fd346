"""PyTorch ESIM model, from *Enhanced LSTM for Natural Language Inference* (Chen et al., 2017).

Start at `ESIMModel._forward_packed`, which has the paper's steps in order: encode, align, compose and pool.
`ESIMClassificationHead` follows it. The layers run on packed matrices, with a row for each token of each sentence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutputWithPooling, SequenceClassifierOutput
from transformers.utils import can_return_tuple

from .bilstm import BiLSTM
from .configuration_esim import ESIMConfig
from .layers import Dropout, apply_enhanced_projection, apply_linear
from .matmul import align_parameters, is_exporting
from .packed_batch import PackedBatch, PackedOutput, merge_outputs
from .packed_sequences import PackedSequences
from .scan import scan_bilstm  # noqa: F401 (transformers before 5.9 copies only the files that this one imports)
from .schedule import StepSchedule  # noqa: F401
from .shortcut import WordShortcutScores, split_shortcut_features
from .tree_lstm import TreeLSTM
from .tree_parser import TreeParser
from .trees import TreeBatch, pack_split_heights

AUTO_MAP = {
    "AutoConfig": "configuration_esim.ESIMConfig",
    "AutoModel": "modeling_esim.ESIMModel",
    "AutoModelForSequenceClassification": "modeling_esim.ESIMForSequenceClassification",
}


def get_state_size(config: ESIMConfig) -> int:
    return config.hidden_size * (1 if config.variant == "tree" else 2)


def get_pooler_output_size(config: ESIMConfig) -> int:
    vectors_per_sentence = (2 if config.pooling == "mean_max" else 1) + (config.variant == "tree")
    return 2 * vectors_per_sentence * get_state_size(config)


def build_sequence_layer(config: ESIMConfig, *, is_encoder: bool) -> nn.Module:
    """The encoder's or the composer's layer: a BiLSTM, a Tree-LSTM, or the linear layer of an ablation."""
    input_size = config.embedding_size if is_encoder else config.hidden_size
    if config.variant == "tree":
        return TreeLSTM(input_size, config.hidden_size, has_token_inputs=is_encoder)
    if (config.encoder_type if is_encoder else config.composer_type) == "feedforward":
        return nn.Linear(input_size, get_state_size(config))
    return BiLSTM(input_size, config.hidden_size)


def apply_sequence_layer(
    layer: Any, layer_type: str, inputs: Tensor, sequences: PackedSequences, token_ids: Tensor | None = None
) -> Tensor:
    """Calls a layer from `build_sequence_layer`. `layer_type` is `config.encoder_type` or `config.composer_type`."""
    if layer_type == "feedforward":
        return apply_linear(layer, sequences.select(inputs)).relu()
    return layer(inputs, sequences, token_ids)


class ESIMEncoder(nn.Module):
    """Encodes each token in the context of its sentence."""

    def __init__(self, config: ESIMConfig) -> None:
        super().__init__()
        self.encoder_type = config.encoder_type
        self.lstm = build_sequence_layer(config, is_encoder=True)
        self.hypothesis_lstm = None if config.share_encoder else build_sequence_layer(config, is_encoder=True)

    def forward(self, embeddings: Tensor, batch: PackedBatch) -> Tensor:
        def encode(layer: nn.Module, sequences: PackedSequences) -> Tensor:
            return apply_sequence_layer(layer, self.encoder_type, embeddings, sequences, batch.token_ids)

        if self.hypothesis_lstm is None:
            return encode(self.lstm, batch.sequences)
        premises, hypotheses = batch.sides
        return torch.cat([encode(self.lstm, premises), encode(self.hypothesis_lstm, hypotheses)])


class ESIMAlignment(nn.Module):
    """Gives each token the attention-weighted mean of the other sentence's tokens."""

    def __init__(self, config: ESIMConfig) -> None:
        super().__init__()
        self.premise_attention, self.hypothesis_attention = config.premise_attention, config.hypothesis_attention
        self.scores = WordShortcutScores(get_state_size(config)) if config.word_shortcut else None

    def forward(self, encoded: Tensor, embeddings: Tensor, batch: PackedBatch) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        premises, hypotheses = batch.sides
        states = encoded if self.scores is None else torch.cat([encoded, embeddings], dim=1)
        with torch.autocast(states.device.type, enabled=False):  # unscaled scores are too large for 16 bits
            premise, hypothesis = premises.pad(states), hypotheses.pad(states)  # [pairs, max_length, size]
            scores = premise @ hypothesis.mT if self.scores is None else self.scores(premise, hypothesis)
            to_hypothesis = torch.where(hypotheses.mask[:, None], scores, -torch.inf).softmax(-1)
            to_premise = torch.where(premises.mask[:, None], scores.mT, -torch.inf).softmax(-1)
            if not self.premise_attention:
                to_hypothesis = torch.zeros_like(to_hypothesis)
            if not self.hypothesis_attention:
                to_premise = torch.zeros_like(to_premise)
            aligned = [premises.unpad(to_hypothesis @ hypothesis), hypotheses.unpad(to_premise @ premise)]
        return torch.cat(aligned), (to_hypothesis, to_premise)


class ESIMPooler(nn.Module):
    """Concatenates the mean and maximum of each sentence. A tree model puts the states of both roots first."""

    def __init__(self, config: ESIMConfig) -> None:
        super().__init__()
        self.pooling = config.pooling

    def forward(self, composed: Tensor, batch: PackedBatch) -> Tensor:
        pool = PackedSequences.pool_mean_max if self.pooling == "mean_max" else PackedSequences.pool_sum
        pooled = [pool(side, composed) for side in batch.sides]
        roots = [side.select_roots(composed) for side in batch.sides] if isinstance(batch, TreeBatch) else []
        return torch.cat([*roots, *pooled], dim=1)


@dataclass
class ESIMModelOutput(BaseModelOutputWithPooling):
    split_heights: Tensor | None = None
    parser_loss: Tensor | None = None


class ESIMPreTrainedModel(PreTrainedModel):
    """Initializes the weights, saves the code with a checkpoint, and rejects a checkpoint with missing weights."""

    config: ESIMConfig
    base_model_prefix = "esim"
    # The loss is a mean. Otherwise Trainer would scale it by the accumulation steps and the number of processes.
    accepts_loss_kwargs = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # `_auto_class` makes `save_pretrained` copy the class's source file, so a user's subclass must not inherit it.
        if "_auto_class" not in vars(cls):
            cls._auto_class = None

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, BiLSTM | TreeLSTM):
            size = module.hidden_size
            for weight, input_size in ((module.weight_ih, module.input_size), (module.weight_hh, size)):
                if getattr(weight, "_is_hf_initialized", False):
                    continue  # loaded from a checkpoint
                values = torch.empty(weight.shape)
                for gate in values.flatten(0, -2).split(size):
                    for block in gate.split(input_size, dim=1):  # in a Tree-LSTM, one for each child
                        block.copy_(nn.init.orthogonal_(torch.empty(size, input_size)))
                init.copy_(weight, values)
            init.zeros_(module.bias)
        if isinstance(module, TreeLSTM) and module.inner_node_embedding is not None:
            init.normal_(module.inner_node_embedding, std=self.config.initializer_range)
        if isinstance(module, WordShortcutScores):
            init.ones_(module.weight)
        if isinstance(module, TreeParser):
            init.zeros_(module.score)
            init.kaiming_normal_(module.dense.weight)

    @classmethod
    def from_pretrained(cls, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """Like `PreTrainedModel.from_pretrained`, but only the classifier, as a unit, may be missing."""
        model, loading_info = cast(Any, super().from_pretrained(*args, output_loading_info=True, **kwargs))
        missing_keys = set(loading_info["missing_keys"])
        head_keys = {key for key in model.state_dict() if key.startswith("classifier.")}
        if missing_keys and missing_keys != head_keys and not kwargs.get("ignore_mismatched_sizes"):
            cause = f"{min(missing_keys)} is missing"
            raise ValueError(f"The weights in {model.name_or_path} do not fit the config: {cause}.")
        new_keys = missing_keys | {key for key, *_ in loading_info["mismatched_keys"]}
        if new_keys & head_keys:  # the stored temperature was fitted to the replaced weights
            model.config.temperature = kwargs.get("temperature", 1.0)
            if model.config.num_labels == 1 and model.config.problem_type == "single_label_classification":
                model.config.problem_type = None
        align_parameters(model)
        return (model, loading_info) if output_loading_info else model

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        if self._auto_class:  # transformers would list only the saved class in `auto_map`
            self.config.auto_map = {**getattr(self.config, "auto_map", {}), **AUTO_MAP}
        super().save_pretrained(*args, **kwargs)


class ESIMModel(ESIMPreTrainedModel):
    """ESIM up to the pooled vector. It takes BERT's inputs for `[CLS] premise [SEP] hypothesis [SEP]`.

    Args:
        config: The architecture. The weights are new; `from_pretrained` loads trained ones.
        add_embeddings: Whether the model has an embedding layer. The submodels of a hybrid use their parent's.

    Example:
        >>> from modeling_esim import ESIMConfig, ESIMModel
        >>> ESIMModel(ESIMConfig(vocab_size=100, embedding_size=16, hidden_size=8)).get_input_embeddings()
        Embedding(100, 16, padding_idx=0)
    """

    _auto_class: Any = "AutoModel"
    _input_embed_layer = "embeddings"

    def __init__(self, config: ESIMConfig, add_embeddings: bool = True) -> None:
        super().__init__(config)
        config.validate_architecture()  # from_pretrained sets its overrides without validating them
        submodel_configs = config.get_submodel_configs()
        if add_embeddings:  # a hybrid concatenates its submodels' embeddings in one matrix
            embedding_size = sum(submodel.embedding_size for submodel in submodel_configs)
            self.embeddings = nn.Embedding(config.vocab_size, embedding_size, padding_idx=config.pad_token_id)
        if config.variant == "hybrid":
            self.sequential, self.tree = (ESIMModel(submodel, add_embeddings=False) for submodel in submodel_configs)
        else:
            is_tree = config.variant == "tree"
            projection_size = (4 if config.difference_and_product else 2) * get_state_size(config)
            has_parser = is_tree and config.parser_size > 0
            self.parser = TreeParser(config.embedding_size, config.parser_size, config.dropout) if has_parser else None
            self.dropout = Dropout(config.dropout)
            self.encoder = ESIMEncoder(config)
            self.alignment = ESIMAlignment(config)
            self.projection = nn.Linear(projection_size, config.hidden_size)
            self.shortcut = nn.Linear(3 * config.embedding_size, config.hidden_size) if config.word_shortcut else None
            self.projection_dropout = Dropout(0 if is_tree else config.dropout)
            self.composer = build_sequence_layer(config, is_encoder=False)
            self.pooler = ESIMPooler(config)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        output_last_hidden_state: bool = True,
        split_heights: Tensor | None = None,
        output_split_heights: bool = False,
        max_sentence_lengths: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> ESIMModelOutput:
        """Encodes, aligns, composes and pools a batch of pairs.

        Args:
            input_ids: `[batch, length]`, padded on either side.
            attention_mask: `[batch, length]`, 0 at padding. By default, `config.pad_token_id` marks the padding.
            token_type_ids: `[batch, length]`, 1 in the hypothesis. By default, the first separator ends the premise.
            inputs_embeds: `[batch, length, embedding_size]`, instead of `input_ids`. Requires `token_type_ids`.
            output_attentions: Whether to return `attentions`. Defaults to the config's value.
            output_hidden_states: Whether to return `hidden_states`. Defaults to the config's value.
            output_last_hidden_state: Whether to return `last_hidden_state`.
            split_heights: Parses for a tree model: the height of the split after each token, or 0 where not given.
            output_split_heights: Whether to return `split_heights`.
            max_sentence_lengths: Upper bounds for the token counts of a premise and of a hypothesis, each with `[CLS]`
                and `[SEP]`. Training on a GPU pads each side to its bound, or without them to the length of the pair.

        Returns:
            An `ESIMModelOutput`, shaped like `input_ids` with zeros at padding. A hybrid concatenates its submodels'.

            last_hidden_state: The composed state of each token; in a tree model, of its leaf.
            pooler_output: The input of the classifier.
            hidden_states: The embeddings, the encoded states and the composed states.
            attentions: Premise to hypothesis and hypothesis to premise, each `[batch, submodels, length, length]`.
                Both sentences begin with `[CLS]`, so its position serves both.
            split_heights: The trees that were used, given or predicted.
            parser_loss: Set if the model has a parser, and gets `split_heights` or is in training mode.

        Example:
            >>> from transformers import AutoModel, AutoTokenizer
            >>> from modeling_esim import PRETRAINED
            >>> inputs = AutoTokenizer.from_pretrained(PRETRAINED)("A dog runs.", "It moves.", return_tensors="pt")
            >>> output = AutoModel.from_pretrained(PRETRAINED)(**inputs, output_attentions=True)
            >>> output.attentions[0].shape
            torch.Size([1, 1, 10, 10])
        """
        if torch.jit.is_tracing():
            raise RuntimeError("torch.jit.trace does not support ESIM. Use `esim export` for ONNX, or torch.export.")
        if is_exporting() and self.config.variant != "sequential":
            raise ValueError(f"variant is {self.config.variant!r}, but torch.export supports only 'sequential'.")
        if output_attentions is None:
            output_attentions = self.config.output_attentions
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states

        batch = PackedBatch.from_inputs(
            self.config,
            input_ids,
            attention_mask,
            token_type_ids,
            inputs_embeds,
            split_heights,
            max_sentence_lengths,
            embedding_layer=self.embeddings,
            training=self.training,
        )
        if inputs_embeds is None:
            inputs_embeds = self.embeddings(input_ids)
        outputs = [self._forward_submodels(inputs_embeds, sub_batch) for sub_batch in batch.to_sub_batches()]

        def get_hidden_state(layer_index: int) -> Tensor:
            return merge_outputs(outputs, lambda output: output.unpack_hidden_state(layer_index))

        def get_attention(query_side: int) -> Tensor:
            return merge_outputs(outputs, lambda output: output.unpack_attention(query_side), dim=1)

        used_heights = parser_loss = None
        tree_outputs = [submodel_outputs[-1:] for submodel_outputs in outputs]  # a hybrid's tree submodel is last
        if output_split_heights and self.config.variant != "sequential":
            used_heights = merge_outputs(tree_outputs, lambda output: cast(Any, output.nodes).unpack_split_heights())
        parser_losses = [output.parser_loss for (output,) in tree_outputs if output.parser_loss is not None]
        if parser_losses and (self.training or split_heights is not None):
            # Sentences without a gold parse count too, so that the mean over devices is the mean over all sentences.
            parser_loss = torch.stack(parser_losses).sum() / (2 * len(batch.batch_indices))
        return ESIMModelOutput(
            last_hidden_state=get_hidden_state(2) if output_last_hidden_state else None,
            pooler_output=merge_outputs(outputs, lambda output: output.pooled),
            hidden_states=tuple(map(get_hidden_state, range(3))) if output_hidden_states else None,
            attentions=tuple(map(get_attention, range(2))) if output_attentions else None,
            split_heights=used_heights,
            parser_loss=parser_loss,
        )

    def _forward_submodels(self, inputs_embeds: Tensor, batch: PackedBatch) -> list[PackedOutput]:
        embeddings, split_index = batch.pack(inputs_embeds), self.config.embedding_size
        if self.config.variant != "hybrid":
            return [self._forward_packed(embeddings, batch)]
        sequential_output = self.sequential._forward_packed(embeddings[:, :split_index], batch)
        return [sequential_output, self.tree._forward_packed(embeddings[:, split_index:], batch)]

    def _build_trees(self, embeddings: Tensor, tokens: PackedBatch) -> tuple[TreeBatch, Tensor | None]:
        """Returns the gold trees, with predicted trees for the other sentences, and the parser's loss."""
        heights, parser_loss = pack_split_heights(tokens), None
        if self.parser is not None:
            heights, parser_loss = self.parser(embeddings, tokens, heights)
        return TreeBatch(tokens, heights), parser_loss

    def _forward_packed(self, embeddings: Tensor, tokens: PackedBatch) -> PackedOutput:
        """The paper's steps. Each matrix has a row for each token, or each tree node, of every sentence."""
        batch, parser_loss = self._build_trees(embeddings, tokens) if self.config.variant == "tree" else (tokens, None)
        # 1. Encode each sentence.
        inputs = self.dropout(embeddings)
        encoded = self.encoder(inputs, batch)
        # 2. Align each token with the other sentence, and compare it with the result.
        aligned, attentions = self.alignment(encoded, inputs, batch)
        enhanced = self.projection_dropout(self._project(encoded, aligned, inputs).relu())
        # 3. Compose the comparisons along each sentence.
        composed = apply_sequence_layer(self.composer, self.config.composer_type, enhanced, batch.sequences)
        # 4. Pool both sentences into one vector.
        pooled = self.pooler(composed, batch)
        return PackedOutput(tokens, batch, embeddings, encoded, attentions, composed, pooled, parser_loss)

    def _project(self, encoded: Tensor, aligned: Tensor, embeddings: Tensor) -> Tensor:
        """Projects `[encoded; aligned; encoded - aligned; encoded * aligned]` to `hidden_size`."""
        if self.shortcut is not None:
            aligned, shortcut_features = split_shortcut_features(aligned, embeddings)
        if self.config.difference_and_product:
            projected = apply_enhanced_projection(self.projection, encoded, aligned)
        else:
            projected = apply_linear(self.projection, torch.cat([encoded, aligned], dim=1))
        return projected if self.shortcut is None else projected + apply_linear(self.shortcut, shortcut_features)


class ESIMClassificationHead(nn.Module):
    def __init__(self, config: ESIMConfig) -> None:
        super().__init__()
        self.dropout = Dropout(config.dropout)
        self.dense = nn.Linear(get_pooler_output_size(config), config.hidden_size)
        self.out_proj = nn.Linear(config.hidden_size, cast(int, config.num_labels))

    def forward(self, pooled: Tensor) -> Tensor:
        # 5. Classify the pooled vector.
        hidden_states = apply_linear(self.dense, self.dropout(pooled)).tanh()
        return apply_linear(self.out_proj, self.dropout(hidden_states))


class ESIMHybridHead(nn.Module):
    def __init__(self, config: ESIMConfig) -> None:
        super().__init__()
        self.sequential, self.tree = map(ESIMClassificationHead, config.get_submodel_configs())

    def forward(self, pooled: Tensor) -> Tensor:
        """Returns the logits of both submodels, `[2, batch, num_labels]`."""
        split_index = self.sequential.dense.in_features
        return torch.stack([self.sequential(pooled[:, :split_index]), self.tree(pooled[:, split_index:])])


def average_ensemble_logits(logits: Tensor, config: ESIMConfig) -> Tensor:
    """`[submodels, batch, num_labels]` to the logits of the mean probabilities, or to the mean regression scores."""
    if config.problem_type == "multi_label_classification":
        return F.logsigmoid(logits).logsumexp(0) - F.logsigmoid(-logits).logsumexp(0)
    if config.problem_type == "regression" or config.num_labels == 1:
        return logits.mean(0)
    return logits.log_softmax(-1).logsumexp(0) - math.log(len(logits))


class ESIMForSequenceClassification(ESIMPreTrainedModel):
    """ESIM with the paper's classifier, for one label, several labels or a score.

    Args:
        config: The architecture and the labels. The weights are new; `from_pretrained` loads trained ones.

    Example:
        >>> from modeling_esim import PRETRAINED, ESIMForSequenceClassification
        >>> ESIMForSequenceClassification.from_pretrained(PRETRAINED).config.id2label
        {0: 'entailment', 1: 'neutral', 2: 'contradiction'}
    """

    _auto_class: Any = "AutoModelForSequenceClassification"

    def __init__(self, config: ESIMConfig) -> None:
        super().__init__(config)
        self.num_labels = config.num_labels
        self.esim = ESIMModel(config)
        self.classifier = ESIMHybridHead(config) if config.variant == "hybrid" else ESIMClassificationHead(config)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        split_heights: Tensor | None = None,
        max_sentence_lengths: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> SequenceClassifierOutput:
        """Classifies a batch of pairs. `ESIMModel.forward` describes the arguments other than `labels`.

        Args:
            labels: `[batch]` class indices or scores, or `[batch, num_labels]` for multi-label classification or
                several scores. If `config.problem_type` is None, the first `labels` set it, as in BERT.

        Returns:
            A `SequenceClassifierOutput`. `logits` is `[batch, num_labels]`, divided by `config.temperature`. `loss` is
            the classification loss, summed over both submodels of a hybrid, plus the parser's loss.

        Example:
            >>> from transformers import AutoModelForSequenceClassification, AutoTokenizer
            >>> from modeling_esim import PRETRAINED
            >>> inputs = AutoTokenizer.from_pretrained(PRETRAINED)("A dog runs.", "It moves.", return_tensors="pt")
            >>> AutoModelForSequenceClassification.from_pretrained(PRETRAINED)(**inputs).logits.shape
            torch.Size([1, 3])
        """
        outputs = self.esim(
            input_ids,
            attention_mask=attention_mask,
            token_type_ids=token_type_ids,
            inputs_embeds=inputs_embeds,
            output_attentions=output_attentions,
            output_hidden_states=output_hidden_states,
            output_last_hidden_state=False,
            split_heights=split_heights,
            max_sentence_lengths=max_sentence_lengths,
            return_dict=True,
        )
        logits, loss, is_hybrid = self.classifier(outputs.pooler_output), None, self.config.variant == "hybrid"
        if labels is not None:
            losses = [
                self.loss_function(labels=labels, pooled_logits=submodel_logits, config=self.config)
                for submodel_logits in (logits if is_hybrid else logits[None]) / self.config.temperature
            ]
            loss = torch.stack(losses if outputs.parser_loss is None else [*losses, outputs.parser_loss]).sum()
        return SequenceClassifierOutput(
            loss=loss,
            logits=self.combine_logits(logits),
            hidden_states=outputs.hidden_states,
            attentions=outputs.attentions,
        )

    def combine_logits(self, logits: Tensor) -> Tensor:
        """From the output of `self.classifier` to the model's logits: a hybrid's average, and the temperature."""
        if self.config.variant == "hybrid":
            logits = average_ensemble_logits(logits, self.config)
        return logits / self.config.temperature
