"""Sequences of different lengths, stored as the rows of one `[rows, size]` matrix."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from .matmul import round_up_to_bucket


def gather_rows(tensor: Tensor, indices: Tensor) -> Tensor:
    """`tensor[indices]`, with a faster forward and backward pass."""
    if indices.dim() == 1:
        return tensor.index_select(0, indices)
    return tensor.index_select(0, indices.flatten()).view(*indices.shape, *tensor.shape[1:])


def lengths_to_mask(lengths: Tensor) -> Tensor:
    """`[len(lengths), max(lengths)]`, true in the first `lengths[i]` columns of row `i`."""
    return torch.arange(lengths.max().item(), device=lengths.device) < lengths[:, None]


@dataclass
class PackedSequences:
    """Sequence `i` occupies `lengths[i]` rows of a packed matrix, starting at row `offsets[i]`.

    The matrix may also have padding rows. Each is a copy of a real token's row, and no output depends on it.
    """

    offsets: Tensor  # [sequences]
    lengths: Tensor  # [sequences]
    max_length: int  # an upper bound of `lengths`
    sequence_ids: Tensor  # [rows], the sequence of each row
    positions: Tensor  # [rows], the position of each row in its sequence

    @staticmethod
    def from_lengths(lengths: Tensor, offset: int = 0) -> "PackedSequences":
        """Sequences that start at row `offset`, with no padding rows."""
        mask = lengths_to_mask(lengths)
        sequence_ids, positions = mask.nonzero().unbind(1)
        return PackedSequences(offset + lengths.cumsum(0) - lengths, lengths, mask.shape[1], sequence_ids, positions)

    def pad_to_bucket_size(self, offset: int = 0) -> "PackedSequences":
        """Appends padding rows until the matrix, with the `offset` rows before these sequences, has a bucket size."""
        row_count = offset + self.positions.shape[0]
        padding = (0, round_up_to_bucket(row_count) - row_count)
        return replace(self, sequence_ids=F.pad(self.sequence_ids, padding), positions=F.pad(self.positions, padding))

    def concatenate(self, other: "PackedSequences") -> "PackedSequences":
        return PackedSequences(
            offsets=torch.cat([self.offsets, other.offsets]),
            lengths=torch.cat([self.lengths, other.lengths]),
            max_length=torch.sym_max(self.max_length, other.max_length),
            sequence_ids=torch.cat([self.sequence_ids, other.sequence_ids + self.lengths.shape[0]]),
            positions=torch.cat([self.positions, other.positions]),
        )

    @cached_property
    def steps(self) -> Tensor:
        return torch.arange(self.max_length, device=self.lengths.device)

    @cached_property
    def mask(self) -> Tensor:
        """`[sequences, max_length]`, true at real tokens."""
        return self.steps < self.lengths[:, None]

    @cached_property
    def reverse_positions(self) -> Tensor:
        """`[rows]`, the position of each row counted from the end of its sequence."""
        return self.broadcast(self.lengths - 1) - self.positions

    @cached_property
    def _pad_indices(self) -> Tensor:
        return self.offsets[:, None] + torch.minimum(self.steps, self.lengths[:, None] - 1)

    def broadcast(self, values: Tensor) -> Tensor:
        """`[sequences, ...]` to `[rows, ...]`: each row gets the value of its sequence."""
        return gather_rows(values, self.sequence_ids)

    def select(self, states: Tensor) -> Tensor:
        """The rows of these sequences, from a packed matrix that may also hold other sequences."""
        return gather_rows(states, self.broadcast(self.offsets) + self.positions)

    def pad(self, states: Tensor) -> Tensor:
        """`[rows, ...]` to `[sequences, max_length, ...]`. The padding repeats each sequence's last token."""
        return gather_rows(states, self._pad_indices)

    def unpad(self, padded: Tensor) -> Tensor:
        """`[sequences, max_length, ...]` to `[rows, ...]`."""
        return gather_rows(padded.flatten(0, 1), self.sequence_ids * self.max_length + self.positions)

    def pool_mean_max(self, states: Tensor) -> Tensor:
        """`[rows, size]` to `[sequences, 2 * size]`: the mean and the maximum over real tokens."""
        padded = self.pad(states)
        mean = _compute_weighted_sum(padded, self.mask.to(states.dtype) / self.lengths[:, None].to(states.dtype))
        # The padding repeats a real token, so the maximum needs no mask.
        return torch.cat([mean, padded.amax(1)], dim=1)

    def pool_sum(self, states: Tensor) -> Tensor:
        """`[rows, size]` to `[sequences, size]`: the sum over real tokens."""
        return _compute_weighted_sum(self.pad(states), self.mask.to(states.dtype))


@dataclass
class PaddedSequences(PackedSequences):
    """Each sequence occupies `max_length` rows, so no shape depends on `lengths`, and `pad` and `unpad` are views.

    A padding row has the position of its sequence's last token, so a layer that gathers by position repeats that token.
    """

    offset: int

    @classmethod
    def from_max_length(cls, lengths: Tensor, max_length: int, offset: int = 0) -> "PaddedSequences":
        row_indices = torch.arange(lengths.shape[0] * max_length, device=lengths.device)
        sequence_ids = row_indices // max_length
        positions = torch.minimum(row_indices % max_length, lengths[sequence_ids] - 1)
        offsets = offset + max_length * torch.arange(lengths.shape[0], device=lengths.device)
        return cls(offsets, lengths, max_length, sequence_ids, positions, offset)

    def pad(self, states: Tensor) -> Tensor:
        states = states.narrow(0, self.offset, self.positions.shape[0])
        return states.unflatten(0, (self.lengths.shape[0], self.max_length))

    def unpad(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1)

    def concatenate(self, other: PackedSequences) -> "PaddedSides":
        return PaddedSides(**vars(super().concatenate(other)), max_lengths=(self.max_length, other.max_length))


@dataclass
class PaddedSides(PackedSequences):
    """The premises followed by as many hypotheses, with each side padded to its entry of `max_lengths`."""

    max_lengths: tuple[int, int]


def _compute_weighted_sum(padded: Tensor, weights: Tensor) -> Tensor:
    with torch.autocast(padded.device.type, enabled=False):
        return (weights[:, None] @ padded).squeeze(1)
