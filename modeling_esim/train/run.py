"""One training run, from the arguments to the saved model and its results."""

import copy
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transformers import TrainerCallback, set_seed

from ..constants import PRETRAINED
from ..errors import InputError
from ..evaluation.metrics import compute_metrics
from ..hub.cards import CARD_FILE, make_card, write_card
from ..hub.publishing import HubTarget, format_push_command, publish_model
from ..loading import delay_progress_bars
from ..model.configuration_esim import ESIMConfig
from ..resumable import check_same_settings, lock_output_directory
from .arguments import Arguments, ConfigArguments, ESIMTrainingArguments
from .card import build_card_metadata
from .dataset import PairDataset
from .defaults import resolve_defaults, set_loss_function
from .joining import join_models
from .memory import configure_malloc_thresholds, freeze_existing_objects
from .models import is_bundled_model, is_english, specifies_model
from .output_dir import (
    check_output_directory,
    clean_output_directory,
    report_write_errors,
    save_model,
    save_results,
)
from .preparation import Preparation, TrainingInputs
from .results import METRIC_PREFIXES, score_split
from .resuming import broadcast_checkpoint, copy_best_checkpoint, find_checkpoint_to_resume
from .settings import (
    DATA_DEPENDENT_FLAGS,
    Settings,
    collect_row_fingerprints,
    collect_settings,
    read_settings,
)
from .sources import list_sources, read_splits
from .trainer import ESIMTrainer

Results = dict[str, dict[str, float]]


@dataclass
class Run:
    args: Arguments
    inputs: TrainingInputs
    trainer: ESIMTrainer
    split_names: dict[str, list[str]]  # the names in --dataset_name of the splits that came from it


@dataclass
class PrepareOutputDirectory(TrainerCallback):
    """A callback, so that nothing is deleted until the optimizer and the scheduler have accepted their flags."""

    checkpoint: Path | None
    resumes_in_output_directory: bool

    def on_train_begin(self, args: Any, *_: Any, **kwargs: Any) -> None:
        directory = args.output_directory
        clean_output_directory(
            directory, remove_earlier_run=args.overwrite_output_dir and not self.resumes_in_output_directory
        )
        if self.checkpoint and args.needs_best_checkpoint and not self.resumes_in_output_directory:
            copy_best_checkpoint(self.checkpoint, directory)


def train_and_publish(args: Arguments) -> None:
    configure_malloc_thresholds()
    with redirect_stdout(sys.stderr), delay_progress_bars(), freeze_existing_objects():  # Trainer prints progress
        results = train(args)
    if args.training.process_index == 0:
        print(json.dumps({name: value for metrics in results.values() for name, value in metrics.items()}, indent=2))
        if args.destination:
            _publish(str(args.training.output_dir), args.destination)


def _publish(directory: str, destination: HubTarget) -> None:
    try:
        print(f"Published at {publish_model(directory, destination)}", file=sys.stderr)
    except InputError as error:
        command = format_push_command(directory, destination)
        raise InputError(f"{error} The model is saved; to try again, run: {command}") from error


def train(args: Arguments) -> Results:
    return _train_submodels(args) if args.model.separate_submodels else _train_model(args)[1]


def _train_model(args: Arguments) -> tuple[Run, Results]:
    training = args.training
    with (
        _claim_output_directory(args) as (checkpoint, resumes_in_output_directory),
        TemporaryDirectory() as scratch_directory,
    ):
        resume_path = broadcast_checkpoint(checkpoint, Path(scratch_directory), training)
        run = _prepare_run(args, resume_path)
        if training.local_process_index == 0:
            print(*run.inputs.log_messages, *map("Warning: {}".format, _list_overlap_warnings(run.inputs)), sep="\n")
        if training.should_save:
            run.trainer.add_callback(PrepareOutputDirectory(checkpoint, resumes_in_output_directory))
        metrics = run.trainer.train(str(resume_path) if resume_path else None).metrics
        state = run.trainer.state
        if training.should_save and training.early_stopping_patience and state.global_step < state.max_steps:
            print(f"Stopped early at step {state.global_step:,} of {state.max_steps:,}. See --early_stopping_patience.")
        return run, _finish_run(run, metrics | run.inputs.statistics)


def _train_submodels(args: Arguments) -> Results:
    """Trains each submodel of a hybrid in a subdirectory, and then joins, calibrates and scores them."""
    overrides, directory, runs = args.config.get_overrides(), args.training.output_directory, []
    with _claim_output_directory(args):
        for config in ESIMConfig(**overrides).get_submodel_configs():
            config_args = ConfigArguments(**{name: getattr(config, name) for name in overrides})
            training = _copy_training_arguments(args.training, directory / config.variant)
            model_args = replace(args.model, separate_submodels=False)
            runs.append(_train_model(replace(args, model=model_args, config=config_args, training=training))[0])
        sequential, tree = runs
        hybrid = join_models(sequential.inputs.initial.model, tree.inputs.initial.model)
        # Only the tree model's data sets have the parses.
        inputs = replace(tree.inputs, initial=replace(tree.inputs.initial, model=hybrid))
        args = replace(args, training=_copy_training_arguments(tree.args.training, directory))
        if args.training.should_save:
            clean_output_directory(directory, remove_earlier_run=args.training.overwrite_output_dir)
        run = Run(args, inputs, _create_trainer(args.training, inputs, {}), tree.split_names)
        return _finish_run(run, inputs.statistics)


def _copy_training_arguments(training: ESIMTrainingArguments, output_directory: Path) -> ESIMTrainingArguments:
    training = copy.copy(training)
    training.output_dir, training.lr_scheduler_kwargs = str(output_directory), copy.copy(training.lr_scheduler_kwargs)
    return training


@contextmanager
def _claim_output_directory(args: Arguments) -> Iterator[tuple[Path | None, bool]]:
    """In the saving process, locks and checks it. Yields the checkpoint to resume from, and whether it is there."""
    training, data, directory = args.training, args.data, args.training.output_directory
    with ExitStack() as stack:
        checkpoint, resumes_in_output_directory = None, False
        if training.should_save:
            stack.enter_context(lock_output_directory(directory))
            checkpoint = find_checkpoint_to_resume(training)
            resumes_in_output_directory = checkpoint is not None and checkpoint.resolve().parent == directory.resolve()
            if args.model.separate_submodels:
                is_resumed = (training.resume_from_checkpoint or "").lower() == "true"
                resumes_in_output_directory = is_resumed and (directory / "tree").is_dir()
            model_name = args.model.model_name_or_path if specifies_model(args.model, args.config) else PRETRAINED
            files = [*(data.train_file or ()), *(data.validation_file or ()), *(data.test_file or ())]
            inputs = filter(None, (model_name, args.model.embeddings, args.teacher.teacher, data.dataset_name, *files))
            check_output_directory(
                directory,
                inputs,
                resumes_in_output_directory=resumes_in_output_directory,
                overwrite=training.overwrite_output_dir,
            )
        yield checkpoint, resumes_in_output_directory


def _prepare_run(args: Arguments, checkpoint: Path | None) -> Run:
    training, saved = args.training, read_settings(checkpoint) if checkpoint else {}
    for name in DATA_DEPENDENT_FLAGS:
        if getattr(training, name) is None:
            setattr(training, name, saved.get(name))
    set_seed(training.seed)
    sources = list_sources(args.data, needs_test=training.do_predict)
    for name, source in sources.items():
        source.teacher = name == "train" and args.teacher.teacher_weight > 0 and not args.data.num_negatives
        source.needs_labels = not (args.data.num_negatives or (name == "train" and args.teacher.teacher))
    row_fingerprints = collect_row_fingerprints(sources, saved)
    splits = read_splits(sources, args.data)

    is_default_model = not specifies_model(args.model, args.config) and (
        saved.get("is_default_model", False) if checkpoint else is_english(splits["train"])
    )
    if is_default_model:
        args.model.model_name_or_path = PRETRAINED
    settings, model_args = collect_settings(args.get_flags(), splits), args.model
    if checkpoint:
        saved_model, current_model = saved.get("model_name_or_path", "unknown"), settings["model_name_or_path"]
        if is_bundled_model(model_args.model_name_or_path) and saved_model not in (None, current_model):
            # The run started from another release's bundled model. The checkpoint has all that is needed of it.
            settings["model_name_or_path"] = saved_model
            model_args = replace(model_args, model_name_or_path=str(checkpoint))
        check_same_settings(checkpoint, saved, settings | row_fingerprints)
        training.eval_on_start = False
    inputs = Preparation(replace(args, model=model_args), splits, is_default_model).prepare_inputs(checkpoint)
    inputs.initial.tokenizer.model_max_length = inputs.initial.model.config.max_pair_length
    resolve_defaults(training, inputs)
    set_loss_function(training, args.teacher, inputs)
    settings |= {name: getattr(training, name) for name in DATA_DEPENDENT_FLAGS}
    settings["is_default_model"] = is_default_model
    split_names = {name: source.dataset_splits for name, source in sources.items() if source.dataset_splits}
    return Run(args, inputs, _create_trainer(training, inputs, settings), split_names)


def _create_trainer(training: ESIMTrainingArguments, inputs: TrainingInputs, settings: Settings) -> ESIMTrainer:
    return ESIMTrainer(
        inputs.initial.model,
        training,
        settings=settings,
        data_collator=PairDataset.collate,
        train_dataset=inputs.datasets["train"],
        eval_dataset=inputs.datasets.get("validation"),
        processing_class=inputs.initial.tokenizer,
        compute_metrics=compute_metrics,
    )


def _list_overlap_warnings(inputs: TrainingInputs) -> list[str]:
    return [
        f"{count:,} of the {len(inputs.datasets[split]):,} {split} pairs are also training pairs, so the {split} "
        "scores may be too high."
        for split, count in inputs.shared_pair_counts.items()
        if count
    ]


def _finish_run(run: Run, train_metrics: dict[str, float]) -> Results:
    """Calibrates, saves and scores the model. It is rounded first, so the results are those of the saved weights."""
    args, trainer, datasets, results = run.args, run.trainer, run.inputs.datasets, {"train": train_metrics}
    model, tokenizer, directory = run.inputs.initial.model, run.inputs.initial.tokenizer, args.training.output_directory
    trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    validation_output, warnings = trainer.get_final_validation_output(), _list_overlap_warnings(run.inputs)
    if args.model.save_dtype == "float16":
        model.half().float()
        validation_output = None

    def record_scores(split: str, **options: Any) -> None:
        if split in datasets:
            results[METRIC_PREFIXES[split]], split_warnings = score_split(
                trainer, model, datasets[split], split, **options
            )
            warnings.extend(split_warnings)

    record_scores("validation", calibrate=args.model.calibrate, cached_output=validation_output)
    if args.training.should_save:
        save_model(model, tokenizer, directory, args.model.save_dtype)
        with report_write_errors(directory / "trainer_state.json"):
            trainer.save_state()
    if "eval" in results:
        trainer.log(dict(results["eval"]))
    record_scores("test")
    if args.training.should_save:
        save_results(results, directory)
        metadata = build_card_metadata(
            args.data, args.card, args.get_flags(), model.config, results, run.split_names, warnings
        )
        card = make_card(model, tokenizer, metadata)
        with report_write_errors(directory / CARD_FILE):
            if not write_card(directory, card):
                print("README.md has been edited, so it stays. Its figures may be those of an earlier model.")
        for warning in warnings:
            print(f"Warning: {warning}")
    return results
