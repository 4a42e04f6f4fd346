"""Binary trees over the tokens of sentences, built from the height of each split."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .matmul import round_up_to_bucket
from .packed_batch import PackedBatch
from .packed_sequences import PackedSequences, gather_rows


@dataclass
class LevelSchedule:
    """The order in which a Tree-LSTM computes nodes: all leaves, and then the inner nodes by increasing height."""

    batch_sizes: list[int]  # the number of entries in each level, including padding entries that no output depends on
    leaf_indices: Tensor  # [batch_sizes[0]], the row of each leaf entry
    inner_indices: Tensor  # [at least sum(batch_sizes[1:])], the row of each inner entry
    child_indices: Tensor  # [len(inner_indices), 2], the entries of each inner entry's left and right child
    output_indices: Tensor  # [rows], the entry of each row


@dataclass
class PackedTrees(PackedSequences):
    """Sequences of tree nodes in in-order: a leaf, the inner node that splits after it, the next leaf, and so on."""

    token_rows: Tensor  # [rows], a leaf's row in the packed tokens; for an inner node, that of the preceding leaf
    heights: Tensor  # [rows], 0 for a leaf, and otherwise 1 + the maximum height of the children
    child_offsets: Tensor  # [rows, 2], the rows of the left and right child, relative to the node's row
    span_offsets: Tensor  # [rows, 2], the rows of the subtree's first and last leaf, relative to the node's row
    root_rows: Tensor  # [sequences]

    @classmethod
    def from_split_heights(
        cls, tokens: PackedSequences, heights: Tensor, offset: int = 0, *, pad_to_bucket_size: bool = False
    ) -> "PackedTrees":
        """`heights` is `[sequences, max_length or more]`, for the split after each token. The highest is the root.

        Trees exclude [CLS] and [SEP], except that an empty sentence has [SEP] as its only leaf.
        """
        nodes = PackedSequences.from_lengths(2 * (tokens.lengths - 2).clamp(min=1) - 1, offset)
        if pad_to_bucket_size:
            nodes = nodes.pad_to_bucket_size(offset)
        token_positions = nodes.positions // 2 + 1
        splits = (nodes.positions % 2).nonzero()[:, 0]
        # Ties are broken by the lowest set bit of the position, so equal heights give a balanced tree.
        splits = splits[(token_positions[splits] & -token_positions[splits]).argsort(stable=True)]
        splits = splits[heights[nodes.sequence_ids[splits], token_positions[splits]].argsort(stable=True)]

        row_count, device = len(token_positions), token_positions.device
        node_fields = torch.tensor(_merge_subtrees(splits.tolist(), row_count), device=device)
        relative_rows = node_fields[2:].T - torch.arange(row_count, device=device)[:, None]
        return cls(
            **vars(nodes),
            token_rows=nodes.broadcast(tokens.offsets) + token_positions,
            heights=node_fields[0],
            child_offsets=relative_rows[:, :2],
            span_offsets=relative_rows[:, 2:],
            root_rows=gather_rows(node_fields[1], nodes.offsets - offset) + offset,
        )

    def concatenate(self, other: PackedSequences) -> "PackedTrees":
        names = ("token_rows", "heights", "child_offsets", "span_offsets", "root_rows")
        fields: dict[str, Any] = {name: torch.cat([getattr(self, name), getattr(other, name)]) for name in names}
        return PackedTrees(**vars(super().concatenate(other)) | fields)

    def select_roots(self, states: Tensor) -> Tensor:
        return gather_rows(states, self.root_rows)

    @cached_property
    def schedule(self) -> LevelSchedule:
        node_counts = self.heights.bincount()
        batch_sizes = [round_up_to_bucket(count) for count in node_counts.tolist()]
        padding = node_counts.new_tensor(batch_sizes) - node_counts
        entries = self.heights.argsort(stable=True).argsort() + gather_rows(padding.cumsum(0) - padding, self.heights)
        rows = entries.new_zeros(batch_sizes[0] + round_up_to_bucket(max(sum(batch_sizes[1:]), 1)))
        rows = rows.scatter(0, entries, torch.arange(len(entries), device=rows.device))
        leaf_rows, inner_rows = rows.tensor_split(batch_sizes[:1])
        child_rows = inner_rows[:, None] + gather_rows(self.child_offsets, inner_rows)
        return LevelSchedule(batch_sizes, leaf_rows, inner_rows, gather_rows(entries, child_rows), entries)


def _merge_subtrees(splits: list[int], node_count: int) -> list[list[int]]:
    """Merges the two subtrees that are adjacent to each of `splits`, in order.

    Returns six lists with an item for each node: its height, the root of the largest subtree whose first or last leaf
    it is, its left and right child, and its first and last leaf.
    """
    heights = [0] * node_count
    subtree_roots, left_children, right_children, first_leaves, last_leaves = (
        list(range(node_count)) for _ in range(5)
    )
    for node in splits:
        left = left_children[node] = subtree_roots[node - 1]
        right = right_children[node] = subtree_roots[node + 1]
        first = first_leaves[node] = first_leaves[left]
        last = last_leaves[node] = last_leaves[right]
        subtree_roots[first] = subtree_roots[last] = node
        heights[node] = max(heights[left], heights[right]) + 1
    return [heights, subtree_roots, left_children, right_children, first_leaves, last_leaves]


def pack_split_heights(batch: PackedBatch) -> Tensor:
    """`batch.split_heights` as `[sequences, max_length]`, with zeros except between two leaves of a sentence."""
    sequences = batch.sequences
    if batch.split_heights is None:
        return torch.zeros_like(sequences.mask, dtype=torch.long)
    is_split = (sequences.steps > 0) & (sequences.steps < sequences.lengths[:, None] - 2)
    return sequences.pad(batch.pack(batch.split_heights)) * is_split


class TreeBatch(PackedBatch):
    """A packed batch whose rows are tree nodes. `heights` has a row for each of `tokens.sequences`."""

    sides: tuple[PackedTrees, PackedTrees]
    sequences: PackedTrees

    def __init__(self, tokens: PackedBatch, heights: Tensor) -> None:
        super().__init__(tokens.batch_indices, tokens.token_indices, tokens.premise_lengths, tokens.hypothesis_lengths)
        side_heights = heights.chunk(2)
        premises = PackedTrees.from_split_heights(tokens.sides[0], side_heights[0])
        offset = len(premises.positions)
        hypotheses = PackedTrees.from_split_heights(tokens.sides[1], side_heights[1], offset, pad_to_bucket_size=True)
        self.tokens, self.sides = tokens, (premises, hypotheses)

    def unpack(self, states: Tensor) -> Tensor:
        """Each token gets the state of its leaf. [CLS] and [SEP] get zeros."""
        tokens, nodes = self.tokens.sequences, self.sequences
        positions = 2 * (tokens.positions - 1)
        is_leaf = (positions >= 0) & (positions < tokens.broadcast(nodes.lengths))
        leaf_states = gather_rows(states, (tokens.broadcast(nodes.offsets) + positions) * is_leaf)
        return self.tokens.unpack(leaf_states * is_leaf[:, None])

    def unpack_attention(self, weights: Tensor, query_side: int) -> Tensor:
        """Keeps the queries that are leaves, and divides the weight of each key evenly among the tokens of its span."""
        nodes, key_side = self.sequences, 1 - query_side
        weights = (weights * self.sides[query_side].mask[..., None])[:, ::2]
        weights = F.pad(weights, (0, 0, 1, self.tokens.sides[query_side].max_length - weights.shape[1] - 1))
        first, last = self.sides[key_side].pad((nodes.positions[:, None] + nodes.span_offsets) // 2 + 1).chunk(2, dim=2)
        positions = self.tokens.sides[key_side].steps
        node_to_token = ((first <= positions) & (positions <= last)) / (last - first + 1).double()
        return self.tokens.unpack_attention(weights @ node_to_token.to(weights.dtype), query_side)

    def unpack_split_heights(self) -> Tensor:
        """`[pairs, length]`. In in-order, the split after a leaf is the next row."""
        return self.unpack(self.sequences.heights.roll(-1)[:, None])[..., 0]
