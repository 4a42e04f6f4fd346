import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from modeling_esim import PRETRAINED, ESIMModel, Predictor
from modeling_esim.inference.onnx_session import Session

MARKUP = "<script>alert(1)</script> $x$ --- {{ 7*7 }} \x07 狗"
HYBRID = Path(__file__).parents[1] / "checkpoints/hybrid"


def test_alignments_aggregate_attention_over_words():
    pair = ("Two pugs bark.", "Pugs yap")
    (alignment,) = Predictor().explain(*pair).alignments
    assert (alignment.premise[1:-1], alignment.hypothesis[1:-1]) == (["Two", "pugs", "bark", "."], ["Pugs", "yap"])
    np.testing.assert_allclose(alignment.to_hypothesis.sum(1), 1, atol=1e-5)
    np.testing.assert_allclose(alignment.to_premise.sum(0), 1, atol=1e-5)
    inputs = AutoTokenizer.from_pretrained(PRETRAINED)(*pair, return_tensors="pt")
    premise_to_hypothesis, _ = AutoModelForSequenceClassification.from_pretrained(PRETRAINED)(
        **inputs, output_attentions=True
    ).attentions
    assert alignment.to_hypothesis[2, 1] == pytest.approx(
        premise_to_hypothesis[0, 0, 2:4, 7:9].sum().item() / 2, abs=1e-5
    )


def test_hybrid_shows_both_submodels_and_its_trees(tmp_path):
    explanation = Predictor(HYBRID).explain("A big dog runs.", "Yes")
    assert [(alignment.variant, alignment.to_hypothesis.shape) for alignment in explanation.alignments] == [
        ("sequential", (7, 3)),
        ("tree", (5, 1)),
    ]
    assert [tree.leaves for tree in explanation.trees] == [["A", "big", "dog", "runs", "."], ["Yes"]]
    explanation.save(tmp_path / "why.svg")
    assert "tree submodel" in (tmp_path / "why.svg").read_text("utf-8")


@pytest.mark.parametrize("variant", ["sequential", "tree", "hybrid"])
def test_explain_runs_the_loaded_model_once(variant, tmp_path, monkeypatch):
    predictor, pair = Predictor(shutil.copytree(HYBRID.with_name(variant), tmp_path / "model")), ("A dog runs.", "Yes")
    shutil.rmtree(tmp_path / "model")
    (expected,), calls, forward = predictor.predict([pair]), [], ESIMModel.forward
    monkeypatch.setattr(ESIMModel, "forward", lambda *args, **kwargs: calls.append(args) or forward(*args, **kwargs))
    monkeypatch.delattr(Session, "run")
    assert predictor.explain(*pair).scores == pytest.approx(expected["scores"], abs=1e-5)
    assert len(calls) == 1


@pytest.mark.parametrize("suffix", ["svg", "html"])
def test_markup_in_sentences_is_escaped(suffix, run_cli, tmp_path):
    run_cli("explain", MARKUP, "A dog.", "--output", tmp_path / f"why.{suffix}")
    content = (tmp_path / f"why.{suffix}").read_text("utf-8")
    assert "<script" not in content
    assert (
        "<script>alert(1)</script> $x$ --- {{ 7*7 }}   狗"
        in ElementTree.fromstring(content[content.index("<svg") :]).itertext()
    )


def test_the_picture_grows_with_the_sentences(run_cli, tmp_path):
    heights = []
    for word_count in (5, 80):
        run_cli("explain", "dog " * word_count, "A dog.", "--output", tmp_path / "why.png")
        heights.append(len(imread(tmp_path / "why.png")))
    assert heights[1] - heights[0] > 75 * 20


@pytest.mark.parametrize(
    "premise, name, cause",
    [
        ("A dog.", "why.pdf", ".svg"),
        ("dog " * 401, "why.svg", "401 words"),
        (" ", "why.svg", "empty"),
        ("A \U00018b00", "why.png", "font"),
    ],
    ids=["format", "long", "empty", "font"],
)
def test_invalid_arguments_exit_with_status_2(premise, name, cause, run_cli_expect_error, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    assert cause in run_cli_expect_error("explain", premise, "A dog.", "--output", tmp_path / name)
    assert not list(tmp_path.iterdir())
