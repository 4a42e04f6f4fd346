"""Approximate nearest-neighbor search for words and sentences."""

from collections.abc import Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from ..data.encoding import EncodedPairs
from ..model.matmul import onednn_linear

# A query searches one k-means cluster of about this many keys, instead of all keys.
CLUSTER_SIZE = 4000
# A word with this relative frequency has weight 0.5 in a sentence vector (Arora, Liang and Ma, 2017).
SIF_SMOOTHING = 1e-3


def embed_sentences(tokenizer: Tokenizer, sentences: Sequence[str], embeddings: Tensor, counts: np.ndarray) -> Tensor:
    """Returns unit vectors: the mean of each sentence's word vectors, with smooth inverse frequency (SIF) weights."""
    encoded = EncodedPairs.encode(tokenizer, [(sentence, "") for sentence in sentences])
    ids, offsets = torch.from_numpy(encoded.ids), torch.from_numpy(encoded.starts).int()
    weights = torch.from_numpy(SIF_SMOOTHING / (SIF_SMOOTHING + counts / counts.sum())).float()[ids]
    return F.normalize(F.embedding_bag(ids, F.normalize(embeddings), offsets, mode="sum", per_sample_weights=weights))


def find_nearest_neighbors(queries: Tensor, keys: Tensor, k: int, cluster_size: int = CLUSTER_SIZE) -> np.ndarray:
    """Returns `k` key indices per query, by descending dot product. The last repeats if the cluster is smaller."""
    centroids = keys[::cluster_size]
    for _ in range(3):
        assignments = _top_k_indices(keys, centroids, 1)[:, 0]
        centroids = F.normalize(torch.zeros_like(centroids).index_add(0, assignments, keys))
    nonempty_clusters, key_clusters = _top_k_indices(keys, centroids, 1)[:, 0].unique(return_inverse=True)
    query_clusters = _top_k_indices(queries, centroids[nonempty_clusters], 1)[:, 0]
    neighbors = torch.empty(len(queries), k, dtype=torch.long)
    for index in query_clusters.unique():
        members, query_mask = (key_clusters == index).nonzero()[:, 0], query_clusters == index
        top_indices = _top_k_indices(queries[query_mask], keys[members], min(k, len(members)))
        neighbors[query_mask] = members[top_indices[:, torch.arange(k).clamp(max=len(members) - 1)]]
    return neighbors.numpy()


def _top_k_indices(queries: Tensor, keys: Tensor, k: int) -> Tensor:
    return torch.cat([onednn_linear(chunk, keys.contiguous()).topk(k).indices for chunk in queries.split(512)])
