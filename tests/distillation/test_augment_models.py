"""The faster forms of the generator's sampling and of DeBERTa's attention equal transformers' own."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification, LlamaConfig, LlamaForCausalLM

from modeling_esim.distillation.deberta import UnpaddedAttention, replace_attention
from modeling_esim.distillation.sampling import NO_TOKEN, sample_continuations

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 12}
STOP = 3


def create_language_model(device):
    torch.manual_seed(0)
    return LlamaForCausalLM(LlamaConfig(**SIZES, num_key_value_heads=2, initializer_range=0.3)).to(device).eval()


def sample_tokens(model, prompts, **options):
    batches = sample_continuations(model, prompts, stop_token_id=STOP, memory_budget=2**22, **options)
    return [(index, row[row != NO_TOKEN].tolist()) for batch in batches for index, row in zip(*batch, strict=True)]


@pytest.mark.parametrize("device", DEVICES)
def test_sampling_at_low_temperature_equals_greedy_decoding(device):
    model, random = create_language_model(device), np.random.default_rng(0)
    prompts = [random.integers(4, 12, length).tolist() for length in (1, 2, 2, 3, 4, 5, 5, 9, 11, 14)]
    samples = sample_tokens(model, prompts, sample_count=2, max_new_tokens=8, temperature=1e-5)
    assert sorted(index for index, _ in samples) == sorted([*range(len(prompts))] * 2)
    assert {tokens[-1] == STOP for _, tokens in samples} == {False, True}
    for index, tokens in samples:
        prompt = torch.tensor([prompts[index]], device=device)
        expected = model.generate(prompt, max_new_tokens=8, do_sample=False, eos_token_id=STOP, pad_token_id=0)
        assert tokens[:8] == expected[0, prompt.shape[1] :].tolist()


@pytest.mark.parametrize("device", DEVICES)
def test_sampled_tokens_follow_the_models_distribution(device):
    model = create_language_model(device)
    samples = sample_tokens(model, [[5, 6]], sample_count=4000, max_new_tokens=1, temperature=2)
    frequencies = np.bincount([tokens[0] for _, tokens in samples], minlength=12) / 4000
    expected = (model(torch.tensor([[5, 6]], device=device)).logits[0, -1] / 2).softmax(0)
    assert frequencies == pytest.approx(expected.tolist(), abs=0.025)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("length", [3, 8, 21])
@torch.inference_mode()
def test_unpadded_attention_equals_debertas(length, device):
    torch.manual_seed(0)
    attention = {"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]}
    config = DebertaV2Config(**SIZES, **attention, position_buckets=8, pooler_hidden_size=32, initializer_range=0.3)
    model = DebertaV2ForSequenceClassification(config).to(device).eval()
    input_ids = torch.randint(1, 12, (5, length), device=device)
    expected = model(input_ids).logits
    replace_attention(model)
    assert sum(isinstance(module, UnpaddedAttention) for module in model.modules()) == 2
    assert_close(model(input_ids).logits, expected, atol=1e-4, rtol=0)
