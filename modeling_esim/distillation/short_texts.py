"""Short texts for topic pairs. They are quick to score and to train on, and show the topic of single words."""

from collections.abc import Sequence
from random import Random

from .candidates import load_word_lists
from .corpus import Corpus

MIN_SPAN_WORDS, MAX_SPAN_WORDS = 2, 12
# The remaining texts are spans of a sentence.
SENTENCE_SHARE, VOCABULARY_SHARE, REQUEST_SHARE = 0.25, 0.3, 0.12
REQUEST_OPENINGS = ("", "", "Please", "Can you", "I want to", "I need to", "How do I", "I'd like to")


def sample_short_texts(corpus: Corpus, vocabulary: Sequence[str], text_count: int, random: Random) -> list[str]:
    """Sentences of `corpus` and their spans. Some spans get words of `vocabulary`, and some follow a request."""
    requests = load_word_lists()["requests"]

    def sample_sentence() -> str:
        if corpus.passages and (not corpus.labelled_files or random.random() < 0.75):
            return random.choice(random.choice(corpus.passages))
        return random.choice(random.choice(random.choice(corpus.labelled_files))[:2])

    def sample_span(max_word_count: int) -> list[str]:
        words, word_count = sample_sentence().split(), random.randint(MIN_SPAN_WORDS, max_word_count)
        start = random.randint(0, max(len(words) - word_count, 0))
        return words[start : start + word_count]

    def insert_words() -> str:
        words = sample_span(MAX_SPAN_WORDS // 2)
        for word in random.sample(vocabulary, min(random.randint(1, 3), len(vocabulary))):
            words.insert(random.randint(0, len(words)), word)
        return " ".join(words)

    def compose_request() -> str:
        words = [random.choice(REQUEST_OPENINGS), random.choice(requests), *sample_span(MAX_SPAN_WORDS // 2)]
        return " ".join(words).strip()

    strategies = (sample_sentence, insert_words, compose_request, lambda: " ".join(sample_span(MAX_SPAN_WORDS)))
    shares = (SENTENCE_SHARE, VOCABULARY_SHARE, REQUEST_SHARE)
    return [strategy() for strategy in random.choices(strategies, (*shares, 1 - sum(shares)), k=text_count)]
