"""Side effects of importing the package. A test that depends on `sys.modules` runs in a new interpreter."""

import re
import tomllib
from pathlib import Path

import pytest
from helpers import get_imported_modules, run_python
from transformers.dynamic_module_utils import get_relative_import_files

import modeling_esim
from modeling_esim.registration import TRIGGERS


def test_version_matches_pyproject():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert modeling_esim.__version__ == project["version"]


def test_each_model_file_that_imports_transformers_defers_the_registration():
    """Otherwise the registration would import the model while that file is incomplete."""
    for path in map(Path, get_relative_import_files(Path(modeling_esim.__file__).parent / "model/modeling_esim.py")):
        if re.search(r"^(from|import) transformers", path.read_text(), re.MULTILINE):
            assert f"modeling_esim.model.{path.stem}" in TRIGGERS


@pytest.mark.parametrize(
    "imports",
    [
        "import modeling_esim, transformers",
        "import transformers, modeling_esim",
        "import modeling_esim, importlib.util; importlib.util.find_spec('transformers')",
        "from modeling_esim import ESIMConfig",
        "import modeling_esim.model.configuration_esim",
        "from modeling_esim.model.modeling_esim import ESIMModel",
    ],
)
def test_any_order_of_imports_registers_the_model(imports, toy_model):
    load = f"from transformers import AutoModelForSequenceClassification as Auto; Auto.from_pretrained({toy_model!r})"
    assert "modeling_esim.model.modeling_esim" in get_imported_modules(f"{imports}\n{load}")


def test_each_module_imports_on_its_own():
    script = Path(__file__).with_name("import_each_module.py")
    run_python(f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')")


def test_help_does_not_import_torch_transformers_or_numpy():
    modules = get_imported_modules("from modeling_esim.cli import build_parser; build_parser().print_help()")
    assert not modules & {"torch", "transformers", "numpy"}


def test_predict_and_evaluate_import_only_onnx_runtime(toy_model, toy_files):
    commands = [
        ["predict", "a", "b"],
        ["predict", "a", "b", "--model", str(Path(__file__).parent / "checkpoints/export")],
        ["evaluate", "--input", toy_files["test"], "--model", toy_model, "--int8"],
    ]
    code = f"""
import os, shutil
from modeling_esim.cli import main
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
shutil.which = lambda name: None  # on a computer with a GPU driver, torch is imported to look for the GPU
assert not any(map(main, {commands}))
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    assert not get_imported_modules(code) & {"torch", "transformers", "onnx", "datasets", "evaluate", "huggingface_hub"}
