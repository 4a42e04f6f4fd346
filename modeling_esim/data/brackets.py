"""Binary trees in SNLI's brackets, `( ( A dog ) runs )`, and as the height of the split after each word."""

import re
from collections.abc import Sequence

from ..errors import InputError

_TOKEN_PATTERN = re.compile(r"[()]|[^() \t\r\n]+")  # a no-break space may stand inside a word


def read_brackets(parse: str) -> tuple[list[str], list[int]]:
    """The words, and the height of each split between them: 1 for two words, and one more for each level above."""
    words: list[str] = []
    heights: list[int] = []
    open_nodes: list[list[tuple[int, int]]] = [[]]  # the height and the last word of each child so far
    for token in _TOKEN_PATTERN.findall(parse):
        if token == "(":
            open_nodes.append([])
        elif token != ")":
            open_nodes[-1].append((0, len(words)))
            words.append(token)
            heights.append(0)
        elif len(open_nodes) == 1:
            raise InputError("a closing bracket has no opening one")
        else:
            match open_nodes.pop():
                case [child]:
                    open_nodes[-1].append(child)
                case [(left, split), (right, last)]:
                    heights[split] = max(left, right) + 1
                    open_nodes[-1].append((heights[split], last))
                case children:
                    raise InputError(f"a pair of brackets holds {len(children)} parts, not two")
    if len(open_nodes) > 1:
        raise InputError("an opening bracket is never closed")
    if len(open_nodes[0]) != 1:
        raise InputError("it is not one tree inside one pair of brackets")
    return words, heights[:-1]


def write_brackets(words: Sequence[str], heights: Sequence[int]) -> str:
    opening_counts, closing_counts = [0] * len(words), [0] * len(words)
    for first, last in get_spans(heights):
        opening_counts[first] += 1
        closing_counts[last] += 1
    escaped = (word.replace("(", "-LRB-").replace(")", "-RRB-") for word in words)
    return " ".join(
        "( " * left + word + " )" * right
        for left, word, right in zip(opening_counts, escaped, closing_counts, strict=True)
    )


def get_spans(heights: Sequence[int]) -> list[tuple[int, int]]:
    """The first and the last word under each split."""
    first_indices, last_indices = [0] * len(heights), [len(heights)] * len(heights)
    stack: list[int] = []
    for split, height in enumerate(heights):
        while stack and heights[stack[-1]] < height:
            last_indices[stack.pop()] = split
        first_indices[split] = stack[-1] + 1 if stack else 0
        stack.append(split)
    return list(zip(first_indices, last_indices, strict=True))
