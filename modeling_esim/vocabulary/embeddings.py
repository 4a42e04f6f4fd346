"""Loads the tokenizer and the initial word vectors of a new model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerFast

from ..data.encoding import Pair
from ..errors import InputError, reraise_as_input_error
from .tokenizer import build_pair_tokenizer
from .vector_files import read_vectors
from .vocabulary import VocabularyOptions, build_tokenizer

DEFAULT_EMBEDDING_SIZE = 300
# The standard deviation of a component, close to GloVe's. A transformer's embeddings are ten times smaller.
EMBEDDING_STD = 0.5
VECTOR_SUFFIXES = (".txt", ".vec", ".zip", ".gz")


@dataclass
class Embeddings:
    tokenizer: PreTrainedTokenizerFast
    token_ids: np.ndarray  # the tokens that have a vector
    vectors: np.ndarray  # [len(token_ids), size]
    pretrained_count: int  # the vectors after this many are random


def load_embeddings(
    source: str,
    pairs: Iterable[Pair],
    size: int | None,
    options: VocabularyOptions,
    build_tokenizer: Callable[[Iterable[Pair], VocabularyOptions], PreTrainedTokenizerFast] = build_tokenizer,
) -> Embeddings:
    """`source` is "random", a vector file, `owner/repo/file` on the Hub, or a model's directory or Hub id."""
    if source == "random":
        tokenizer = build_tokenizer(pairs, options)
        vectors = np.random.normal(0, EMBEDDING_STD, (len(tokenizer), size or DEFAULT_EMBEDDING_SIZE))
        return Embeddings(tokenizer, np.arange(len(tokenizer)), vectors, 0)

    name, _, member = source.partition("::")
    if (path := _find_vector_file(name)) is None:
        return _load_model_embeddings(name, size)
    tokenizer = build_tokenizer(pairs, options)
    vocabulary = tokenizer.get_vocab()
    word_vectors = read_vectors(path, vocabulary, member or None)
    vectors = np.stack(list(word_vectors.values()))
    if size and size != vectors.shape[1]:
        vectors = _reduce_with_pca(vectors, size, source)
    # The file has no subword pieces. Vectors near zero would make all out-of-vocabulary words indistinguishable.
    pieces = sorted(token for token in vocabulary.keys() - word_vectors.keys() if token.startswith("##"))
    vectors = np.concatenate([vectors, np.random.normal(0, vectors.std(), (len(pieces), vectors.shape[1]))])
    token_ids = np.array([vocabulary[token] for token in [*word_vectors, *pieces]])
    return Embeddings(tokenizer, token_ids, vectors, len(word_vectors))


def _find_vector_file(name: str) -> Path | None:
    """Returns the local path of the vector file `name`, or None if `name` is a model."""
    path, parts = Path(name).expanduser(), name.split("/", 2)
    if path.exists():
        return None if path.is_dir() else path
    if len(parts) < 3 and path.suffix not in VECTOR_SUFFIXES:
        return None
    if len(parts) < 3 or path.is_absolute() or Path(parts[0]).exists():
        raise InputError(f"--embeddings: there is no file {name}. Pass a local path, or OWNER/REPO/FILE for the Hub.")
    with reraise_as_input_error(f"--embeddings: {name} is neither a local file nor a file on the Hub"):
        return Path(hf_hub_download("/".join(parts[:2]), parts[2]))


def _load_model_embeddings(name: str, size: int | None) -> Embeddings:
    with reraise_as_input_error(f"--embeddings: cannot load the model {name}"):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        weight = AutoModel.from_pretrained(name, trust_remote_code=False).get_input_embeddings().weight
        backend = tokenizer.backend_tokenizer
    vectors = weight.detach().float().numpy()[: len(tokenizer)]
    vectors = _reduce_with_pca(vectors, size or min(DEFAULT_EMBEDDING_SIZE, vectors.shape[1]), name)
    pair_tokenizer = build_pair_tokenizer(backend, tokenizer.unk_token)
    return Embeddings(pair_tokenizer, np.arange(len(vectors)), vectors, len(vectors))


def _reduce_with_pca(vectors: np.ndarray, size: int, source: str) -> np.ndarray:
    if size > (max_size := vectors.shape[1]):
        raise InputError(f"--embedding_size must be at most {max_size}, the vector size of {source}, got {size}.")
    centered = vectors - vectors.mean(0)
    axes = np.linalg.eigh((centered.T @ centered).astype(np.float64)).eigenvectors[:, ::-1][:, :size]
    reduced = centered @ axes.astype(np.float32)
    return reduced * (EMBEDDING_STD / (reduced.std() or 1))
