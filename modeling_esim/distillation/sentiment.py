"""Pairs of a text and a sentiment label, scored by adding up the polarities of the text's words.

A sentiment model scores each word of its vocabulary once. Any number of texts then costs no further model call.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..data.encoding import EncodedPairs
from ..data.labels import get_label_key
from ..errors import InputError
from ..loading import get_label_names, load_classifier
from .candidates import Candidate, load_word_lists
from .device import SharedDevice
from .teachers import list_whole_words, run_unpadded_batches
from .zero_shot import convert_tone_logits, sample_tones

# A sentiment model is confident about most words, even "table". A power of the rank moves all but the extremes to 0.
POLARITY_EXPONENT = 5
NEUTRAL_RANK = 0.7  # above the median, since such a model calls most common words positive
LOGIT_SCALE = 2.5
NEGATED_WEIGHT, WEIGHT_BEFORE_CONTRAST = -0.8, 0.3
MAX_CARRIER_WORDS = 20
WORD = re.compile(r"[a-z]+")


def compute_word_polarities(name: str, device: SharedDevice) -> dict[str, float]:
    """Maps each whole word in the vocabulary of the sentiment model `name` to a value from -1 to 1."""
    model: Any
    model, tokenizer = load_classifier(name, str(device.dtype).removeprefix("torch."))
    labels = [get_label_key(label) for label in get_label_names(model.config)]
    if not {"positive", "negative"} <= set(labels):
        raise InputError(f"--sentiment_teacher={name} has the labels {', '.join(labels)}. Expected positive, negative.")
    words: list[Any] = list_whole_words(tokenizer)
    model.to(device.name)
    encoded = EncodedPairs.encode(tokenizer.backend_tokenizer, words)
    logits = run_unpadded_batches(encoded, lambda input_ids, _: model(input_ids).logits, len(labels), device)
    ranks = (logits[:, labels.index("positive")] - logits[:, labels.index("negative")]).argsort().argsort()
    polarities = np.interp(ranks.numpy() / (len(words) - 1), (0, NEUTRAL_RANK, 1), (-1, 0, 1)) ** POLARITY_EXPONENT
    return dict(zip(words, polarities.tolist(), strict=True))


class SentimentTextSampler:
    """Composes texts of polar words, in opinion templates or inside the sentences `carriers`."""

    def __init__(self, polarities: dict[str, float], carriers: Sequence[str], random: Random) -> None:
        self.polarities, self.carriers, self.random = polarities, carriers, random
        self.words, self.word_lists = list(polarities), load_word_lists()
        # For each sign, the words of that sign in proportion to their polarity.
        self.cumulative_weights = {
            sign: list(accumulate(max(sign * polarity, 0) for polarity in polarities.values())) for sign in (-1, 1)
        }

    def sample_text(self) -> tuple[str, float]:
        """Returns a text and its polarity. After "but", the second clause outweighs the first."""
        text, polarity = self._sample_clause()
        if self.random.random() < 0.15:
            second_text, second_polarity = self._sample_clause()
            text, polarity = f"{text}, but {second_text}", WEIGHT_BEFORE_CONTRAST * polarity + second_polarity
        return text + self.random.choice((".", ".", "!", "")), polarity

    def _sample_clause(self) -> tuple[str, float]:
        random, sign = self.random, self.random.choice((-1, 1))
        if random.random() < 0.3:
            is_negated = random.random() < 0.5
            template = random.choice(
                self.word_lists["negated_opinion_templates" if is_negated else "opinion_templates"]
            )
            words = [self._sample_word(sign) for _ in range(template.count("{}"))]
            text = template.format(*words, product=random.choice(self.word_lists["products"]))
            return text, self._sum_polarities(" ".join(words)) * (NEGATED_WEIGHT if is_negated else 1)
        words = random.choice(self.carriers).rstrip(".!?").split()[: random.randint(2, MAX_CARRIER_WORDS)]
        for _ in range(random.randint(1, 4)):
            words.insert(random.randint(0, len(words)), self._sample_word(sign if random.random() < 0.85 else -sign))
        return " ".join(words), self._sum_polarities(" ".join(words))

    def _sample_word(self, sign: int) -> str:
        return self.random.choices(self.words, cum_weights=self.cumulative_weights[sign])[0]

    def _sum_polarities(self, text: str) -> float:
        return sum(self.polarities.get(word, 0.0) for word in WORD.findall(text.lower()))


def make_sentiment_pairs(
    polarities: dict[str, float], carriers: Sequence[str], pair_count: int, random: Random
) -> tuple[list[Candidate], Tensor]:
    """Returns the pairs, and their log-probabilities."""
    sampler, templates = SentimentTextSampler(polarities, carriers, random), load_word_lists()["tone_templates"]
    candidates, agreements = [], []
    for _ in range(pair_count):
        text, polarity = sampler.sample_text()
        label, sign = random.choice(list(zip(sample_tones(random), (1, -1), strict=True)))
        candidates.append(Candidate(text, random.choice(templates).format(label), "sentiment"))
        agreements.append(sign * polarity)
    return candidates, convert_tone_logits(LOGIT_SCALE * torch.tensor(agreements))
