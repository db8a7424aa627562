"""Linear layers in 8-bit integers, for x86 processors with VNNI instructions.

A few activations of a transformer are hundreds of times larger than the rest, and rounding to
their scale would erase the others. So inputs and weights are both multiplied by an orthogonal
Hadamard matrix H, which spreads each outlier over a block and keeps the product: (xH)(WH)ᵀ = xWᵀ.
Each token and each output channel then gets its own scale. No calibration data is needed.
"""

import math
from functools import cache

import torch
from torch import Tensor, nn

BLOCK = 128
ZERO_POINT = 128
# Weights are rounded in slices of this many numbers, which stay in the processor's cache.
SLICE = 1 << 20


@cache
def _hadamard(size: int, dtype: torch.dtype) -> Tensor:
    """Return the Hadamard matrix of this size, a power of two. Its entries are 1 and -1."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix.to(dtype)


def _rotate(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return the rows multiplied by H·√block, and for each the scale that brings it within ±127."""
    block = math.gcd(rows.shape[-1], BLOCK)
    rotated = (rows.reshape(-1, block) @ _hadamard(block, rows.dtype)).view(-1, rows.shape[-1])
    # 126 leaves room for the rounding of a bfloat16 scale.
    return rotated, rotated.abs().amax(dim=1, keepdim=True).div_(126).clamp_min_(1e-20)


class InputRounder:
    """Rotates activations and rounds them to 8 bits.

    It remembers its last input, because the query, key and value layers share one, as do the gate and up layers.
    """

    def __init__(self) -> None:
        self._input: Tensor | None = None

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        if inputs is not self._input:
            rotated, scale = _rotate(inputs)
            # The cast truncates, so an extra half rounds to nearest.
            rounded = rotated.float().div_(scale.float()).add_(ZERO_POINT + 0.5).to(torch.uint8)
            self._input, self._result = inputs, (rounded, scale)
        return self._result


class Int8Linear(nn.Module):
    """A replacement for `nn.Linear` with rotated 8-bit weights."""

    def __init__(self, linear: nn.Linear, rounder: InputRounder, dtype: torch.dtype) -> None:
        super().__init__()
        rounded = torch.empty(linear.weight.shape, dtype=torch.int8)
        # The default type is whatever a model that another thread is loading has set.
        scales = torch.empty(linear.out_features, 1, dtype=torch.float32)
        step = max(1, SLICE // linear.in_features)
        for start in range(0, linear.out_features, step):
            part = slice(start, start + step)
            rotated, scales[part] = _rotate(linear.weight[part].to(dtype))
            rounded[part] = rotated.float().div_(scales[part]).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(rounded, [16, linear.in_features])
        self._scales = scales.flatten() / math.gcd(linear.in_features, BLOCK)
        self._zero_points = torch.zeros(1, dtype=torch.long)
        self._rounder = rounder
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scale = self._rounder(inputs)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            qx=rounded,
            x_scale=1.0,
            x_zero_point=ZERO_POINT,
            qw=self._weight,
            w_scale=self._scales,
            w_zero_point=self._zero_points,
            bias=None,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=inputs.dtype,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        ).mul_(scale)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)


@torch.no_grad()
def quantize(model: nn.Module, dtype: torch.dtype) -> None:
    """Replace every linear layer of the model with an 8-bit one. `dtype` is the type of the activations."""
    rounder = InputRounder()
    for name in [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]:
        linear = model.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        model.set_submodule(name, Int8Linear(linear, rounder, dtype))
    for parameter in model.parameters():
        # A copy, so that nothing keeps the checkpoint file mapped in memory.
        parameter.data = parameter.data.to(dtype, copy=True)
