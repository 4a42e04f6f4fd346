"""A Trainer whose checkpoints survive a kill or a move, and that stops when its loss is no longer finite.

Only the saving process accesses the output directory, so the processes need no shared file system.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from accelerate.utils import gather_object
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import TrainOutput, rotate_checkpoints
from transformers.utils import SAFE_WEIGHTS_NAME

from ..errors import InputError, reraise_as_input_error
from ..outputs import STAGING_PREFIX
from .arguments import ESIMTrainingArguments
from .callbacks import SaveBestCallback
from .output_dir import report_write_errors
from .resuming import find_best_checkpoint, find_last_checkpoint
from .settings import SETTINGS_FILE, Settings


class RunFinished(Exception):
    """Leaves Trainer's loop, which would take one more step after resuming from the last checkpoint of a run."""


class CheckpointGuard(TrainerCallback):
    """Makes every checkpoint one that a run can resume from exactly."""

    def __init__(self, device: torch.device) -> None:
        self.checkpoint: Path | None = None  # the one that the run resumes from
        self.loss_sum = torch.zeros((), device=device)
        self.has_deferred_save = False

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        """Trainer would keep the stored path of the best checkpoint, and the stored intervals for logs and saves."""
        state.compute_steps(args, state.max_steps)
        if self.checkpoint and (best := find_best_checkpoint(self.checkpoint)):
            path = args.output_directory / best.name
            state.best_model_checkpoint = str(path) if args.needs_best_checkpoint or path.is_dir() else None

    def on_epoch_begin(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if state.global_step >= state.max_steps or control.should_training_stop:
            raise RunFinished

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        epoch = float(state.epoch or 0)
        ends_epoch = epoch.is_integer() or control.should_training_stop
        evaluates_next = ends_epoch and args.eval_strategy == "epoch" and (args.eval_delay or 0) <= epoch
        if evaluates_next and control.should_save:  # a run that resumed from here would skip the epoch's evaluation
            self.has_deferred_save, control.should_save = True, False
        self._check_finite(args, state, control, kwargs["model"])

    def on_epoch_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        control.should_save |= self.has_deferred_save
        self.has_deferred_save = False
        self._check_finite(args, state, control, kwargs["model"])

    def _check_finite(self, args: Any, state: TrainerState, control: TrainerControl, model: nn.Module) -> None:
        """It waits for a GPU or for other processes only when Trainer would. All processes get the same result."""
        should_check_weights = control.should_save or control.should_evaluate or control.should_training_stop
        if not (should_check_weights or control.should_log or (self.loss_sum.is_cpu and args.world_size == 1)):
            return
        if args.world_size > 1:
            torch.distributed.all_reduce(self.loss_sum)
        values = [self.loss_sum, *(model.parameters() if should_check_weights else ())]
        if not all(torch.isfinite(value).all() for value in values):
            last = find_last_checkpoint(args.output_directory)
            hint = f"The last good checkpoint is {last}." if last else "No checkpoint had been saved."
            problem = f"at step {state.global_step:,} the loss is not finite"
            raise InputError(f"Training diverged: {problem}. Lower --learning_rate. {hint}")
        self.loss_sum.zero_()


class AtomicCheckpointTrainer(Trainer):
    args: ESIMTrainingArguments
    _staging: Path | None = None

    def __init__(self, model: nn.Module, args: ESIMTrainingArguments, *, settings: Settings, **kwargs: Any) -> None:
        super().__init__(model, args, **kwargs)
        self.settings, self.guard = settings, CheckpointGuard(args.device)
        self.add_callback(self.guard)
        if args.needs_best_checkpoint:
            self.add_callback(SaveBestCallback())

    def train(self, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any) -> TrainOutput:
        self.guard.checkpoint = resume_from_checkpoint and Path(resume_from_checkpoint)
        try:
            return super().train(resume_from_checkpoint, *args, **kwargs)
        except RunFinished:
            if self.args.load_best_model_at_end and self.state.best_model_checkpoint:
                self._load_best_model()
            self.is_in_train = False
            self.callback_handler.on_train_end(self.args, self.state, self.control)
            return TrainOutput(self.state.global_step, 0.0, {})

    def training_step(self, model: nn.Module, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Tensor:
        loss = super().training_step(model, inputs, num_items_in_batch)
        self.guard.loss_sum += loss
        return loss

    def _load_best_model(self) -> None:
        assert self.model is not None
        if self.args.process_index == 0:
            path = Path(str(self.state.best_model_checkpoint), SAFE_WEIGHTS_NAME)
            with reraise_as_input_error(f"Cannot load the best model {path}"):
                self.model.load_state_dict(load_file(path))
        if self.args.world_size > 1:
            for weight in self.model.state_dict().values():
                torch.distributed.broadcast(weight, src=0)

    def _get_output_dir(self, trial: Any) -> str:
        return str(self._staging or super()._get_output_dir(trial))

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        """Writes into a hidden directory, and then renames it."""
        directory, name = self.args.output_directory, f"checkpoint-{self.state.global_step}"
        is_best = self.state.best_global_step == self.state.global_step
        best = str(directory / name) if is_best else self.state.best_model_checkpoint
        staging = self._staging = directory / f"{STAGING_PREFIX}checkpoint"
        try:
            with report_write_errors(directory / name):
                super()._save_checkpoint(model, trial)
                self.state.best_model_checkpoint = best
                if self.args.should_save:
                    self.state.save_to_json(str(staging / name / TRAINER_STATE_NAME))
                    (staging / name / SETTINGS_FILE).write_text(json.dumps(self.settings, indent=2))
                    for path in (staging / name).glob("*.safetensors"):  # safetensors ignores the umask
                        shutil.copymode(staging / name / SETTINGS_FILE, path)
                    if (directory / name).exists():  # from the run that this one resumed at an earlier step
                        (directory / name).rename(staging / "replaced")
                    (staging / name).rename(directory / name)
                    rotate_checkpoints(str(directory), self.args.save_total_limit, best)
        finally:
            self._staging = None
            if self.args.should_save:
                shutil.rmtree(staging, ignore_errors=True)

    def _save_rng_state(self, output_dir: str) -> None:
        with TemporaryDirectory() as scratch_directory:
            super()._save_rng_state(scratch_directory)
            files = gather_object([(path.name, path.read_bytes()) for path in Path(scratch_directory).iterdir()])
        for name, content in files if self.args.should_save else ():
            Path(output_dir, name).write_bytes(content)
