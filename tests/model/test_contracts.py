"""The contracts of a BERT classifier that PyTorch's tools and other libraries rely on."""

import copy

import pytest
import torch
from helpers import PAD, build_tiny_model, collate, sample_pairs
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from modeling_esim import ESIMForSequenceClassification

INPUTS = collate(sample_pairs(6), extra_padding=2)
LABELS = torch.arange(6) % 3
# Together these configs have every linear layer.
ARCHITECTURES = [
    {"variant": "hybrid", "word_shortcut": True},
    {"encoder_type": "feedforward", "composer_type": "feedforward", "difference_and_product": False},
]


def get_linear_layers(model):
    return {name: layer for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}


@pytest.mark.parametrize("variant", ["sequential", "hybrid"])
def test_embedding_layer_is_called_once_on_input_ids(variant, monkeypatch):
    monkeypatch.setattr("modeling_esim.model.packed_batch.MIN_PADDING_SAVED_PER_SPLIT", 1)  # splits the batch
    model, calls = build_tiny_model(variant=variant), []
    embeddings = model.get_input_embeddings()
    embeddings.register_forward_hook(lambda layer, inputs, output: calls.append((inputs[0], output.shape)))
    model(**INPUTS)
    ((input_ids, shape),) = calls
    assert torch.equal(input_ids, INPUTS["input_ids"])
    assert shape == (*input_ids.shape, embeddings.embedding_dim)


@torch.no_grad()
def test_embedding_hook_disables_deduplication():
    model, inputs = build_tiny_model(), collate(sample_pairs(2) * 20)
    embeddings = torch.randn(*inputs["input_ids"].shape, 10)
    expected = model(**inputs | {"input_ids": None}, inputs_embeds=embeddings).logits
    model.get_input_embeddings().register_forward_hook(lambda layer, inputs, output: embeddings)
    assert_close(model(**inputs).logits, expected)


def test_sparse_gradient_has_only_the_batch_tokens():
    model = build_tiny_model().train()
    model.esim.embeddings.sparse = True
    model(**INPUTS, labels=LABELS).loss.backward()
    token_ids = model.esim.embeddings.weight.grad.coalesce().indices()[0]
    assert set(token_ids.tolist()) == set(INPUTS["input_ids"].flatten().tolist()) - {PAD}


def test_captum_attributes_a_logit_to_the_embedding_layer():
    attr = pytest.importorskip("captum.attr")
    model, input_ids, segments = build_tiny_model().double(), INPUTS["input_ids"], tuple(INPUTS.values())[1:]
    method = attr.LayerIntegratedGradients(lambda *inputs: model(*inputs).logits, model.get_input_embeddings())
    attributions = method.attribute(input_ids, input_ids * 0, target=1, additional_forward_args=segments, n_steps=100)
    assert attributions.shape == (*input_ids.shape, 10)
    difference = model(input_ids, *segments).logits - model(input_ids * 0, *segments).logits
    assert_close(attributions.sum((1, 2)), difference[:, 1], atol=0.05, rtol=0)


@pytest.mark.parametrize("fields", ARCHITECTURES)
def test_each_linear_layer_is_nn_linear_and_runs_its_hooks(fields):
    model, called = build_tiny_model(**fields), set()
    expected, layers = model(**INPUTS).logits, get_linear_layers(model)
    for layer in layers.values():
        assert type(layer) is nn.Linear
        layer.register_forward_hook(lambda layer, inputs, output: called.add(layer))
    assert_close(model(**INPUTS).logits, expected, atol=1e-4, rtol=1e-4)
    assert called == set(layers.values())


@pytest.mark.filterwarnings("ignore:.*(quantiz|deprecated)")
@pytest.mark.parametrize("fields", ARCHITECTURES)
@torch.no_grad()
def test_dynamic_quantization_converts_every_linear_layer(fields):
    model = build_tiny_model(**fields)
    quantized = torch.ao.quantization.quantize_dynamic(model, {nn.Linear})
    assert not get_linear_layers(quantized)
    assert 0 < (quantized(**INPUTS).logits - model(**INPUTS).logits).abs().median() < 0.2


@pytest.mark.parametrize("fields", ARCHITECTURES)
def test_lora_on_all_linear_layers_trains_merges_and_saves(fields, tmp_path):
    peft = pytest.importorskip("peft")
    base = build_tiny_model(**fields)
    model = peft.get_peft_model(copy.deepcopy(base), peft.LoraConfig(task_type="SEQ_CLS", target_modules="all-linear"))
    model.train()(**INPUTS, labels=LABELS).loss.backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    adapters = {name: weight for name, weight in model.named_parameters() if "lora_B" in name and "parser" not in name}
    assert len(adapters) == 3 and all(weight.any() for weight in adapters.values())

    expected = model.eval()(**INPUTS).logits
    model.save_pretrained(tmp_path / "adapter")
    assert_close(peft.PeftModel.from_pretrained(base, tmp_path / "adapter")(**INPUTS).logits, expected)
    model.merge_and_unload().save_pretrained(tmp_path / "merged")
    merged = AutoModelForSequenceClassification.from_pretrained(tmp_path / "merged")
    assert_close(merged(**INPUTS).logits, expected, atol=1e-3, rtol=1e-3)


@pytest.fixture
def checkpoint(tmp_path):
    """Like the bundled checkpoint, it stores a `problem_type` and a temperature."""
    build_tiny_model(problem_type="single_label_classification", temperature=2).save_pretrained(tmp_path / "checkpoint")
    return tmp_path / "checkpoint"


@pytest.mark.parametrize(
    "overrides, labels, compute_loss",
    [
        ({"num_labels": 1}, torch.rand(6, 1), F.mse_loss),
        ({"num_labels": 5}, torch.eye(6, 5), F.binary_cross_entropy_with_logits),
        ({"problem_type": "regression", "num_labels": 2}, torch.rand(6, 2), F.mse_loss),
        ({"id2label": {0: "no", 1: "yes"}}, LABELS % 2, F.cross_entropy),
    ],
)
def test_new_head_trains_saves_and_loads(overrides, labels, compute_loss, checkpoint, tmp_path):
    model = AutoModelForSequenceClassification.from_pretrained(checkpoint, **overrides, ignore_mismatched_sizes=True)
    output = model(**INPUTS, labels=labels)
    assert_close(output.loss, compute_loss(output.logits, labels))
    assert model.config.temperature == 1
    assert list(model.config.label2id) == list(model.config.id2label.values())
    model.save_pretrained(tmp_path)
    assert_close(AutoModelForSequenceClassification.from_pretrained(tmp_path)(**INPUTS).logits, output.logits)


def test_only_a_new_head_resets_the_stored_fields(checkpoint, tmp_path):
    def load_fields(path, **kwargs):
        config = ESIMForSequenceClassification.from_pretrained(path, **kwargs, ignore_mismatched_sizes=True).config
        return config.temperature, config.problem_type

    assert load_fields(checkpoint, num_labels=3) == (2, "single_label_classification")
    config = AutoConfig.from_pretrained(checkpoint)
    config.num_labels = 1
    assert load_fields(checkpoint, config=config) == (1, None)
    AutoModel.from_pretrained(checkpoint).save_pretrained(tmp_path)
    assert load_fields(tmp_path)[0] == 1


def test_cross_encoder_trains_a_head_with_one_output(toy_model, tmp_path):
    library = pytest.importorskip("sentence_transformers")
    encoder = library.CrossEncoder(toy_model, num_labels=1, model_kwargs={"ignore_mismatched_sizes": True})
    pairs = [("A dog runs.", "The dog runs."), ("A cat eats.", "The cat never eats.")]
    inputs = AutoTokenizer.from_pretrained(toy_model)(pairs, padding=True, return_tensors="pt").to(encoder.device)
    encoder.model(**inputs, labels=torch.tensor([1.0, 0.0])).loss.backward()
    torch.optim.SGD(encoder.parameters(), lr=0.1).step()
    encoder.save_pretrained(str(tmp_path))
    assert_close(library.CrossEncoder(str(tmp_path)).predict(pairs), encoder.predict(pairs))


def test_torch_export_accepts_other_batches_of_the_same_length():
    model, inputs = build_tiny_model(word_shortcut=True), collate(sample_pairs(3, max_length=1), extra_padding=2)
    other_inputs = collate(sample_pairs(9, seed=1, max_length=2), "left")
    shapes = {name: {0: torch.export.Dim("batch_size", max=1024)} for name in inputs}
    exported = torch.export.export(model, (), inputs, dynamic_shapes=shapes).module()
    assert_close(exported(**other_inputs).logits, model(**other_inputs).logits, atol=1e-4, rtol=0)
    with pytest.raises(RuntimeError, match="two sentences"):
        exported(**other_inputs | {"attention_mask": 1 - other_inputs["token_type_ids"]})


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_unsupported_tracing_names_the_alternative():
    with pytest.raises(RuntimeError, match="esim export"):
        torch.jit.trace(build_tiny_model(), tuple(INPUTS.values()))
    with pytest.raises(ValueError, match="only 'sequential'"):
        torch.export.export(build_tiny_model(variant="tree"), (), INPUTS)


@pytest.mark.parametrize("variant", ["tree", "hybrid"])
def test_data_parallel_replica_gives_the_same_gradients(variant, monkeypatch):
    def broadcast(tensors, devices, detach=False):
        return [[tensor.clone() for tensor in tensors]]

    monkeypatch.setitem(nn.parallel.replicate.__globals__, "_broadcast_coalesced_reshape", broadcast)
    model = build_tiny_model(variant=variant).train()
    (replica,) = nn.parallel.replicate(model, [0])
    assert not list(replica.parameters())
    losses = [module(**INPUTS, labels=LABELS).loss for module in (model, replica)]
    assert_close(*(torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True) for loss in losses))
