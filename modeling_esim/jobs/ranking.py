"""Orders candidates by a model's score for each of them with a query."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from numbers import Integral
from typing import TypedDict

import numpy as np

from ..errors import InputError
from .evidence import extract_content_terms
from .inputs import Texts, make_locations, read_texts, validate_text
from .scoring import OVERLAP_WEIGHT, Scorer, compute_log_odds, require_positive_index


class RankedCandidate(TypedDict):
    index: int
    text: str
    score: float


class CandidateRanker:
    """Ranks one list of candidates for any number of queries."""

    def __init__(
        self,
        scorer: Scorer,
        candidates: Texts,
        top_k: int | None = None,
        positive_label: str | None = None,
        locations: Sequence[str] | None = None,
    ) -> None:
        if top_k is not None and not (isinstance(top_k, Integral) and top_k >= 1):
            raise InputError(f"top_k is {top_k!r}, but must be an integer of at least 1.")
        self.scorer, self.top_k = scorer, top_k
        self.candidates = read_texts(candidates, "candidates")
        self.locations = locations or make_locations("candidates", len(self.candidates))
        self.positive_index = require_positive_index(scorer.labels, positive_label)
        # An NLI model was not trained to rank: a short query seldom entails the longer text that answers it.
        self.uses_relevance = positive_label is None and len(scorer.labels) > 2

    def iter_rankings(self, queries: Sequence[str], locations: Sequence[str]) -> Iterator[list[RankedCandidate]]:
        """Yields the best `top_k` candidates for each query. Equal scores keep the candidates' order."""
        for query, location in zip(queries, locations, strict=True):
            validate_text(query, location)
        rows = self.scorer.iter_score_rows(queries, locations, self.candidates, self.locations, self.uses_relevance)
        for query, row in zip(queries, rows, strict=True):
            scores = row[..., self.positive_index]
            scores = self._compute_relevance(query, scores) if self.uses_relevance else scores[0]
            yield [
                {"index": index, "text": self.candidates[index], "score": float(scores[index])}
                for index in np.argsort(-scores, kind="stable")[: self.top_k].tolist()
            ]

    def _compute_relevance(self, query: str, entailment: np.ndarray) -> np.ndarray:
        """Combines `entailment`, `[2 directions, candidates]`, with the cosine similarity of the sets of words."""
        query_terms = extract_content_terms(query)
        overlaps = [
            len(query_terms & terms) / max(len(query_terms) * len(terms), 1) ** 0.5 for terms in self._candidate_terms
        ]
        odds = np.exp(compute_log_odds(entailment).mean(0) + OVERLAP_WEIGHT * np.array(overlaps))
        return odds / (1 + odds)

    @cached_property
    def _candidate_terms(self) -> list[set[str]]:
        return list(map(extract_content_terms, self.candidates))
