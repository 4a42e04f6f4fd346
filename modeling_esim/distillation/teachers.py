"""The models that score new pairs: NLI classifiers, and a sentence encoder."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm.auto import tqdm
from transformers import AutoModel, AutoTokenizer

from ..data.encoding import EncodedPairs, Pair, disable_padding_and_truncation
from ..data.labels import get_label_key
from ..errors import InputError, reraise_as_input_error
from ..loading import get_label_names, load_classifier
from ..model.configuration_esim import NLI_LABELS
from .deberta import replace_attention
from .device import SharedDevice

MAX_PAIR_TOKENS = 256
BYTES_PER_TOKEN, BATCH_TOKENS_ON_CPU = 150_000, 2048


def run_unpadded_batches(
    encoded: EncodedPairs, compute: Callable[[Tensor, Tensor], Tensor], output_size: int, device: SharedDevice
) -> Tensor:
    """Calls `compute(input_ids, token_type_ids)` on batches of one exact length. A row over the limit gets NaN."""
    batch_tokens = BATCH_TOKENS_ON_CPU if device.is_cpu else device.memory_budget // BYTES_PER_TOKEN
    order = encoded.lengths.argsort(kind="stable")
    lengths, row_counts = np.unique(encoded.lengths, return_counts=True)
    progress = tqdm(desc="Scoring", unit=" pairs", total=len(encoded), delay=30, mininterval=10)
    with device.reserve(), torch.inference_mode(), progress:
        arrays = (encoded.ids, encoded.type_ids, encoded.starts, order)
        ids, type_ids, starts, rows = (torch.from_numpy(array).to(device.name) for array in arrays)
        outputs = torch.full((len(encoded), output_size), torch.nan, device=device.name)
        for length, group in zip(lengths.tolist(), rows.split(row_counts.tolist()), strict=True):
            if length > MAX_PAIR_TOKENS:
                break
            for batch in group.split(max(batch_tokens // length, 1)):
                positions = starts[batch, None] + torch.arange(length, device=device.name)
                outputs[batch] = compute(ids[positions].long(), type_ids[positions].long()).float()
                progress.update(len(batch))
        return outputs.cpu()


def list_whole_words(tokenizer: Any) -> list[str]:
    """The tokens of the vocabulary that are lowercase words of two or more letters."""
    texts = (tokenizer.decode([token_id]).strip() for token_id in range(len(tokenizer)))
    return sorted({text for text in texts if re.fullmatch("[a-z]{2,}", text)})


class NLITeacher:
    def __init__(self, name: str, device: SharedDevice) -> None:
        model: Any
        model, self.tokenizer = load_classifier(name, str(device.dtype).removeprefix("torch."))
        labels = [get_label_key(label) for label in get_label_names(model.config)]
        if sorted(labels) != sorted(NLI_LABELS):
            raise InputError(f"--teacher={name} has the labels {', '.join(labels)}. Expected {', '.join(NLI_LABELS)}.")
        replace_attention(model)
        self.model, self.device = model.to(device.name), device
        self.label_order = [labels.index(label) for label in NLI_LABELS]

    def compute_log_probabilities(self, pairs: Sequence[Pair]) -> Tensor:
        """[pairs, NLI_LABELS], with NaN for a pair of more than `MAX_PAIR_TOKENS` tokens."""

        def compute_logits(input_ids: Tensor, token_type_ids: Tensor) -> Tensor:
            has_types = "token_type_ids" in self.tokenizer.model_input_names
            return self.model(input_ids, **({"token_type_ids": token_type_ids} if has_types else {})).logits

        encoded = EncodedPairs.encode(self.tokenizer.backend_tokenizer, pairs)
        logits = run_unpadded_batches(encoded, compute_logits, len(NLI_LABELS), self.device)
        return logits[:, self.label_order].log_softmax(1)


class SentenceEncoder:
    def __init__(self, name: str, device: SharedDevice) -> None:
        with reraise_as_input_error(f"Cannot load --sentence_encoder={name}"):
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = AutoModel.from_pretrained(name, dtype=device.dtype, trust_remote_code=False)
            self.tokenizer = disable_padding_and_truncation(tokenizer.backend_tokenizer)
        self.words = list_whole_words(tokenizer)
        word_vectors = model.get_input_embeddings().weight.detach().float()
        self.word_vectors = word_vectors - word_vectors.mean(0)
        self.model, self.device = model.to(device.name), device

    def embed_texts(self, texts: Sequence[Any]) -> Tensor:
        """[texts, size] of unit length, with zeros for a text of more than `MAX_PAIR_TOKENS` tokens."""

        def compute_means(input_ids: Tensor, token_type_ids: Tensor) -> Tensor:
            return self.model(input_ids).last_hidden_state.mean(1)

        encoded = EncodedPairs.encode(self.tokenizer, texts)
        means = run_unpadded_batches(encoded, compute_means, self.model.config.hidden_size, self.device)
        return F.normalize(means.nan_to_num())
