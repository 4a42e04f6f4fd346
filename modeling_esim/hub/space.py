"""The demo as a Gradio Space. It contains the package and the model, so it depends on no other repository."""

import shutil
from importlib.metadata import requires
from pathlib import Path

from huggingface_hub import SpaceCardData

from ..errors import require_extra
from .cards import CARD_FILE
from .publishing import stage_model_files
from .signature import append_checksum

APP = """from pathlib import Path

from modeling_esim import Predictor
from modeling_esim.serving.demo import LAUNCH_OPTIONS, build_demo

demo = build_demo(Predictor(Path(__file__).parent / "model"))

if __name__ == "__main__":
    demo.launch(share=False, **LAUNCH_OPTIONS)
"""


def stage_gradio_space(model_name: str, directory: Path) -> None:
    with require_extra("demo"):
        import gradio
    stage_model_files(model_name, directory / "model")
    package = Path(__file__).parents[1]
    shutil.copytree(package, directory / package.name, ignore=shutil.ignore_patterns("pretrained", "__pycache__"))
    (directory / "app.py").write_text(APP, "utf-8")
    requirements = [line for line in requires("modeling-esim") or [] if "extra ==" not in line]
    (directory / "requirements.txt").write_text("".join(f"{line}\n" for line in [*requirements, "matplotlib"]), "utf-8")
    write_space_card(
        directory,
        SpaceCardData(
            title="ESIM", sdk="gradio", sdk_version=gradio.__version__, python_version="3.11", app_file="app.py"
        ),
        "Compares sentences, verifies claims, classifies texts and ranks candidates with an ESIM model.",
    )


def write_space_card(directory: Path, metadata: SpaceCardData, description: str) -> None:
    (directory / CARD_FILE).write_text(append_checksum(f"---\n{metadata.to_yaml()}\n---\n\n{description}\n"), "utf-8")
