"""The Python examples of the manual and of the public docstrings run unmodified."""

import doctest
import re
import runpy
import shutil
from pathlib import Path

import pytest

import modeling_esim
from modeling_esim import ESIMForSequenceClassification, ESIMModel, Predictor
from modeling_esim.evaluation.metrics import PairClassification, compute_metrics
from modeling_esim.inference.explanation import Explanation
from modeling_esim.inference.model_info import ModelInfo
from modeling_esim.inference.results import Alignment

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    pytest.param(code, id=f"{path.name}-{number}")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", path.read_text(encoding="utf-8"), re.DOTALL))
]
PUBLIC_API = [
    *filter(callable, (getattr(modeling_esim, name) for name in modeling_esim.__all__)),
    *(ESIMModel.forward, ESIMForSequenceClassification.forward),
    *(Predictor.predict, Predictor.scores, Predictor.compute_logits, Predictor.parse, Predictor.explain),
    *(Predictor.verify_claims, Predictor.classify_texts, Predictor.rank_candidates),
    *(PairClassification, compute_metrics),
    *(Alignment, Explanation, Explanation.save, ModelInfo),
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example(code, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "esim-int8" in code:
        run_cli("export", "--output", "esim-int8", "--int8")
    for library in re.findall(r"^(?:from|import) (captum|peft|shap)\b", code, re.MULTILINE):
        pytest.importorskip(library)
    exec(code, {})


@pytest.mark.parametrize("definition", PUBLIC_API, ids=lambda definition: definition.__qualname__)
def test_docstring(definition, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/checkpoints/tree", "runs/tree")
    assert "Args:" in definition.__doc__
    if not isinstance(definition, type) and definition.__annotations__["return"] is not None:
        assert "Returns:" in definition.__doc__
    test = doctest.DocTestParser().get_doctest(definition.__doc__, {}, definition.__qualname__, None, None)
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert result.attempted and not result.failed


def test_command_reference_matches_the_parsers():
    expected = runpy.run_path(str(ROOT / "docs/generate_commands.py"))["render_page"]()
    assert (ROOT / "docs/commands.md").read_text("utf-8") == expected, "Run python docs/generate_commands.py."
