"""Samples many short continuations from a causal language model.

`generate` pads prompts, copies its cache at every step and runs finished rows to the end. Here a batch has no attention
mask: the shortest prompt's length is prefilled, and the rest of a longer prompt is fed in place of the sampled tokens.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import Cache, DynamicLayer, PreTrainedModel

MAX_BATCH_SIZE = 32_768
LOGITS_CHUNK_SIZE = 2048
MAX_UNFINISHED_SHARE = 0.02  # a batch does not wait for its last few rows
MIN_ACTIVE_SHARE = 0.7  # below it, finished rows are removed from the batch
NO_TOKEN = -1


class PreallocatedLayer(DynamicLayer):
    """A cache layer whose `keys` and `values` are views of a buffer, so that a step writes only its own token."""

    def __init__(self, max_length: int) -> None:
        super().__init__()
        self.max_length = max_length

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        start = self.get_seq_length()
        batch_size, head_count, length, head_size = key_states.shape
        if not self.is_initialized:
            self.buffer = key_states.new_empty(2, batch_size, head_count, self.max_length, head_size)
            self.is_initialized = True
        self.keys, self.values = keys, values = self.buffer[..., : start + length, :].unbind()
        keys[:, :, start:], values[:, :, start:] = key_states, value_states
        return keys, values

    def batch_select_indices(self, indices: Tensor) -> None:
        if length := self.get_seq_length():
            # As 64-bit integers, the same bytes are gathered in a quarter of the operations.
            self.buffer = self.buffer.view(torch.int64)[:, indices].view(self.buffer.dtype)
            self.keys, self.values = self.buffer[..., :length, :].unbind()


@torch.inference_mode()
def sample_continuations(
    model: PreTrainedModel,
    prompts: Sequence[list[int]],
    *,
    sample_count: int,
    max_new_tokens: int,
    temperature: float,
    stop_token_id: int,
    memory_budget: int,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields, for each batch, the prompt index of each sample and its tokens. `NO_TOKEN` is in the other cells."""
    config = model.config
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    head_count = getattr(config, "num_key_value_heads", config.num_attention_heads)
    max_token_count = memory_budget // (2 * config.num_hidden_layers * head_count * head_size * model.dtype.itemsize)
    lengths = np.array([len(prompt) for prompt in prompts])
    order = lengths.argsort(kind="stable")
    while len(order):
        max_prompt_length = lengths[order[0]] * 4 // 3 + 4
        row_count = min(max_token_count // (max_prompt_length + max_new_tokens), MAX_BATCH_SIZE)
        prompt_count = min((lengths[order] <= max_prompt_length).sum(), max(row_count // sample_count, 1))
        indices, order = np.split(order, [prompt_count])
        tokens = np.full((len(indices), lengths[indices[-1]] + max_new_tokens), NO_TOKEN)
        is_prompt = np.arange(tokens.shape[1]) < lengths[indices, None]
        tokens[is_prompt] = [token for index in indices.tolist() for token in prompts[index]]
        samples = _sample_batch(model, torch.from_numpy(tokens), sample_count, temperature, stop_token_id)
        yield indices.repeat(sample_count), samples.cpu().numpy()


def _sample_batch(
    model: PreTrainedModel, prompts: Tensor, sample_count: int, temperature: float, stop_token_id: int
) -> Tensor:
    max_length, shared_length = prompts.shape[1], int((prompts != NO_TOKEN).sum(1).min())
    prompts = prompts.to(model.device)
    cache = Cache(layers=[PreallocatedLayer(max_length) for _ in range(model.config.num_hidden_layers)])
    if shared_length > 1:
        model.base_model(prompts[:, : shared_length - 1], cache=cache, use_cache=True)
    prompt_indices = torch.arange(len(prompts), device=model.device).repeat_interleave(sample_count)
    cache.batch_select_indices(prompt_indices)
    prompts = prompts[prompt_indices]
    samples, active_rows = torch.full_like(prompts, NO_TOKEN), torch.arange(len(prompts), device=model.device)
    tokens, is_finished = prompts[:, shared_length - 1], torch.zeros_like(active_rows, dtype=torch.bool)
    head = model.get_output_embeddings()
    for position in range(shared_length, max_length):
        states = model.base_model(tokens[:, None], cache=cache, use_cache=True).last_hidden_state[:, 0]
        sampled = torch.cat([_sample_tokens(head(chunk)) for chunk in (states / temperature).split(LOGITS_CHUNK_SIZE)])
        prompt_tokens = prompts[active_rows, position]
        tokens = torch.where(prompt_tokens == NO_TOKEN, sampled, prompt_tokens)
        sampled = sampled.masked_fill(is_finished | (prompt_tokens != NO_TOKEN), NO_TOKEN)
        samples[active_rows, position] = sampled
        is_finished |= sampled == stop_token_id
        unfinished = (~is_finished).nonzero()[:, 0]
        if len(unfinished) <= MAX_UNFINISHED_SHARE * len(prompts):
            break
        if len(unfinished) < MIN_ACTIVE_SHARE * len(active_rows):
            cache.batch_select_indices(unfinished)
            active_rows, tokens, is_finished = active_rows[unfinished], tokens[unfinished], is_finished[unfinished]
    return samples


def _sample_tokens(logits: Tensor) -> Tensor:
    """By the inverse of the cumulative distribution, which makes fewer passes over the logits than `multinomial`."""
    cumulative = logits.softmax(1, dtype=torch.float32).cumsum(1)
    thresholds = torch.rand_like(cumulative[:, -1:]) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, thresholds)[:, 0].clamp(max=logits.shape[1] - 1)
