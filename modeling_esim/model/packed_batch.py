"""Converts between BERT's padded batch and the packed batch on which the layers run.

    padded, [batch, length, size]:   [CLS] a b [SEP] x [SEP]
                                     [CLS] c [SEP] y [SEP] [PAD]
    packed, [rows, size]:            [CLS] a b [SEP]  [CLS] c [SEP]  [CLS] x [SEP]  [CLS] y [SEP]

A packed matrix holds all premises and then all hypotheses, so one call of a layer processes both sides.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn

from .layers import is_unmodified
from .matmul import is_exporting
from .packed_sequences import PackedSequences, PaddedSequences, gather_rows

if TYPE_CHECKING:
    from .configuration_esim import ESIMConfig

MISSING_HYPOTHESIS_MESSAGE = (
    "ESIM compares two sentences, but a row holds only one. Call tokenizer(premise, hypothesis), give a pipeline "
    '{"text": premise, "text_pair": hypothesis}, or write the one string "premise[SEP]hypothesis". '
    "Truncation can remove the [SEP] of such a string, and SHAP masks it if it has spaces around it."
)
# This many padding tokens cost about as much in alignment and pooling as one more pass through the model.
MIN_PADDING_SAVED_PER_SPLIT = 4096


@dataclass
class PackedBatch:
    """The location of each sentence in the padded inputs and in a packed matrix."""

    batch_indices: Tensor  # [pairs], the index of each pair in the padded inputs
    token_indices: Tensor  # [pairs, length], the columns of each pair's real tokens, followed by those of its padding
    premise_lengths: Tensor  # [pairs], including [CLS] and [SEP]
    hypothesis_lengths: Tensor  # [pairs], including [SEP] and a copy of [CLS]; less than 2 without a hypothesis
    input_ids: Tensor | None = None  # [batch, length], set only if equal ids have equal embeddings
    split_heights: Tensor | None = None  # [batch, length], the gold parses
    max_lengths: Sequence[int] | None = None  # upper bounds of both lengths, if the host knows them
    has_static_shapes: bool = False  # whether each side is padded to its bound, so that no tensor's values are read

    @classmethod
    def from_inputs(
        cls,
        config: "ESIMConfig",
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        split_heights: Tensor | None = None,
        max_sentence_lengths: Sequence[int] | None = None,
        *,
        embedding_layer: nn.Module,
        training: bool = False,
    ) -> "PackedBatch":
        """Validates the arguments of `ESIMModel.forward` and locates the sentences."""
        if input_ids is not None and inputs_embeds is None:
            mask = input_ids != (-1 if config.pad_token_id is None else config.pad_token_id)
        elif inputs_embeds is not None and input_ids is None:
            if token_type_ids is None:
                raise ValueError("inputs_embeds requires token_type_ids to locate the hypothesis, got None.")
            mask = torch.ones_like(token_type_ids, dtype=torch.bool)
        else:
            raise ValueError("You must specify exactly one of input_ids or inputs_embeds")
        if attention_mask is not None:
            mask = attention_mask.bool()
        if split_heights is not None and split_heights.shape != mask.shape:
            shapes = f"{list(split_heights.shape)}, expected the inputs' {list(mask.shape)}"
            raise ValueError(f"split_heights has the shape {shapes}. Pad it with zeros on the same side.")

        batch = cls.find_segments(mask, token_type_ids, input_ids, config.sep_token_id)
        batch.split_heights, batch.max_lengths = split_heights, max_sentence_lengths
        batch.has_static_shapes = not mask.is_cpu or is_exporting()
        if not is_unmodified(embedding_layer, nn.Embedding):
            batch.input_ids = None  # a hook or a subclass may give equal ids different embeddings
        synchronize = (mask.is_cpu or mask.is_mps or not training) and not is_exporting()
        batch._validate(config.max_pair_length, synchronize=synchronize)
        if synchronize:
            batch.max_lengths = torch.stack([batch.premise_lengths, batch.hypothesis_lengths]).amax(1).tolist()
        return batch

    @classmethod
    def find_segments(
        cls, mask: Tensor, token_type_ids: Tensor | None, input_ids: Tensor | None, sep_token_id: int | None
    ) -> "PackedBatch":
        """Splits each row by `token_type_ids` or, if the row has no second segment, after its first separator."""
        is_token = mask.long()
        cumulative_count = is_token.cumsum(1)
        lengths = cumulative_count[:, -1]
        columns = torch.arange(mask.shape[1], device=mask.device).expand_as(mask)
        ranks = torch.where(mask, cumulative_count - 1, lengths[:, None] + columns - cumulative_count)
        token_indices = torch.zeros_like(ranks).scatter(1, ranks, columns)

        second_lengths = torch.zeros_like(lengths)
        if token_type_ids is not None:
            second_lengths = (is_token * (token_type_ids != 0)).sum(1)
        if input_ids is not None:
            last_indices = token_indices.gather(1, (lengths[:, None] - 1).clamp(min=0))
            separator = input_ids.gather(1, last_indices) if sep_token_id is None else sep_token_id
            first_lengths = torch.where(mask & (input_ids == separator), cumulative_count, lengths[:, None]).amin(1)
            second_lengths = torch.where(second_lengths > 0, second_lengths, lengths - first_lengths)
        batch_indices = torch.arange(mask.shape[0], device=mask.device)
        return cls(batch_indices, token_indices, lengths - second_lengths, second_lengths + 1, input_ids)

    @property
    def is_pair(self) -> Tensor:
        return (self.premise_lengths > 0) & (self.hypothesis_lengths > 1)

    def _validate(self, max_length: int, *, synchronize: bool) -> None:
        """Raises `ValueError` if a row has no hypothesis or is too long. Without `synchronize`, the device asserts."""
        is_within_limit = (self.premise_lengths + self.hypothesis_lengths).max() - 1 <= max_length
        hint = f"Tokenize with truncation=True, max_length={max_length}."
        checks = [
            (self.is_pair.all(), MISSING_HYPOTHESIS_MESSAGE),
            (is_within_limit, f"A pair has more than {max_length} tokens (config.max_pair_length). {hint}"),
        ]
        if (bounds := self.max_lengths) is not None:
            is_within_bounds = (self.premise_lengths <= bounds[0]) & (self.hypothesis_lengths <= bounds[1])
            checks.append((is_within_bounds.all(), f"A sentence is longer than max_sentence_lengths={list(bounds)}."))
        for condition, message in checks:
            if not synchronize:
                torch._assert_async(condition, message)
            elif not condition:
                raise ValueError(message)

    def to_sub_batches(self) -> list["PackedBatch"]:
        """Splits off pairs so long that the others would be mostly padding in alignment and pooling."""
        if self.has_static_shapes:
            return [self]
        lengths = torch.stack([self.premise_lengths, self.hypothesis_lengths])
        order = lengths.sum(0).argsort(stable=True)
        padded_lengths = lengths[:, order].cummax(1).values.sum(0)
        # Entry n - 1 is the padding saved by running the n shortest pairs separately.
        padding_saved = torch.arange(1, len(order) + 1) * (padded_lengths[-1] - padded_lengths)
        if padding_saved.max() < MIN_PADDING_SAVED_PER_SPLIT:
            return [self]
        short_indices, long_indices = order.tensor_split([int(padding_saved.argmax()) + 1])
        return [self._select_pairs(long_indices), *self._select_pairs(short_indices).to_sub_batches()]

    def _select_pairs(self, indices: Tensor) -> "PackedBatch":
        names = ("batch_indices", "token_indices", "premise_lengths", "hypothesis_lengths")
        return replace(self, **{name: getattr(self, name)[indices] for name in names})

    @cached_property
    def sides(self) -> Sequence[PackedSequences]:
        """The premises and the hypotheses."""
        if self.has_static_shapes:
            pair_count, length = self.token_indices.shape
            premise_bound, hypothesis_bound = self.max_lengths or (length, length)
            return (
                PaddedSequences.from_max_length(self.premise_lengths, premise_bound),
                PaddedSequences.from_max_length(self.hypothesis_lengths, hypothesis_bound, pair_count * premise_bound),
            )
        premises = PackedSequences.from_lengths(self.premise_lengths)
        offset = premises.positions.shape[0]
        return premises, PackedSequences.from_lengths(self.hypothesis_lengths, offset).pad_to_bucket_size(offset)

    @cached_property
    def sequences(self) -> PackedSequences:
        """The premises followed by the hypotheses."""
        return self.sides[0].concatenate(self.sides[1])

    @cached_property
    def token_ids(self) -> Tensor | None:
        """`[rows]`, or None if the ids do not determine the embeddings."""
        return None if self.input_ids is None else self.pack(self.input_ids)

    @cached_property
    def _pair_indices(self) -> Tensor:
        return torch.cat([side.sequence_ids for side in self.sides])

    @cached_property
    def _columns(self) -> Tensor:
        """`[rows]`, each row's column in the padded inputs. Both sentences begin with the pair's one [CLS]."""
        premises, hypotheses = self.sides
        hypothesis_ranks = hypotheses.broadcast(premises.lengths) + hypotheses.positions - 1
        ranks = torch.cat([premises.positions, torch.where(hypotheses.positions > 0, hypothesis_ranks, 0)])
        return gather_rows(self.token_indices.flatten(), self._pair_indices * self.token_indices.shape[1] + ranks)

    def pack(self, inputs: Tensor) -> Tensor:
        """`[batch, length, ...]` to `[rows, ...]`."""
        flat_indices = gather_rows(self.batch_indices, self._pair_indices) * inputs.shape[1] + self._columns
        return gather_rows(inputs.flatten(0, 1), flat_indices)

    def unpack(self, states: Tensor) -> Tensor:
        """`[rows, size]` to `[pairs, length, size]`, with zeros at padding. [CLS] gets the premise's row."""
        premises, hypotheses = self.sides
        ranks = self.token_indices.argsort(1)
        positions = ranks - premises.lengths[:, None] + 1  # in the hypothesis, where positive
        indices = torch.where(positions > 0, hypotheses.offsets[:, None] + positions, premises.offsets[:, None] + ranks)
        is_token = positions < hypotheses.lengths[:, None]
        return gather_rows(states, indices * is_token) * is_token[..., None]

    def unpack_attention(self, weights: Tensor, query_side: int) -> Tensor:
        """`[pairs, queries, keys]` to `[pairs, 1, length, length]`. `query_side` is an index into `sides`."""
        queries, keys = self.sides[query_side], self.sides[1 - query_side]
        pair_count, length = self.token_indices.shape
        flat_indices = queries.pad(self._columns)[:, :, None] * length + keys.pad(self._columns)[:, None]
        weights = (weights * queries.mask[..., None]).flatten(1)
        unpacked = weights.new_zeros(pair_count, length**2).scatter_add(1, flat_indices.flatten(1), weights)
        return unpacked.view(pair_count, 1, length, length)


class PackedOutput(NamedTuple):
    """The output of a sequential or a tree model on one packed batch."""

    tokens: PackedBatch  # describes the rows of `embeddings`
    nodes: PackedBatch  # describes the rows of `encoded` and `composed`: the tokens, or a tree model's nodes
    embeddings: Tensor
    encoded: Tensor
    attentions: tuple[Tensor, Tensor]
    composed: Tensor
    pooled: Tensor
    parser_loss: Tensor | None  # summed over the sentences

    def unpack_hidden_state(self, layer_index: int) -> Tensor:
        batch = self.nodes if layer_index else self.tokens
        return batch.unpack((self.embeddings, self.encoded, self.composed)[layer_index])

    def unpack_attention(self, query_side: int) -> Tensor:
        return self.nodes.unpack_attention(self.attentions[query_side], query_side)


def merge_outputs(
    outputs: Sequence[Sequence[PackedOutput]], get_tensor: Callable[[PackedOutput], Tensor], dim: int = -1
) -> Tensor:
    """Concatenates the submodels of `outputs[sub_batch][submodel]` along `dim`, and restores the order of the pairs."""
    tensors = [torch.cat([get_tensor(output) for output in submodel_outputs], dim) for submodel_outputs in outputs]
    if len(tensors) == 1:
        return tensors[0]
    batch_indices = torch.cat([submodel_outputs[0].tokens.batch_indices for submodel_outputs in outputs])
    return gather_rows(torch.cat(tensors), batch_indices.argsort())
