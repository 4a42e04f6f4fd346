"""`config.word_shortcut`: a skip connection from the embeddings to the alignment and the projection.

It is not in the paper. With it, the alignment runs on `[encoded; embeddings]` instead of `encoded`.
"""

import torch
from torch import Tensor, nn

# Multiplies the learned weight of the cosine, so that optimizer steps change it fast enough. Checkpoints depend on it.
COSINE_SCALE = 5.0


class WordShortcutScores(nn.Module):
    """Scores `[encoded; embeddings]` states: the dot product of `encoded` plus a weighted cosine of `embeddings`."""

    def __init__(self, encoded_size: int) -> None:
        super().__init__()
        self.encoded_size = encoded_size
        self.weight = nn.Parameter(torch.empty(1))

    def forward(self, premise: Tensor, hypothesis: Tensor) -> Tensor:
        sizes = [self.encoded_size, premise.shape[2] - self.encoded_size]
        premise, premise_embeddings = premise.split(sizes, dim=2)
        hypothesis, hypothesis_embeddings = hypothesis.split(sizes, dim=2)
        norms = premise_embeddings.norm(dim=2)[:, :, None] * hypothesis_embeddings.norm(dim=2)[:, None]
        scores, embedding_scores = premise @ hypothesis.mT, premise_embeddings @ hypothesis_embeddings.mT
        return scores + COSINE_SCALE * self.weight * embedding_scores / norms.clamp(min=1e-4)


def split_shortcut_features(aligned: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
    """From aligned `[encoded; embeddings]` states to the aligned `encoded` part and the shortcut layer's input."""
    aligned, aligned_embeddings = aligned.split([aligned.shape[1] - embeddings.shape[1], embeddings.shape[1]], dim=1)
    return aligned, torch.cat([embeddings, aligned_embeddings, embeddings * aligned_embeddings], dim=1)
