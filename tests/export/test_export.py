import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from helpers import CLS, SEP, build_tiny_model, collate, generate_toy_rows, sample_pairs

from modeling_esim import Predictor
from modeling_esim.cli import main
from modeling_esim.export.single_graph import write_single_graph
from modeling_esim.inference.onnx_session import Session

CHECKPOINTS = Path(__file__).parents[1] / "checkpoints"
PAIRS = [(row["premise"] * (1 + index % 9), row["hypothesis"]) for index, row in enumerate(generate_toy_rows(400))]
BATCHES = [
    collate(sample_pairs(1)),
    collate(sample_pairs(1, max_length=1)),
    collate(sample_pairs(40, seed=1), "left", extra_padding=2),
    collate([*sample_pairs(3, seed=2), *sample_pairs(1, max_length=400)]),
    {**collate(sample_pairs(4)), "token_type_ids": torch.zeros_like(collate(sample_pairs(4))["input_ids"])},
]


def compute_logits(session, batch):
    return session.run(**{name: value.numpy() for name, value in batch.items()})


@pytest.fixture(scope="module")
def exports(toy_model, tmp_path_factory):
    directories = {precision: str(tmp_path_factory.mktemp(precision)) for precision in ("fp32", "int8")}
    for precision, flags in (("fp32", []), ("int8", ["--int8"])):
        assert main(["export", "--model", toy_model, "--output", directories[precision], *flags]) == 0
    return directories


@pytest.mark.parametrize(
    "fields", [{"sep_token_id": SEP, "word_shortcut": True, "temperature": 1.7}, {"share_encoder": False}]
)
def test_graph_matches_pytorch_and_gives_nan_without_a_hypothesis(fields, tmp_path):
    model = build_tiny_model(**fields)
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    write_single_graph(model.config.to_dict(), weights, tmp_path / "model.onnx", int8=False)
    session = Session((tmp_path / "model.onnx").read_bytes())
    for batch in BATCHES:
        np.testing.assert_allclose(compute_logits(session, batch), model(**batch).logits.detach(), atol=2e-4)
    batch = collate([([CLS, 5, SEP], [CLS, 6, SEP]), ([CLS, 5, SEP], [CLS]), ([], [CLS])])
    assert np.isnan(compute_logits(session, batch)).all(1).tolist() == [False, True, True]


@pytest.mark.parametrize("precision, tolerance", [("fp32", 1e-5), ("int8", 0.2)])
def test_predictor_loads_an_export(precision, tolerance, exports, toy_model):
    exported, original = Predictor(exports[precision]), Predictor(toy_model, backend="torch")
    assert exported.labels == original.labels
    differences = np.abs(exported.scores(PAIRS) - original.scores(PAIRS))
    assert differences.max() < tolerance and differences.mean() < tolerance / 20


def test_export_of_version_0_4_keeps_its_scores():
    expected = json.loads((CHECKPOINTS / "scores.json").read_text())
    scores = Predictor(CHECKPOINTS / "export").scores(expected["pairs"])
    np.testing.assert_allclose(scores, expected["scores"]["sequential"], atol=1e-5)


@pytest.mark.parametrize("precision, domains", [("fp32", [""]), ("int8", ["", "com.microsoft"])])
def test_export_is_one_valid_file_without_local_paths(precision, domains, exports):
    (path,) = Path(exports[precision]).glob("model.*")
    model = onnx.load(path)
    onnx.checker.check_model(model)
    assert [opset.domain for opset in model.opset_import] == domains
    assert b".py" not in path.read_bytes()


def test_int8_export_has_no_large_float_weight(exports):
    def get_weights(graph):
        subgraphs = [attribute.g for node in graph.node for attribute in node.attribute]
        return [*graph.initializer, *(weight for subgraph in subgraphs for weight in get_weights(subgraph))]

    weights = get_weights(onnx.load(f"{exports['int8']}/model.onnx").graph)
    assert {weight.data_type for weight in weights if len(weight.dims) > 1 and min(weight.dims) > 3} == {
        onnx.TensorProto.INT8
    }


def test_export_with_wrong_logits_is_not_saved(run_cli_expect_error, toy_model, tmp_path, monkeypatch):
    def write_wrong_graph(config, *args, **kwargs):
        write_single_graph({**config, "temperature": 100}, *args, **kwargs)

    monkeypatch.setattr("modeling_esim.export.export.write_single_graph", write_wrong_graph)
    assert "not saved" in run_cli_expect_error("export", "--model", toy_model, "--output", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_invalid_arguments_exit_with_status_2(run_cli_expect_error, toy_model, exports, tmp_path):
    assert "not an empty" in run_cli_expect_error("export", "--model", toy_model, "--output", toy_model)
    assert "model.safetensors" in run_cli_expect_error("export", "--model", exports["fp32"], "--output", tmp_path / "a")
    assert "int8=True, pass the" in run_cli_expect_error("predict", "a", "b", "--model", exports["fp32"], "--int8")
    (shutil.copytree(exports["fp32"], tmp_path / "corrupt") / "model.onnx").write_bytes(b"corrupt")
    assert "not a complete" in run_cli_expect_error("predict", "a", "b", "--model", tmp_path / "corrupt")
