"""A published model under other versions of torch and transformers, in environments that lack this package.

ESIM_OLDEST_PYTHON names an interpreter with the oldest versions that the card states, and ESIM_ENDPOINT_PYTHON one
with the versions of the Inference Endpoints' toolkit: torch 2.5.1, transformers 4.51.3 and huggingface_hub 0.31.1.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import generate_toy_rows
from packaging.requirements import Requirement
from transformers.dynamic_module_utils import get_relative_import_files, get_relative_imports

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.hub.cards import MIN_TORCH_VERSION, MIN_TRANSFORMERS_VERSION
from modeling_esim.hub.publishing import ENDPOINT_FILES, stage_model_files
from modeling_esim.model import modeling_esim

TOOLKIT_VERSIONS = {"torch": "2.5.1", "transformers": "4.51.3"}
MODELS = [PRETRAINED, str(Path(__file__).parents[1] / "checkpoints/hybrid")]
# Enough pairs to run `scan_bilstm` on the first batch and `torch.lstm` on the last.
PAIRS = [{"text": row["premise"], "text_pair": row["hypothesis"]} for row in generate_toy_rows(33)]
SCRIPT = """
import json, sys, torch, transformers
results = []
for directory in {directories}:
    {score}
print(json.dumps([torch.__version__, transformers.__version__, results]))
"""


def check_scores(variable, statement, tmp_path):
    """Runs `statement`, which appends to `results`, on each published model. Returns the versions that it ran with."""
    if not (python := os.environ.get(variable)):
        pytest.skip(f"{variable} is not set")
    directories = [str(tmp_path / f"model_{index}") for index in range(len(MODELS))]
    for name, directory in zip(MODELS, directories, strict=True):
        stage_model_files(name, Path(directory))
        for path in ENDPOINT_FILES:
            shutil.copy(path, directory)
    process = subprocess.run(
        [python, "-I", "-c", SCRIPT.format(directories=directories, score=statement)],
        env={**os.environ, "HF_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stderr
    torch_version, transformers_version, results = json.loads(process.stdout.splitlines()[-1])
    for predictor, rows in zip(map(Predictor, MODELS), results, strict=True):
        scores = [[item["score"] for item in sorted(row, key=lambda item: item["label"])] for row in rows]
        np.testing.assert_allclose(scores, predictor.scores(PAIRS)[:, np.argsort(predictor.labels)], atol=1e-4)
    return {"torch": torch_version.split("+")[0], "transformers": transformers_version}


def test_remote_code_runs_on_the_oldest_versions_of_the_card(tmp_path):
    classify = 'transformers.pipeline("text-classification", directory, trust_remote_code=True, top_k=None)'
    versions = check_scores("ESIM_OLDEST_PYTHON", f"results.append({classify}({PAIRS}, batch_size=32))", tmp_path)
    assert versions["torch"].startswith(f"{MIN_TORCH_VERSION}.")
    assert versions["transformers"].startswith(f"{MIN_TRANSFORMERS_VERSION}.")


def test_handler_runs_on_the_toolkit_versions(tmp_path):
    handler = '__import__("runpy").run_path(f"{directory}/handler.py")["EndpointHandler"](directory)'
    # Like the toolkit, this imports the pipelines before the handler.
    statement = f"from transformers import pipeline; results.append({handler}({{'inputs': {PAIRS}}}))"
    assert check_scores("ESIM_ENDPOINT_PYTHON", statement, tmp_path) == TOOLKIT_VERSIONS


def test_endpoint_requirements_accept_the_toolkit_versions():
    lines = ENDPOINT_FILES[1].read_text().splitlines()
    for requirement in (Requirement(line) for line in lines if not line.startswith("#")):
        assert TOOLKIT_VERSIONS[requirement.name] in requirement.specifier


def test_modeling_file_imports_every_model_file_directly():
    """transformers before 5.9 copies only those from a local directory."""
    path = modeling_esim.__file__
    assert set(get_relative_imports(path)) == {Path(file).stem for file in get_relative_import_files(path)}
