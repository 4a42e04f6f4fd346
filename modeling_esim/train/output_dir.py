"""What a run may do to its output directory, and the files that it writes there."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.dynamic_module_utils import get_relative_import_files
from transformers.trainer_utils import sort_checkpoints

from ..errors import InputError, get_error_summary, reraise_as_input_error
from ..model import modeling_esim
from ..outputs import MODEL_FILES, STAGING_PREFIX, write_atomically

RESULT_FILES = tuple(f"{name}_results.json" for name in ("train", "eval", "test", "all"))
# pytorch_model.bin is not overwritten, but loading would prefer the new model.safetensors.
RUN_FILES = (*MODEL_FILES, "model.safetensors", "pytorch_model.bin", "trainer_state.json", *RESULT_FILES)
CODE_FILES = sorted(Path(path).name for path in get_relative_import_files(modeling_esim.__file__))


def check_output_directory(
    directory: Path, inputs: Iterable[str], *, resumes_in_output_directory: bool, overwrite: bool
) -> None:
    """Rejects a directory that has one of `inputs`, or files of an earlier run that is neither resumed nor replaced."""
    _check_inputs_not_overwritten(inputs, directory.resolve())
    if resumes_in_output_directory:
        return
    checkpoints = [Path(path).name for path in sort_checkpoints(str(directory))]
    existing = [*checkpoints[-1:], *(name for name in RUN_FILES if (directory / name).exists())]
    if existing and not overwrite:
        hint = "--resume_from_checkpoint true to continue from its last checkpoint, or " * bool(checkpoints)
        raise InputError(
            f"{directory} already contains {existing[0]}. Choose another --output_dir, or add {hint}"
            "--overwrite_output_dir."
        )
    conflicts = [name for name in CODE_FILES if (directory / name).exists()]
    if conflicts and not (directory / "modeling_esim.py").exists():
        raise InputError(f"A model's code would replace {directory / conflicts[0]}. Choose another --output_dir.")


def _check_inputs_not_overwritten(inputs: Iterable[str], directory: Path) -> None:
    for name in inputs:
        path = Path(name).resolve()
        if path.exists() and path.is_relative_to(directory):
            first = next(iter(path.relative_to(directory).parts), None)
            if first is None or first.startswith("checkpoint-") or first in RUN_FILES:
                raise InputError(f"The run would write over its input {name}. Choose another --output_dir.")


def clean_output_directory(directory: Path, *, remove_earlier_run: bool) -> None:
    """Removes a killed run's staging directories, and on request an earlier run's checkpoints and results.

    The earlier run's model stays until there is a new one.
    """
    checkpoints = sort_checkpoints(str(directory)) if remove_earlier_run else []
    for path in (*directory.glob(f"{STAGING_PREFIX}*"), *map(Path, checkpoints)):
        with reraise_as_input_error(f"Cannot remove {path}"):
            shutil.rmtree(path)
    for name in RESULT_FILES if remove_earlier_run else ():
        (directory / name).unlink(missing_ok=True)


@contextmanager
def report_write_errors(target: Path) -> Iterator[None]:
    """torch, safetensors and tokenizers report a full disk in their own exceptions, which name no file."""
    try:
        yield
    except Exception as error:
        free_bytes = shutil.disk_usage(next(path for path in target.absolute().parents if path.exists())).free
        raise InputError(
            f"Cannot write {target} ({free_bytes // 10**6:,} MB free): {get_error_summary(error)}"
        ) from error


def save_model(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, directory: str | Path, dtype: str) -> None:
    """The config says float32 whatever `dtype` is, so that is what loading gives."""
    weights = {name: weight.half() if dtype == "float16" else weight for name, weight in model.state_dict().items()}
    with report_write_errors(Path(directory, "model.safetensors")), write_atomically(directory) as staging:
        model.save_pretrained(staging, state_dict=weights)
        tokenizer.save_pretrained(staging)


def save_results(results: dict[str, dict[str, float]], directory: Path) -> None:
    """Writes the files of `Trainer.save_metrics`, atomically."""
    all_metrics = {name: value for metrics in results.values() for name, value in metrics.items()}
    with report_write_errors(directory / "all_results.json"), write_atomically(directory) as staging:
        for split, metrics in {**results, "all": all_metrics}.items():
            (staging / f"{split}_results.json").write_text(json.dumps(metrics, indent=4, sort_keys=True))
