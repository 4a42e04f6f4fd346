"""Runs any transformers classifier in PyTorch."""

import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from tokenizers import Tokenizer

from ..data.encoding import EncodedPairs
from ..loading import delay_progress_bars, load_classifier
from ..model.configuration_esim import ESIMConfig
from ..model.modeling_esim import ESIMForSequenceClassification
from .batching import ESIM_IN_TORCH, ON_GPU, TRANSFORMER_ON_CPU, map_in_threads, plan_batches, restore_order
from .checkpoint import Checkpoint
from .model_info import ModelInfo

# More threads than this would wait for the GIL.
MAX_WORKERS = 8
# Once glibc has freed a block of this size, it keeps a batch's memory for the next, which saves a page fault per 4 kB.
LARGE_BLOCK_BYTES = 31 * 2**20

if sys.platform != "win32":
    # A forked process lacks its parent's OpenMP threads, and a parallel operation would wait for them forever.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Inspection(NamedTuple):
    logits: np.ndarray  # [1, outputs]
    attentions: dict[str, np.ndarray]  # for the variant of each submodel, [2 directions, tokens, tokens]
    split_heights: np.ndarray | None  # [tokens]


class TorchBackend:
    def __init__(self, model: Any, tokenizer: Tokenizer, info: ModelInfo, input_names: Sequence[str]) -> None:
        self.model, self.tokenizer, self.info = model, tokenizer, info
        self.device, self.input_names = model.device, [*input_names, "split_heights"]
        torch.empty(LARGE_BLOCK_BYTES, dtype=torch.uint8, device="cpu")

    @classmethod
    def from_pretrained(cls, name: str, device: str | None, dtype: str) -> "TorchBackend":
        model, tokenizer = load_classifier(name, dtype)
        target = torch.device(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
        limits = (getattr(model.config, name, None) for name in ("max_pair_length", "max_position_embeddings"))
        config = {**model.config.to_dict(), "max_pair_length": min(filter(None, (*limits, tokenizer.model_max_length)))}
        info = ModelInfo.from_config(config, "torch", target.type)
        return cls(cast(Any, model).to(target), tokenizer.backend_tokenizer, info, tokenizer.model_input_names)

    @classmethod
    @delay_progress_bars()
    def from_checkpoint(cls, checkpoint: Checkpoint) -> "TorchBackend":
        """Uses the weights in memory, since the files may have changed or, after pickling, be on another computer."""
        model = ESIMForSequenceClassification.from_pretrained(
            None,
            config=ESIMConfig.from_dict(checkpoint.config),
            state_dict={name: torch.tensor(weight) for name, weight in checkpoint.weights.items()},
            dtype=torch.float32,
        )
        return cls(model, checkpoint.tokenizer, checkpoint.info, ["input_ids", "token_type_ids", "attention_mask"])

    def compute_logits(self, pairs: EncodedPairs) -> np.ndarray:
        batches, thread_count = self._plan_batches(pairs), torch.get_num_threads()
        worker_count = min(thread_count, MAX_WORKERS)
        if self.device.type != "cpu" or len(batches) < worker_count:
            worker_count = 1

        def run_batch(indices: np.ndarray) -> np.ndarray:
            torch.set_num_threads(thread_count // worker_count)
            return _to_numpy(self._run(self.model, pairs, indices).logits)

        try:
            return restore_order(batches, map_in_threads(run_batch, batches, worker_count))
        finally:
            torch.set_num_threads(thread_count)  # the workers also changed the default for new threads

    def predict_split_heights(self, pairs: EncodedPairs) -> list[np.ndarray]:
        """For each pair, the height of the split after each of its tokens."""
        heights: dict[int, np.ndarray] = {}
        for indices in self._plan_batches(pairs):
            output = self._run(self.model.base_model, pairs, indices, output_split_heights=True)
            heights.update(zip(indices.tolist(), output.split_heights.cpu().numpy(), strict=True))
        return [heights[index][:length] for index, length in enumerate(pairs.lengths)]

    @torch.inference_mode()
    def inspect_pair(self, pair: EncodedPairs) -> Inspection:
        """Runs an ESIM once, on one pair."""
        output = self._run(self.model.esim, pair, np.arange(1), output_attentions=True, output_split_heights=True)
        logits = self.model.combine_logits(self.model.classifier(output.pooler_output))
        variants = [config.variant for config in self.model.config.get_submodel_configs()]
        attentions = dict(zip(variants, _to_numpy(torch.stack(output.attentions, dim=2)[0]), strict=True))
        heights = output.split_heights[0].cpu().numpy() if self.info.has_trees else None
        return Inspection(_to_numpy(logits), attentions, heights)

    @torch.inference_mode()
    def _run(self, model: torch.nn.Module, pairs: EncodedPairs, indices: np.ndarray, **options: bool) -> Any:
        batch = pairs.collate(indices, self.info.pad_token_id)
        inputs = {name: torch.from_numpy(batch[name]).to(self.device) for name in self.input_names if name in batch}
        return model(**inputs, **options)

    def _plan_batches(self, pairs: EncodedPairs) -> list[np.ndarray]:
        if self.device.type != "cpu":
            return plan_batches(pairs.lengths[None], ON_GPU)
        if self.info.has_alignments:  # ESIM pads premises and hypotheses separately
            return plan_batches(pairs.get_sentence_lengths(), ESIM_IN_TORCH)
        return plan_batches(pairs.lengths[None], TRANSFORMER_ON_CPU)


def _to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()
