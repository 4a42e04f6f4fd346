"""Measures one interface. As a program, it does so in a new process: worker.py INTERFACE MODEL PAIRS.jsonl

The package is imported late, so that a caller can put another commit's copy of it on `sys.path` first.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

Pairs = list[tuple[str, str]]
WARM_UP_PAIRS = [("A first pair only warms up.", "It is not timed.")]


@cache
def open_interface(interface: str, model: str | None) -> Callable[[Pairs], Any]:
    """`interface` is `pipeline`, `predictor` or `one-by-one`; the last two may end in `-int8` or `-torch`."""
    from modeling_esim import PRETRAINED, Predictor

    if interface == "pipeline":
        from transformers import pipeline

        classify = pipeline("text-classification", model or PRETRAINED, batch_size=32, device="cpu")
        return lambda pairs: classify([{"text": premise, "text_pair": hypothesis} for premise, hypothesis in pairs])
    options = {"int8": {"int8": True}, "torch": {"backend": "torch"}}.get(interface.rpartition("-")[2], {})
    predict = Predictor(model or PRETRAINED, device="cpu", **options).predict
    return (lambda pairs: [predict([pair]) for pair in pairs]) if interface.startswith("one-by-one") else predict


def measure_interface(interface: str, model: str | None, pairs: Pairs) -> dict[str, Any]:
    """Without a `model`, measures the bundled one. The baseline's interfaces read only the model's tokenizer."""
    if interface.startswith("baseline"):
        from baseline import measure_throughput
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(Path(model, "tokenizer.json")))
        batch_size = 1 if interface == "baseline-one-by-one" else 32
        return {"rate": measure_throughput(tokenizer, pairs, batch_size, train=interface == "baseline-train")}
    start_time = time.perf_counter()
    score_pairs = open_interface(interface, model)
    score_pairs(WARM_UP_PAIRS)
    ready_time = time.perf_counter()
    results = score_pairs(pairs)
    rate = len(pairs) / (time.perf_counter() - ready_time)
    predictions = [result["prediction"] for result in results] if interface.startswith("predictor") else None
    return {"rate": rate, "start_up": ready_time - start_time, "predictions": predictions}


if __name__ == "__main__":
    interface, model, path = sys.argv[1:]
    with open(path, encoding="utf-8") as lines:
        pairs = [(row["premise"], row["hypothesis"]) for row in map(json.loads, lines)]
    print(json.dumps(measure_interface(interface, model, pairs)))
