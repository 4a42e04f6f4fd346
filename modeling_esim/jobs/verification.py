"""Checks claims against documents, sentence by sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple, TypedDict

import numpy as np

from ..constants import DEFAULT_THRESHOLD
from ..data.encoding import Pair, iter_chunks
from .evidence import EvidenceIndex, Passage, extract_content_terms
from .inputs import Texts, make_locations, read_texts, validate_probability
from .quantities import has_changed_quantity
from .scoring import CONTRADICTION_NAMES, Scorer, find_label_index
from .sentences import MAX_SENTENCE_LENGTH, split_sentences
from .support import Features, ScoredPremise, compute_features, compute_support

CLOSEST_SENTENCE_COUNT = 3
# In characters, so that a context and its hypothesis usually fit the 512 tokens of a transformer.
MAX_CONTEXT_LENGTH = 1400
MAX_CONTEXT_SENTENCES = 40
MIN_PREMISE_LENGTH = 20  # a pair that exceeds the token limit even with so short a premise is an error
# Two sentences are shown as evidence in place of one only if their entailment probability is higher by this much.
MIN_SECOND_SENTENCE_GAIN = 0.1
SENTENCES_PER_CALL = 1024


class Evidence(TypedDict):
    document_index: int
    start: int
    end: int
    text: str
    scores: dict[str, float]


class Verification(TypedDict):
    claim: str
    prediction: str
    support: float
    evidence: list[Evidence]


class Claim(NamedTuple):
    text: str
    evidence_index: EvidenceIndex
    location: str  # for error messages


@dataclass
class SentenceCheck:
    """One sentence of a claim, with the premises that it is scored against."""

    claim_index: int
    claim: Claim
    sentence: str
    premises: list[tuple[Passage, ...]]  # single sentences, the closest first, and then windows of two
    context_pair: Pair  # a long premise, and the sentence with its neighbors in the claim

    def get_pairs(self) -> list[Pair]:
        premises = map(self.claim.evidence_index.join_texts, self.premises)
        return [*((premise, self.sentence) for premise in premises), self.context_pair]


class ClaimVerifier:
    """`Predictor.verify_claims` describes the arguments and the results."""

    def __init__(self, scorer: Scorer, threshold: float = DEFAULT_THRESHOLD) -> None:
        validate_probability(threshold, "threshold")
        self.scorer, self.threshold = scorer, threshold
        self.entailment_index = scorer.require_entailment_index()
        self.contradiction_index = find_label_index(scorer.labels, CONTRADICTION_NAMES)
        indices = (self.entailment_index, self.contradiction_index)
        other_labels = (label for index, label in enumerate(scorer.labels) if index not in indices)
        self.neutral_label = next(other_labels, "non-entailment")

    def verify(self, claims: Sequence[Claim]) -> list[Verification]:
        """A claim has the support and the prediction of its least supported sentence."""
        sentence_results: list[list[Verification]] = [[] for _ in claims]
        for check, scores in self.score_sentences(claims):
            sentence_results[check.claim_index].append(self._verify_sentence(check, scores))
        return [
            self._merge_results(claim.text, results) for claim, results in zip(claims, sentence_results, strict=True)
        ]

    def score_sentences(self, claims: Sequence[Claim]) -> Iterator[tuple[SentenceCheck, np.ndarray]]:
        """Yields each sentence of the claims, and the scores of its `get_pairs()`."""
        checks = (check for index, claim in enumerate(claims) for check in _plan_checks(index, claim))
        for chunk in iter_chunks(checks, lambda _: 1, SENTENCES_PER_CALL):
            groups = [check.get_pairs() for check in chunk]
            pair_checks = [check for check, group in zip(chunk, groups, strict=True) for _ in group]
            pairs = self._shorten_pairs(list(chain(*groups)), [check.sentence for check in pair_checks])
            scores = self.scorer.score_pairs(pairs, [check.claim.location for check in pair_checks])
            yield from zip(chunk, np.split(scores, list(accumulate(map(len, groups)))[:-1]), strict=True)

    def compute_features(self, check: SentenceCheck, scores: np.ndarray) -> Features:
        entailment = scores[:, self.entailment_index]
        contradiction = 1 - entailment if self.contradiction_index is None else scores[:, self.contradiction_index]
        texts = [premise for premise, _ in check.get_pairs()]
        *premises, context = map(ScoredPremise, texts, entailment, contradiction)
        sentence_count = sum(len(premise) == 1 for premise in check.premises)
        return compute_features(check.sentence, premises[:sentence_count], premises[sentence_count:], context)

    def _shorten_pairs(self, pairs: list[Pair], sentences: list[str]) -> list[Pair]:
        """Fits `pairs` to the model's token limit. `sentences` has the part of each hypothesis that must remain."""
        pending = list(range(len(pairs)))
        while pending:
            fitting_offsets = set(self.scorer.find_fitting_pairs([pairs[index] for index in pending]))
            overlong_indices = [index for offset, index in enumerate(pending) if offset not in fitting_offsets]
            pending = []
            for index in overlong_indices:
                premise, hypothesis = pairs[index]
                if hypothesis != sentences[index]:
                    pairs[index] = premise, sentences[index]
                elif len(premise) > MIN_PREMISE_LENGTH:
                    pairs[index] = premise[: len(premise) * 3 // 4], hypothesis
                else:
                    continue
                pending.append(index)
        return pairs

    def _verify_sentence(self, check: SentenceCheck, scores: np.ndarray) -> Verification:
        is_changed = has_changed_quantity(check.sentence, context=check.context_pair[0])
        support = compute_support(self.compute_features(check, scores), has_changed_quantity=is_changed)
        index = check.claim.evidence_index
        if support >= self.threshold:
            penalties = [MIN_SECOND_SENTENCE_GAIN * len(premise) for premise in check.premises]
            premise_index = int((scores[:-1, self.entailment_index] - penalties).argmax())
            prediction = self.scorer.labels[self.entailment_index]
        elif extract_content_terms(check.sentence) & extract_content_terms(index.join_texts(check.premises[0])):
            premise_index, label_index = 0, int(scores[0].argmax())
            prediction = self.neutral_label if label_index == self.entailment_index else self.scorer.labels[label_index]
        else:  # NLI models often call unrelated sentences a contradiction
            return {"claim": check.sentence, "prediction": self.neutral_label, "support": support, "evidence": []}
        evidence: list[Evidence] = [
            {
                "document_index": passage.document_index,
                "start": passage.start,
                "end": passage.end,
                "text": index.get_text(passage),
                "scores": dict(zip(self.scorer.labels, scores[premise_index].tolist(), strict=True)),
            }
            for passage in check.premises[premise_index]
        ]
        return {"claim": check.sentence, "prediction": prediction, "support": support, "evidence": evidence}

    def _merge_results(self, claim: str, results: list[Verification]) -> Verification:
        if not results:  # the claim or the documents have no letter or digit
            return {"claim": claim, "prediction": self.neutral_label, "support": 0.0, "evidence": []}
        results = sorted(results, key=lambda result: result["support"])
        evidence: dict[tuple[int, int], Evidence] = {}
        for result in results:
            for item in result["evidence"]:
                evidence.setdefault((item["document_index"], item["start"]), item)
        return {**results[0], "claim": claim, "evidence": list(evidence.values())}


def read_claims(claims: Texts, documents: Texts, *, split_claims: bool) -> list[Claim]:
    texts = read_texts(claims, "claims")
    index = EvidenceIndex(read_texts(documents, "documents", allow_blank=True))
    return [
        Claim(part, index, location)
        for text, location in zip(texts, make_locations("claims", len(texts)), strict=True)
        for part in (split_claim(text) if split_claims else [text])
    ]


def split_claim(claim: str) -> list[str]:
    return [claim[start:end] for start, end in split_sentences(claim)] or [claim]


def _plan_checks(claim_index: int, claim: Claim) -> Iterator[SentenceCheck]:
    index = claim.evidence_index
    if not (index.sentences and any(map(str.isalnum, claim.text))):
        return
    for sentences in _group_sentences(split_claim(claim.text)):
        hypothesis = " ".join(sentences)
        context_pair = _select_context(index, hypothesis), hypothesis
        for sentence in sentences:
            yield SentenceCheck(claim_index, claim, sentence, _select_premises(index, sentence), context_pair)


def _group_sentences(sentences: list[str]) -> Iterator[list[str]]:
    group: list[str] = []
    for sentence in sentences:
        if group and sum(map(len, group)) + len(sentence) > MAX_SENTENCE_LENGTH:
            yield group
            group = []
        group.append(sentence)
    yield group


def _select_premises(index: EvidenceIndex, sentence: str) -> list[tuple[Passage, ...]]:
    """Returns each of the closest sentences, and the closest joined with each neighbor and with the second closest."""
    closest = index.search(sentence, CLOSEST_SENTENCE_COUNT)
    first = closest[0]
    partners = dict.fromkeys([*index.get_neighbors(first), *closest[1:2]])
    groups = [*([other] for other in closest), *(sorted([first, other]) for other in partners)]
    return [tuple(index.sentences[member] for member in group) for group in groups]


def _select_context(index: EvidenceIndex, hypothesis: str) -> str:
    """Joins, in document order, as many of the closest sentences as fit `MAX_CONTEXT_LENGTH`."""
    passages = [index.sentences[member] for member in index.search(hypothesis, MAX_CONTEXT_SENTENCES)]
    lengths = accumulate(passage.end - passage.start + 1 for passage in passages)
    return index.join_texts(sorted(passages[: sum(length <= MAX_CONTEXT_LENGTH for length in lengths)]))
