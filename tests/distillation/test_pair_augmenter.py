import re
from random import Random

import pytest
import torch
from helpers import generate_toy_rows

from modeling_esim import PRETRAINED
from modeling_esim.data.encoding import EncodedPairs
from modeling_esim.distillation.edits import Editor
from modeling_esim.distillation.pair_augmenter import generate_augmented_pairs
from modeling_esim.loading import load_esim

PAIRS = [(row["premise"], row["hypothesis"]) for row in generate_toy_rows(600, seed=600)]


@pytest.fixture(scope="module")
def tokenizer_and_embeddings():
    model, tokenizer = load_esim(PRETRAINED)
    return tokenizer.backend_tokenizer, model.esim.embeddings.weight.detach()


def get_words(pairs):
    return set(re.findall(r"\w+", " ".join(map(" ".join, pairs)).lower()))


def test_pairs_are_deterministic_new_and_use_only_training_words(tokenizer_and_embeddings):
    pairs, more_pairs, other_seed_pairs = (
        generate_augmented_pairs(PAIRS, *tokenizer_and_embeddings, count, seed)
        for count, seed in ((100, 0), (1500, 0), (100, 1))
    )
    assert pairs == more_pairs[:100] != other_seed_pairs and len(set(more_pairs) - set(PAIRS)) == 1500
    assert get_words(more_pairs) <= get_words(PAIRS)


def test_pairs_do_not_depend_on_the_process_count(tokenizer_and_embeddings, monkeypatch):
    expected = generate_augmented_pairs(PAIRS, *tokenizer_and_embeddings, 2000, 0)
    monkeypatch.setattr("modeling_esim.distillation.pair_augmenter.PAIRS_PER_WORKER", 1000)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    assert generate_augmented_pairs(PAIRS, *tokenizer_and_embeddings, 2000, 0) == expected


@pytest.mark.parametrize("pair", [("a", "b"), ("?", "…"), ("一个人在跑步。", "有人在动。")])
def test_single_row_yields_fewer_pairs_than_requested(pair, tokenizer_and_embeddings):
    assert len(generate_augmented_pairs([pair], *tokenizer_and_embeddings, 1000, 0)) < 1000


@pytest.mark.parametrize(
    "edit, sentence, expected",
    [
        ("insert_word", "He is here", {"He is not here", "He is still here"}),
        ("substitute_by_context", "She is not here", {"She is not here", "She is still here", "He is not here"}),
        ("swap_words", "Dogs bark", {"Bark dogs"}),
    ],
)
def test_edit_uses_contexts_of_the_training_rows(edit, sentence, expected, tokenizer_and_embeddings):
    tokenizer, embeddings = tokenizer_and_embeddings
    rows = [("She is not here.", "Dogs bark"), ("He is still here.", "Dogs bark")]
    editor = Editor(tokenizer, embeddings, EncodedPairs.encode(tokenizer, rows).ids)
    assert {getattr(editor, edit)(Random(seed), sentence) for seed in range(50)} == expected
