"""AdamW that updates only the word vectors that a batch uses."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class RowwiseAdamW(torch.optim.AdamW):
    """In a parameter group with `rowwise=True`, a row without a gradient keeps its value and both its moments.

    That is not exactly Adam, whose momentum goes on moving such a row. But a batch uses a few hundred of tens of
    thousands of rows, and updating them all would take a third of a step on a CPU.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        matrices = [
            (group, matrix) for group in self.param_groups if group.get("rowwise") for matrix in group["params"]
        ]
        for group, matrix in matrices:
            if matrix.grad is not None:
                self._update_rows(matrix, matrix.grad, group)
                matrix.grad = None
        super().step()

    def _update_rows(self, matrix: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[matrix]
        if not state:
            step = torch.zeros((), device=matrix.device)
            state.update(step=step, exp_avg=torch.zeros_like(matrix), exp_avg_sq=torch.zeros_like(matrix))
        stored = [matrix, state["exp_avg"], state["exp_avg_sq"]]
        if gradient.is_sparse:
            gradient = gradient.coalesce()
            rows = gradient.indices()[0]
            updated = [tensor.index_select(0, rows) for tensor in stored]
            self._update(updated, gradient.values(), state["step"], group)
            for tensor, new in zip(stored, updated, strict=True):
                tensor.index_copy_(0, rows, new)
        else:
            # On a GPU, listing the rows would make the host wait, and updating all of them is cheap.
            used = gradient.any(1, keepdim=True)
            updated = [tensor.clone() for tensor in stored]
            self._update(updated, gradient, state["step"], group)
            for tensor, new in zip(stored, updated, strict=True):
                torch.where(used, new, tensor, out=tensor)

    def _update(self, tensors: list[Tensor], gradient: Tensor, step: Tensor, group: dict[str, Any]) -> None:
        values, first_moments, second_moments = tensors
        adamw(
            [values],
            [gradient],
            [first_moments],
            [second_moments],
            [],
            [step],
            fused=True,
            grad_scale=getattr(self, "grad_scale", None),  # these two are set in fp16 training
            found_inf=getattr(self, "found_inf", None),
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            **{name: group[name] for name in ("lr", "weight_decay", "eps", "amsgrad", "maximize")},
        )


def clip_gradients(parameters: Iterable[nn.Parameter], max_norm: float) -> Tensor:
    """`clip_grad_norm_` for gradients on a CPU, of which some may be sparse. Returns their norm."""
    gradients = []
    for parameter in parameters:
        if parameter.grad is None:
            continue
        if parameter.grad.is_sparse:
            parameter.grad = parameter.grad.coalesce()
        gradients.append(parameter.grad.values() if parameter.grad.is_sparse else parameter.grad)
    norm = nn.utils.get_total_norm(gradients)
    if norm > max_norm:
        for gradient in gradients:
            gradient.mul_(max_norm / norm)
    return norm
