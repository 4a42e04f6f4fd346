"""Scores the pairs of several /predict requests in one call of a Predictor."""

from itertools import islice
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ..data.encoding import MAX_CHARACTERS_PER_TOKEN, Pair
from ..formats.rows import validate_unicode
from ..inference.predictor import Predictor
from .schemas import PredictRequest


def predict_requests(predictor: Predictor, requests: list[PredictRequest]) -> list[list[Any]]:
    """Returns the response body of each request."""
    pairs, locations = [], []
    for request in requests:
        for index, pair in enumerate(request.pairs):
            locations.append(f"inputs[{index}]" if request.is_batch else "inputs")
            if request.truncate:
                validate_unicode("".join(pair), locations[-1])
                keep_end = request.truncation_direction.lower() == "left"
                pair = truncate_pair(pair, predictor.tokenizer, predictor.info.max_length, keep_end=keep_end)
            pairs.append(pair)
    info, all_logits = predictor.info, predictor.compute_logits(pairs, locations)
    rows = zip(all_logits, info.convert_logits(all_logits), strict=True)
    responses = []
    for request in requests:
        predictions = [
            _sort_labels(info.output_labels, logits) if request.raw_scores else _sort_labels(info.labels, scores)
            for logits, scores in islice(rows, len(request.pairs))
        ]
        responses.append(predictions if request.is_batch else predictions[0])
    return responses


def truncate_pair(pair: Pair, tokenizer: Tokenizer, max_length: int, *, keep_end: bool) -> Pair:
    """Applies the `longest_first` strategy to the text, because requests with other settings share `tokenizer`."""
    max_characters = max_length * MAX_CHARACTERS_PER_TOKEN // 2
    texts = [text[-max_characters:] if keep_end else text[:max_characters] for text in pair]
    max_text_tokens = max(max_length - tokenizer.num_special_tokens_to_add(is_pair=True), 0)
    while True:  # a word that was cut can have more tokens than its part had
        offsets = [tokenizer.encode(text, add_special_tokens=False).offsets for text in texts]
        if sum(map(len, offsets)) <= max_text_tokens:
            return texts[0], texts[1]
        shorter, longer = sorted((0, 1), key=lambda side: len(offsets[side]))
        shorter_length = min(len(offsets[shorter]), max_text_tokens // 2)
        for side, length in ((shorter, shorter_length), (longer, max_text_tokens - shorter_length)):
            if len(offsets[side]) > length and keep_end:
                texts[side] = texts[side][max(offsets[side][-length - 1][1], 1) :]
            elif len(offsets[side]) > length:
                texts[side] = texts[side][: min(offsets[side][length][0], len(texts[side]) - 1)]


def _sort_labels(labels: list[str], scores: np.ndarray) -> list[dict[str, Any]]:
    ranked = sorted(zip(scores.tolist(), labels, strict=True), key=lambda item: -item[0])
    return [{"score": score, "label": label} for score, label in ranked]
