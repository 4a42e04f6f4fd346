"""Metrics of how a model orders the candidates of each query."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np


def compute_ranking_scores(scores: np.ndarray, is_positive: np.ndarray, queries: Iterable[str]) -> dict[str, float]:
    """Returns the MRR, top-1 accuracy and number of the queries that have both a positive and a negative row.

    The result is empty if there is none. A negative row that ties with the best positive one ranks above it.
    """
    indices_by_query = defaultdict(list)
    for index, query in enumerate(queries):
        indices_by_query[query].append(index)
    ranks = []
    for indices in indices_by_query.values():
        query_scores, mask = scores[indices], is_positive[indices]
        if mask.any() and not mask.all():
            ranks.append(1 + np.sum(query_scores[~mask] >= query_scores[mask].max()))
    if not ranks:
        return {}
    reciprocal_ranks = 1 / np.array(ranks)
    return {
        "mrr": float(reciprocal_ranks.mean()),
        "top_1_accuracy": float(np.mean(reciprocal_ranks == 1)),
        "queries": len(ranks),
    }
