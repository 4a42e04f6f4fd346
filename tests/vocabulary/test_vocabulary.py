"""A vocabulary has none of the training rows' rare strings."""

from itertools import product
from pathlib import Path
from string import ascii_lowercase

import pytest
from helpers import generate_toy_rows, write_rows
from transformers import AutoTokenizer

from modeling_esim import PRETRAINED
from modeling_esim.vocabulary.vocabulary import VocabularyOptions, build_tokenizer, extend_vocabulary

WORD_LEVEL_CHECKPOINT = Path(__file__).parents[1] / "checkpoints/sequential"
CONTEXTS = ["".join(letters) for letters in product(ascii_lowercase, repeat=2)]
SECRETS = ["vanterpool", "5500005555555559", "tok_qzx7hvw", "ሰላማዊት"]


def get_entries(pairs, **options):
    return set(build_tokenizer(pairs, VocabularyOptions(**options)).get_vocab())


@pytest.mark.parametrize("source", ["random", "vector file", "word-level checkpoint", "bundled checkpoint"])
def test_training_splits_rare_strings_into_pieces(source, run_cli, tmp_path):
    secret_text = " ".join(SECRETS)
    rows = [{**row, "premise": secret_text} for row in generate_toy_rows(12)]  # one sentence, in many rows
    rows += [
        {**row, "premise": f"ብርሃን {context}"} for row, context in zip(generate_toy_rows(12), CONTEXTS, strict=False)
    ]
    (tmp_path / "vectors.txt").write_text("".join(f"{word} 1 2\n" for word in [*SECRETS, "ብርሃን"]), "utf-8")
    flags = {
        "random": ["--embedding_size", 4],
        "vector file": ["--embeddings", tmp_path / "vectors.txt"],
        "word-level checkpoint": ["--model_name_or_path", WORD_LEVEL_CHECKPOINT],
        "bundled checkpoint": ["--model_name_or_path", PRETRAINED],
    }[source]
    data = ["--train_file", write_rows(tmp_path / "rows.jsonl", rows), "--output_dir", tmp_path / "out"]
    run_cli("train", *data, *flags, "--max_steps", 1, "--save_strategy", "no", "--use_cpu")
    saved_text = "".join(path.read_text("utf-8") for path in (tmp_path / "out").glob("*.json"))
    assert not [secret for secret in SECRETS if secret in saved_text]
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "out")
    assert "".join(tokenizer.tokenize(secret_text)).replace("##", "") == "".join(SECRETS)
    assert tokenizer.tokenize("ብርሃን") == ["ብርሃን"]


def test_word_requires_min_sentence_count():
    pairs = [(f"vanterpool {context}", "yes") for context in CONTEXTS[:10]]
    assert "vanterpool" in get_entries(pairs)
    assert "vanterpool" not in get_entries(pairs[:9])
    assert "vanterpool" in get_entries(pairs[:9], min_sentence_count=9)
    assert "vanterpool" in get_entries(pairs[:1], keep_all_words=True)


def test_near_duplicate_sentences_count_once():
    pairs = [(f"Vanterpool owes {number}{'!' * number}", "vanterpool " * 30) for number in range(30)]
    assert all(len(entry.removeprefix("##")) == 1 or entry.isupper() for entry in get_entries(pairs))


def test_word_with_a_digit_adds_no_pieces():
    key_entries, other_entries = (
        get_entries([(f"{key} {context}", "yes") for context in CONTEXTS[:20]]) for key in ("tok_qzx7hvw", "m4")
    )
    assert key_entries == other_entries


def test_frequent_piece_of_rare_words_is_an_entry():
    pairs = [(f"{context}ing", "yes") for context in CONTEXTS[::27]]
    assert build_tokenizer(pairs, VocabularyOptions()).tokenize("bcing") == ["b", "##c", "##ing"]


def test_entries_do_not_identify_a_rare_character():
    assert get_entries([("爨", "yes")]) == get_entries([("爩", "yes")]) > {"爨", "爩"}


def test_extension_does_not_change_how_known_words_are_split():
    tokenizer, text = AutoTokenizer.from_pretrained(PRETRAINED), "vanterpool qzxhvw"
    extended = extend_vocabulary(tokenizer, [(f"{text} qzxhvw🦩{context}", "yes") for context in CONTEXTS[:20]])
    assert len(extended) > len(tokenizer) and extended(text) == tokenizer(text)


def test_word_ids_follow_frequency():
    tokenizer = build_tokenizer([("c b", "c a"), ("c b", "d")], VocabularyOptions(keep_all_words=True))
    assert tokenizer.convert_tokens_to_ids(["c", "b", "a", "d"]) == [4, 5, 6, 7]
