"""Runs each tab of the demo, and returns its result as HTML."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from jinja2 import Template

from ..errors import InputError
from ..formats.text import is_blank
from ..inference.predictor import Predictor
from ..jobs.inputs import validate_text
from ..jobs.verification import Verification, split_claim
from .limits import Limits

TEMPLATES: Any = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True).module
LIMITS = Limits()  # a Space can be public


def compare_pair(predictor: Predictor, premise: str, hypothesis: str) -> str:
    (result,) = predictor.predict([(premise, hypothesis)], ["The pair"])
    try:
        image = predictor.explain(premise, hypothesis)._repr_html_()
    except InputError as error:  # a long pair, or a model without an alignment, still has scores
        image = TEMPLATES.render_message(f"The alignment is not shown. {error}")
    return f"{_render_label_scores(result['scores'], is_probability=not predictor.info.is_regression)}{image}"


def verify_claims(predictor: Predictor, document: str, claims: str) -> str:
    validate_text(document, "The document")
    validate_text(claims, "The claims field")
    LIMITS.check_product([document], [claims])
    LIMITS.check_pair_count(len(split_claim(claims)))
    results = predictor.verify_claims(claims, document, split_claims=True)
    return TEMPLATES.render_verification(results, _split_at_evidence(document, results))


def classify_text(predictor: Predictor, text: str, label_lines: str) -> str:
    validate_text(text, "The text")
    labels = _split_lines(label_lines, "The list of labels")
    LIMITS.check_product([text], labels)
    return _render_label_scores(predictor.classify_texts(text, labels)[0]["scores"])


def rank_candidates(predictor: Predictor, query: str, candidate_lines: str) -> str:
    validate_text(query, "The query")
    candidates = _split_lines(candidate_lines, "The list of candidates")
    LIMITS.check_product([query], candidates)
    rows = [(candidate["text"], candidate["score"]) for candidate in predictor.rank_candidates(query, candidates)]
    return TEMPLATES.render_scores(rows, not predictor.info.is_regression)


def _render_label_scores(scores: dict[str, float], *, is_probability: bool = True) -> str:
    return TEMPLATES.render_scores(sorted(scores.items(), key=lambda item: -item[1]), is_probability)


def _split_lines(text: str, location: str) -> list[str]:
    validate_text(text, location)
    return [line.strip() for line in text.splitlines() if not is_blank(line)]


def _split_at_evidence(document: str, results: list[Verification]) -> list[tuple[str, list[int]]]:
    """Returns consecutive parts of `document`, each with the numbers of the claims that it is evidence for."""
    claim_numbers = defaultdict(list)
    for number, result in enumerate(results, start=1):
        for evidence in result["evidence"]:
            claim_numbers[evidence["start"], evidence["end"]].append(number)
    segments: list[tuple[str, list[int]]] = []
    position = 0
    for (start, end), numbers in sorted(claim_numbers.items()):  # evidence spans are sentences, so none overlap
        segments += [(document[position:start], []), (document[start:end], numbers)]
        position = end
    return [*segments, (document[position:], [])]
