"""The model with transformers' unmodified pipelines, collator and Trainer."""

import datasets
import pytest
import torch
from helpers import generate_toy_rows
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainingArguments,
    pipeline,
)

from modeling_esim import PRETRAINED, ESIMConfig, Predictor
from modeling_esim.evaluation.metrics import compute_metrics
from modeling_esim.loading import load_esim

ROWS = generate_toy_rows(7, seed=1)
PAIRS = [(row["premise"], row["hypothesis"]) for row in ROWS]


@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("format_pair", [lambda p, h: {"text": p, "text_pair": h}, "{} [SEP] {}".format])
def test_text_classification(toy_model, format_pair, side, batch_size):
    classify = pipeline(
        "text-classification", toy_model, tokenizer=AutoTokenizer.from_pretrained(toy_model, padding_side=side)
    )
    results = classify([format_pair(*pair) for pair in PAIRS], top_k=None, batch_size=batch_size)
    for result, expected in zip(results, Predictor(toy_model).predict(PAIRS), strict=True):
        assert {item["label"]: item["score"] for item in result} == pytest.approx(expected["scores"], abs=1e-5)


@pytest.mark.parametrize("text", ["A dog runs.", {"text": "A dog runs.", "text_pair": ""}])
def test_missing_hypothesis_is_rejected(toy_model, text):
    with pytest.raises(ValueError, match="text_pair"):
        pipeline("text-classification", toy_model)(text)


@pytest.mark.parametrize("batch_size", [1, 3])
def test_zero_shot(toy_model, batch_size):
    classify = pipeline("zero-shot-classification", toy_model, batch_size=batch_size)
    result = classify(
        "A cat eats.", candidate_labels=["never eats", "eats", "never runs"], hypothesis_template="The cat {}."
    )
    assert result["labels"][0] == "eats"


@pytest.mark.parametrize("is_bundled", [True, False])
def test_tokenizer_pads_and_truncates_to_max_pair_length(is_bundled, toy_model):
    name = PRETRAINED if is_bundled else toy_model
    tokenizer, limit = AutoTokenizer.from_pretrained(name), ESIMConfig.from_pretrained(name).max_pair_length
    assert len(tokenizer("dog", "cat", padding="max_length").input_ids) == limit
    assert len(tokenizer("dog " * limit, "cat", truncation=True).input_ids) == limit
    assert len(tokenizer("dog " * limit, "cat").input_ids) > limit


def test_pipelines_truncate_as_for_bert(toy_model):
    model, tokenizer = load_esim(toy_model, max_pair_length=20)
    classify = pipeline("text-classification", model, tokenizer=tokenizer)
    long_pair, short_pair = ({"text": "dog " * count, "text_pair": "runs"} for count in (50, 16))
    with pytest.raises(ValueError, match="truncation=True, max_length=20"):
        classify(long_pair)
    assert classify(long_pair, truncation=True) == classify(short_pair)
    zero_shot = pipeline("zero-shot-classification", model, tokenizer=tokenizer)
    scores = [zero_shot(pair["text"], ["runs"], hypothesis_template="{}")["scores"] for pair in (long_pair, short_pair)]
    assert scores[0] == scores[1]


def test_padding_to_the_limit_adds_no_lstm_rows(toy_model):
    (model, tokenizer), row_counts = load_esim(toy_model), []
    model.esim.composer.register_forward_pre_hook(lambda layer, inputs: row_counts.append(len(inputs[0])))
    inputs = [tokenizer(PAIRS, padding=padding, return_tensors="pt") for padding in ("longest", "max_length")]
    torch.testing.assert_close(*(model.train()(**batch).logits for batch in inputs))
    assert row_counts[0] == row_counts[1]


def build_trainer(toy_model, output_directory, **arguments):
    tokenizer = AutoTokenizer.from_pretrained(toy_model)
    torch.manual_seed(0)
    config = ESIMConfig(vocab_size=len(tokenizer), embedding_size=24, hidden_size=16, dropout=0, initializer_range=0.2)
    data = datasets.Dataset.from_list(generate_toy_rows(600)).map(
        lambda row: {**tokenizer(row["premise"], row["hypothesis"]), "label": config.label2id[row["label"]]},
        remove_columns="label",
    )
    return Trainer(
        AutoModelForSequenceClassification.from_config(config),
        TrainingArguments(output_directory, use_cpu=True, save_strategy="no", **arguments),
        data_collator=DataCollatorWithPadding(tokenizer),
        train_dataset=data,
        eval_dataset=data,
        compute_metrics=compute_metrics,
    )


def test_transformers_trainer_converges(toy_model, tmp_path):
    trainer = build_trainer(toy_model, tmp_path, learning_rate=1e-2, per_device_train_batch_size=32, num_train_epochs=6)
    trainer.train()
    assert trainer.evaluate()["eval_accuracy"] > 0.9


def test_accumulation_does_not_scale_the_gradient(toy_model, tmp_path):
    weights = []
    for size, steps in ((16, 1), (4, 4)):
        sizes = {"per_device_train_batch_size": size, "gradient_accumulation_steps": steps}
        trainer = build_trainer(
            toy_model, tmp_path, optim="sgd", learning_rate=1, max_grad_norm=0, max_steps=1, **sizes
        )
        trainer.train()
        weights.append(trainer.model.state_dict())
    torch.testing.assert_close(*weights)
