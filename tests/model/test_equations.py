"""Compares the outputs and gradients of every optimized code path with reference_model.py."""

from dataclasses import replace

import pytest
import reference_model
import torch
from helpers import ABLATIONS, CLS, SEP, build_tiny_model, collate, sample_pairs
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from modeling_esim.model.packed_batch import PackedBatch
from modeling_esim.model.schedule import StepSchedule, round_to_bucket_sizes

LONG_PAIR = ([CLS, *[5, 6, 7] * 100, SEP], [CLS, 8, SEP])
BATCHES = {
    "one pair": sample_pairs(1),
    "small": sample_pairs(5, seed=1),
    "with padding rows": sample_pairs(70, seed=2),
    "duplicates": [
        (premise, hypothesis) for premise, _ in sample_pairs(3) for _, hypothesis in sample_pairs(4, seed=3)
    ],
    "one long pair": [*sample_pairs(9, seed=4), LONG_PAIR, *sample_pairs(9, seed=5)],
    "empty sentences": [([CLS, SEP], [CLS, 5, SEP]), ([CLS, 5, SEP], [CLS, SEP])],
}


@pytest.fixture(params=["scan", "fused", "fused in runs", "gpu"])
def code_path(request, monkeypatch):
    """Forces one BiLSTM implementation. The static shapes and `torch.lstm` calls of a GPU also run on a CPU."""
    monkeypatch.setattr("modeling_esim.model.bilstm.FUSED_MAX_SEQUENCES", 0 if request.param == "scan" else 10**6)
    monkeypatch.setattr(
        "modeling_esim.model.bilstm.PADDED_MAX_TOKENS", 0 if request.param == "fused in runs" else 10**9
    )
    if request.param == "gpu":
        monkeypatch.setattr(PackedBatch, "to_sub_batches", lambda batch: [replace(batch, has_static_shapes=True)])


def compute_reference_outputs(model, pairs):
    weights = {name: value.detach().double().requires_grad_() for name, value in model.named_parameters()}
    return weights, [reference_model.run_esim(weights, model.config, pair) for pair in pairs]


@pytest.mark.parametrize("dtype, tolerance", [(torch.float32, 2e-4), (torch.float64, 1e-9)])
@pytest.mark.parametrize("share_encoder", [True, False])
@pytest.mark.parametrize("name", BATCHES)
def test_logits_and_gradients(name, share_encoder, dtype, tolerance, code_path):
    pairs, model = BATCHES[name], build_tiny_model(share_encoder=share_encoder).to(dtype)
    labels = torch.arange(len(pairs)) % 3
    weights, results = compute_reference_outputs(model, pairs)
    logits = torch.stack([result["logits"] for result in results])
    cross_entropy(logits, labels).backward()

    output = model(**collate(pairs), labels=labels)
    output.loss.backward()
    with torch.no_grad():  # this path computes duplicate tokens and sentences once
        inference_logits = model(**collate(pairs)).logits

    assert_close(output.logits.double(), logits, atol=tolerance, rtol=0)
    assert_close(inference_logits.double(), logits, atol=tolerance, rtol=0)
    for key, parameter in model.named_parameters():
        assert weights[key].grad.abs().max() > 1e-3
        assert_close(parameter.grad.double(), weights[key].grad, atol=tolerance, rtol=tolerance, msg=key)


@pytest.mark.parametrize("fields", ABLATIONS, ids=str)
@pytest.mark.parametrize("share_encoder", [True, False])
def test_ablations(fields, share_encoder, code_path):
    pairs, model = BATCHES["small"], build_tiny_model(share_encoder=share_encoder, **fields).double()
    logits = torch.stack([result["logits"] for result in compute_reference_outputs(model, pairs)[1]])
    assert_close(model(**collate(pairs)).logits, logits)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("name", ["small", "one long pair"])
def test_hidden_states_and_attentions_match_the_input_positions(name, side, code_path):
    pairs, model = BATCHES[name], build_tiny_model().double()
    inputs = collate(pairs, side, extra_padding=2)
    output = model.esim(**inputs, output_attentions=True, output_hidden_states=True)

    embeddings = model.esim.embeddings(inputs["input_ids"]) * inputs["attention_mask"][..., None]
    assert_close(output.hidden_states[0], embeddings)
    assert_close(output.hidden_states[-1], output.last_hidden_state)
    for row, ((premise, _), result) in enumerate(zip(pairs, compute_reference_outputs(model, pairs)[1], strict=True)):
        columns = inputs["attention_mask"][row].nonzero()[:, 0]
        premise_columns, hypothesis_columns = columns[: len(premise)], torch.cat([columns[:1], columns[len(premise) :]])
        composed = torch.zeros_like(output.last_hidden_state[row])
        composed[hypothesis_columns], composed[premise_columns] = result["composed"][::-1]
        assert_close(output.last_hidden_state[row], composed)
        assert_close(output.pooler_output[row], result["pooled"])
        for actual, weights, (queries, keys) in zip(
            output.attentions,
            result["attentions"],
            [(premise_columns, hypothesis_columns), (hypothesis_columns, premise_columns)],
            strict=True,
        ):
            expected_attention = torch.zeros_like(actual[row, 0])
            expected_attention[queries[:, None], keys] = weights
            assert_close(actual[row, 0], expected_attention)


def build_packed_batch(inputs):
    return PackedBatch.find_segments(
        inputs["attention_mask"].bool(), inputs["token_type_ids"], inputs["input_ids"], SEP
    )


def test_long_pair_gets_its_own_sub_batch():
    sub_batches = build_packed_batch(collate(BATCHES["one long pair"])).to_sub_batches()
    assert [len(batch.batch_indices) for batch in sub_batches] == [1, 18]


def test_schedule_skips_padding_and_duplicate_sentences():
    batch = build_packed_batch(collate(BATCHES["duplicates"], extra_padding=50))
    sentences = [tuple(sentence) for pair in BATCHES["duplicates"] for sentence in pair]
    for token_ids, expected in ((None, sentences), (batch.token_ids, set(sentences))):
        schedule = StepSchedule.from_sequences(batch.sequences, token_ids, round_to_bucket_sizes)
        assert schedule.batch_sizes.sum() == sum(map(len, expected))


@pytest.mark.parametrize("name", ["one pair", "with padding rows"])
def test_bf16_is_close_to_fp32(name):
    model, inputs = build_tiny_model(), collate(BATCHES[name])
    results = []
    for enabled in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled=enabled):
            logits = model(**inputs).logits
        gradients = torch.autograd.grad(logits[:, 0].sum(), list(model.parameters()))
        results.append((logits, torch.cat([gradient.flatten() for gradient in gradients])))
    assert_close(results[1][0], results[0][0], atol=0.15, rtol=0)
    assert torch.cosine_similarity(results[0][1], results[1][1], dim=0) > 0.98
