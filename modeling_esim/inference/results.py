"""The types of a Predictor's results."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np


class Prediction(TypedDict):
    prediction: str | float
    scores: dict[str, float]


@dataclass
class Alignment:
    """The attention weights between the words of a pair.

    Args:
        variant: `"sequential"`, whose sentences have a begin and an end token, or `"tree"`.
        premise: The words of the premise.
        hypothesis: The words of the hypothesis.
        to_hypothesis: `[premise, hypothesis]`, what each premise word attends to. Each row sums to 1.
        to_premise: `[premise, hypothesis]`, what each hypothesis word attends to. Each column sums to 1.

    Example:
        >>> from modeling_esim import Predictor
        >>> (alignment,) = Predictor().explain("A dog runs.", "It moves.").alignments
        >>> alignment.to_premise.shape
        (6, 5)
    """

    variant: str
    premise: list[str]
    hypothesis: list[str]
    to_hypothesis: np.ndarray
    to_premise: np.ndarray
