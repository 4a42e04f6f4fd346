"""The order in which a BiLSTM processes the tokens of many sequences, so that it computes little or no padding."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from .matmul import round_up_to_bucket
from .packed_sequences import PackedSequences, PaddedSides, gather_rows, lengths_to_mask


@dataclass
class StepSchedule:
    """Time step `t` has one entry for token `t` of each sequence longer than `t`, longest sequence first.

    The backward direction counts `t` from each sequence's end, so both directions have the same `batch_sizes`.
    """

    batch_sizes: Tensor  # [steps], the number of entries in each time step
    input_indices: Tensor  # [2, entries], for each direction the row of each entry, by time step; may end in padding
    output_indices: Tensor  # [rows, 2], the index of each row's forward and backward state among the 2 * entries

    @classmethod
    def from_sequences(
        cls, sequences: PackedSequences, token_ids: Tensor | None, round_up: Callable[[Tensor], Tensor]
    ) -> "StepSchedule":
        """With `token_ids`, duplicate sequences are scheduled once. `round_up` pads the batch sizes."""
        order, ranks = _sort_and_deduplicate(sequences, token_ids)
        offsets, lengths = gather_rows(sequences.offsets, order), gather_rows(sequences.lengths, order)
        batch_sizes = round_up(lengths_to_mask(lengths).sum(0))
        steps, entry_ranks = lengths_to_mask(batch_sizes).nonzero().unbind(1)
        # Padding entries added by `round_up` are clamped to a valid sequence index; their outputs are never gathered.
        entry_ranks = entry_ranks.clamp(max=lengths.shape[0] - 1)
        first, last = gather_rows(offsets, entry_ranks), gather_rows(offsets + lengths - 1, entry_ranks)
        input_indices = torch.stack([torch.minimum(first + steps, last), torch.maximum(last - steps, first)])
        input_indices = F.pad(input_indices, (0, round_up_to_bucket(steps.shape[0]) - steps.shape[0]))

        step_offsets, row_ranks = batch_sizes.cumsum(0) - batch_sizes, sequences.broadcast(ranks)
        forward = gather_rows(step_offsets, sequences.positions) + row_ranks
        backward = gather_rows(step_offsets, sequences.reverse_positions) + row_ranks
        return cls(batch_sizes, input_indices, torch.stack([forward, backward + input_indices.shape[1]], dim=1))

    @classmethod
    def from_max_lengths(cls, sequences: PackedSequences) -> "StepSchedule":
        """Pads every sequence to the maximum length of its side, which requires no host synchronization."""
        count, max_length, last = len(sequences.lengths), sequences.max_length, sequences.lengths - 1
        max_lengths = sequences.max_lengths if isinstance(sequences, PaddedSides) else (max_length, max_length)
        # After `shared_steps`, only the longer side remains. `shift` moves that side to the front of each step.
        shared_steps, pair_count = min(max_lengths), count // 2
        shift = pair_count if max_lengths[0] < max_lengths[1] else 0
        steps = sequences.steps[:, None]
        rows = sequences.offsets + torch.stack([torch.minimum(steps, last), (last - steps).clamp(min=0)])
        shared_rows, remaining_rows = rows.roll(shift, 2).tensor_split([shared_steps], dim=1)
        input_indices = torch.cat([shared_rows.flatten(1), remaining_rows[..., :pair_count].flatten(1)], dim=1)

        row_steps = torch.stack([sequences.positions, sequences.reverse_positions], dim=1)
        output_indices = row_steps * count - (row_steps - shared_steps).clamp(min=0) * pair_count
        output_indices += (sequences.sequence_ids[:, None] + shift) % count
        output_indices[:, 1] += input_indices.shape[1]
        batch_sizes = torch.tensor([count] * shared_steps + [pair_count] * (max_length - shared_steps))
        return cls(batch_sizes, input_indices, output_indices)


def round_to_two_sizes(batch_sizes: Tensor) -> Tensor:
    """Rounds up to the two sizes that add the least padding, for a kernel that is called once per batch size."""
    steps = torch.arange(len(batch_sizes))
    split_index = ((batch_sizes[0] - batch_sizes) * (len(batch_sizes) - steps)).argmax()
    return torch.where(steps < split_index, batch_sizes[0], batch_sizes[split_index])


def round_to_bucket_sizes(batch_sizes: Tensor) -> Tensor:
    """With fewer distinct sizes, oneDNN compiles fewer kernels."""
    return torch.tensor([round_up_to_bucket(size) for size in batch_sizes.tolist()])


def _sort_and_deduplicate(sequences: PackedSequences, token_ids: Tensor | None) -> tuple[Tensor, Tensor]:
    """Returns the indices of the distinct sequences, longest first, and each sequence's index in that order."""
    if token_ids is None:
        order = sequences.lengths.argsort(descending=True)
        return order, order.argsort()
    keys = torch.cat([sequences.lengths[:, None], sequences.pad(token_ids)], dim=1)
    # The checksum only makes duplicates adjacent. Neighbors are then compared in full, so a collision is harmless.
    checksum = (keys * (torch.arange(1, sequences.max_length + 2) ** 2 * 40503 % 65521)).sum(1) % 2**31
    order = (sequences.lengths * 2**31 + checksum).argsort(descending=True)
    keys = gather_rows(keys, order)
    is_first = torch.cat([torch.ones(1, dtype=torch.bool), (keys[1:] != keys[:-1]).any(1)])
    return gather_rows(order, is_first.nonzero()[:, 0]), gather_rows(is_first.long().cumsum(0) - 1, order.argsort())
