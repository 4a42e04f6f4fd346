"""Selects vocabulary entries from training rows. Rare strings are excluded, because the entries are published."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, product

from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

from ..data.encoding import Pair, iter_chunks
from ..formats.options import option
from .tokenizer import UNK, build_pair_tokenizer, create_empty_tokenizer

MAX_PIECE_LENGTH = 3
BATCH_CHARACTER_COUNT = 20_000_000
# A rare character is added with its aligned block of this many code points, so the entries do not identify it.
CHARACTER_BLOCK_SIZE = 128
_NON_LETTERS = re.compile(r"[\W\d_]+")


@dataclass
class VocabularyOptions:
    """How a vocabulary is built from training rows. `esim train` has these as flags."""

    lowercase: bool = option(True, "Whether a vocabulary that is built from the training rows ignores letter case.")
    min_sentence_count: int = option(
        10, "A training word enters the vocabulary if it has no digit and occurs in this many different sentences."
    )
    keep_all_words: bool = option(
        False, "Put every training word in the vocabulary, and so in the published tokenizer.json. For public data."
    )


def build_tokenizer(pairs: Iterable[Pair], options: VocabularyOptions) -> PreTrainedTokenizerFast:
    """Ids are assigned to the special tokens, the words by descending frequency, and then the pieces."""
    backend = create_empty_tokenizer(lowercase=options.lowercase)
    word_counts, words, pieces = _select_entries(backend, UNK, pairs, options)
    return _add_entries(backend, UNK, sorted(words, key=lambda word: (-word_counts[word], word)) + sorted(pieces))


def extend_vocabulary(
    tokenizer: PreTrainedTokenizerFast, pairs: Iterable[Pair], options: VocabularyOptions | None = None
) -> PreTrainedTokenizerFast:
    """Adds entries that cover the unknown words of `pairs`. Existing tokens keep their ids."""
    if (unk_token := tokenizer.unk_token) is None:
        return tokenizer
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    if isinstance(backend.model, models.WordLevel):  # it has no subword lookup
        backend.model = models.WordPiece(backend.get_vocab(), unk_token=unk_token)
        backend.decoder = decoders.WordPiece()
    _, words, pieces = _select_entries(backend, unk_token, pairs, options or VocabularyOptions())
    return _add_entries(backend, unk_token, sorted(words | pieces)) if words or pieces else tokenizer


def _add_entries(backend: Tokenizer, unk_token: str, entries: list[str]) -> PreTrainedTokenizerFast:
    if isinstance(backend.model, models.WordPiece):
        definition, vocabulary = json.loads(backend.to_str()), backend.get_vocab()
        definition["model"]["vocab"] = vocabulary | {entry: i for i, entry in enumerate(entries, len(vocabulary))}
        backend = Tokenizer.from_str(json.dumps(definition))
    else:
        backend.add_tokens(entries)
    return build_pair_tokenizer(backend, unk_token)


def _select_entries(
    backend: Tokenizer, unk_token: str, pairs: Iterable[Pair], options: VocabularyOptions
) -> tuple[Counter[str], set[str], set[str]]:
    """Returns the counts of the unknown words, those that become entries, and the pieces that spell the others."""
    word_counts, word_sentences = _count_unknown_words(backend, unk_token, pairs, options.min_sentence_count)
    words, rare_words = set[str](), dict[str, set[str]]()
    for word, sentences in word_sentences.items():
        is_frequent = len(sentences) >= options.min_sentence_count and not _has_digit(word)
        if not isinstance(backend.model, models.WordPiece):
            rare_words[word] = sentences
        elif len(word) > backend.model.max_input_chars_per_word:
            continue  # WordPiece maps it to the unknown token without a lookup
        elif is_frequent or options.keep_all_words:
            words.add(word)
        else:
            rare_words[word] = sentences
    return word_counts, words, _select_pieces(backend, rare_words, words, options.min_sentence_count)


def _count_unknown_words(
    backend: Tokenizer, unk_token: str, pairs: Iterable[Pair], max_sentence_count: int
) -> tuple[Counter[str], dict[str, set[str]]]:
    """For each word that yields `unk_token`: its count, and the keys of up to `max_sentence_count` of its sentences."""
    unknown_id = backend.token_to_id(unk_token)

    @cache
    def find_unknown_words(chunk: str) -> list[str]:
        text = backend.normalizer.normalize_str(chunk) if backend.normalizer else chunk
        words = [word for word, _ in backend.pre_tokenizer.pre_tokenize_str(text)] if backend.pre_tokenizer else [text]
        return [word for word in words if any(token.id == unknown_id for token in backend.model.tokenize(word))]

    word_counts, word_sentences = Counter[str](), defaultdict[str, set[str]](set)
    batches = iter_chunks(chain.from_iterable(pairs), len, BATCH_CHARACTER_COUNT)  # all pairs may not fit in memory
    for sentence, repeat_count in chain.from_iterable(Counter(batch).items() for batch in batches):
        if words := [word for chunk in sentence.split() for word in find_unknown_words(chunk)]:
            # Sentences that differ only in case, digits, punctuation or spacing count once.
            key = _NON_LETTERS.sub("", sentence.casefold())
            for word in words:
                word_counts[word] += repeat_count
                if len(keys := word_sentences[word]) < max_sentence_count:
                    keys.add(key)
    return word_counts, word_sentences


def _select_pieces(
    backend: Tokenizer, rare_words: dict[str, set[str]], new_words: set[str], min_sentence_count: int
) -> set[str]:
    """The frequent pieces of `rare_words`, and the blocks of the characters that those do not cover."""
    # BPE and Unigram models are extended through added tokens, which match anywhere and so must be single characters.
    prefix, max_length = "", 1
    if isinstance(backend.model, models.WordPiece):
        prefix, max_length = backend.model.continuing_subword_prefix, MAX_PIECE_LENGTH
    vocabulary = backend.get_vocab()
    piece_sentences, characters = defaultdict[str, set[str]](set), set[tuple[str, str]]()
    for word, sentences in rare_words.items():
        # A word with a digit supplies no pieces: those of an API key that many rows repeat would be frequent.
        lengths = () if _has_digit(word) else range(1, max_length + 1)
        for start, character in enumerate(word):
            marker = prefix if start else ""
            if marker + character not in vocabulary:  # other pieces would change how the known words are split
                characters.add((marker, character))
                for length in lengths:
                    piece_sentences[marker + word[start : start + length]] |= sentences
    entries = new_words | {piece for piece, keys in piece_sentences.items() if len(keys) >= min_sentence_count}

    blocks = {(marker, ord(c) // CHARACTER_BLOCK_SIZE) for marker, c in characters if marker + c not in entries}
    for (marker, block), offset in product(blocks, range(CHARACTER_BLOCK_SIZE)):
        if _can_be_token(backend, character := chr(block * CHARACTER_BLOCK_SIZE + offset)):
            entries.add(marker + character)
    return entries - new_words - vocabulary.keys()


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _can_be_token(backend: Tokenizer, character: str) -> bool:
    """False for whitespace, control and unassigned characters, and those that the normalizer replaces."""
    normalized = backend.normalizer.normalize_str(character) if backend.normalizer else character
    return character.isprintable() and normalized.strip() == character
