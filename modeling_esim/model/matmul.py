"""Matrix multiplication on a CPU.

PyTorch dispatches fp32 matmuls to MKL. On a CPU with AVX-512, MKL can be less than half as fast as the oneDNN library
that PyTorch also ships, so these functions call oneDNN there. With only AVX2, MKL is the faster one.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

USE_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
# oneDNN also accepts bf16 where it must emulate it, which is slower than fp32.
CPU_HAS_BF16 = bool(
    USE_ONEDNN and torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
)


def is_eager_cpu(x: Tensor) -> bool:
    """Whether `x` is on the host and no graph is being traced, so that its values can be read at no cost."""
    return x.is_cpu and not torch.compiler.is_compiling()


def is_exporting() -> bool:
    """Whether `torch.export` is tracing. torch 2.5 lacks `is_exporting`, so eager code must not call it."""
    return torch.compiler.is_compiling() and torch.compiler.is_exporting()


def get_matmul_dtype(x: Tensor) -> torch.dtype:
    """The autocast dtype if autocast is enabled, else `x.dtype`; at least fp32 on a CPU without instructions for it."""
    device = x.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype
    if x.is_cpu and not (dtype == torch.bfloat16 and CPU_HAS_BF16):
        return torch.promote_types(x.dtype, torch.float32)
    return dtype


def round_up_to_bucket(size: int) -> int:
    """Rounds `size` up to five significant bits, because oneDNN compiles a kernel for each new shape."""
    if torch.compiler.is_compiling():
        return size
    unit = 1 << max(size.bit_length() - 5, 0)
    return -(-size // unit) * unit


def align_parameters(model: nn.Module) -> None:
    """Copies memory-mapped weights to 64-byte aligned memory, because MKL's rounding depends on the alignment."""
    for parameter in model.parameters():
        if type(parameter) is nn.Parameter and parameter.is_cpu and parameter.data_ptr() % 64:
            parameter.data = parameter.data.clone()


def _uses_onednn(x: Tensor) -> bool:
    return USE_ONEDNN and x.is_cpu and x.dtype in (torch.float32, torch.bfloat16)


def prepack_weight(weight: Tensor, row_count: int) -> Any:
    """Reorders a matrix, or each matrix of a batch, for repeated matmuls with inputs of about `row_count` rows."""
    if not _uses_onednn(weight):
        return weight
    if weight.dim() == 3:
        return [prepack_weight(matrix, row_count) for matrix in weight]
    return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), row_count)


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias` for a matrix `x`, outside autograd. Falls back to `F.linear` without `USE_ONEDNN`."""
    if _uses_onednn(x):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    with torch.autocast("cpu", enabled=False):  # the caller has chosen the dtype
        return F.linear(x, weight, bias)


def add_batched_linear(total: Tensor, x: Tensor, weights: Any) -> None:
    """`total[i] += x[i] @ weights[i].T`, outside autograd. `weights` is a tensor, or comes from `prepack_weight`."""
    if not _uses_onednn(x):
        total.baddbmm_(x, weights.mT)
        return
    for item_total, item_x, weight in zip(total, x, weights, strict=True):
        item_total.add_(onednn_linear(item_x, weight))


def compute_weight_gradient(gradient: Tensor, x: Tensor) -> Tensor:
    """`gradient.T @ x`. oneDNN copies a transposed left operand, so the matrix with fewer columns is used as that."""
    if x.shape[1] < gradient.shape[1]:
        return onednn_linear(x.t(), gradient.t()).t()
    return onednn_linear(gradient.t(), x.t())


class LinearFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return onednn_linear(x, weight, bias)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        gradient = gradient.contiguous()
        needs_x_grad, needs_weight_grad, needs_bias_grad = ctx.needs_input_grad
        return (
            onednn_linear(gradient, weight.t()) if needs_x_grad else None,
            compute_weight_gradient(gradient, x) if needs_weight_grad else None,
            gradient.sum(0) if needs_bias_grad else None,
        )


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`F.linear` for a matrix `x`. As under autocast, the result has the dtype of the matmul."""
    if not is_eager_cpu(x):
        return F.linear(x, weight, bias)
    dtype = get_matmul_dtype(x)
    return LinearFunction.apply(x.to(dtype).contiguous(), weight.to(dtype).contiguous(), bias.to(dtype))
