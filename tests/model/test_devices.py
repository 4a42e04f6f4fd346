"""Code paths for other hardware, run on this CPU."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from helpers import CONVERGING_TRAINING_FLAGS, build_tiny_model, collate, run_python, sample_pairs
from torch.testing import assert_close
from transformers import AutoTokenizer

from modeling_esim import PRETRAINED
from modeling_esim.data.encoding import EncodedPairs
from modeling_esim.model.packed_batch import PackedBatch
from modeling_esim.train.dataset import PairDataset
from modeling_esim.train.sampler import LengthSampler

AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}


@pytest.mark.parametrize("environment", [{}, AVX2_ONLY], ids=["native", "avx2"])
def test_bf16_training_converges_on_any_cpu(environment, toy_files, tmp_path):
    flags = [*CONVERGING_TRAINING_FLAGS, "--bf16"]
    files = ["--train_file", toy_files["train"], "--validation_file", toy_files["validation"]]
    result = subprocess.run(
        [sys.executable, "-m", "modeling_esim", "train", "--output_dir", tmp_path, *files, *flags],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["eval_accuracy"] > 0.9


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
def test_onednn_and_default_matmuls_give_the_same_gradients(monkeypatch):
    model, inputs, results = build_tiny_model(variant="hybrid"), collate(sample_pairs(40)), []
    for use_onednn in (True, False):
        monkeypatch.setattr("modeling_esim.model.matmul.USE_ONEDNN", use_onednn)
        output = model(**inputs, labels=torch.arange(40) % 3, split_heights=inputs["input_ids"])
        results.append([output.logits, *torch.autograd.grad(output.loss, list(model.parameters()))])
    assert_close(*results, atol=2e-4, rtol=2e-4)


def test_user_autocast_works_without_bf16_instructions(toy_model, monkeypatch):
    for name, value in AVX2_ONLY.items():
        monkeypatch.setenv(name, value)
    code = f"""
import torch, modeling_esim
model = modeling_esim.ESIMForSequenceClassification.from_pretrained({toy_model!r})
for size in (1, 5):
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(torch.tensor([[2, 5, 3, 6, 3]] * size), labels=torch.zeros(size, dtype=torch.long)).loss
    loss.backward()
    print(loss.isfinite().item())
"""
    assert run_python(code).stdout.split() == ["True", "True"]


@pytest.mark.parametrize("share_encoder", [True, False])
def test_training_step_on_an_accelerator_does_not_synchronize(share_encoder, monkeypatch):
    """A meta tensor has no values, so any operation that requires a host synchronization fails here."""
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda device: False)  # the meta device has no autocast
    monkeypatch.setattr(torch, "autocast", lambda device, enabled: nullcontext())
    model = build_tiny_model(share_encoder=share_encoder, dropout=0.1).to("meta").train()
    inputs = {name: value.to("meta") for name, value in collate(sample_pairs(4)).items()}
    model(**inputs, labels=torch.zeros(4, dtype=torch.long, device="meta")).loss.backward()
    assert all(weight.grad.shape == weight.shape for weight in model.parameters())


@pytest.mark.parametrize("fields", [{"word_shortcut": True}, {"share_encoder": False}, {"variant": "hybrid"}])
@pytest.mark.parametrize("max_sentence_lengths", [None, (12, 20), (20, 12)])
def test_static_shapes_give_the_same_outputs_and_gradients(fields, max_sentence_lengths):
    model = build_tiny_model(**fields).double()
    inputs = {**collate(sample_pairs(7), extra_padding=3), "labels": torch.arange(7) % 3}

    def compute_results():
        output = model(**inputs, output_attentions=True, output_hidden_states=True)
        gradients = torch.autograd.grad(output.loss, list(model.parameters()), allow_unused=True)
        return output.logits, output.attentions, output.hidden_states, gradients

    expected = compute_results()
    overrides = {"has_static_shapes": True, "max_lengths": max_sentence_lengths}
    with patch.object(PackedBatch, "to_sub_batches", lambda batch: [replace(batch, **overrides)]):
        assert_close(compute_results(), expected)


def test_sentence_longer_than_max_sentence_lengths_is_rejected():
    with pytest.raises(ValueError, match=r"max_sentence_lengths=\[3, 40\]"):
        build_tiny_model()(**collate(sample_pairs(7)), max_sentence_lengths=(3, 40))


def test_bucketed_batches_have_few_shapes_and_the_same_loss():
    tokenizer, random = AutoTokenizer.from_pretrained(PRETRAINED), np.random.default_rng(0)
    pairs = [("dog " * first, "cat " * second) for first, second in random.integers(1, 30, (400, 2))]
    encoded = EncodedPairs.encode(tokenizer.backend_tokenizer, pairs)
    dataset, model = PairDataset(encoded, np.arange(400) % 3, 0), build_tiny_model(vocab_size=len(tokenizer))
    (unpadded,) = dataset.__getitems__(range(8))
    dataset.pads_to_buckets = True
    (padded,) = dataset.__getitems__(range(8))
    assert_close(model(**padded).loss, model(**unpadded).loss)

    batches = np.reshape(list(LengthSampler(dataset.get_sort_keys(), batch_size=8, seed=0)), (-1, 8))
    bounds = np.array([dataset.__getitems__(batch)[0]["max_sentence_lengths"] for batch in batches])
    assert set(bounds.flat) <= set(range(4, 33, 4))
    assert 8 * bounds.sum() < 1.25 * (encoded.lengths + 1).sum()
