"""Generates pairs for a teacher to score, using only the sentences and words of the training rows."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from tqdm.auto import tqdm

from ..data.encoding import EncodedPairs, Pair
from ..formats.text import is_blank
from .edits import Editor
from .neighbors import embed_sentences, find_nearest_neighbors

SENTENCE_NEIGHBOR_COUNT = 12
# Bounds the work when the rows yield fewer distinct pairs than requested.
MAX_ATTEMPTS_PER_PAIR = 5
# Each chunk has its own seed, so the result does not depend on the number of processes.
CHUNK_SIZE = 1000
PAIRS_PER_WORKER = 50_000


def generate_augmented_pairs(
    pairs: Sequence[Pair], tokenizer: Tokenizer, embeddings: Tensor, count: int, seed: int
) -> list[Pair]:
    """Returns up to `count` distinct pairs that are not in `pairs`. A larger `count` only appends pairs."""
    worker_count = min(torch.get_num_threads(), count // PAIRS_PER_WORKER)
    chunks = DataLoader(
        PairAugmenter(pairs, tokenizer, embeddings, seed),
        batch_size=None,
        sampler=range(1 + MAX_ATTEMPTS_PER_PAIR * count // CHUNK_SIZE),
        num_workers=worker_count if worker_count > 1 else 0,
        collate_fn=list,
    )
    known, generated = set(pairs), dict[Pair, None]()
    with tqdm(desc="New pairs", unit=" pairs", total=count, delay=2) as bar:
        for candidates in chunks:
            generated.update((pair, None) for pair in candidates if pair not in known)
            bar.update(min(len(generated), count) - bar.n)
            if len(generated) >= count:
                break
    return list(generated)[:count]


class PairAugmenter(Dataset[list[Pair]]):
    """An item is a chunk of candidate pairs. Each public method is a strategy that derives one from a training pair."""

    def __init__(self, pairs: Sequence[Pair], tokenizer: Tokenizer, embeddings: Tensor, seed: int) -> None:
        encoded = EncodedPairs.encode(tokenizer, pairs)
        self.pairs, self.seed, self.editor = pairs, seed, Editor(tokenizer, embeddings, encoded.ids)
        # Rows with rare words are more informative, and are sampled more often.
        rarities = np.array(self.editor.rarity)[encoded.ids]
        self.cumulative_weights = np.sqrt(np.add.reduceat(rarities, encoded.starts)).cumsum().tolist()

        self.hypotheses_by_premise: dict[str, list[str]] = {}
        for premise, hypothesis in pairs:
            self.hypotheses_by_premise.setdefault(premise, []).append(hypothesis)
        hypotheses, counts = list(dict.fromkeys(second for _, second in pairs)), self.editor.counts
        self.premises = SentenceIndex(list(self.hypotheses_by_premise), tokenizer, embeddings, counts)
        self.hypotheses = SentenceIndex(hypotheses, tokenizer, embeddings, counts)

    def __getitem__(self, index: int) -> list[Pair]:
        strategies, weights = zip(
            (self.use_hypothesis_of_similar_premise, 18),
            (self.use_similar_hypothesis, 18),
            (self.edit_hypothesis, 22),
            (self.splice_hypothesis, 12),
            (self.edit_premise, 5),
            (self.substitute_shared_word, 5),
            (self.substitute_in_both, 8),
            (self.pair_with_substituted_copy, 14),
            (self.pair_with_edited_span, 7),
            (self.reverse_pair, 5),
            (self.extend_premise, 2),
            (self.use_random_hypothesis, 1),
            strict=True,
        )
        random = Random(f"{self.seed} {index}")
        rows = random.choices(self.pairs, cum_weights=self.cumulative_weights, k=CHUNK_SIZE)
        candidates = (random.choices(strategies, weights)[0](random, *row) for row in rows)
        return [pair for pair in candidates if not any(map(is_blank, pair)) and pair[0] != pair[1]]

    def use_hypothesis_of_similar_premise(self, random: Random, premise: str, hypothesis: str) -> Pair:
        neighbor = self.premises.sample_neighbor(random, premise)
        return premise, random.choice(self.hypotheses_by_premise[neighbor])

    def use_similar_hypothesis(self, random: Random, premise: str, hypothesis: str) -> Pair:
        return premise, self.hypotheses.sample_neighbor(random, hypothesis)

    def edit_hypothesis(self, random: Random, premise: str, hypothesis: str) -> Pair:
        return premise, self.editor.apply_random_edits(random, hypothesis)

    def splice_hypothesis(self, random: Random, premise: str, hypothesis: str) -> Pair:
        sibling = random.choice(self.hypotheses_by_premise[premise])
        others = (premise, sibling, self.hypotheses.sample_any_neighbor(random, hypothesis))
        return premise, self.editor.splice_sentences(random, *random.sample((hypothesis, random.choice(others)), 2))

    def edit_premise(self, random: Random, premise: str, hypothesis: str) -> Pair:
        edit = random.choice((self.editor.apply_random_edits, self.editor.crop_span))
        return edit(random, premise), hypothesis

    def substitute_shared_word(self, random: Random, premise: str, hypothesis: str) -> Pair:
        """Substitutes, in the premise only, a word that both sentences contain."""
        return self.substitute_in_both(random, premise, hypothesis, max_count=1)[0], hypothesis

    def substitute_in_both(self, random: Random, premise: str, hypothesis: str, max_count: int = 4) -> Pair:
        """Applies the same substitutions to both sentences, which usually preserves the label."""
        editor = self.editor
        for _ in range(random.randint(1, max_count)):
            hypothesis_words = {word.token: word for word in editor.find_words(hypothesis)}
            if shared := [word for word in editor.find_words(premise) if word.token in hypothesis_words]:
                word = editor.sample_rare_word(random, shared)
                token = editor.sample_neighbor(random, word)
                premise = editor.replace_word(premise, word, token)
                hypothesis = editor.replace_word(hypothesis, hypothesis_words[word.token], token)
        return premise, hypothesis

    def pair_with_substituted_copy(self, random: Random, premise: str, hypothesis: str) -> Pair:
        sentence = random.choice((premise, hypothesis))
        substituted = self.editor.substitute_similar_word(random, sentence)
        return (sentence, substituted) if random.random() < 0.75 else (substituted, sentence)

    def pair_with_edited_span(self, random: Random, premise: str, hypothesis: str) -> Pair:
        sentence = random.choice((premise, premise, hypothesis))
        span = random.choice((sentence, self.editor.crop_span(random, sentence)))
        should_edit = span == sentence or random.random() < 0.6
        return sentence, self.editor.apply_random_edits(random, span) if should_edit else span

    def reverse_pair(self, random: Random, premise: str, hypothesis: str) -> Pair:
        return hypothesis, random.choice([premise, *self.hypotheses_by_premise[premise]])

    def extend_premise(self, random: Random, premise: str, hypothesis: str) -> Pair:
        return " ".join(random.sample((premise, self.premises.sample_any_neighbor(random, premise)), 2)), hypothesis

    def use_random_hypothesis(self, random: Random, premise: str, hypothesis: str) -> Pair:
        return premise, random.choice(self.pairs)[1]


class SentenceIndex:
    def __init__(self, sentences: list[str], tokenizer: Tokenizer, embeddings: Tensor, counts: np.ndarray) -> None:
        vectors = embed_sentences(tokenizer, sentences, embeddings, counts)
        self.sentences = sentences
        self.neighbors = find_nearest_neighbors(vectors, vectors, 1 + SENTENCE_NEIGHBOR_COUNT)
        self.cosines = np.stack([(vectors * vectors[column]).sum(1).numpy() for column in self.neighbors.T], axis=1)
        self.median_cosine = max(float(np.median(self.cosines)), 1e-3)
        self.indices = {sentence: index for index, sentence in enumerate(sentences)}

    def sample_any_neighbor(self, random: Random, sentence: str) -> str:
        return self.sentences[self.neighbors[self.indices[sentence], random.randint(1, SENTENCE_NEIGHBOR_COUNT)]]

    def sample_neighbor(self, random: Random, sentence: str) -> str:
        """A dissimilar neighbor is usually rejected. The result is then `sentence`, which yields no new pair."""
        index = self.indices[sentence], random.randint(1, SENTENCE_NEIGHBOR_COUNT)
        is_accepted = random.random() < (self.cosines[index] / self.median_cosine) ** 6
        return self.sentences[self.neighbors[index]] if is_accepted else sentence
