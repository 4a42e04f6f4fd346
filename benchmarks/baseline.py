"""The baseline: ESIM as it is usually written in PyTorch.

One packed `nn.LSTM` call for the premises and one for the hypotheses, batches in file order, and
dense Adam.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

WARMUP_BATCH_COUNT = 4


class PaddedBatch(NamedTuple):
    token_ids: Tensor
    lengths: Tensor  # on the CPU, where packing needs them

    @classmethod
    def from_token_ids(cls, sentences: Sequence[Sequence[int]], device: str) -> "PaddedBatch":
        token_ids = pad_sequence([torch.tensor(sentence) for sentence in sentences], batch_first=True)
        return cls(token_ids.to(device), torch.tensor([len(sentence) for sentence in sentences]))


class Baseline(nn.Module):
    def __init__(self, vocab_size: int = 42394, hidden_size: int = 300, dropout: float = 0.5) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(vocab_size, hidden_size, padding_idx=0)
        self.dropout = nn.Dropout(dropout)
        self.encoder = nn.LSTM(hidden_size, hidden_size, batch_first=True, bidirectional=True)
        self.projection = nn.Linear(8 * hidden_size, hidden_size)
        self.composer = nn.LSTM(hidden_size, hidden_size, batch_first=True, bidirectional=True)
        self.classifier = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(8 * hidden_size, hidden_size),
            nn.Tanh(),
            nn.Dropout(dropout),
            nn.Linear(hidden_size, 3),
        )

    def forward(self, premise: PaddedBatch, hypothesis: PaddedBatch) -> Tensor:
        a, b = (
            self._apply_lstm(self.encoder, self.embeddings(batch.token_ids), batch) for batch in (premise, hypothesis)
        )
        scores = a @ b.mT
        aligned_a = scores.masked_fill(hypothesis.token_ids[:, None] == 0, -torch.inf).softmax(-1) @ b
        aligned_b = scores.mT.masked_fill(premise.token_ids[:, None] == 0, -torch.inf).softmax(-1) @ a
        pooled = [self._compose(a, aligned_a, premise), self._compose(b, aligned_b, hypothesis)]
        return self.classifier(torch.cat(pooled, dim=-1))

    def _apply_lstm(self, lstm: nn.LSTM, x: Tensor, batch: PaddedBatch) -> Tensor:
        packed = pack_padded_sequence(self.dropout(x), batch.lengths, batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]

    def _compose(self, x: Tensor, aligned: Tensor, batch: PaddedBatch) -> Tensor:
        projected = self.projection(torch.cat([x, aligned, x - aligned, x * aligned], dim=-1)).relu()
        composed = self._apply_lstm(self.composer, projected, batch)
        is_token = (batch.token_ids != 0)[..., None]
        mean = composed.sum(1) / is_token.sum(1)
        return torch.cat([mean, composed.masked_fill(~is_token, -torch.inf).max(1).values], dim=-1)


def measure_throughput(tokenizer: Tokenizer, pairs: list[tuple[str, str]], batch_size: int, *, train: bool) -> float:
    """Returns pairs per second. Tokenization, padding and the warm-up batches are not timed."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    columns = [[encoding.ids for encoding in tokenizer.encode_batch(column)] for column in zip(*pairs, strict=True)]
    starts = range(0, len(pairs) - batch_size + 1, batch_size)
    batches = [
        [PaddedBatch.from_token_ids(column[start : start + batch_size], device) for column in columns]
        for start in starts
    ]
    labels = torch.arange(batch_size, device=device) % 3
    model = Baseline(max(42394, tokenizer.get_vocab_size())).to(device).train(train)
    optimizer = torch.optim.Adam(model.parameters(), lr=4e-4)

    def time_batches(batches: list[list[PaddedBatch]]) -> float:
        start = time.perf_counter()
        for batch in batches:
            logits = model(*batch)
            if train:
                nn.functional.cross_entropy(logits, labels).backward()
                nn.utils.clip_grad_norm_(model.parameters(), 10)
                optimizer.step()
                optimizer.zero_grad()
        logits.cpu()  # synchronizes with the GPU
        return time.perf_counter() - start

    with torch.inference_mode(not train):
        time_batches(batches[:WARMUP_BATCH_COUNT])
        return batch_size * len(batches[WARMUP_BATCH_COUNT:]) / time_batches(batches[WARMUP_BATCH_COUNT:])
