"""Runs `esim augment`: reads the inputs, and distributes the missing shards to the workers."""

import hashlib
import json
import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch

from ..data.shards import get_shard_path
from ..errors import InputError
from ..formats.files import open_seekable
from ..loading import delay_progress_bars
from ..outputs import write_atomically
from ..resumable import check_same_settings, lock_output_directory
from .arguments import AugmentArguments
from .corpus import Corpus
from .device import WORKERS_PER_GPU, SharedDevice
from .worker import Worker

CORPUS_FILE, SETTINGS_FILE = "corpus.json", "augment_settings.json"
# A repeated run may change these. The others determine the contents of a shard.
ADJUSTABLE_FLAGS = ("output_dir", "num_shards", "num_workers", "max_minutes", "use_cpu")
# The settings store a hash of each of these files instead of its path.
FILE_FLAGS = ("train_file", "text_file", "exclude_file")

_worker: Worker  # of this process


def augment_pairs(args: AugmentArguments) -> None:
    deadline = math.inf if args.max_minutes is None else time.time() + 60 * args.max_minutes
    directory = Path(str(args.output_dir))
    with lock_output_directory(directory):
        _prepare_output_directory(args, directory)
        names = [f"labelled-{index}" for index in range(len(args.train_file or ()))]
        names += [f"new-{index:05}" for index in range(args.num_shards)]
        missing = [name for name in names if not get_shard_path(directory, name).exists()]
        for name, pair_count in zip(missing, _write_shards(args, missing, deadline), strict=True):
            outcome = "not started within --max_minutes" if pair_count is None else f"{pair_count:,} pairs"
            print(f"Shard {name}: {outcome}", file=sys.stderr)
    print(directory)


def _prepare_output_directory(args: AugmentArguments, directory: Path) -> None:
    """Writes the corpus and the settings, or checks the settings against those of an earlier run."""
    settings = {name: value for name, value in asdict(args).items() if name not in ADJUSTABLE_FLAGS}
    with ExitStack() as stack:
        files = {}
        for name in FILE_FLAGS:
            files[name] = [(path, stack.enter_context(open_seekable(path))) for path in settings[name] or ()]
            settings[name] = [hashlib.file_digest(file, "sha256").hexdigest()[:16] for _, file in files[name]]  # type: ignore[call-overload]
        if (directory / SETTINGS_FILE).exists():
            check_same_settings(directory, json.loads((directory / SETTINGS_FILE).read_bytes()), settings)
            return
        if any(directory.glob("[!.]*")):
            raise InputError(f"--output_dir={directory} is not empty, and is not an output of esim augment.")
        corpus = Corpus.read_inputs(args, files)
    with write_atomically(directory) as staging:
        (staging / CORPUS_FILE).write_text(corpus.to_json(), encoding="utf-8")
        (staging / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")


def _write_shards(args: AugmentArguments, names: Sequence[str], deadline: float) -> Iterator[int | None]:
    gpu_count = 0 if args.use_cpu else torch.cuda.device_count()
    device_names = [f"cuda:{index}" for index in range(gpu_count)] or ["cpu"]
    if args.num_workers == 1:
        worker = _create_worker(args, SharedDevice(device_names[0]))
        yield from (_write_shard(name, deadline, worker) for name in names)
        return
    context = get_context("spawn")  # CUDA cannot be used in a forked process
    slot_count = WORKERS_PER_GPU if gpu_count else args.num_workers
    devices = [SharedDevice(name, context.Semaphore(slot_count)) for name in device_names]
    initial_arguments = (args, devices, context.Value("i", 0))
    with ProcessPoolExecutor(args.num_workers, context, _initialize_process, initial_arguments) as pool:
        yield from pool.map(_write_shard, names, [deadline] * len(names))


def _create_worker(args: AugmentArguments, device: SharedDevice) -> Worker:
    corpus = Corpus.from_json(Path(str(args.output_dir), CORPUS_FILE).read_text(encoding="utf-8"))
    return Worker(args, corpus, device)


def _initialize_process(args: AugmentArguments, devices: list[SharedDevice], process_count: Any) -> None:
    global _worker
    with process_count.get_lock():
        device = devices[process_count.value % len(devices)]
        process_count.value += 1
    # On a GPU, one thread also keeps `generate_augmented_pairs` from forking.
    torch.set_num_threads(max((os.cpu_count() or 1) // args.num_workers, 1) if device.is_cpu else 1)
    if not device.is_cpu:
        torch.cuda.set_device(device.name)
    _worker = _create_worker(args, device)


def _write_shard(name: str, deadline: float, worker: Worker | None = None) -> int | None:
    with delay_progress_bars():
        return (worker or _worker).write_shard(name) if time.time() < deadline else None
