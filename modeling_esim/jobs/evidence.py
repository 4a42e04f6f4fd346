"""Finds the sentences of documents that share words with a claim."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .sentences import split_sentences

STEM_LENGTH = 5
# A number with its separators, one character of a script that has no spaces, or a word.
_TERM = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_STOP_WORDS = """a also an and are as at be been being but by did do does for from had has have he her his in is it
its of on or s she than that the their them then there these they this those to was were which who will with would"""
_STOP_TERMS = frozenset(word[:STEM_LENGTH] for word in _STOP_WORDS.split())


class Passage(NamedTuple):
    document_index: int
    start: int
    end: int


def extract_terms(text: str) -> list[str]:
    """Returns numbers, and the first `STEM_LENGTH` letters of each word, in order and case-folded."""
    terms = _TERM.findall(unicodedata.normalize("NFKC", text).casefold())
    return [term.replace(",", "") if term[0].isdigit() else term[:STEM_LENGTH] for term in terms]


def extract_content_terms(text: str) -> set[str]:
    return set(extract_terms(text)) - _STOP_TERMS


class EvidenceIndex:
    """An inverted index of the sentences of `documents`."""

    def __init__(self, documents: Sequence[str]) -> None:
        self.documents = documents
        self.sentences = [
            Passage(index, *span) for index, document in enumerate(documents) for span in split_sentences(document)
        ]
        postings = defaultdict(list)
        for index, sentence in enumerate(self.sentences):
            for term in extract_content_terms(self.get_text(sentence)):
                postings[term].append(index)
        self._postings = {term: np.array(indices) for term, indices in postings.items()}

    def get_text(self, passage: Passage) -> str:
        return self.documents[passage.document_index][passage.start : passage.end]

    def join_texts(self, passages: Sequence[Passage]) -> str:
        return " ".join(map(self.get_text, passages))

    def search(self, claim: str, count: int) -> list[int]:
        """Returns the indices of the `count` sentences whose terms shared with `claim` have the highest total IDF."""
        scores = np.zeros(len(self.sentences))
        for term in sorted(extract_content_terms(claim)):
            if (indices := self._postings.get(term)) is not None:
                scores[indices] += math.log(1 + len(scores) / len(indices))
        return np.argsort(-scores, kind="stable")[:count].tolist()

    def get_neighbors(self, index: int) -> list[int]:
        """Returns the indices of the sentences before and after sentence `index` in its document."""
        document_index = self.sentences[index].document_index
        indices = (other for other in (index - 1, index + 1) if 0 <= other < len(self.sentences))
        return [other for other in indices if self.sentences[other].document_index == document_index]
