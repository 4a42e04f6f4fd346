"""Parses for a plain Trainer."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import BatchEncoding, DataCollatorWithPadding, PreTrainedTokenizerBase

from ..data.parses import Parses, compute_split_heights


def tokenize_with_parses(
    tokenizer: PreTrainedTokenizerBase, pair: Sequence[str], parses: Parses, **options: Any
) -> BatchEncoding:
    """Tokenizes one pair for a tree or hybrid model.

    Args:
        tokenizer: The model's tokenizer.
        pair: The premise and the hypothesis.
        parses: Their binary parses in brackets. Either may be None, and the model then supplies that tree.
        **options: Passed to `tokenizer`.

    Returns:
        `tokenizer(*pair, **options)` with `split_heights`: the height of the split after each token, or 0.

    Example:
        >>> from transformers import AutoTokenizer
        >>> from modeling_esim import PRETRAINED, tokenize_with_parses
        >>> tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
        >>> tokenize_with_parses(tokenizer, ("A dog runs", "It moves"), ("( ( A dog ) runs )", None)).split_heights
        [0, 2, 3, 0, 0, 0, 0, 0]
    """
    inputs = tokenizer(*pair, **options)
    assert inputs.encodings is not None
    heights = compute_split_heights(inputs.encodings[0], pair, parses, f"The pair that begins {pair[0][:40]!r}")
    inputs["split_heights"] = inputs["input_ids"].new_tensor([heights]) if options.get("return_tensors") else heights
    return inputs


class DataCollatorWithParses(DataCollatorWithPadding):
    """A `DataCollatorWithPadding` whose batches also have `split_heights`, which any row may lack.

    Args:
        tokenizer: The model's tokenizer. The other arguments are those of `DataCollatorWithPadding`.

    Example:
        >>> from transformers import AutoTokenizer
        >>> from modeling_esim import PRETRAINED, DataCollatorWithParses, tokenize_with_parses
        >>> tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
        >>> parsed = tokenize_with_parses(tokenizer, ("A dog runs", "It moves"), ("( ( A dog ) runs )", None))
        >>> DataCollatorWithParses(tokenizer)([parsed, tokenizer("Cats", "Pets")])["split_heights"].shape
        torch.Size([2, 8])
    """

    def __call__(self, features: list[dict[str, Any]]) -> dict[str, Any]:
        batch = super().__call__([{key: row[key] for key in row if key != "split_heights"} for row in features])
        heights = torch.zeros_like(batch["input_ids"])
        for padded, row in zip(heights, features, strict=True):
            if (row_heights := row.get("split_heights")) is not None:
                start = len(padded) - len(row_heights) if self.tokenizer.padding_side == "left" else 0
                padded[start : start + len(row_heights)] = torch.as_tensor(row_heights)
        return {**batch, "split_heights": heights}
