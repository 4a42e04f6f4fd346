"""Finds the checkpoint to resume from, verifies its files, and gives it to every process."""

import json
import shutil
import zipfile
from pathlib import Path

from accelerate.utils import broadcast_object_list
from safetensors import safe_open
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import sort_checkpoints

from ..errors import InputError, get_error_summary
from ..outputs import write_atomically
from .arguments import ESIMTrainingArguments
from .output_dir import report_write_errors

CHECKPOINT_FILES = (TRAINER_STATE_NAME, "config.json", "model.safetensors", "optimizer.pt", "scheduler.pt")


def find_last_checkpoint(directory: Path) -> Path | None:
    return next(map(Path, reversed(sort_checkpoints(str(directory)))), None)


def find_checkpoint_to_resume(args: ESIMTrainingArguments) -> Path | None:
    """Raises `InputError` if a file that the run needs is missing or damaged."""
    requested = args.resume_from_checkpoint or "false"
    if requested.lower() == "false":
        return None
    checkpoint = find_last_checkpoint(args.output_directory) if requested.lower() == "true" else Path(requested)
    if checkpoint is None:
        return None
    if not checkpoint.is_dir():
        raise InputError(f"--resume_from_checkpoint is {requested}. Expected true or a checkpoint's directory.")
    hint = "Pass another checkpoint as --resume_from_checkpoint, or start again with --overwrite_output_dir."
    for path in sorted({*(checkpoint / name for name in CHECKPOINT_FILES), *checkpoint.iterdir()}):
        _verify_file(path, hint)
    if args.needs_best_checkpoint and (best := find_best_checkpoint(checkpoint)):
        hint = "It is the run's best model. Restore it, or end with the last one: --load_best_model_at_end false."
        _verify_file(best / "model.safetensors", hint)
    return checkpoint


def _verify_file(path: Path, hint: str) -> None:
    try:
        if not path.exists():
            raise FileNotFoundError("it is missing")
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safe_open(path, "pt")
        elif path.suffix in (".pt", ".pth", ".bin"):
            with zipfile.ZipFile(path) as archive:
                if archive.testzip():
                    raise ValueError("its checksum is wrong")
    except Exception as error:
        raise InputError(f"Cannot resume: {path} is unreadable ({get_error_summary(error)}). {hint}") from error


def find_best_checkpoint(checkpoint: Path) -> Path | None:
    """The best one up to `checkpoint`. Only its name is used, since the run may have been moved or copied."""
    stored_path = json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())["best_model_checkpoint"]
    return stored_path and checkpoint.resolve().parent / Path(stored_path).name


def copy_best_checkpoint(checkpoint: Path, directory: Path) -> None:
    """For a run that resumes in another directory, so that it does not depend on the original one."""
    if best := find_best_checkpoint(checkpoint):
        with report_write_errors(directory / best.name), write_atomically(directory) as staging:
            shutil.copytree(best, staging / best.name)


def broadcast_checkpoint(checkpoint: Path | None, scratch_directory: Path, args: ESIMTrainingArguments) -> Path | None:
    """Returns process 0's `checkpoint`, and in other processes a copy, since they may have another file system."""
    if args.world_size == 1:
        return checkpoint
    is_sender = args.process_index == 0
    paths = filter(Path.is_file, checkpoint.iterdir()) if checkpoint and is_sender else ()
    (files,) = broadcast_object_list([{path.name: path.read_bytes() for path in paths}])
    if is_sender:
        return checkpoint
    for name, content in files.items():
        (scratch_directory / name).write_bytes(content)
    return scratch_directory if files else None
