"""Replays a training step from a CUDA graph. An LSTM's step is thousands of small kernels, bound by their launches."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

MAX_GRAPH_COUNT = 256

Inputs = dict[str, Any]


class CapturedStep(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: Inputs
    loss: Tensor


class GraphedSteps:
    """One graph for each shape of the inputs. A shape runs eagerly once, as the warm-up that a capture needs.

    The graphs share a memory pool. That is safe because the inputs and gradients are allocated outside it, and the
    loss is copied out after each replay.
    """

    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        self.gradients = {weight: torch.zeros_like(weight) for weight in parameters if weight.requires_grad}
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.steps: dict[Hashable, CapturedStep | None] = {}

    def run_step(self, step: Callable[[Inputs], Tensor], inputs: Inputs, key: Hashable) -> Tensor:
        """`step` runs the forward and backward pass, and returns the loss. `key` has whatever else it depends on."""
        for weight, gradient in self.gradients.items():
            if weight.grad is None:  # a graph accumulates into the memory that it captured
                weight.grad = gradient.zero_()
        key = key, *(value.shape if isinstance(value, Tensor) else tuple(value) for value in inputs.values())
        if key not in self.steps:
            if len(self.steps) < MAX_GRAPH_COUNT:
                self.steps[key] = None
            with self._use_side_stream():
                return step(inputs)
        captured = self.steps[key] = self.steps[key] or self._capture_step(step, inputs)
        for name, value in inputs.items():
            if isinstance(value, Tensor):
                captured.inputs[name].copy_(value, non_blocking=True)
        captured.graph.replay()
        return captured.loss.clone()

    def _capture_step(self, step: Callable[[Inputs], Tensor], inputs: Inputs) -> CapturedStep:
        inputs = {name: value.clone() if isinstance(value, Tensor) else value for name, value in inputs.items()}
        graph = torch.cuda.CUDAGraph()
        # Unlike torch.cuda.graph, this does not empty the allocator's cache for each capture.
        with self._use_side_stream():
            graph.capture_begin(self.pool, capture_error_mode="thread_local")  # another thread pins the next batches
            try:
                loss = step(inputs)
            finally:
                graph.capture_end()
        return CapturedStep(graph, inputs, loss)

    @contextmanager
    def _use_side_stream(self) -> Iterator[None]:
        """The default stream cannot be captured, and autograd expects every backward pass on the same stream."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            yield
        torch.cuda.current_stream().wait_stream(self.stream)
