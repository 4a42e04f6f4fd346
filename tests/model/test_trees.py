"""Compares the tree model and the hybrid with the recursive equations of reference_model.py."""

import random
from dataclasses import replace

import pytest
import reference_model
import torch
from helpers import ABLATIONS, CLS, SEP, build_tiny_model, collate, sample_pairs
from torch.nn.functional import cross_entropy
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSequenceClassification

from modeling_esim import ESIMConfig, ESIMForSequenceClassification
from modeling_esim.data.brackets import get_spans
from modeling_esim.model.packed_batch import PackedBatch

BATCHES = {
    "one pair": sample_pairs(1),
    "only leaves": sample_pairs(2, max_length=1),
    "with padding rows": sample_pairs(70, seed=2),
    "one long pair": [
        *sample_pairs(9, seed=4),
        ([CLS, *[5, 6, 7] * 100, SEP], [CLS, 8, SEP]),
        *sample_pairs(9, seed=5),
    ],
}
PAIRS = sample_pairs(6, seed=1)


def sample_trees(pairs):
    rng = random.Random(0)
    return [[rng.sample(range(1, 999), len(sentence) - 3) for sentence in pair] for pair in pairs]


def collate_with_trees(pairs, trees, side="right"):
    heights = [([0, *premise, 0, 0], [0, *hypothesis, 0, 0]) for premise, hypothesis in trees]
    return {**collate(pairs, side), "split_heights": collate(heights, side)["input_ids"]}


def compute_reference_outputs(model, pairs, trees):
    weights = {name: value.detach().double().requires_grad_() for name, value in model.named_parameters()}
    return weights, [
        reference_model.run_esim(weights, model.config, pair, heights)
        for pair, heights in zip(pairs, trees, strict=True)
    ]


def get_premise_spans(model, inputs, row=0):
    """Returns the spans of the tree that the model uses for the premise of `row`."""
    heights = model.esim(**inputs, output_split_heights=True).split_heights[row]
    return set(get_spans(heights[1 : (inputs["token_type_ids"][row] == 1).nonzero()[0, 0] - 2].tolist()))


@pytest.fixture(params=["cpu", "gpu"])
def code_path(request, monkeypatch):
    if request.param == "gpu":
        monkeypatch.setattr(PackedBatch, "to_sub_batches", lambda batch: [replace(batch, has_static_shapes=True)])


@pytest.mark.parametrize("dtype, tolerance", [(torch.float32, 2e-4), (torch.float64, 1e-9)])
@pytest.mark.parametrize("share_encoder", [True, False])
@pytest.mark.parametrize("name", BATCHES)
def test_logits_and_gradients(name, share_encoder, dtype, tolerance, code_path):
    pairs, model = BATCHES[name], build_tiny_model(variant="tree", parser_size=0, share_encoder=share_encoder).to(dtype)
    trees, labels = sample_trees(pairs), torch.arange(len(pairs)) % 3
    weights, results = compute_reference_outputs(model, pairs, trees)
    logits = torch.stack([result["logits"] for result in results])
    cross_entropy(logits, labels).backward()

    output = model(**collate_with_trees(pairs, trees), labels=labels)
    output.loss.backward()
    with torch.inference_mode():
        assert_close(model(**collate_with_trees(pairs, trees)).logits.double(), logits, atol=tolerance, rtol=0)
    assert_close(output.logits.double(), logits, atol=tolerance, rtol=0)
    for key, parameter in model.named_parameters():
        gradient = torch.zeros_like(weights[key]) if weights[key].grad is None else weights[key].grad
        assert name == "only leaves" or gradient.abs().max() > 1e-4
        assert_close(parameter.grad.double(), gradient, atol=tolerance, rtol=tolerance, msg=key)


@pytest.mark.parametrize("fields", ABLATIONS[3:], ids=str)
def test_ablations(fields):
    model, trees = build_tiny_model(variant="tree", **fields).double(), sample_trees(PAIRS)
    logits = torch.stack([result["logits"] for result in compute_reference_outputs(model, PAIRS, trees)[1]])
    assert_close(model(**collate_with_trees(PAIRS, trees)).logits, logits)


@pytest.mark.parametrize("side", ["left", "right"])
def test_outputs_have_leaf_states_and_divide_node_attention_among_tokens(side, code_path):
    model, trees = build_tiny_model(variant="tree").double(), sample_trees(PAIRS)
    inputs = collate_with_trees(PAIRS, trees, side)
    output = model.esim(**inputs, output_attentions=True)
    for row, ((premise, _), result) in enumerate(
        zip(PAIRS, compute_reference_outputs(model, PAIRS, trees)[1], strict=True)
    ):
        columns = inputs["attention_mask"][row].nonzero()[:, 0]
        leaves = columns[1 : len(premise) - 1], columns[len(premise) : -1]
        composed = torch.zeros_like(output.last_hidden_state[row])
        composed[leaves[0]], composed[leaves[1]] = (states[::2] for states in result["composed"])
        assert_close(output.last_hidden_state[row], composed)
        assert_close(output.pooler_output[row], result["pooled"])
        for side_index, weights in enumerate(result["attentions"]):
            queries, keys, expected = (
                leaves[side_index],
                leaves[1 - side_index],
                torch.zeros_like(output.attentions[0][0, 0]),
            )
            expected[queries[:, None], keys] = weights[::2, ::2]
            for split, (first, last) in enumerate(get_spans(trees[row][1 - side_index])):
                expected[queries[:, None], keys[first : last + 1]] += weights[::2, [2 * split + 1]] / (last - first + 1)
            assert_close(output.attentions[side_index][row, 0], expected)


@pytest.mark.parametrize("variant, count", [("tree", 3_423_903), ("hybrid", 7_750_206)])
def test_parameter_count_and_initialization_match_the_paper(variant, count):
    weights = dict(ESIMForSequenceClassification(ESIMConfig(variant=variant, vocab_size=9)).named_parameters())
    assert (
        sum(value.numel() for name, value in weights.items() if "embedding" not in name and "parser" not in name)
        == count
    )
    recurrent = weights[f"esim.{'tree.' * (variant == 'hybrid')}composer.weight_hh"]
    for block in recurrent.view(5, 300, 2, 300).transpose(1, 2).flatten(0, 1):
        assert_close(block @ block.T, torch.eye(300), atol=1e-4, rtol=0)


def test_tree_of_depth_2000():
    model, pairs = build_tiny_model(variant="tree"), [([CLS, *[5, 6] * 1000, SEP], [CLS, 7, SEP])]
    inputs = collate_with_trees(pairs, [(range(1, 2000), [])])
    assert get_premise_spans(model, inputs) == {(0, last) for last in range(1, 2000)}
    model(**inputs, labels=torch.tensor([0])).loss.backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


@pytest.mark.parametrize("parser_size", [0, 4])
def test_trees_are_balanced_until_the_parser_has_parses_to_learn_from(parser_size):
    model = ESIMForSequenceClassification(
        ESIMConfig(vocab_size=40, hidden_size=6, variant="tree", parser_size=parser_size)
    )
    inputs, optimizer = collate([([CLS, *range(5, 12), SEP], [CLS, SEP])]), torch.optim.AdamW(model.parameters())
    model(**inputs, labels=torch.tensor([0])).loss.backward()
    assert all(weight.grad is not None for weight in model.parameters())  # distributed training requires it
    optimizer.step()
    assert get_premise_spans(model, inputs) == {(0, 1), (2, 3), (4, 5), (0, 3), (4, 6), (0, 6)}


def test_parser_learns_gold_trees():
    torch.manual_seed(0)
    model = ESIMForSequenceClassification(ESIMConfig(vocab_size=40, embedding_size=16, hidden_size=4, variant="tree"))
    torch.nn.init.normal_(model.esim.embeddings.weight)
    trees, optimizer = sample_trees(PAIRS), torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(80):
        optimizer.zero_grad()
        model.esim(**collate_with_trees(PAIRS, trees)).parser_loss.backward()
        optimizer.step()
    for row, (premise, _) in enumerate(trees):
        assert get_premise_spans(model.eval(), collate(PAIRS), row) == set(get_spans(premise))


def test_batch_mixes_gold_and_predicted_trees(code_path):
    model, inputs = build_tiny_model(variant="tree"), collate_with_trees(PAIRS, sample_trees(PAIRS))
    gold_logits, predicted_logits = (
        model(**inputs).logits,
        torch.cat([model(**collate([pair])).logits for pair in PAIRS]),
    )
    assert (gold_logits - predicted_logits).abs().amax(1)[:3].min() > 1e-3
    inputs["split_heights"][::2] = 0
    gold_logits[::2] = predicted_logits[::2]
    assert_close(model(**inputs).logits, gold_logits, atol=1e-4, rtol=0)
    with pytest.raises(ValueError, match="split_heights has the shape"):
        model(**{**inputs, "split_heights": inputs["split_heights"][:, 1:]})


def extract_submodels(hybrid):
    models = [ESIMForSequenceClassification(config).eval() for config in hybrid.config.get_submodel_configs()]
    embedding_matrices = hybrid.esim.embeddings.weight.split([model.config.embedding_size for model in models], dim=1)
    for model, embedding_matrix in zip(models, embedding_matrices, strict=True):
        infix = f".{model.config.variant}."
        weights = {name.replace(infix, "."): value for name, value in hybrid.state_dict().items() if infix in name}
        model.load_state_dict({**weights, "esim.embeddings.weight": embedding_matrix})
    return models


@pytest.mark.parametrize(
    "fields, labels, activation",
    [
        ({"tree_fields": {"hidden_size": 5, "embedding_size": 7}}, torch.arange(6) % 3, lambda x: x.softmax(1)),
        ({"problem_type": "multi_label_classification"}, torch.eye(6, 3), torch.sigmoid),
        ({"num_labels": 1}, torch.linspace(0, 5, 6), lambda x: x),
    ],
)
def test_hybrid_averages_probabilities_and_sums_submodel_losses(fields, labels, activation):
    hybrid, inputs = build_tiny_model(variant="hybrid", **fields), collate_with_trees(PAIRS, sample_trees(PAIRS))
    models = extract_submodels(hybrid)
    output, first, second = (model(**inputs, labels=labels) for model in (hybrid, *models))
    assert_close(activation(output.logits), (activation(first.logits) + activation(second.logits)) / 2)
    (output.loss + first.loss + second.loss).backward()
    assert_close(hybrid.esim.embeddings.weight.grad, torch.cat([m.esim.embeddings.weight.grad for m in models], dim=1))
    assert_close(hybrid.classifier.tree.dense.weight.grad, models[1].classifier.dense.weight.grad)

    output, first, second = (model.esim(**inputs, output_attentions=True) for model in (hybrid, *models))
    assert_close(output.last_hidden_state, torch.cat([first.last_hidden_state, second.last_hidden_state], dim=2))
    assert_close(output.pooler_output, torch.cat([first.pooler_output, second.pooler_output], dim=1))
    assert_close(output.attentions[0], torch.cat([first.attentions[0], second.attentions[0]], dim=1))


@pytest.mark.parametrize("variant", ["tree", "hybrid"])
def test_save_load_resize_and_inputs_embeds(variant, tmp_path):
    model, inputs = build_tiny_model(variant=variant), collate(PAIRS)
    logits = model(**inputs).logits
    model.save_pretrained(tmp_path)
    assert_close(AutoModel.from_pretrained(tmp_path).state_dict(), model.esim.state_dict())
    loaded = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    loaded.resize_token_embeddings(45, mean_resizing=False)
    assert torch.equal(loaded(**inputs).logits, logits)
    assert_close(loaded(inputs_embeds=loaded.get_input_embeddings()(inputs.pop("input_ids")), **inputs).logits, logits)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_close_to_fp32(dtype):
    model, inputs = build_tiny_model(variant="hybrid"), collate_with_trees(PAIRS, sample_trees(PAIRS))
    results = []
    for enabled in (False, True):
        with torch.autocast("cpu", dtype, enabled=enabled):
            loss = model(**inputs, labels=torch.arange(6) % 3).loss
        gradients = torch.autograd.grad(loss, list(model.parameters()))
        results.append(torch.cat([gradient.flatten() for gradient in gradients]))
    assert torch.cosine_similarity(*results, dim=0) > 0.98
    assert_close(model(**inputs).logits, model.to(dtype)(**inputs).logits.float(), atol=0.2, rtol=0)
