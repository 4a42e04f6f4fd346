"""Faster equivalents of `nn.Linear` and `nn.Dropout`.

Every linear layer is exactly an `nn.Linear`, because PEFT and quantization select and replace layers by type. The
functions here bypass a layer's `forward` only if the layer has not been replaced and has no hooks.
"""

import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from .matmul import is_eager_cpu, linear

HOOK_ATTRIBUTES = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")


def is_unmodified(layer: nn.Module, cls: type[nn.Module]) -> bool:
    """Whether calling `layer` runs `cls.forward` on a weight that is not a tensor subclass, and no hook."""
    has_hooks = any(getattr(layer, name) or getattr(torch_module, f"_global{name}") for name in HOOK_ATTRIBUTES)
    if has_hooks or type(layer) is not cls or "forward" in vars(layer):
        return False
    return torch.compiler.is_compiling() or type(layer.weight) in (nn.Parameter, Tensor)


def apply_linear(layer: nn.Linear, x: Tensor) -> Tensor:
    """`layer(x)` for a matrix `x`, in the dtype of `x`."""
    return (linear(x, layer.weight, layer.bias) if is_unmodified(layer, nn.Linear) else layer(x)).to(x.dtype)


def apply_enhanced_projection(layer: nn.Linear, x: Tensor, y: Tensor) -> Tensor:
    """`layer([x; y; x - y; x * y])`, with 25% fewer operations: Ax + By + C(x - y) = (A + C)x + (B - C)y."""
    if not is_unmodified(layer, nn.Linear):
        return apply_linear(layer, torch.cat([x, y, x - y, x * y], dim=1))
    # `chunk` has the faster backward pass, but cannot be traced to ONNX when the size of the weight is symbolic.
    split = torch.chunk if torch.is_grad_enabled() else torch.tensor_split
    x_weight, y_weight, difference_weight, product_weight = split(layer.weight, 4, dim=1)
    weight = torch.cat([x_weight + difference_weight, y_weight - difference_weight, product_weight], dim=1)
    return linear(torch.cat([x, y, x * y], dim=1), weight, layer.bias).to(x.dtype)


class Dropout(nn.Dropout):
    """On a CPU, takes four 16-bit samples from each random int64. `bernoulli_` is about ten times slower."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and is_eager_cpu(input)):
            return super().forward(input)
        bits = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        samples = bits.view(torch.int16)[: input.numel()].view(input.shape)
        keep_mask = samples >= int(self.p * 2**16) - 2**15
        return input * keep_mask.to(input.dtype).div_(1 - self.p)
