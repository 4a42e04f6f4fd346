"""The trees that a model uses."""

from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from ..data.parses import get_sentence_token_indices


class Tree(NamedTuple):
    leaves: list[str]
    heights: list[int]  # of the split after each leaf but the last


def build_tree(encoding: Encoding, side: int, sentence: str, heights: np.ndarray) -> Tree:
    """The tree of one sentence of an encoded pair. A token that covers only a space is its own leaf text."""
    indices = get_sentence_token_indices(encoding, side)
    offsets, tokens = encoding.offsets, encoding.tokens
    leaves = ["".join(sentence[slice(*offsets[index])].split()) or tokens[index] for index in indices]
    return Tree(leaves, heights[indices[:-1]].tolist())
