"""Stored checkpoints keep their scores, and corrupt ones are rejected."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoModelForSequenceClassification
from transformers.dynamic_module_utils import get_relative_import_files

from modeling_esim import ESIMForSequenceClassification, Predictor
from modeling_esim.errors import InputError

# Checkpoints saved by releases, with the scores that those gave. Add to them, but never change them.
CHECKPOINTS = Path(__file__).parents[1] / "checkpoints"
STORED = json.loads((CHECKPOINTS / "scores.json").read_text())


@pytest.mark.parametrize("name", STORED["scores"])
def test_released_checkpoint_keeps_its_scores(name):
    np.testing.assert_allclose(Predictor(CHECKPOINTS / name).scores(STORED["pairs"]), STORED["scores"][name], atol=1e-4)


def update_config(directory, **fields):
    (directory / "config.json").write_text(json.dumps(json.loads((directory / "config.json").read_text()) | fields))


def remove_tensor(directory, name):
    weights = load_file(directory / "model.safetensors")
    save_file({key: value for key, value in weights.items() if key != name}, directory / "model.safetensors")


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:-100])


@pytest.mark.parametrize(
    "corrupt_checkpoint",
    [
        lambda directory: truncate_file(directory / "model.safetensors"),
        lambda directory: remove_tensor(directory, "classifier.dense.bias"),
        lambda directory: remove_tensor(directory, "esim.composer.bias"),
        lambda directory: update_config(directory, variant="hybrid"),
        lambda directory: update_config(directory, hidden_size=9),
    ],
)
def test_corrupt_weights_are_not_replaced_by_random_ones(corrupt_checkpoint, tmp_path):
    corrupt_checkpoint(directory := shutil.copytree(CHECKPOINTS / "tree", tmp_path / "model"))
    with pytest.raises(InputError, match="Cannot load"):
        Predictor(directory)
    with pytest.raises(Exception, match=r"fit|mismatch|header"):
        AutoModelForSequenceClassification.from_pretrained(directory)


@pytest.mark.parametrize(
    "corrupt_checkpoint, cause",
    [
        (lambda directory: update_config(directory, parser_size=0), "parser"),
        (lambda directory: (directory / "tokenizer.json").unlink(), "tokenizer"),
        (lambda directory: (directory / "config.json").unlink(), "config.json"),
        (lambda directory: AutoModel.from_pretrained(directory).save_pretrained(directory), "classifier"),
    ],
)
def test_incomplete_checkpoint_error_names_the_cause(corrupt_checkpoint, cause, tmp_path):
    corrupt_checkpoint(directory := shutil.copytree(CHECKPOINTS / "tree", tmp_path / "model"))
    with pytest.raises(InputError, match=cause):
        Predictor(directory)


def test_saving_over_an_earlier_release_imports_none_of_its_files(tmp_path):
    """Release 0.4.0 saved files that no longer exist. They stay in the directory, and remote code must ignore them."""
    for name in ("modeling_esim", "batch", "checkpoints", "layers", "layout", "pairs", "products", "sentences"):
        (tmp_path / f"{name}.py").write_text("from .batch import outdated")
    AutoModelForSequenceClassification.from_pretrained(CHECKPOINTS / "hybrid").save_pretrained(tmp_path)
    imported_files = get_relative_import_files(tmp_path / "modeling_esim.py")
    assert imported_files and not any("outdated" in Path(path).read_text() for path in imported_files)


def test_user_subclass_does_not_save_its_source(tmp_path):
    class UserSubclass(ESIMForSequenceClassification):
        pass

    for cls, has_code in ((UserSubclass, False), (ESIMForSequenceClassification, True)):
        cls.from_pretrained(CHECKPOINTS / "sequential").save_pretrained(tmp_path)
        assert any(tmp_path.glob("*.py")) == has_code
