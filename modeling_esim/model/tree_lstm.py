"""The paper's binary Tree-LSTM. One step computes all nodes of the batch that have the same height.

Gates are in the order input, output, candidate, forget; `weight_hh` has the left and then the right forget gate.
As in scan.py, tanh is computed with a sigmoid, and only the matmuls run in 16 bits.
"""

from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from .matmul import compute_weight_gradient, linear, onednn_linear, prepack_weight
from .packed_sequences import gather_rows
from .scan import sigmoid_backward, tanh_backward
from .trees import LevelSchedule, PackedTrees


class TreeLSTM(nn.Module):
    """With `has_token_inputs`, a leaf's input is its token's row, and an inner node's is `inner_node_embedding`."""

    def __init__(self, input_size: int, hidden_size: int, *, has_token_inputs: bool) -> None:
        super().__init__()
        self.input_size, self.hidden_size = input_size, hidden_size
        self.weight_ih = nn.Parameter(torch.empty(4 * hidden_size, input_size))
        self.weight_hh = nn.Parameter(torch.empty(5 * hidden_size, 2 * hidden_size))  # for [left child; right child]
        self.bias = nn.Parameter(torch.empty(4 * hidden_size))
        self.inner_node_embedding = nn.Parameter(torch.empty(input_size)) if has_token_inputs else None

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"

    def forward(self, inputs: Tensor, trees: PackedTrees, token_ids: Tensor | None = None) -> Tensor:
        """`[tokens or nodes, input_size]` to `[nodes, hidden_size]`. `token_ids` only matches `BiLSTM`'s signature."""
        schedule, leaf_gates = trees.schedule, slice(3 * self.hidden_size)  # a leaf has no forget gate
        if self.inner_node_embedding is None:
            leaves, inner = gather_rows(inputs, schedule.leaf_indices), gather_rows(inputs, schedule.inner_indices)
        else:
            leaves = gather_rows(inputs, gather_rows(trees.token_rows, schedule.leaf_indices))
            inner = self.inner_node_embedding[None]
        leaves = linear(leaves, self.weight_ih[leaf_gates], self.bias[leaf_gates])
        inner = linear(inner, self.weight_ih, self.bias).expand(len(schedule.inner_indices), -1)
        with torch.autocast(inputs.device.type, enabled=False):
            states = TreeLSTMFunction.apply(leaves, inner, self.weight_hh.to(leaves.dtype), schedule)
        return gather_rows(states, schedule.output_indices).to(inputs.dtype)


def _get_level_slices(schedule: LevelSchedule) -> list[tuple[slice, slice]]:
    """For each level, its slice of all entries and its slice of the inner entries."""
    leaf_count, bounds = schedule.batch_sizes[0], pairwise([0, *accumulate(schedule.batch_sizes)])
    return [(slice(start, end), slice(start - leaf_count, end - leaf_count)) for start, end in bounds]


class TreeLSTMFunction(torch.autograd.Function):
    """From `W x + b` to the states. Autograd would copy all states, and compute a weight gradient, at every level."""

    @staticmethod
    def forward(ctx: Any, leaves: Tensor, inner: Tensor, weight: Tensor, schedule: LevelSchedule) -> Tensor:
        size, dtype = weight.shape[1] // 2, torch.promote_types(weight.dtype, torch.float32)
        states, cells = (leaves.new_empty(sum(schedule.batch_sizes), size, dtype=dtype) for _ in range(2))
        packed_weight = prepack_weight(weight, row_count=32)
        saved_tensors: list[Tensor] = []
        for level, (level_slice, inner_slice) in enumerate(_get_level_slices(schedule)):
            if level:
                children, inputs = schedule.child_indices[inner_slice], inner[inner_slice].view(-1, 4, size)
                child_states = gather_rows(states, children).flatten(1).to(weight.dtype)
                gates = onednn_linear(child_states, packed_weight).to(dtype).view(-1, 5, size)
                gates[:, :4].add_(inputs)
                gates[:, 4].add_(inputs[:, 3])
            else:
                gates = leaves.to(dtype, copy=True).view(-1, 3, size)
            input_gate, output_gate, candidate, *forget_gates = gates.unbind(1)
            candidate.add_(candidate)
            gates.sigmoid_()
            cell = torch.mul(input_gate, candidate.add_(candidate).sub_(1), out=cells[level_slice])
            if level:
                for forget_gate, child_cell in zip(forget_gates, gather_rows(cells, children).unbind(1), strict=True):
                    cell.addcmul_(forget_gate, child_cell)
            cell_tanh = (cell + cell).sigmoid_()
            torch.mul(output_gate, cell_tanh.add_(cell_tanh).sub_(1), out=states[level_slice])
            if any(ctx.needs_input_grad):
                saved_tensors += gates, cell_tanh
        ctx.save_for_backward(weight, states, cells, *saved_tensors)
        ctx.schedule = schedule
        return states

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        (weight, states, cells, *saved_tensors), schedule = ctx.saved_tensors, ctx.schedule
        size = states.shape[1]
        d_states, d_cells = d_states.clone(), torch.zeros_like(cells)
        d_inner = weight.new_zeros(len(schedule.inner_indices), 5 * size)
        for level, (level_slice, inner_slice) in reversed(list(enumerate(_get_level_slices(schedule)))):
            gates, cell_tanh = saved_tensors[2 * level : 2 * level + 2]
            input_gate, output_gate, candidate = gates[:, :3].unbind(1)
            d_state, d_gates = d_states[level_slice], torch.empty_like(gates)
            d_cell = d_state * output_gate
            tanh_backward(d_cell, cell_tanh, grad_input=d_cell).add_(d_cells[level_slice])
            sigmoid_backward(d_cell * candidate, input_gate, grad_input=d_gates[:, 0])
            sigmoid_backward(d_state * cell_tanh, output_gate, grad_input=d_gates[:, 1])
            tanh_backward(d_cell * input_gate, candidate, grad_input=d_gates[:, 2])
            if level:
                children, forget_gates = schedule.child_indices[inner_slice], gates[:, 3:]
                d_forget_gates = gather_rows(cells, children).mul_(d_cell[:, None])
                sigmoid_backward(d_forget_gates, forget_gates, grad_input=d_gates[:, 3:])
                d_children = onednn_linear(d_inner[inner_slice].copy_(d_gates.flatten(1)), weight.t())
                d_states.index_add_(0, children.flatten(), d_children.view(-1, size).to(d_states.dtype))
                d_cells.index_add_(0, children.flatten(), (d_cell[:, None] * forget_gates).view(-1, size))

        d_weight = None
        if ctx.needs_input_grad[2]:  # one matmul for all levels
            child_states = gather_rows(states.to(weight.dtype), schedule.child_indices).flatten(1)
            d_weight = compute_weight_gradient(d_inner, child_states)
        d_inner[:, 3 * size : 4 * size].add_(d_inner[:, 4 * size :])  # both forget gates have the same input
        return d_gates.flatten(1).to(weight.dtype), d_inner[:, : 4 * size], d_weight, None
