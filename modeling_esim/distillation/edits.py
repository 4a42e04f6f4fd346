"""Word-level edits that use only words of the training rows. An edit that does not apply returns its input."""

from collections import Counter
from random import Random
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from .neighbors import find_nearest_neighbors

WORD_NEIGHBOR_COUNT = 24


class Word(NamedTuple):
    token: int
    start: int
    end: int
    previous_token: int
    next_token: int


class Editor:
    def __init__(self, tokenizer: Tokenizer, embeddings: Tensor, ids: np.ndarray) -> None:
        """`ids` are the concatenated token ids of all training pairs."""
        self.tokenizer, self.counts = tokenizer, np.bincount(ids, minlength=len(embeddings))
        self.rarity: list[float] = (self.counts.clip(min=1) ** -0.5).tolist()
        texts = {token: tokenizer.decode([token]).strip() for token in self.counts.nonzero()[0].tolist()}
        self.texts = {token: text for token, text in texts.items() if text.isalnum()}

        self.neighbors: dict[int, list[int]] = {}
        if tokens := list(self.texts):
            vectors = F.normalize(embeddings[tokens])
            neighbor_indices = find_nearest_neighbors(vectors, vectors, WORD_NEIGHBOR_COUNT, cluster_size=len(tokens))
            for token, indices in zip(tokens, neighbor_indices, strict=True):
                others = (tokens[index] for index in indices)
                self.neighbors[token] = [other for other in others if not _have_same_stem(texts[token], texts[other])]

        # Each word occurrence, sorted by a key that encodes the previous and the next token.
        positions = np.isin(ids[1:-1], tokens).nonzero()[0] + 1
        keys = ids[positions - 1].astype(np.int64) * len(embeddings) + ids[positions + 1]
        order = keys.argsort(kind="stable")
        self.context_keys, self.context_tokens = keys[order], ids[positions[order]]

    def find_words(self, sentence: str) -> list[Word]:
        """Returns the words that are a single token and have neighbors."""
        encoding = self.tokenizer.encode(sentence)
        ids, word_ids = encoding.ids, encoding.word_ids
        piece_counts = Counter(word_ids)
        return [
            Word(ids[index], end - len(sentence[start:end].lstrip()), end, ids[index - 1], ids[index + 1])
            for index, (start, end) in enumerate(encoding.offsets)
            if piece_counts[word_ids[index]] == 1 and self.neighbors.get(ids[index])
        ]

    def sample_rare_word(self, random: Random, words: list[Word]) -> Word:
        return random.choices(words, [self.rarity[word.token] for word in words])[0]

    def sample_neighbor(self, random: Random, word: Word) -> int:
        neighbors = self.neighbors[word.token]
        weights = [self.rarity[token] ** -0.4 / (rank + 3) for rank, token in enumerate(neighbors)]
        return random.choices(neighbors, weights)[0]

    def replace_word(self, sentence: str, word: Word, token: int) -> str:
        text = self.texts[token]
        if sentence[word.start : word.end][:1].isupper():
            text = text[0].upper() + text[1:]
        return sentence[: word.start] + text + sentence[word.end :]

    def apply_random_edits(self, random: Random, sentence: str) -> str:
        """Applies one random edit, and after each edit another with probability 0.4."""
        edits = (
            self.substitute_similar_word,
            self.substitute_by_context,
            self.insert_word,
            self.delete_span,
            self.swap_words,
        )
        sentence = random.choices(edits, (8, 4, 4, 4, 1))[0](random, sentence)
        return self.apply_random_edits(random, sentence) if random.random() < 0.4 else sentence

    def substitute_similar_word(self, random: Random, sentence: str) -> str:
        """Replaces a word with one that has a similar vector."""
        if not (words := self.find_words(sentence)):
            return sentence
        word = self.sample_rare_word(random, words)
        return self.replace_word(sentence, word, self.sample_neighbor(random, word))

    def substitute_by_context(self, random: Random, sentence: str) -> str:
        """Replaces a word with one that occurs between the same two tokens in a training row."""
        for word in self._shuffle_words(random, sentence):
            token = self._sample_by_context(random, word.previous_token, word.next_token)
            if token is not None and token != word.token:
                return self.replace_word(sentence, word, token)
        return sentence

    def insert_word(self, random: Random, sentence: str) -> str:
        """Inserts a word that occurs between the same two tokens in a training row, such as an adjective."""
        for word in self._shuffle_words(random, sentence):
            if (token := self._sample_by_context(random, word.token, word.next_token)) is not None:
                return f"{sentence[: word.end]} {self.texts[token]}{sentence[word.end :]}"
        return sentence

    def delete_span(self, random: Random, sentence: str) -> str:
        if len(words := self.find_words(sentence)) < 4:
            return sentence
        first = random.randrange(1, len(words))
        last = min(first + random.randrange(min(4, len(words) // 2)), len(words) - 1)
        return sentence[: words[first].start].rstrip() + sentence[words[last].end :]

    def swap_words(self, random: Random, sentence: str) -> str:
        if len(words := self.find_words(sentence)) < 2:
            return sentence
        first = self.sample_rare_word(random, words)
        second = self.sample_rare_word(random, [word for word in words if word != first])
        first, second = sorted((first, second), key=lambda word: word.start)
        return self.replace_word(self.replace_word(sentence, second, first.token), first, second.token)

    def crop_span(self, random: Random, sentence: str) -> str:
        if len(words := self.find_words(sentence)) < 8:
            return sentence
        first = random.choice((0, random.randrange(len(words) - 5)))
        return sentence[words[first].start : words[min(first + random.randint(4, 11), len(words) - 1)].end]

    def splice_sentences(self, random: Random, sentence: str, other: str) -> str:
        """Joins the start of `sentence` to the end of `other` at a word that both contain."""
        starts = {word.token: word.start for word in self.find_words(other)}
        if not (shared := [word for word in self.find_words(sentence)[1:] if word.token in starts]):
            return sentence
        word = random.choice(shared)
        return sentence[: word.start] + other[starts[word.token] :]

    def _shuffle_words(self, random: Random, sentence: str) -> list[Word]:
        words = self.find_words(sentence)
        return random.sample(words, len(words))

    def _sample_by_context(self, random: Random, previous_token: int, next_token: int) -> int | None:
        key = previous_token * len(self.counts) + next_token
        first, end = self.context_keys.searchsorted((key, key + 1)).tolist()
        return int(self.context_tokens[random.randrange(first, end)]) if first < end else None


def _have_same_stem(first: str, second: str) -> bool:
    """Compares the first four letters. An inflection of the same word rarely changes the label."""
    return all(a == b for a, b in zip(first[:4].lower(), second.lower(), strict=False))
