"""A small parser that predicts the height of each split (Shen et al., *Straight to the Tree*, 2018)."""

import torch
from torch import Tensor, nn

from .bilstm import BiLSTM
from .layers import Dropout, apply_linear
from .packed_batch import PackedBatch
from .packed_sequences import PackedSequences, gather_rows

MAX_DROPOUT = 0.1
# A typical number of splits per sentence. It scales a sentence's parser loss to about a pair's classification loss.
LOSS_NORMALIZER = 10


class TreeParser(nn.Module):
    """`score` is initialized to zero, so an untrained parser predicts equal heights, which give balanced trees."""

    def __init__(self, input_size: int, hidden_size: int, dropout: float) -> None:
        super().__init__()
        self.lower = BiLSTM(input_size, hidden_size)
        self.upper = BiLSTM(2 * hidden_size, hidden_size)
        self.dropout = Dropout(min(dropout, MAX_DROPOUT))
        self.dense = nn.Linear(4 * hidden_size, hidden_size)
        self.score = nn.Parameter(torch.empty(hidden_size))

    def forward(self, embeddings: Tensor, batch: PackedBatch, gold_heights: Tensor) -> tuple[Tensor, Tensor]:
        """Returns `gold_heights` with predictions in its all-zero rows, and the loss on its other rows."""
        heights, has_gold = gold_heights.float(), gold_heights.any(1)
        if not has_gold.all():
            with torch.no_grad():
                predicted = self._predict_heights(embeddings, batch, ~has_gold)
            heights[~has_gold, : predicted.shape[1]] = predicted
        if has_gold.any():
            return heights, _compute_loss(self._predict_heights(embeddings, batch, has_gold), gold_heights[has_gold])
        # Distributed training requires a gradient for every parameter. An nn.DataParallel replica lists none.
        return heights, 0 * torch.stack([weight.flatten()[0] for weight in (self.score, *self.parameters())]).sum()

    def _predict_heights(self, embeddings: Tensor, batch: PackedBatch, is_selected: Tensor) -> Tensor:
        subset = PackedSequences.from_lengths(batch.sequences.lengths[is_selected]).pad_to_bucket_size()
        row_indices = subset.broadcast(batch.sequences.offsets[is_selected]) + subset.positions
        token_ids = None if batch.token_ids is None else gather_rows(batch.token_ids, row_indices)
        states = self.lower(self.dropout(gather_rows(embeddings, row_indices)), subset, token_ids)
        states = self.dropout(self.upper(self.dropout(states), subset))
        split_states = apply_linear(self.dense, torch.cat([states, states.roll(-1, 0)], dim=1)).relu()
        return subset.pad((split_states.float() * self.score.float()).sum(1))


def _compute_loss(predicted: Tensor, gold_heights: Tensor) -> Tensor:
    """The sum, over the gold inner nodes, of the cross-entropy of the node's split among the splits in its span.

    Every split with the node's height counts as correct. Such ties occur between the sub-words of a word.
    """
    gold_heights = gold_heights[:, : predicted.shape[1]]
    sequence_ids, positions = gold_heights.nonzero().unbind(1)
    node_heights, heights = gold_heights[sequence_ids, positions, None], gather_rows(gold_heights, sequence_ids)
    scores = gather_rows(predicted, sequence_ids)
    is_boundary = (heights > node_heights) | (heights == 0)
    segment_ids = is_boundary.cumsum(1)
    is_in_span = (segment_ids == segment_ids.gather(1, positions[:, None])) & ~is_boundary
    log_partition = scores.where(is_in_span, -torch.inf).logsumexp(1)
    gold_score = scores.where(is_in_span & (heights == node_heights), -torch.inf).logsumexp(1)
    return (log_partition - gold_score).sum() / LOSS_NORMALIZER
