"""Renders an Explanation. Sizes are in inches. The picture grows with the sentences, so text keeps its size."""

import io
import textwrap
import unicodedata
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..data.brackets import get_spans
from ..data.encoding import Pair
from ..errors import InputError, require_extra
from .parsing import Tree
from .results import Alignment

with require_extra("plots"):
    from matplotlib import font_manager, rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.transforms import Bbox

FONT = "DejaVu Sans"  # it comes with matplotlib
CELL_SIZE, LINE_HEIGHT, CHARACTER_WIDTH, GAP = 0.24, 0.22, 0.085, 0.3
MAX_WORD_LENGTH, MAX_LABELS, LINE_CHARACTERS = 24, 10, 80
BLUE, GREY = "#2166ac", "#666666"


def render_explanation(
    pair: Pair,
    prediction: str | float,
    scores: dict[str, float],
    alignments: list[Alignment],
    trees: list[Tree],
    image_format: str,
) -> bytes:
    """An SVG keeps its text as text, for the viewer's fonts. A PNG needs an installed font for every character."""
    texts = [*pair, *scores]
    fonts = _find_fonts(_replace_unprintable(" ".join(texts))) if image_format == "png" else [FONT, "sans-serif"]
    style: Any = {
        "font.family": fonts,
        "font.size": 9,
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "none",
    }
    with rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        builder = _FigureBuilder()
        builder.add_heading(pair, prediction, scores)
        for alignment in alignments:
            builder.add_alignment(alignment, has_title=len(alignments) > 1)
        for name, tree in zip(("premise", "hypothesis"), trees, strict=False):
            builder.add_tree(name, tree)
        return builder.render(image_format)


def _find_fonts(text: str) -> list[str]:
    names, missing = [], set(text) - {" "}
    for path in [font_manager.findfont(FONT), *sorted(font_manager.findSystemFonts())]:
        try:
            font = font_manager.get_font(path)
            if covered := {character for character in missing if font.get_char_index(ord(character))}:
                font_manager.fontManager.addfont(path)
                names.append(font.family_name)
                missing -= covered
        except (RuntimeError, OSError):  # a bitmap font, which matplotlib cannot scale
            continue
        if not missing:
            return list(dict.fromkeys([FONT, *names]))
    raise InputError(
        f"No installed font has {min(missing)!r}. Write an .svg or .html file, or install one, such as Noto."
    )


def _replace_unprintable(text: str) -> str:
    """XML cannot hold control characters."""
    return "".join(character if character.isprintable() else " " for character in text)


def _truncate_word(word: str) -> str:
    return _replace_unprintable(word if len(word) <= MAX_WORD_LENGTH else word[: MAX_WORD_LENGTH - 1] + "…")


def _estimate_width(words: Iterable[str]) -> float:
    return CHARACTER_WIDTH * max(
        sum(1.6 if unicodedata.east_asian_width(character) in "WF" else 1 for character in word) for word in words
    )


class _FigureBuilder:
    """Stacks blocks vertically. The figure is one inch square until it is saved, so its units are inches."""

    def __init__(self) -> None:
        self.figure, self.top, self.right = Figure(figsize=(1, 1)), 0.0, 0.0

    def render(self, image_format: str) -> bytes:
        output, bounds = io.BytesIO(), Bbox([[-GAP, self.top], [self.right + GAP, GAP]])
        dpi = 150 if bounds.width * bounds.height < 600 else 80
        self.figure.savefig(
            output,
            format=image_format,
            dpi=dpi,
            bbox_inches=bounds,
            facecolor="white",
            metadata={"Date": None} if image_format == "svg" else None,
        )
        return output.getvalue()

    def _add_text(self, left: float, top: float, text: str, **style: Any) -> None:
        self.figure.text(left, top - LINE_HEIGHT / 2, text, verticalalignment="center", **style)
        self.right = max(self.right, left + 0.85 * _estimate_width([text]))

    def _add_axes(self, left: float, top: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((left, top - height, width, height))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        self.right = max(self.right, left + width)
        return axes

    def add_heading(self, pair: Pair, prediction: str | float, scores: dict[str, float]) -> None:
        for name, sentence in zip(("Premise", "Hypothesis"), map(_replace_unprintable, pair), strict=True):
            self._add_text(0, self.top, name, color=GREY)
            for line in textwrap.wrap(
                sentence, int(LINE_CHARACTERS * CHARACTER_WIDTH * len(sentence) / _estimate_width([sentence]))
            ):
                self._add_text(0.9, self.top, line)
                self.top -= LINE_HEIGHT
        self.top -= LINE_HEIGHT / 2
        top_scores = sorted(scores.items(), key=lambda item: -item[1])[:MAX_LABELS]
        left = max(0.9, _estimate_width(_truncate_word(label) for label, _ in top_scores) + 0.1)
        for label, score in top_scores:
            self._add_text(0, self.top, _truncate_word(label), color="black" if label == prediction else GREY)
            if isinstance(prediction, str):
                self._add_text(left, self.top, f"{score:.1%}")
                bar = self._add_axes(left + 0.6, self.top - 0.04, 2.5, LINE_HEIGHT - 0.08)
                bar.barh(0, score, color=BLUE)
                bar.set(xlim=(0, 1), ylim=(-0.4, 0.4), xticks=[], yticks=[], facecolor="#eeeeee")
            else:
                self._add_text(left, self.top, f"{score:.4g}")
            self.top -= LINE_HEIGHT
        self.top -= GAP

    def add_alignment(self, alignment: Alignment, *, has_title: bool) -> None:
        rows, columns = list(map(_truncate_word, alignment.premise)), list(map(_truncate_word, alignment.hypothesis))
        width, height, left_margin, top_margin = (
            CELL_SIZE * len(columns),
            CELL_SIZE * len(rows),
            _estimate_width(rows) + 0.1,
            _estimate_width(columns) + 0.1,
        )
        is_tall, left = len(rows) > 30, 0.0  # a tall heat map repeats its column labels at the bottom
        if has_title:
            self._add_text(0, self.top, f"The {alignment.variant} submodel", size=11)
            self.top -= LINE_HEIGHT
        for title, subtitle, weights in (
            ("Premise to hypothesis", "each row sums to 1", alignment.to_hypothesis),
            ("Hypothesis to premise", "each column sums to 1", alignment.to_premise),
        ):
            self._add_text(left + left_margin, self.top, title)
            self._add_text(
                left + left_margin, self.top - 0.16, subtitle if weights.any() else "not used by this model", color=GREY
            )
            axes = self._add_axes(left + left_margin, self.top - 2 * LINE_HEIGHT - top_margin, width, height)
            axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
            axes.set_yticks(range(len(rows)), rows)
            axes.tick_params(labeltop=True, labelbottom=is_tall)
            axes.set_xticks(range(len(columns)), columns)
            for label in axes.get_xticklabels():
                label.set_rotation(90 * (len(label.get_text()) > 1))  # a Chinese character stays upright
            axes.hlines(np.arange(len(rows) - 1) + 0.5, -0.5, len(columns) - 0.5, "white", linewidth=1)
            axes.vlines(np.arange(len(columns) - 1) + 0.5, -0.5, len(rows) - 0.5, "white", linewidth=1)
            axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
            left += left_margin + max(width, 1.6) + GAP
        self.top -= 2 * LINE_HEIGHT + top_margin * (1 + is_tall) + height + GAP

    def add_tree(self, name: str, tree: Tree) -> None:
        """Leaves are listed vertically, like the rows of the heat maps, and the root is on the right."""
        self._add_text(0, self.top, f"The {name}'s tree")
        leaves, depth = list(map(_truncate_word, tree.leaves)), max(tree.heights, default=1)
        axes = self._add_axes(
            _estimate_width(leaves) + 0.1, self.top - LINE_HEIGHT, min(0.25 * depth, 8), LINE_HEIGHT * len(leaves)
        )
        points = {(leaf, leaf): (0, float(leaf)) for leaf in range(len(leaves))}  # of the subtree over each span
        for height, split, (first, last) in sorted(
            zip(tree.heights, range(len(leaves)), get_spans(tree.heights), strict=False)
        ):
            (upper_x, upper_y), (lower_x, lower_y) = points[first, split], points[split + 1, last]
            axes.plot(
                [upper_x, height, height, lower_x],
                [upper_y, upper_y, lower_y, lower_y],
                color=BLUE,
                linewidth=1,
                clip_on=False,
            )
            points[first, last] = height, (upper_y + lower_y) / 2
        axes.set_yticks(range(len(leaves)), leaves)
        axes.set(xlim=(0, depth), ylim=(len(leaves) - 0.5, -0.5), xticks=[])
        self.top -= LINE_HEIGHT * (1 + len(leaves)) + GAP
