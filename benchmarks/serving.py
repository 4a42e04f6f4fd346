"""Measures `esim serve` with clients that each send one pair at a time, against Predictor's rate on one large batch.

    python benchmarks/serving.py DATA_DIRECTORY

The clients run on the same machine. They write to sockets directly, because an HTTP library would take more CPU time
than the server does.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from urllib.parse import urlparse

import numpy as np
import uvloop
from inputs import Pairs, load_shuffled_pairs
from tables import print_header, print_row

from modeling_esim import PRETRAINED, Predictor

ROUND_COUNT = 3


def encode_request(pair: tuple[str, str]) -> bytes:
    body = json.dumps({"inputs": pair})
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"POST /predict HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode()


async def run_client(port: int, requests: Iterator[bytes], deadline: float) -> list[float]:
    """Returns the latency of each request, in seconds."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    latencies = []
    while (start := time.perf_counter()) < deadline:
        writer.write(next(requests))
        headers = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
        if not headers.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(body.decode())
        latencies.append(time.perf_counter() - start)
    writer.close()
    return latencies


async def measure_server(port: int, pairs: Pairs, client_count: int, seconds: float) -> list[float]:
    """Returns pairs a second, and the median and 99th percentile of the latency in milliseconds."""
    requests, start = cycle([encode_request(pair) for pair in pairs]), time.perf_counter()
    results = await asyncio.gather(*(run_client(port, requests, start + seconds) for _ in range(client_count)))
    latencies = np.concatenate(results)
    return [len(latencies) / (time.perf_counter() - start), *np.percentile(latencies, [50, 99]) * 1000]


def measure_predictor(predictor: Predictor, pairs: Pairs) -> float:
    start = time.perf_counter()
    predictor.predict(pairs)
    return len(pairs) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=PRETRAINED)
    parser.add_argument("--seconds", type=float, default=4, help="the duration of each measurement of the server")
    args = parser.parse_args()
    # Predictor encodes a repeated premise once, which the requests of independent clients would not allow.
    pairs = list(dict(load_shuffled_pairs(args.data / "snli/test.jsonl")).items())
    predictor = Predictor(args.model)
    predictor.predict(pairs[:256])

    os.environ.pop("ESIM_API_KEY", None)
    command = [sys.executable, "-m", "modeling_esim", "serve", "--model", args.model, "--port", "0"]
    batch_rates, results = [], {1: [], 32: []}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = urlparse(server.stdout.readline().strip()).port
            uvloop.run(measure_server(port, pairs, 32, seconds=1))
            for _ in range(ROUND_COUNT):
                batch_rates.append(measure_predictor(predictor, pairs))
                for client_count, rounds in results.items():
                    rounds.append(uvloop.run(measure_server(port, pairs, client_count, args.seconds)))
        finally:
            server.terminate()

    batch_rate = np.median(batch_rates)
    print(f"{len(pairs):,} SNLI test pairs with distinct premises. Each figure is the median of {ROUND_COUNT} rounds.")
    print_header("", "Pairs a second", "Share of the batch rate", "Median latency, ms", "99th percentile, ms")
    print_row("`Predictor`, all pairs in one call", f"{batch_rate:,.0f}", "1.00", "", "")
    for client_count, rounds in results.items():
        rate, median, percentile = np.median(rounds, axis=0)
        name = f"`esim serve`, {client_count} client{'s' * (client_count > 1)}"
        print_row(name, f"{rate:,.0f}", f"{rate / batch_rate:.2f}", f"{median:.1f}", f"{percentile:.1f}")


if __name__ == "__main__":
    main()
