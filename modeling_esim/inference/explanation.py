"""A prediction with the model's alignments over whole words, and its trees."""

import base64
import html
import os
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from ..data.encoding import Pair
from ..data.parses import get_sentence_token_indices
from ..errors import InputError
from ..outputs import write_atomically
from .parsing import Tree
from .results import Alignment

MAX_WORDS = 400
BEGIN, END = "⟨begin⟩", "⟨end⟩"
HTML_TEMPLATE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
{svg}
"""


class Word(NamedTuple):
    text: str
    token_indices: list[int]


@dataclass
class Explanation:
    """The result of `Predictor.explain`. A notebook displays it as a picture.

    Args:
        pair: The premise and the hypothesis.
        prediction: The most likely label, or a regression model's value.
        scores: The probability of each label.
        alignments: One `Alignment`, or two for a hybrid.
        trees: The premise's and the hypothesis's tree, if the model has trees.

    Example:
        >>> from modeling_esim import Predictor
        >>> list(Predictor().explain("A dog runs.", "It moves.").scores)
        ['entailment', 'neutral', 'contradiction']
    """

    pair: Pair
    prediction: str | float
    scores: dict[str, float]
    alignments: list[Alignment]
    trees: list[Tree]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the picture. Requires the `plots` extra.

        Args:
            path: The output file. Its extension selects the format: `.png`, `.svg` or `.html`.

        Example:
            >>> from modeling_esim import Predictor
            >>> Predictor().explain("A dog runs.", "It moves.").save("alignment.svg")
        """
        image_format = get_image_format(path)
        content = self._render("png" if image_format == "png" else "svg")
        if image_format == "html":
            svg = content[content.index(b"<svg") :].decode()
            content = HTML_TEMPLATE.format(title=html.escape(" / ".join(self.pair)), svg=svg).encode()
        with write_atomically(Path(path).parent) as staging:
            (staging / Path(path).name).write_bytes(content)

    def _repr_html_(self) -> str:
        # Inside an image, the text is not processed by the page's formula and template engines.
        source = f"data:image/svg+xml;base64,{base64.b64encode(self._render('svg')).decode()}"
        image = f'<img alt="The alignment of the two sentences" style="max-width: none" src="{source}">'
        return f'<div style="overflow-x: auto">{image}</div>'

    def _render(self, image_format: str) -> bytes:
        from .picture import render_explanation

        return render_explanation(self.pair, self.prediction, self.scores, self.alignments, self.trees, image_format)


def get_image_format(path: str | os.PathLike[str]) -> str:
    if (image_format := Path(path).suffix.lower()[1:]) not in ("png", "svg", "html"):
        raise InputError(f"Cannot infer the image format of {path}. Its extension must be .png, .svg or .html.")
    return image_format


def find_words(encoding: Encoding, side: int, sentence: str) -> list[Word]:
    """Groups the tokens of the premise (`side` 0) or the hypothesis (1) into words."""
    word_ids, offsets = encoding.word_ids, encoding.offsets
    groups = [list(group) for _, group in groupby(get_sentence_token_indices(encoding, side), word_ids.__getitem__)]
    if not 0 < len(groups) <= MAX_WORDS:
        raise InputError(f"A sentence has {len(groups):,} words, but an explanation takes 1 to {MAX_WORDS}.")
    return [Word(sentence[offsets[group[0]][0] : offsets[group[-1]][1]].strip(), group) for group in groups]


def build_alignments(words: list[list[Word]], attentions: dict[str, np.ndarray]) -> list[Alignment]:
    """`words` has the words of both sentences. `attentions` has the `[2, tokens, tokens]` weights of each variant."""
    alignments = []
    for variant, (premise_to_hypothesis, hypothesis_to_premise) in attentions.items():
        sides = words
        if variant == "sequential":
            sides = [[Word(BEGIN, [0]), *side, Word(END, [side[-1].token_indices[-1] + 1])] for side in words]
        positions = np.arange(len(premise_to_hypothesis))
        premise_mask, hypothesis_mask = (
            np.array([np.isin(positions, word.token_indices) for word in side], float) for side in sides
        )
        # A word's attention is the mean of its tokens', and it receives their sum.
        to_hypothesis = premise_mask @ premise_to_hypothesis @ hypothesis_mask.T / premise_mask.sum(1, keepdims=True)
        to_premise = hypothesis_mask @ hypothesis_to_premise @ premise_mask.T / hypothesis_mask.sum(1, keepdims=True)
        premise, hypothesis = ([word.text for word in side] for side in sides)
        alignments.append(Alignment(variant, premise, hypothesis, to_hypothesis, to_premise.T))
    return alignments
