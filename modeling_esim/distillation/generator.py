"""A causal language model that continues passages or, once fine-tuned, premises and hypotheses."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm.auto import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

from ..data.encoding import disable_padding_and_truncation
from ..errors import reraise_as_input_error
from ..model.configuration_esim import NLI_LABELS
from ..outputs import write_atomically
from .corpus import LabelledPair
from .device import SharedDevice
from .sampling import NO_TOKEN, sample_continuations

# A fine-tuning sequence is `style premise EOS label hypothesis EOS`. The style is a file's number or ANY_STYLE.
ANY_STYLE = "*"
LABEL_PREFIXES = [label[0].upper() for label in NLI_LABELS]
MAX_PROMPT_TOKENS, MAX_PREMISE_TOKENS, MAX_HYPOTHESIS_TOKENS, MAX_PASSAGE_TOKENS = 80, 56, 32, 96
PAIR_TEMPERATURE, PASSAGE_TEMPERATURE = 0.9, 0.75
MAX_TUNING_PAIRS_PER_FILE, MAX_TUNING_TOKENS = 100_000, 112
LEARNING_RATE, MAX_TOKENS_PER_STEP, BYTES_PER_LOGIT = 6e-4, 20_000, 16


class Generator:
    def __init__(self, name: str, device: SharedDevice, dtype: torch.dtype | None = None) -> None:
        # The activations of small language models come close to the limit of float16.
        dtype = dtype or (device.dtype if device.is_cpu else torch.bfloat16)
        with reraise_as_input_error(f"Cannot load --generator={name}"):
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, trust_remote_code=False)
            self.backend = disable_padding_and_truncation(self.tokenizer.backend_tokenizer)
        self.model, self.device = model.to(device.name), device
        for module_name, module in list(model.named_modules()):
            if type(module).__name__ == "LlamaRMSNorm":  # the same function in one kernel instead of eight
                norm = nn.RMSNorm(module.weight.shape, module.variance_epsilon)
                norm.weight = module.weight
                model.set_submodule(module_name, norm)

    def generate_passages(self, prefixes: list[str]) -> list[str]:
        """Returns the continuation of each prefix. It may end in the middle of a sentence."""
        prompts = self._encode_texts(prefixes)
        samples = self._sample_texts(prompts, 1, MAX_PASSAGE_TOKENS, PASSAGE_TEMPERATURE, keep_unfinished=True)
        return ["".join(texts) for texts in samples]

    def generate_premises(self, file_indices: Sequence[int]) -> list[str]:
        """Up to one for each index, in the style of that training file."""
        prompts = self._encode_texts([f"{index}:" for index in file_indices])
        samples = self._sample_texts(prompts, 1, MAX_PREMISE_TOKENS, PAIR_TEMPERATURE)
        return [text.strip() for texts in samples for text in texts if len(text.split()) > 2]

    def generate_hypotheses(self, premises: Sequence[str], sample_count: int) -> list[LabelledPair]:
        """A pair's label is the one that the generator sampled before the hypothesis, and is often wrong."""
        prompts = self._encode_texts([f"{ANY_STYLE}: {premise}" for premise in premises])
        indices = [index for index, prompt in enumerate(prompts) if len(prompt) <= MAX_PROMPT_TOKENS]
        prompts = [[*prompts[index], self.tokenizer.eos_token_id] for index in indices]
        samples = self._sample_texts(prompts, sample_count, MAX_HYPOTHESIS_TOKENS, PAIR_TEMPERATURE)
        return [
            (premises[index], text[1:].strip(), LABEL_PREFIXES.index(text[0]))
            for index, texts in zip(indices, samples, strict=True)
            for text in texts
            if text[:1] in LABEL_PREFIXES and text[1:].strip()
        ]

    def fine_tune(self, labelled_files: Sequence[Sequence[LabelledPair]], directory: Path, random: Random) -> None:
        """Trains for one epoch, and saves the model to `directory`."""
        batches = self._make_tuning_batches(labelled_files, random)
        optimizer = torch.optim.AdamW(self.model.parameters(), LEARNING_RATE, (0.9, 0.95), weight_decay=0, fused=True)
        scheduler = get_linear_schedule_with_warmup(optimizer, len(batches) // 30, len(batches))
        with self.device.reserve():
            for batch in tqdm(batches, desc="Fine-tuning the generator", delay=2, mininterval=5):
                labels = batch.to(self.device.name, non_blocking=True)
                with torch.autocast(labels.device.type, torch.bfloat16, enabled=not self.device.is_cpu):
                    # Padding follows the text, so the causal mask hides it.
                    loss = self.model(labels.clamp(min=0), labels=labels, use_cache=False).loss
                loss.backward()
                nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
                optimizer.step()
                scheduler.step()
                optimizer.zero_grad()
        with write_atomically(directory) as staging:
            self.model.save_pretrained(staging)
            self.tokenizer.save_pretrained(staging)

    def _make_tuning_batches(
        self, labelled_files: Sequence[Sequence[LabelledPair]], random: Random
    ) -> list[torch.Tensor]:
        premises, hypotheses, stop = [], [], self.tokenizer.eos_token_id
        for file_index, pairs in enumerate(labelled_files):
            for premise, hypothesis, label in random.sample(pairs, min(len(pairs), MAX_TUNING_PAIRS_PER_FILE)):
                premises.append(f"{random.choice((ANY_STYLE, file_index))}: {premise}")
                hypotheses.append(f"{LABEL_PREFIXES[label]} {hypothesis}")
        sides = zip(self._encode_texts(premises), self._encode_texts(hypotheses), strict=True)
        sequences = [[*premise, stop, *hypothesis, stop][:MAX_TUNING_TOKENS] for premise, hypothesis in sides]
        sequences = [sequence + [-100] * (-len(sequence) % 8) for sequence in sequences]
        random.shuffle(sequences)
        token_count = self.device.memory_budget // (BYTES_PER_LOGIT * self.model.config.vocab_size)
        batches: list[torch.Tensor] = []
        for length, group in groupby(sorted(sequences, key=len), key=len):
            batch_size = max(min(token_count, MAX_TOKENS_PER_STEP) // length, 1)
            batches += torch.from_numpy(np.array(list(group))).split(batch_size)
        random.shuffle(batches)
        return batches

    def _encode_texts(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.backend.encode_batch_fast(texts, add_special_tokens=False)]

    def _sample_texts(
        self,
        prompts: list[list[int]],
        sample_count: int,
        max_new_tokens: int,
        temperature: float,
        *,
        keep_unfinished: bool = False,
    ) -> list[list[str]]:
        stop = self.tokenizer.eos_token_id
        with self.device.reserve():
            batches = list(
                sample_continuations(
                    self.model,
                    prompts,
                    sample_count=sample_count,
                    max_new_tokens=max_new_tokens,
                    temperature=temperature,
                    stop_token_id=stop,
                    memory_budget=self.device.memory_budget,
                )
            )
        texts: list[list[str]] = [[] for _ in prompts]
        for indices, samples in batches:
            is_kept = (samples == stop).any(1) | keep_unfinished
            rows = [row[row != NO_TOKEN].tolist() for row in samples[is_kept]]
            for index, text in zip(indices[is_kept].tolist(), self.backend.decode_batch(rows), strict=True):
                texts[index].append(text)
        return texts
