"""Derives the new pairs of a shard from its premises, for the NLI teachers to score."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from random import Random

from .candidates import Candidate, format_sentence
from .corpus import LabelledPair
from .facts import FactEditor
from .pair_augmenter import generate_augmented_pairs
from .premises import Premises
from .roles import make_role_pairs
from .teachers import SentenceEncoder

# The maximum number of pairs of each kind, as a multiple of --premises_per_shard.
RATES = {
    "edited": 1.6,
    "number": 0.35,
    "unit": 0.25,
    "date": 0.15,
    "name": 0.35,
    "qualifier": 0.2,
    "exchange": 0.4,
    "negation": 0.1,
    "shortened": 0.2,
    "roles": 0.4,
    "passage": 0.2,
    "mismatched": 0.15,
    "unrelated": 0.25,
}
# Models learn from SNLI and MultiNLI that a negation in the hypothesis means a contradiction, whatever the premise.
NEGATED_UNRELATED_SHARE = 0.4
ENTAILMENT = 0
MAX_PASS_COUNT = 3  # over the sources of a kind whose pattern is rare


def derive_pairs(
    premises: Premises, generated: Sequence[LabelledPair], encoder: SentenceEncoder, premise_count: int, random: Random
) -> list[Candidate]:
    """`generated` has the generator's hypotheses for the premises."""
    passages = premises.passages + premises.prompted_passages
    sentences, pairs = list(chain.from_iterable(passages)), [*premises.labelled_pairs, *generated]
    editor = FactEditor(sentences + [premise for premise, _, _ in premises.labelled_pairs], random)
    hypotheses: dict[str, list[str]] = {}
    for premise, hypothesis, _ in pairs:
        hypotheses.setdefault(premise, []).append(hypothesis)
    shortened = [(text, editor.shorten_sentence(text)) for text in (*sentences, *sentences, *hypotheses)]
    entailed = [(premise, hypothesis) for premise, hypothesis, label in pairs if label == ENTAILMENT]
    # A generated hypothesis against itself or a part of itself gives the short, plain sentences that users type.
    entailed += shortened + [(text, random.choice((text, editor.shorten_sentence(text)))) for _, text in entailed[::2]]

    def sample_hypothesis(sentence: str) -> str:
        return random.choice(hypotheses.get(sentence) or [editor.shorten_sentence(sentence)])

    def make_passage_pair(*passage: str) -> Iterator[Candidate]:
        start = random.randrange(len(passage))
        if len(window := passage[start : start + random.randint(2, 4)]) > 1:
            sentence = random.choice(window)
            hypothesis = editor.shorten_sentence(sentence) if random.random() < 0.15 else sample_hypothesis(sentence)
            yield Candidate(" ".join(window), hypothesis, "passage")

    def make_mismatched_pair(*passage: str) -> Iterator[Candidate]:
        if len(passage) > 1:
            premise, other = random.sample(passage, 2)
            yield Candidate(premise, sample_hypothesis(other), "mismatched")

    def negate_briefly(sentence: str) -> str:
        """Negates `sentence`, or joins two of its words by a negation."""
        negated, words = editor.negate_sentence(sentence), re.findall("[A-Za-z]{3,}", sentence)
        if len(words) < 2 or (negated != sentence and random.random() < 0.5):
            return negated
        subject, predicate = random.sample(words, 2)
        return format_sentence(random.choice(editor.word_lists["negation_templates"]).format(subject, predicate))

    def make_unrelated_pair(*passage: str) -> Iterator[Candidate]:
        """One side is from a passage, since two unrelated captions are a contradiction in SNLI."""
        sentence, other = random.choice(passage), random.choice(random.choice(entailed))
        sides = [random.choice((sentence, sample_hypothesis(sentence))), other]
        random.shuffle(sides)
        if random.random() < NEGATED_UNRELATED_SHARE:
            sides[1] = negate_briefly(sides[1])
        first_words, second_words = ({word for word in text.lower().split() if len(word) > 4} for text in sides)
        if other not in passage and not first_words & second_words:
            yield Candidate(sides[0], sides[1], "unrelated")

    strategies: dict[str, tuple[Callable[..., Iterator[Candidate]], Sequence[Sequence[str]]]] = {
        **{kind: (partial(editor.change_value, kind), entailed) for kind in editor.value_kinds},
        "exchange": (editor.exchange_values, entailed),
        "negation": (editor.toggle_negation, entailed),
        "shortened": (lambda premise, hypothesis: iter([Candidate(premise, hypothesis, "shortened")]), shortened),
        "roles": (lambda: make_role_pairs(editor.names, random), [()] * premise_count),
        "passage": (make_passage_pair, passages),
        "mismatched": (make_mismatched_pair, passages),
        "unrelated": (make_unrelated_pair, passages),
    }
    candidates = [Candidate(premise, hypothesis, "generated") for premise, hypothesis, _ in generated]
    for kind, (make_pairs, sources) in strategies.items():
        passes = (random.sample(sources, len(sources)) for _ in range(MAX_PASS_COUNT))
        derived = (candidate for source in chain.from_iterable(passes) for candidate in make_pairs(*source))
        candidates += islice(derived, round(RATES[kind] * premise_count))

    originals = [(premise, hypothesis) for premise, hypothesis, _ in pairs] or shortened
    count, seed = round(RATES["edited"] * premise_count), random.getrandbits(32)
    originals = random.sample(originals, min(len(originals), count))
    edited = generate_augmented_pairs(originals, encoder.tokenizer, encoder.word_vectors, count, seed)
    return candidates + [Candidate(*pair, "edited") for pair in edited]
