"""The agreement of a model's predicted trees with reference parses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..data.brackets import get_spans
from ..data.encoding import EncodedPairs
from ..data.labels import LabelledPairs
from ..data.parses import INSIDE_A_WORD
from ..formats.invalid_rows import InvalidRows
from ..inference.predictor import Predictor


def compute_bracket_f1(predictor: Predictor, data: LabelledPairs) -> float | None:
    """Returns the unlabelled F1 over all parsed sentences, or None if no parse has a bracket."""
    if not any(map(any, data.parses)):
        return None

    def count_brackets(indices: slice) -> Iterator[tuple[int, int]]:
        """Yields, for each pair, the number of brackets in both trees and the sum of the two trees' bracket counts."""
        pairs, locations = data.pairs[indices], data.locations[indices]
        encoded = EncodedPairs.encode_with_limit(
            predictor.info.max_length, predictor.tokenizer, pairs, locations.__getitem__, data.parses[indices]
        )
        all_gold_heights = np.zeros_like(encoded.ids) if encoded.heights is None else encoded.heights
        all_predicted_heights = predictor.predict_split_heights(replace(encoded, heights=None))
        for start, length, premise_length, predicted_heights in zip(
            encoded.starts, encoded.lengths, encoded.get_sentence_lengths()[0], all_predicted_heights, strict=True
        ):
            matched_count = total_count = 0
            for splits in (slice(1, premise_length - 2), slice(premise_length, length - 2)):
                gold_heights = all_gold_heights[start : start + length][splits].tolist()
                if any(gold_heights):
                    gold_spans = _find_multiword_spans(gold_heights, gold_heights)
                    predicted_spans = _find_multiword_spans(predicted_heights[splits].tolist(), gold_heights)
                    matched_count += len(gold_spans & predicted_spans)
                    total_count += len(gold_spans) + len(predicted_spans)
            yield matched_count, total_count

    # With --ignore_parses, a malformed parse raises only here. Its row has been scored, so it is not skipped.
    counts = list(filter(None, InvalidRows(data.invalid_rows.skip).map_valid(count_brackets, data.locations)))
    denominator = sum(total_count for _, total_count in counts)
    return 2 * sum(matched_count for matched_count, _ in counts) / denominator if denominator else None


def _find_multiword_spans(heights: Sequence[int], gold_heights: Sequence[int]) -> set[tuple[int, int]]:
    """As in evalb, the span of the complete sentence counts. `gold_heights` shows the word boundaries."""
    return {(first, last) for first, last in get_spans(heights) if max(gold_heights[first:last]) > INSIDE_A_WORD}
