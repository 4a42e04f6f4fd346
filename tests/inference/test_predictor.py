import shutil
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import build_tiny_model, generate_toy_rows
from transformers import AutoModelForSequenceClassification, AutoTokenizer, BertConfig

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.data.encoding import EncodedPairs, find_indices_within_limit
from modeling_esim.errors import InputError
from modeling_esim.inference.batching import ONNX_COMPARER, plan_batches
from modeling_esim.vocabulary.vocabulary import VocabularyOptions, build_tokenizer

PAIRS = [(row["premise"] * (1 + index % 9), row["hypothesis"]) for index, row in enumerate(generate_toy_rows(400))]


def save_with_tokenizer(model, toy_model, directory):
    model.save_pretrained(directory)
    AutoTokenizer.from_pretrained(toy_model).save_pretrained(directory)
    return directory


def compute_reference_logits(directory, pairs):
    tokenizer, model = (
        AutoTokenizer.from_pretrained(directory),
        AutoModelForSequenceClassification.from_pretrained(directory),
    )
    return torch.cat([model(**tokenizer(*pair, return_tensors="pt")).logits for pair in pairs]).detach()


@pytest.mark.parametrize(
    "fields, activation",
    [
        ({}, lambda logits: logits.softmax(1)),
        ({"problem_type": "multi_label_classification"}, torch.sigmoid),
        ({"problem_type": "regression", "num_labels": 1}, lambda logits: logits),
    ],
)
def test_scores_match_the_model_in_input_order(fields, activation, toy_model, tmp_path):
    predictor = Predictor(save_with_tokenizer(build_tiny_model(**fields), toy_model, tmp_path))
    expected = activation(compute_reference_logits(tmp_path, PAIRS))
    results = predictor.predict(iter(PAIRS))
    np.testing.assert_allclose([list(result["scores"].values()) for result in results], expected, atol=1e-4)
    expected_predictions = (
        expected[:, 0].tolist() if len(predictor.labels) == 1 else [predictor.labels[i] for i in expected.argmax(1)]
    )
    assert [result["prediction"] for result in results] == pytest.approx(expected_predictions, abs=1e-4)


def test_bert_classifier_is_supported(toy_model, tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = BertConfig(vocab_size=40, initializer_range=0.5, max_position_embeddings=100, **sizes)
    predictor = Predictor(
        save_with_tokenizer(AutoModelForSequenceClassification.from_config(config), toy_model, tmp_path)
    )
    np.testing.assert_allclose(predictor.scores(PAIRS), compute_reference_logits(tmp_path, PAIRS).softmax(1), atol=1e-4)
    with pytest.raises(InputError, match="100 at most"):
        predictor.predict([("dog " * 100, "dog")])


def test_hub_classifier_keeps_its_label_order(require_hub):
    pairs = [("A man plays a guitar.", "A man makes music."), ("A man plays a guitar.", "Nobody is playing anything.")]
    results = Predictor("cross-encoder/nli-deberta-v3-xsmall").predict(pairs)
    assert [result["prediction"] for result in results] == ["entailment", "contradiction"]


def test_parallel_batches_restore_torch_thread_count(toy_model):
    pairs = [(f"{index} {premise}", hypothesis) for index, (premise, hypothesis) in enumerate(PAIRS * 3)]
    predictor, original_thread_count = Predictor(toy_model, device="cpu", backend="torch"), torch.get_num_threads()
    try:
        results = []
        for thread_count in (1, 2):
            torch.set_num_threads(thread_count)
            results.append(predictor.scores(pairs))
            with ThreadPoolExecutor() as pool:
                assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == thread_count
    finally:
        torch.set_num_threads(original_thread_count)
    np.testing.assert_allclose(*results, atol=1e-5)


@pytest.mark.parametrize("location_count", [0, 1, 3])
def test_locations_of_another_length_are_rejected(location_count):
    with pytest.raises(InputError, match=f"locations has length {location_count}, .* each of 2 pairs"):
        Predictor().predict(iter(PAIRS[:2]), ["row"] * location_count)


def test_empty_list_and_numpy_array_are_accepted(toy_model):
    predictor = Predictor(toy_model)
    assert predictor.predict([]) == []
    assert predictor.predict(np.array(PAIRS[:3])) == predictor.predict(PAIRS[:3])


def test_truncation_left_in_the_tokenizer_file_is_ignored(toy_model, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(shutil.copytree(toy_model, tmp_path / "model"))
    tokenizer("a", "b", truncation=True, max_length=6, padding="max_length")
    tokenizer.save_pretrained(tmp_path / "model")
    assert Predictor(tmp_path / "model").predict(PAIRS[:9]) == Predictor(toy_model).predict(PAIRS[:9])


@pytest.mark.parametrize(
    "pairs, cause",
    [
        (("ab", "cd"), "Pair 1 is not two strings"),
        ([("a", "b"), ("a",)], "Pair 2 is not two strings"),
        ([("a", None)], "not two strings"),
        ([{"premise": "a", "hypothesis": 1}], "not two strings"),
        ([("a", "b"), {"first": "a", "second": "b"}], r"Pair 2 has the fields \['first', 'second'\]"),
        ({"text": "a", "text_pair": "b"}, "one dictionary"),
        (pd.DataFrame({"text": ["a"], "label": ["b"]}), "do not identify"),
        (pd.DataFrame([("a", "b", "c")]), "do not identify"),
        (pd.DataFrame([("a", "b"), ("a", None)]), "Pair 2 is not two strings"),
        ([("a", " ")], "empty sentence"),
        ([("\u2060 \u200e", "a")], "empty sentence"),
        ([("a", "\x07\ufffd\ufe0e\u3164")], "empty sentence"),
        ([("a", "\ud83d")], "lone surrogate"),
        ([("a", "b"), ("a", "b"), ("dog " * 9000, "b")], "Pair 3 has 9,004 tokens"),
    ],
)
def test_invalid_pairs_are_rejected(pairs, cause, toy_model):
    with pytest.raises(InputError, match=cause):
        Predictor(toy_model).predict(pairs)


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: rows,
        lambda rows: [{"text_pair": row["hypothesis"], "text": row["premise"]} for row in rows],
        pd.DataFrame,
        lambda rows: pd.DataFrame([(row["premise"], row["hypothesis"]) for row in rows], index=[7, 3, 5]),
        datasets.Dataset.from_list,
        lambda rows: datasets.Dataset.from_list(rows)[:],
        lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
    ],
)
def test_dictionaries_and_tables_score_like_tuples(convert, toy_model):
    predictor, pairs = Predictor(toy_model), [("A dog runs.", f"The dog {verb}.") for verb in ("runs", "eats", "jumps")]
    rows = [{"label": 0, "hypothesis": hypothesis, "premise": premise} for premise, hypothesis in pairs]
    assert predictor.predict(convert(rows)) == predictor.predict(pairs)


def test_find_indices_within_limit_agrees_with_the_tokenizer():
    tokenizer = build_tokenizer([("a", "aa")], VocabularyOptions()).backend_tokenizer
    pairs = [(character * size, "a") for character in ("!", "a", "a ", "\ufdfa") for size in range(1, 30)]
    expected = [index for index, pair in enumerate(pairs) if len(tokenizer.encode(*pair)) <= 20]
    assert (
        find_indices_within_limit(tokenizer, pairs, 20) == expected
        and find_indices_within_limit(tokenizer, [], 20) == []
    )


def test_outputs_with_the_same_name_are_summed(toy_model, tmp_path):
    id2label = {0: "no", 1: "yes", 2: "no"}
    predictor = Predictor(save_with_tokenizer(build_tiny_model(id2label=id2label), toy_model, tmp_path))
    probabilities = compute_reference_logits(tmp_path, PAIRS[:9]).softmax(1).tolist()
    assert predictor.labels == ["no", "yes"]
    for result, (first, second, third) in zip(predictor.predict(PAIRS[:9]), probabilities, strict=True):
        assert result["scores"] == pytest.approx({"no": first + third, "yes": second}, abs=1e-4)
    save_with_tokenizer(
        build_tiny_model(id2label=id2label, problem_type="multi_label_classification"), toy_model, tmp_path
    )
    with pytest.raises(InputError, match="repeats a name"):
        Predictor(tmp_path)


def test_non_finite_weights_and_logits_are_errors(toy_model, tmp_path):
    predictor = Predictor(toy_model, backend="torch")
    model = predictor._backend.model
    model.get_input_embeddings().weight.detach()[predictor.tokenizer.token_to_id("cat")] = torch.nan
    with pytest.raises(InputError, match="Pair 2 gets NaN"):
        predictor.predict([("A dog runs.", "The dog runs."), ("A cat runs.", "The dog runs.")])
    with pytest.raises(InputError, match=r"embeddings\.weight has NaN"):
        Predictor(save_with_tokenizer(model, toy_model, tmp_path))


@pytest.mark.parametrize(
    "pair, has_warning",
    [
        (("아이들이 밖에서 논다.", "아이들이 웃는다."), True),
        (("Дети играют во дворе.", "Дети смеются."), True),
        (("बच्चे बाहर खेल रहे हैं", "बच्चे खुश हैं"), True),
        (("Mr Wojtaszek paid $1,742 for a U.S. visa.", "I got a B."), False),
    ],
)
def test_text_spelled_letter_by_letter_gets_one_warning(pair, has_warning, caplog):
    predictor = Predictor(PRETRAINED)
    for _ in range(2):
        predictor.predict([pair])
    assert caplog.text.count("unknown to this model") == has_warning


@pytest.mark.parametrize("long_pair", [("dog " * 2500, "cat " * 2500), ("dog", "cat " * 5000)])
def test_short_pairs_are_not_padded_to_a_long_pair(long_pair, toy_model):
    pairs = [*PAIRS[:20], long_pair, *PAIRS[20:40]]
    encoded = EncodedPairs.encode(AutoTokenizer.from_pretrained(toy_model).backend_tokenizer, pairs)
    batches = [batch.tolist() for batch in plan_batches(encoded.get_sentence_lengths(), ONNX_COMPARER)]
    assert [20] in batches and len(batches) <= 8
    assert sorted(index for batch in batches for index in batch) == list(range(len(pairs)))
