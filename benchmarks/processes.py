"""Runs the measured programs, one at a time."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple


class ProcessResult(NamedTuple):
    output: str
    seconds: float
    peak_mb: float


def run_python(*argv: object, cwd: Path | None = None) -> ProcessResult:
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, argv)], cwd=cwd, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)  # unlike wait(), this gives the peak memory
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, argv))} failed:\n{errors.read()}")
        return ProcessResult(output.read(), seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def run_esim(*argv: object) -> ProcessResult:
    return run_python("-m", "modeling_esim", *argv)


def run_worker(interface: str, model: object, pairs: Path) -> dict[str, Any]:
    result = run_python(Path(__file__).with_name("worker.py"), interface, model, pairs)
    return {**json.loads(result.output), "peak_mb": result.peak_mb}
