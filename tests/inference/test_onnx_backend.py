import dataclasses
import json
import multiprocessing
import pickle
import shutil

import numpy as np
import pytest
import torch
from helpers import build_tiny_model, generate_toy_rows
from transformers import AutoTokenizer, PreTrainedConfig

from modeling_esim import PRETRAINED, ESIMConfig, Predictor
from modeling_esim.errors import InputError
from modeling_esim.inference import graph_cache, sentence_index
from modeling_esim.inference.graphs import PACKAGED_GRAPHS, Architecture
from modeling_esim.inference.onnx_session import Session

PAIRS = [(row["premise"] * (1 + index % 9), row["hypothesis"]) for index, row in enumerate(generate_toy_rows(200))]
PAIRS += [("dog " * 300, "cat"), ("a", "bird runs " * 200), ("dog [SEP] cat", "[CLS] [PAD] dog"), ("dog", "dog")]
STALE_GRAPHS = "If the model's equations changed, run: python -m modeling_esim.inference.tracing"


@pytest.fixture
def save_model(toy_model, tmp_path):
    def save(model, **options):
        model.save_pretrained(tmp_path / "model", **options)
        AutoTokenizer.from_pretrained(toy_model).save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save


def assert_backends_agree(directory):
    predictor = Predictor(directory, device="cpu")
    assert predictor.info.backend == "onnx", STALE_GRAPHS
    expected = Predictor(directory, device="cpu", backend="torch").scores(PAIRS)
    np.testing.assert_allclose(predictor.scores(PAIRS), expected, atol=1e-4, err_msg=STALE_GRAPHS)
    np.testing.assert_allclose([predictor.scores([pair])[0] for pair in PAIRS[-9:]], expected[-9:], atol=1e-4)


@pytest.mark.parametrize("architecture", PACKAGED_GRAPHS, ids=lambda value: PACKAGED_GRAPHS[value].stem)
@pytest.mark.parametrize(
    "fields",
    [
        {"temperature": 1.7},
        {"embedding_size": 3, "hidden_size": 17, "share_encoder": False, "num_labels": 5},
        {"embedding_size": 1, "hidden_size": 1, "num_labels": 1, "problem_type": "regression"},
    ],
)
def test_packaged_graphs_are_not_stale(architecture, fields, save_model):
    assert_backends_agree(save_model(build_tiny_model(**architecture._asdict(), **fields)))


def test_bundled_model_has_packaged_graphs():
    assert Architecture.from_config(ESIMConfig.from_pretrained(PRETRAINED).to_dict()) in PACKAGED_GRAPHS
    assert_backends_agree("bundled")


def test_runtime_accounts_for_every_config_field():
    """A new field that changes the logits belongs in `Architecture`."""
    defaults = {field.name: field.default for field in dataclasses.fields(ESIMConfig)}
    other_fields = defaults.keys() - {field.name for field in dataclasses.fields(PreTrainedConfig)}
    assert other_fields - set(Architecture._fields) == {
        *("variant", "share_encoder", "temperature", "max_pair_length", "pad_token_id", "sep_token_id"),
        *("vocab_size", "embedding_size", "hidden_size"),
        *("dropout", "initializer_range", "parser_size", "tree_fields"),
    }
    assert Architecture.from_config(defaults) == Architecture()


def test_ablation_is_traced_once_and_cached(save_model, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "cache")
    layers = {"encoder_type": "feedforward", "composer_type": "feedforward", "share_encoder": False}
    directory = save_model(
        build_tiny_model(**layers, pooling="sum", difference_and_product=False, premise_attention=False)
    )
    assert_backends_agree(directory)
    (cached_path,) = (tmp_path / "cache").rglob("*.zip")
    archives = [cached_path.read_bytes()]
    monkeypatch.setattr("modeling_esim.inference.tracing.trace_graphs", lambda _: archives.pop())

    graph_cache.load_graphs.cache_clear()
    assert Predictor(directory, backend="onnx").scores(PAIRS[:1]).shape == (1, 3) and archives

    graph_cache.load_graphs.cache_clear()
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", cached_path / "not writable")
    assert Predictor(directory, backend="onnx").scores(PAIRS[:1]).shape == (1, 3) and not archives


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_checkpoint_runs_in_fp32(dtype, save_model):
    assert_backends_agree(save_model(build_tiny_model().to(dtype)))


def test_sharded_checkpoint_runs_in_pytorch(save_model):
    directory = save_model(build_tiny_model(), max_shard_size=2000)
    assert Predictor(directory).info.backend == "torch"
    with pytest.raises(InputError, match="int8=True requires a sequential ESIM checkpoint with one model"):
        Predictor(directory, int8=True)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"backend": "jax"}, "backend is 'jax', but must be one of"),
        ({"backend": "torch", "int8": True}, "backend='torch' requires PyTorch"),
        ({"backend": "onnx", "device": "cuda"}, "device='cuda' requires PyTorch"),
        ({"int8": True, "dtype": "bfloat16"}, "dtype='bfloat16' requires PyTorch"),
    ],
)
def test_conflicting_options_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        Predictor(**options)


@pytest.mark.parametrize(
    "fields",
    [
        {"hidden_size": 7},
        {"word_shortcut": True},
        {"share_encoder": False},
        {"pooling": "x"},
        {"temperature": 0},
        {"max_pair_length": "9"},
    ],
)
def test_config_that_does_not_fit_the_weights_is_rejected(fields, save_model):
    path = save_model(build_tiny_model()) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    with pytest.raises(InputError):
        Predictor(path.parent)


def test_inner_weight_with_a_wrong_shape_is_rejected(save_model):
    model = build_tiny_model()
    model.esim.projection = torch.nn.Linear(5, model.config.hidden_size)
    with pytest.raises(InputError, match="do not fit its config"):
        Predictor(save_model(model), backend="onnx")


def test_hub_checkpoint_runs_in_onnx_runtime(toy_model, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda repo_id, file_name: f"{toy_model}/{file_name}")
    assert Predictor("user/model", backend="onnx").predict(PAIRS[:2]) == Predictor(toy_model).predict(PAIRS[:2])


def test_local_model_named_bundled_takes_precedence(toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Predictor("bundled").predict(PAIRS[:1]) == Predictor().predict(PAIRS[:1])
    shutil.copytree(toy_model, "bundled")
    assert Predictor("bundled").predict(PAIRS[:1]) == Predictor(toy_model).predict(PAIRS[:1])


def test_int8_is_close_to_fp32_and_independent_of_the_batch():
    predictor = Predictor(int8=True)
    scores = predictor.scores(PAIRS)
    assert 0 < np.abs(scores - Predictor().scores(PAIRS)).mean() < 0.01
    np.testing.assert_allclose([predictor.scores([pair])[0] for pair in PAIRS[::4]], scores[::4], atol=1e-6)


@pytest.mark.parametrize("thread_count", ["1", "3"])
@pytest.mark.parametrize("premise_count, hypothesis_count", [(60, 4), (4, 60), (1, 200)])
def test_each_distinct_sentence_is_encoded_once(premise_count, hypothesis_count, thread_count, toy_model, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", thread_count)
    monkeypatch.setattr(sentence_index, "MAX_TASK_TOKENS", 300)
    premises = [f"{index:b} runs".replace("0", "dog ").replace("1", "cat ") for index in range(premise_count)]
    hypotheses = [f"{index:b} eats".replace("0", "dog ").replace("1", "cat ") for index in range(hypothesis_count)]
    pairs = [(premise, hypothesis) for premise in premises for hypothesis in hypotheses]
    predictor, encoded_lengths, run = Predictor(toy_model, backend="onnx"), [], Session.run

    def record_and_run(session, **inputs):
        encoded_lengths.extend(inputs.get("lengths", []))
        return run(session, **inputs)

    monkeypatch.setattr(Session, "run", record_and_run)
    scores = predictor.scores(pairs)
    assert len(encoded_lengths) == premise_count + hypothesis_count
    monkeypatch.setattr(sentence_index, "MAX_SHARED_TOKENS", 0)
    np.testing.assert_allclose(predictor.scores(pairs), scores, atol=1e-5)


@pytest.mark.parametrize("options", [{"backend": "onnx"}, {"int8": True}, {"backend": "torch"}])
def test_pickle_carries_the_weights_and_options(options, toy_model, tmp_path):
    predictor = Predictor(shutil.copytree(toy_model, tmp_path / "model"), truncate=True, **options)
    pairs = [*PAIRS[:9], ("dog " * 9000, "cat")] if "int8" in options else PAIRS[:9]
    expected, data = predictor.predict(pairs), pickle.dumps(predictor)
    shutil.rmtree(tmp_path / "model")
    assert pickle.loads(data).predict(pairs) == expected


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.parametrize("backend", ["onnx", "torch"])
def test_prediction_works_in_a_forked_process(backend, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    predictor, thread_count = Predictor(device="cpu", backend=backend), torch.get_num_threads()
    process = multiprocessing.get_context("fork").Process(target=predictor.scores, args=[PAIRS[:20]])
    try:
        torch.set_num_threads(2)
        predictor.scores(PAIRS[:20])  # starts the threads of OpenMP and of the tokenizer
        process.start()
        process.join(timeout=60)
        assert process.exitcode == 0
    finally:
        process.kill()
        torch.set_num_threads(thread_count)
