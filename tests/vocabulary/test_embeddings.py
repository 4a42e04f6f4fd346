import gzip
import zipfile

import numpy as np
import pytest
import torch
from helpers import write_rows
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoModel, AutoTokenizer, GPT2Config, GPT2Model, PreTrainedTokenizerFast

from modeling_esim.errors import InputError
from modeling_esim.vocabulary.embeddings import load_embeddings
from modeling_esim.vocabulary.vector_files import read_vectors
from modeling_esim.vocabulary.vocabulary import VocabularyOptions, build_tokenizer

ALL_WORDS = VocabularyOptions(keep_all_words=True)
GLOVE = "dog 1 2 3\n. . . 4 5 6\nat home 7 8 9\nat -1 -2 -3e0\n2 0.5 0 0\ndog 9 9 9\ncafé 1 1 1\n"
VECTORS = {"dog": [1, 2, 3], ". . .": [4, 5, 6], "at": [-1, -2, -3], "2": [0.5, 0, 0], "café": [1, 1, 1]}


def write_zip(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("suffix", [".txt", ".zip", ".gz"])
@pytest.mark.parametrize(
    "text",
    [GLOVE, "7 3\n" + GLOVE, "7 3\n" + GLOVE.replace("\n", " \n"), "\ufeff" + GLOVE.replace("\n", "\r\n") + "\n"],
)
def test_vector_formats(text, suffix, tmp_path):
    path = tmp_path / f"vectors{suffix}"
    if suffix == ".zip":
        write_zip(path, vectors=text)
    else:
        path.write_bytes(gzip.compress(text.encode()) if suffix == ".gz" else text.encode())
    vectors = read_vectors(path, {*VECTORS, ".", "home", "7"})
    assert {word: vector.tolist() for word, vector in vectors.items()} == VECTORS


def test_archive_with_several_files_requires_a_member(tmp_path):
    path = write_zip(tmp_path / "glove.zip", narrow="dog 1 2\n", wide=GLOVE)
    with pytest.raises(InputError, match="narrow, wide"):
        load_embeddings(str(path), [("dog", "dog")], None, ALL_WORDS)
    assert load_embeddings(f"{path}::narrow", [("dog", "dog")], None, ALL_WORDS).vectors.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "text, message",
    [
        ("cat 1 2\ndog 1\n", "line 2"),
        ("cat 1 2\ndog 1 x\n", "line 2"),
        ("dog nan 1\n", "line 1"),
        ("dog,1,2\n", "line 1"),
        ("cat 1 2\n", "none of"),
        ("\n", "is empty"),
    ],
)
def test_malformed_vector_file_error_messages(text, message, tmp_path):
    (tmp_path / "vectors.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "vectors.txt", {"dog"})


def test_training_initializes_embeddings_and_reports_coverage(run_training, tmp_path):
    (tmp_path / "glove.txt").write_text(GLOVE, encoding="utf-8")
    rows = [{"premise": "Dog dog", "hypothesis": "at sea", "label": label} for label in ("yes", "no")]
    data = ["--train_file", write_rows(tmp_path / "rows.jsonl", rows)]
    results = run_training(
        "--embeddings", tmp_path / "glove.txt", "--embedding_learning_rate", 0, "--keep_all_words", data=data
    )
    assert results["train_vector_coverage"] == 0.75
    ids = AutoTokenizer.from_pretrained(tmp_path / "out").convert_tokens_to_ids(["dog", "sea"])
    dog, sea = AutoModel.from_pretrained(tmp_path / "out").get_input_embeddings().weight[ids]
    assert dog.tolist() == [1, 2, 3]
    assert 0 < sea.abs().max() < 0.05


def test_pieces_start_at_the_scale_of_the_files_vectors(tmp_path):
    (tmp_path / "vectors.txt").write_text("dog 30 -30\nzebra 1 1\n")
    pairs = [("dog zebra", "dog")]
    embeddings = load_embeddings(str(tmp_path / "vectors.txt"), pairs, None, VocabularyOptions(min_sentence_count=2))
    tokens = embeddings.tokenizer.convert_ids_to_tokens(embeddings.token_ids.tolist())
    assert tokens[: embeddings.pretrained_count] == ["dog"] and "##z" in tokens
    assert 15 < embeddings.vectors[1:].std() < 45


def test_vector_file_in_a_hub_repository(tmp_path, monkeypatch):
    files = {("someone/vectors", "en/glove.zip"): write_zip(tmp_path / "download.zip", vectors=GLOVE)}
    monkeypatch.setattr("modeling_esim.vocabulary.embeddings.hf_hub_download", lambda repo, name: files[repo, name])
    assert load_embeddings("someone/vectors/en/glove.zip", [("dog", "dog")], 3, ALL_WORDS).vectors.tolist() == [
        [1, 2, 3]
    ]


def test_embeddings_of_a_model_without_bert_special_tokens(tmp_path):
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(["a dog runs"] * 3, show_progress=False)
    bpe.enable_truncation(4)
    PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer).save_pretrained(tmp_path)
    torch.manual_seed(0)
    source = GPT2Model(GPT2Config(vocab_size=bpe.get_vocab_size(), n_embd=8, n_layer=1, n_head=1))
    source.save_pretrained(tmp_path)

    embeddings = load_embeddings(str(tmp_path), [], 8, ALL_WORDS)
    pair = embeddings.tokenizer("a dog runs", "a dog")
    assert pair["token_type_ids"] == [0] * 5 + [1] * 3
    assert embeddings.tokenizer("a dog runs [SEP] a dog")["input_ids"] == pair["input_ids"]
    # At full size, PCA only translates, rotates and scales the vectors.
    distances = torch.pdist(torch.from_numpy(embeddings.vectors)) / torch.pdist(source.wte.weight.detach())
    assert distances.std() < 1e-3 * distances.mean()
    reduced = load_embeddings(str(tmp_path), [], 3, ALL_WORDS).vectors
    assert reduced.shape[1] == 3 and reduced.std() == pytest.approx(0.5, rel=1e-3)
    with pytest.raises(InputError, match=r"at most 8, .* got 9"):
        load_embeddings(str(tmp_path), [], 9, ALL_WORDS)


def test_words_are_split_as_in_snlis_parses():
    text = "The man's T-shirt doesn\u2019t cost $1,200.50, OK? 一件衣服"
    expected = "The man 's T-shirt does n't cost $ 1,200.50 , OK ? 一 件 衣 服"
    assert (
        build_tokenizer([(text, text)], VocabularyOptions(lowercase=False, keep_all_words=True)).tokenize(text)
        == expected.split()
    )


def test_embeddings_of_a_hub_model(require_hub):
    embeddings = load_embeddings("sentence-transformers/all-MiniLM-L6-v2", [], 64, ALL_WORDS)
    assert len(embeddings.tokenizer.backend_tokenizer.encode("dog " * 600, "cat")) == 604
    dog, puppy, car = embeddings.vectors[embeddings.tokenizer.convert_tokens_to_ids(["dog", "puppy", "car"])]
    assert np.linalg.norm(dog - puppy) < np.linalg.norm(dog - car)


@pytest.mark.parametrize(
    "name, word, size",
    [
        ("glove.6B.50d.txt", "the", 50),
        ("glove.840B.300d.txt", ",", 300),
        ("word2vec.txt", "one", 300),
        ("fasttext.vec", "the", 10),
    ],
)
def test_real_vector_files(name, word, size, real_data):
    assert read_vectors(real_data / "formats" / name, {word})[word].shape == (size,)
