"""Writes a checkpoint as a directory with one ONNX file, and checks its logits against PyTorch's."""

import numpy as np
import torch
from transformers import PreTrainedTokenizerFast

from ..constants import ONNX_FILE
from ..data.encoding import EncodedPairs, find_indices_within_limit
from ..errors import InputError
from ..inference.onnx_backend import ExportBackend
from ..loading import load_esim
from ..outputs import check_output_directory_empty, write_atomically
from .single_graph import write_single_graph

# The maximum mean difference from PyTorch's logits, as a fraction of their standard deviation.
FP32_TOLERANCE, INT8_TOLERANCE = 1e-3, 0.1
MIN_SAMPLE_SIZE = 5


def export_model(name: str, output_directory: str, *, int8: bool = False) -> float:
    """Returns the mean difference between the exported and the original logits, in standard deviations."""
    check_output_directory_empty(output_directory)
    model, tokenizer = load_esim(name, "Only ESIM models can be exported.")
    if model.config.variant != "sequential":
        raise InputError(f"{name} is a {model.config.variant} model. Only the sequential variant exports to ONNX.")
    sample = _sample_pairs(tokenizer, model.config.max_pair_length)
    batch = sample.collate(np.arange(len(sample)), tokenizer.pad_token_id or 0)
    with torch.inference_mode():
        expected = model(**{key: torch.from_numpy(value) for key, value in batch.items()}).logits.numpy()

    with write_atomically(output_directory) as staging:
        weights = {key: tensor.numpy() for key, tensor in model.state_dict().items()}
        write_single_graph(model.config.to_dict(), weights, staging / ONNX_FILE, int8=int8)
        vars(model.config).pop("auto_map", None)  # an export has no code
        model.config.save_pretrained(staging)
        tokenizer.save_pretrained(staging)
        actual = ExportBackend(staging).compute_logits(sample)
        difference = float(np.abs(actual - expected).mean() / max(expected.std(), 1e-3))
        if not difference <= (INT8_TOLERANCE if int8 else FP32_TOLERANCE):
            hint = " Export it without --int8." if int8 else ""
            raise InputError(
                f"The export's logits differ from the model's by {difference:.1%}, so it was not saved.{hint}"
            )
    return difference


def _sample_pairs(tokenizer: PreTrainedTokenizerFast, max_length: int) -> EncodedPairs:
    """Random tokens of the model's own vocabulary, so that they suit any language."""
    generator = np.random.default_rng(0)

    def sample_sentence(max_token_count: int) -> str:
        ids = generator.integers(len(tokenizer), size=generator.integers(1, max_token_count + 1))
        return str(tokenizer.decode(ids.tolist()))

    premises = [sample_sentence(min(40, max_length // 2 + 1)) for _ in range(32)]
    pairs = [(premise, sample_sentence(min(12, max_length // 4 + 1))) for premise in premises * 2]
    pairs = [pairs[index] for index in find_indices_within_limit(tokenizer.backend_tokenizer, pairs, max_length)]
    if len(pairs) < MIN_SAMPLE_SIZE:
        raise InputError(
            f"max_pair_length is {max_length}, too few tokens to check an export. Raise it in config.json."
        )
    return EncodedPairs.encode(tokenizer.backend_tokenizer, pairs)
