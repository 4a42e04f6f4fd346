"""The BiLSTM recurrence on a CPU and its backward pass. One loop over a `StepSchedule` computes both directions.

Gates are in PyTorch's order: input, forget, candidate, output. tanh(x) is computed as 2 sigmoid(2x) - 1, because
PyTorch's sigmoid can be several times faster. Only the matmuls run in bf16, never the gates or cells.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from .matmul import add_batched_linear, compute_weight_gradient, prepack_weight

sigmoid_backward, tanh_backward = torch.ops.aten.sigmoid_backward.grad_input, torch.ops.aten.tanh_backward.grad_input


def scan_bilstm(forward_inputs: Tensor, backward_inputs: Tensor, weight: Tensor, batch_sizes: list[int]) -> Tensor:
    """From each direction's `W x + b` `[entries, 4 * hidden_size]` to the states `[2, entries, hidden_size]`."""
    weight = weight.to(forward_inputs.dtype)
    if torch.is_grad_enabled():
        return ScanFunction.apply(forward_inputs, backward_inputs, weight, batch_sizes)
    return _run_steps(forward_inputs, backward_inputs, weight, batch_sizes, save_for_backward=False)[0]


def _split_steps(entries: Tensor, batch_sizes: list[int]) -> list[Tensor]:
    """A view of `[..., entries, size]` for each time step, without the trailing padding entries."""
    return list(entries.split_with_sizes([*batch_sizes, entries.shape[-2] - sum(batch_sizes)], dim=-2)[:-1])


def _run_steps(
    forward_inputs: Tensor, backward_inputs: Tensor, weight: Tensor, batch_sizes: list[int], *, save_for_backward: bool
) -> tuple[Tensor, list[Tensor]]:
    """Returns the states and, with `save_for_backward`, each time step's gates, cell and tanh of the cell."""
    dtype = torch.promote_types(weight.dtype, torch.float32)
    states = torch.empty(2, forward_inputs.shape[0], weight.shape[2], dtype=dtype)
    states[:, sum(batch_sizes) :] = 0
    packed_weight = prepack_weight(weight, batch_sizes[0])
    minus_one = torch.tensor(-1, dtype=dtype)
    saved_tensors: list[Tensor] = []
    previous_state = cell = None
    step_views = (_split_steps(entries, batch_sizes) for entries in (states, forward_inputs, backward_inputs))
    for size, state, *inputs in zip(batch_sizes, *step_views, strict=True):
        gates = torch.stack(inputs).to(dtype)
        if previous_state is not None:
            add_batched_linear(gates, previous_state[:, :size], packed_weight)
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=2)
        candidate.add_(candidate)
        gates.sigmoid_()
        torch.add(minus_one, candidate, alpha=2, out=candidate)
        cell_update = input_gate * candidate
        cell = cell_update if cell is None else cell_update.addcmul_(forget_gate, cell[:, :size])
        cell_tanh = (cell + cell).sigmoid_()
        torch.add(minus_one, cell_tanh, alpha=2, out=cell_tanh)
        previous_state = torch.mul(output_gate, cell_tanh, out=state).to(weight.dtype)
        if save_for_backward:
            saved_tensors += gates, cell, cell_tanh
    return states, saved_tensors


class ScanFunction(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, forward_inputs: Tensor, backward_inputs: Tensor, weight: Tensor, batch_sizes: list[int]
    ) -> Tensor:
        states, saved_tensors = _run_steps(forward_inputs, backward_inputs, weight, batch_sizes, save_for_backward=True)
        ctx.save_for_backward(weight, states, *saved_tensors)
        ctx.batch_sizes = batch_sizes
        return states

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        (weight, states, *saved_tensors), batch_sizes = ctx.saved_tensors, ctx.batch_sizes
        gates, cells, cell_tanhs = saved_tensors[0::3], saved_tensors[1::3], saved_tensors[2::3]
        d_inputs = weight.new_empty(2, states.shape[1], weight.shape[1])
        d_inputs[:, sum(batch_sizes) :] = 0
        d_step_inputs, d_step_states = _split_steps(d_inputs, batch_sizes), _split_steps(d_states, batch_sizes)
        d_carried_cell = None
        for step in reversed(range(len(batch_sizes))):
            input_gate, forget_gate, candidate, output_gate = gates[step].chunk(4, dim=2)
            d_state = d_step_states[step].clone()
            if d_carried_cell is not None:
                add_batched_linear(d_state[:, : batch_sizes[step + 1]], d_step_inputs[step + 1], weight.mT)
            d_cell = d_state * output_gate
            tanh_backward(d_cell, cell_tanhs[step], grad_input=d_cell)
            if d_carried_cell is not None:
                d_cell[:, : batch_sizes[step + 1]].add_(d_carried_cell)

            d_gates = d_step_inputs[step] if weight.dtype == d_cell.dtype else torch.empty_like(gates[step])
            d_input, d_forget, d_candidate, d_output = d_gates.chunk(4, dim=2)
            d_carried_cell = d_cell * forget_gate
            previous_cell = cells[step - 1][:, : batch_sizes[step]] if step else torch.zeros_like(d_cell)
            sigmoid_backward(d_state.mul_(cell_tanhs[step]), output_gate, grad_input=d_output)
            sigmoid_backward(d_cell * previous_cell, forget_gate, grad_input=d_forget)
            sigmoid_backward(d_cell * candidate, input_gate, grad_input=d_input)
            tanh_backward(d_cell.mul_(input_gate), candidate, grad_input=d_candidate)
            d_step_inputs[step].copy_(d_gates)  # a no-op unless the dtypes differ

        d_weight = None
        if ctx.needs_input_grad[2]:  # one matmul for all time steps
            previous_states = _get_previous_states(states.to(weight.dtype), batch_sizes)
            d_weight = torch.stack(list(map(compute_weight_gradient, d_inputs, previous_states)))
        return d_inputs[0], d_inputs[1], d_weight, None


def _get_previous_states(states: Tensor, batch_sizes: list[int]) -> Tensor:
    """For each entry, the state of its sequence at the previous time step, or zeros."""
    zero_counts = (batch_sizes[0], states.shape[1] - sum(batch_sizes))
    initial, padding = (states.new_zeros(2, count, states.shape[2]) for count in zero_counts)
    previous = [step[:, :size] for step, size in zip(_split_steps(states, batch_sizes), batch_sizes[1:], strict=False)]
    return torch.cat([initial, *previous, padding], dim=1)
