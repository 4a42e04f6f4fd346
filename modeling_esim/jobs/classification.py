"""Zero-shot classification: each label becomes a hypothesis, and each text is its premise."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

import numpy as np

from ..constants import DEFAULT_TEMPLATE, DEFAULT_THRESHOLD
from ..errors import InputError
from .evidence import extract_content_terms
from .inputs import read_texts, validate_probability
from .scoring import OVERLAP_WEIGHT, Scorer, compute_log_odds

Labels = Iterable[str] | Mapping[str, str | None]


class Classification(TypedDict):
    prediction: str | list[str]
    scores: dict[str, float]


class ZeroShotClassifier:
    """Classifies texts into `labels`. `Predictor.classify_texts` describes the arguments."""

    def __init__(
        self,
        scorer: Scorer,
        labels: Labels,
        template: str = DEFAULT_TEMPLATE,
        multi_label: bool = False,
        threshold: float | None = None,
    ) -> None:
        if not isinstance(template, str) or template.count("{}") != 1:
            raise InputError(f"template is {template!r}, but must contain {{}} once, as in {DEFAULT_TEMPLATE!r}.")
        if threshold is not None and not multi_label:
            raise InputError(f"threshold is {threshold!r}, but applies only with multi_label. Set both or neither.")
        self.threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        validate_probability(self.threshold, "threshold")
        descriptions = _read_labels(labels)
        self.scorer, self.multi_label, self.labels = scorer, multi_label, list(descriptions)
        self.hypotheses = [template.replace("{}", description) for description in descriptions.values()]
        self.label_terms = list(map(extract_content_terms, descriptions.values()))
        self.entailment_index = scorer.require_entailment_index()

    def classify(self, texts: Sequence[str], locations: Sequence[str]) -> list[Classification]:
        label_locations = [f"the label {label!r:.60}" for label in self.labels]
        rows = self.scorer.iter_score_rows(texts, locations, self.hypotheses, label_locations)
        return [
            self._make_result(text, row[0, :, self.entailment_index]) for text, row in zip(texts, rows, strict=True)
        ]

    def _make_result(self, text: str, entailment: np.ndarray) -> Classification:
        """`entailment` has a probability for each label."""
        text_terms = extract_content_terms(text)
        overlaps = np.array([len(terms & text_terms) / max(len(terms), 1) for terms in self.label_terms])
        odds = np.exp(compute_log_odds(entailment) + OVERLAP_WEIGHT * overlaps)
        probabilities = odds / (1 + odds if self.multi_label else odds.sum())
        scores = dict(zip(self.labels, probabilities.tolist(), strict=True))
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        if self.multi_label:
            return {"prediction": [label for label in ranked if scores[label] >= self.threshold], "scores": scores}
        return {"prediction": ranked[0], "scores": scores}


def _read_labels(labels: Labels) -> dict[str, str]:
    """Returns the text that stands for each distinct label in the template."""
    if isinstance(labels, str):
        raise InputError(f"labels is the string {labels!r:.60}, but must be a list of labels.")
    if isinstance(labels, Mapping):
        names = read_texts(labels.keys(), "labels")
        descriptions = read_texts([text or name for name, text in labels.items()], "The description of labels")
    else:
        names = descriptions = read_texts(labels, "labels")
    if not names:
        raise InputError("labels is empty, but must have at least one label.")
    # An identifier such as lost_card reads better to a model as words.
    return {name: text.replace("_", " ") for name, text in zip(names, descriptions, strict=True)}
