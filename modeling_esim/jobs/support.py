"""Combines a model's scores with word overlap into the probability that evidence supports a sentence.

A paraphrase may draw on several sentences, so all premises count. Text that is copied from the documents can be wrong
although every word is there, so it is judged by the one sentence that it resembles most. One logistic regression
blends the two cases.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .evidence import extract_content_terms, extract_terms
from .scoring import compute_log_odds

# A number, or a capitalized word that does not start the sentence.
_NAME_OR_NUMBER = re.compile(r"\d+(?:[.,]\d+)*|(?<=\s)[A-Z]\w+")
# Between these shares of its bigrams in the context, a sentence changes from a paraphrase to a copy.
COPY_BIGRAM_SHARES = (0.45, 0.7)
# In log-odds. It is not fitted: it has to outweigh the support of a sentence that is otherwise a verbatim copy.
CHANGED_QUANTITY_PENALTY = 8


class ScoredPremise(NamedTuple):
    text: str
    entailment: float  # probability
    contradiction: float


class Features(NamedTuple):
    """Those of a paraphrase are scaled by `paraphrase`, and the others by `copy`. The two sum to 1."""

    paraphrase: float
    entailment: float  # log of the mean odds over the sentences and windows, which the best of them dominates
    contradiction: float  # mean log-odds over the closest sentence and the windows
    context_entailment: float  # log-odds
    unknown_words: float  # log(1 + the number of content words that the context lacks)
    unknown_name_or_number: float  # 1 if the context lacks one
    copy: float
    source_entailment: float  # log-odds with the sentence that has the most bigrams in common
    source_contradiction: float
    verbatim: float  # 1 / (1 + the number of trigrams that a premise lacks), summed over that sentence and the context


# Fitted by benchmarks/fit_verification.py.
WEIGHTS = Features(
    paraphrase=1.32,
    entailment=0.53,
    contradiction=-0.36,
    context_entailment=0.25,
    unknown_words=-0.75,
    unknown_name_or_number=-0.97,
    copy=-1.4,
    source_entailment=0.44,
    source_contradiction=-0.78,
    verbatim=1.92,
)


def compute_features(
    sentence: str, sentences: Sequence[ScoredPremise], windows: Sequence[ScoredPremise], context: ScoredPremise
) -> Features:
    """`sentences` starts with the closest one, which each of `windows` joins with a second sentence."""
    context_terms = set(extract_terms(context.text))
    copy_weight = np.interp(compute_ngram_share(sentence, context.text, 2), COPY_BIGRAM_SHARES, (0, 1))
    paraphrase_features: list[Any] = [
        1,
        np.log(np.exp(compute_log_odds([premise.entailment for premise in (*sentences, *windows)])).mean()),
        compute_log_odds([premise.contradiction for premise in (sentences[0], *windows)]).mean(),
        compute_log_odds(context.entailment),
        np.log1p(len(extract_content_terms(sentence) - context_terms)),
        not context_terms >= extract_content_terms(" ".join(_NAME_OR_NUMBER.findall(sentence))),
    ]
    source = max(sentences, key=lambda premise: compute_ngram_share(sentence, premise.text, 2))
    missing_counts = [_count_missing_ngrams(sentence, premise.text, 3) for premise in (source, context)]
    verbatim = sum(1 / (1 + count) for count in missing_counts)
    copy_features = [1, *compute_log_odds([source.entailment, source.contradiction]), verbatim]
    return Features(*np.multiply(paraphrase_features, 1 - copy_weight), *np.multiply(copy_features, copy_weight))


def compute_support(features: Features, *, has_changed_quantity: bool) -> float:
    log_odds = np.dot(WEIGHTS, features) - CHANGED_QUANTITY_PENALTY * has_changed_quantity
    return float(1 / (1 + np.exp(-log_odds)))


def compute_ngram_share(text: str, source: str, ngram_size: int) -> float:
    """Returns the share of the sequences of `ngram_size` terms in `text` that `source` has too."""
    ngram_count = len(_list_ngrams(text, ngram_size))
    return 1 - _count_missing_ngrams(text, source, ngram_size) / ngram_count if ngram_count else 0.0


def _count_missing_ngrams(text: str, source: str, ngram_size: int) -> int:
    """A text that is shorter than `ngram_size` counts as one n-gram."""
    size = min(ngram_size, len(extract_terms(text)))
    source_ngrams = set(_list_ngrams(source, size))
    return sum(ngram not in source_ngrams for ngram in _list_ngrams(text, size))


def _list_ngrams(text: str, ngram_size: int) -> list[tuple[str, ...]]:
    terms = extract_terms(text)
    return list(zip(*(terms[offset:] for offset in range(ngram_size)), strict=False))
