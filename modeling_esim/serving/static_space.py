"""A static Space: a page that runs the ONNX export of a model in the visitor's browser."""

import json
import shutil
from pathlib import Path

from huggingface_hub import SpaceCardData
from tokenizers import Tokenizer

from ..data.examples import select_examples
from ..export.export import export_model
from ..hub.space import write_space_card


def stage_static_space(model_name: str, directory: Path) -> None:
    export_model(model_name, str(directory / "model"))
    shutil.copytree(Path(__file__).with_name("static"), directory, dirs_exist_ok=True)
    examples = select_examples(Tokenizer.from_file(str(directory / "model/tokenizer.json")))
    (directory / "examples.json").write_text(json.dumps(examples), "utf-8")
    write_space_card(
        directory,
        SpaceCardData(title="ESIM", sdk="static", app_file="index.html"),
        "Scores two sentences with an ESIM model that runs in your browser.",
    )
