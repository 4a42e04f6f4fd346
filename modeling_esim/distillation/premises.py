"""The premises of one shard."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from .candidates import load_word_lists
from .corpus import Corpus, LabelledPair, split_sentences
from .generator import Generator

# Shares of --premises_per_shard. A source that the run lacks contributes nothing.
LABELLED_SHARE, GENERATED_SHARE, TEXT_SHARE, PROMPTED_SHARE = 0.22, 0.38, 0.2, 0.2
SENTENCES_PER_PASSAGE = 2
MARKUP = re.compile(r"[*#|{}\[\]]|http")


@dataclass
class Premises:
    labelled_pairs: list[LabelledPair]
    generated: list[str]  # written by the fine-tuned generator in the style of a training file
    passages: list[list[str]]  # from --text_file
    prompted_passages: list[list[str]]  # written by the generator from an opening

    @classmethod
    def sample(
        cls,
        corpus: Corpus,
        file_weights: Sequence[float] | None,
        premise_count: int,
        generators: tuple[Generator, Generator] | None,
        random: Random,
    ) -> "Premises":
        """`generators` are the original and the fine-tuned one."""
        files, premises = corpus.labelled_files, cls([], [], [], [])

        def sample_file_indices(share: float) -> list[int]:
            weights = file_weights or [len(pairs) for pairs in files]
            return random.choices(range(len(files)), weights, k=1 + int(share * premise_count))

        if files:
            premises.labelled_pairs = [random.choice(files[index]) for index in sample_file_indices(LABELLED_SHARE)]
        passage_count = min(1 + int(TEXT_SHARE * premise_count / SENTENCES_PER_PASSAGE), len(corpus.passages))
        premises.passages = random.sample(corpus.passages, passage_count)
        if generators:
            original, fine_tuned = generators
            premises.generated = fine_tuned.generate_premises(sample_file_indices(GENERATED_SHARE))
            passage_count = 1 + int(PROMPTED_SHARE * premise_count / SENTENCES_PER_PASSAGE)
            texts = original.generate_passages([_sample_opening(premises, random) for _ in range(passage_count)])
            premises.prompted_passages = list(filter(None, map(_extract_prose, texts)))
        return premises


def _sample_opening(premises: Premises, random: Random) -> str:
    """A word from the training text makes each opening different."""
    word_lists = load_word_lists()
    words = re.findall(r"\b[a-z]{5,}\b", random.choice(premises.labelled_pairs)[0]) or word_lists["topics"]
    fields = {
        name: random.choice(word_lists[f"{name}s"])
        for name in ("topic", "request", "opinion", "product", "dateline", "section")
    }
    return random.choice(word_lists["openings"]).format(word=random.choice(words), **fields)


def _extract_prose(text: str) -> list[str]:
    lines = (re.sub(r"^\s*(?:\d+\.|-)", "", line).strip(' "') for line in text.splitlines())
    sentences = (sentence.strip('"') for line in lines for sentence in split_sentences(line))
    return [sentence for sentence in sentences if sentence.endswith((".", "!", "?")) and not MARKUP.search(sentence)]
