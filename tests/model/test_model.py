"""The config, inputs and outputs of a transformers sequence classifier."""

import pytest
import torch
from helpers import CLS, SEP, build_tiny_model, collate, sample_pairs
from huggingface_hub.errors import StrictDataclassError
from safetensors.torch import load_file
from torch.nn import functional as F
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from modeling_esim import ESIMConfig, ESIMForSequenceClassification, ESIMModel
from modeling_esim.model.layers import Dropout

PAIRS = sample_pairs(6)


def test_defaults_match_the_paper():
    model = ESIMForSequenceClassification(ESIMConfig())
    assert model.num_parameters(exclude_embeddings=True) == 4_326_303
    assert model.get_input_embeddings().weight.shape == (42394, 300)
    assert model.config.label2id == {"entailment": 0, "neutral": 1, "contradiction": 2}
    for weight in (model.esim.encoder.lstm.weight_ih, model.esim.composer.weight_hh):
        for gate in weight.view(8, 300, 300):
            assert_close(gate @ gate.T, torch.eye(300), atol=1e-4, rtol=0)
    assert model.esim.projection.weight.std().item() == pytest.approx(0.01, rel=0.02)
    assert not any(value.any() for name, value in model.named_parameters() if name.endswith("bias"))


def test_config_labels():
    assert ESIMConfig(id2label={0: "no", 1: "yes"}).label2id == {"no": 0, "yes": 1}
    assert ESIMConfig(label2id={"no": 0, "yes": 1}).id2label == {0: "no", 1: "yes"}
    assert ESIMConfig(num_labels=5).num_labels == 5


@pytest.mark.parametrize("fields", [{"variant": "cubic"}, {"hidden_size": 0}, {"dropout": 1}])
def test_invalid_config_is_rejected(fields):
    with pytest.raises(StrictDataclassError, match=next(iter(fields))):
        ESIMConfig(**fields)


@pytest.mark.parametrize("share_encoder", [True, False])
def test_auto_classes_load_the_same_model(share_encoder, tmp_path):
    model, inputs = build_tiny_model(share_encoder=share_encoder), collate(PAIRS)
    model.save_pretrained(tmp_path)
    assert load_file(tmp_path / "model.safetensors").keys() == model.state_dict().keys()
    assert isinstance(AutoConfig.from_pretrained(tmp_path), ESIMConfig)
    loaded = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    assert torch.equal(loaded(**inputs).logits, model(**inputs).logits)
    base = AutoModel.from_pretrained(tmp_path)
    assert isinstance(base, ESIMModel)
    assert torch.equal(base(**inputs).pooler_output, model.esim(**inputs).pooler_output)


def test_new_head_keeps_the_base_model_weights(tmp_path):
    model = build_tiny_model()
    model.save_pretrained(tmp_path)
    loaded = ESIMForSequenceClassification.from_pretrained(tmp_path, num_labels=5, ignore_mismatched_sizes=True)
    assert loaded(**collate(PAIRS)).logits.shape == (6, 5)
    assert_close(loaded.esim.state_dict(), model.esim.state_dict())
    assert 0 < loaded.classifier.out_proj.weight.std() < 0.02


@pytest.mark.parametrize("side", ["left", "right"])
def test_scores_depend_on_neither_batch_nor_padding(side):
    model = build_tiny_model()
    expected = torch.cat([model(**collate([pair])).logits for pair in PAIRS])
    inputs = collate(PAIRS, side, extra_padding=3)
    assert_close(
        model(inputs["input_ids"], token_type_ids=inputs["token_type_ids"]).logits, expected, atol=1e-4, rtol=0
    )
    is_padding = inputs["attention_mask"] == 0
    inputs["input_ids"][is_padding], inputs["token_type_ids"][is_padding] = SEP, 1
    assert_close(model(**inputs).logits, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("sep_token_id", [SEP, None])
def test_row_without_segments_is_split_at_its_first_separator(sep_token_id):
    model = build_tiny_model(sep_token_id=sep_token_id)
    inputs = collate([*PAIRS, ([CLS, 5, SEP], [CLS, 6, SEP, 7, SEP])], "left")
    expected = model(**inputs).logits
    assert_close(model(inputs["input_ids"]).logits, expected)
    inputs["token_type_ids"][::2] = 0
    assert_close(model(**inputs).logits, expected)


def test_token_type_ids_take_precedence_over_a_separator():
    model, inputs = build_tiny_model(), collate([([CLS, 5, SEP, 6, SEP], [CLS, 7, SEP])])
    to_hypothesis = model(**inputs, output_attentions=True).attentions[0][0, 0]
    assert to_hypothesis.sum(1).tolist() == pytest.approx([1, 1, 1, 1, 1, 0, 0])


@pytest.mark.parametrize("row", [[CLS, 5, 6, SEP, 0], [0, 0, 0, 0, 0]])
def test_missing_hypothesis_error_shows_the_tokenizer_call(row):
    with pytest.raises(ValueError, match=r"tokenizer\(premise, hypothesis\)"):
        build_tiny_model()(torch.tensor([[CLS, 5, SEP, 6, SEP], row]))


def test_pair_longer_than_max_pair_length_is_rejected():
    inputs = collate([([CLS, 5, 6, SEP], [CLS, 7, SEP])], extra_padding=10)
    assert build_tiny_model(max_pair_length=6)(**inputs).logits.shape == (1, 3)
    with pytest.raises(ValueError, match="more than 5 tokens"):
        build_tiny_model(max_pair_length=5)(**inputs)


@pytest.mark.parametrize(
    "problem_type, labels, compute_loss",
    [
        ("single_label_classification", torch.arange(6) % 3, F.cross_entropy),
        ("multi_label_classification", torch.eye(6, 3), F.binary_cross_entropy_with_logits),
        ("regression", torch.linspace(0, 5, 6), lambda logits, labels: F.mse_loss(logits[:, 0], labels)),
    ],
)
def test_problem_types(problem_type, labels, compute_loss):
    model = build_tiny_model(num_labels=1 if problem_type == "regression" else 3)
    output = model(**collate(PAIRS), labels=labels)
    assert model.config.problem_type == problem_type
    assert_close(output.loss, compute_loss(output.logits, labels))


def test_inputs_embeds():
    model, inputs = build_tiny_model(), collate(PAIRS, "left")
    expected = model(**inputs).logits
    input_ids = inputs.pop("input_ids")
    inputs_embeds = model.get_input_embeddings()(input_ids).detach().requires_grad_()
    logits = model(inputs_embeds=inputs_embeds, **inputs).logits
    assert_close(logits, expected)
    logits.sum().backward()
    assert torch.equal(inputs_embeds.grad.any(2), inputs["attention_mask"].bool())
    with pytest.raises(ValueError, match="token_type_ids"):
        model(inputs_embeds=inputs_embeds)
    with pytest.raises(ValueError, match="exactly one"):
        model(input_ids, inputs_embeds=inputs_embeds)


def test_optional_outputs_follow_the_config_and_return_dict():
    inputs = collate(PAIRS)
    assert list(build_tiny_model()(**inputs).keys()) == ["logits"]
    logits, states, attentions = build_tiny_model(output_attentions=True, output_hidden_states=True)(
        **inputs, return_dict=False
    )
    assert logits.shape == (6, 3)
    assert [state.shape[2] for state in states] == [10, 12, 12]
    assert len(attentions) == 2


def test_resize_token_embeddings():
    model, inputs = build_tiny_model(), collate(PAIRS)
    before = model(**inputs).logits
    model.resize_token_embeddings(45, mean_resizing=False)
    assert model.config.vocab_size == 45
    assert_close(model(**inputs).logits, before)
    assert model(torch.tensor([[CLS, 44, SEP, 43, SEP]])).logits.isfinite().all()


def test_frozen_weights_get_no_gradient():
    model = build_tiny_model()
    model.esim.embeddings.requires_grad_(False)
    model.esim.composer.requires_grad_(False)
    model(**collate(PAIRS)).logits.sum().backward()
    assert all((value.grad is not None) == value.requires_grad for value in model.parameters())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("count", [1, 6])
def test_half_precision_weights(dtype, count):
    inputs = collate(PAIRS[:count])
    assert_close(
        build_tiny_model().to(dtype)(**inputs).logits.float(), build_tiny_model()(**inputs).logits, atol=0.2, rtol=0
    )


@pytest.mark.parametrize("rate", [0.15, 0.5])
def test_dropout_has_the_requested_rate_and_preserves_the_mean(rate):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(50001, 7)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 7, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert not torch.equal(dropout(ones), dropped)
    assert torch.equal(dropout.eval()(ones), ones)
