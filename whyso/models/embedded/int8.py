"""Linear layers in 8-bit integers, for x86 processors, on torch's oneDNN kernels.

A few activations of a transformer are hundreds of times larger than the rest, and rounding to
their scale would erase the others. So inputs and weights are both multiplied by an orthogonal
Hadamard matrix H, which spreads each outlier over a block and keeps the product: (xH)(WH)ᵀ = xWᵀ.
Each token and each output channel then gets its own scale. No calibration data is needed.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from whyso.models.embedded.hardware import has_feature

# Saved weights with another number are not used. Raise it whenever `round_weights` changes.
FORMAT = 1
BLOCK = 128
# Weights are rounded in slices of this many numbers, which stay in the processor's cache.
SLICE = 1 << 20
# Each thread that prepares layers starts torch's own threads too, so there are few of them.
MOST_WORKERS = 4

_GEOMETRY = ([1, 1], [0, 0], [1, 1], 1)  # the stride, padding, dilation and groups of a 1x1 convolution
# The scale, zero point and type, and no further operation.
_FLOAT_OUTPUT: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")


class RoundedWeights(NamedTuple):
    """A layer's rotated weights in int8, packed for the kernel, with the scale and the sum of each row."""

    scales: Tensor
    sums: Tensor
    packed: Tensor


@cache
def _hadamard(size: int, dtype: torch.dtype) -> Tensor:
    """Return the Hadamard matrix of this size, a power of two. Its entries are 1 and -1."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix.to(dtype)


def _rotate(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Return the rows multiplied by H·√block, and for each the scale that brings it within ±limit."""
    block = math.gcd(rows.shape[-1], BLOCK)
    rotated = (rows.reshape(-1, block) @ _hadamard(block, rows.dtype)).view(-1, rows.shape[-1])
    return rotated, rotated.abs().amax(dim=1, keepdim=True).float().div_(limit).clamp_min_(1e-20)


@cache
def _uses_convolution() -> bool:
    """Whether products are computed as a 1x1 convolution, over an image with a pixel for each token.

    With AVX2 alone that is twice as fast for a few rows, because the matrix kernel packs its weights at every call.
    """
    return not has_feature("avx512_f", "avx_vnni")


def pack(values: Tensor) -> Tensor:
    """Lay out a matrix of int8 weights as this machine's kernel reads them."""
    height, width = values.shape
    packed: Tensor
    if _uses_convolution():
        filters, ones = values[:, :, None, None], torch.ones(height, dtype=torch.float32)
        packed = torch.ops.onednn.qconv_prepack(filters, ones, 1.0, 0, *_GEOMETRY, [1, width, 1, 16])
    else:
        packed = torch.ops.onednn.qlinear_prepack(values, [16, width])
    return cast(Tensor, packed)


def multiply(rows: Tensor, weights: RoundedWeights, offsets: Tensor | None = None) -> Tensor:
    """Multiply rows of unsigned bytes by the scaled weights, and add the offsets. The result is in float32."""
    operands = (weights.packed, weights.scales, torch.zeros(1, dtype=torch.long), offsets)
    if _uses_convolution():
        image = rows.view(1, 1, *rows.shape).permute(0, 3, 1, 2)
        outputs = torch.ops.onednn.qconv_pointwise(image, 1.0, 0, *operands, *_GEOMETRY, *_FLOAT_OUTPUT)
        return cast(Tensor, outputs).permute(0, 2, 3, 1).reshape(len(rows), -1)
    return cast(Tensor, torch.ops.onednn.qlinear_pointwise(rows, 1.0, 0, *operands, *_FLOAT_OUTPUT))


def round_weights(weight: Tensor) -> RoundedWeights:
    """Rotate the weights of a linear layer and round them to 8 bits."""
    height, width = weight.shape
    # The default type is whatever a model that another thread is loading has set.
    scales, sums = torch.empty(2, height, dtype=torch.float32)
    values = torch.empty(height, width, dtype=torch.int8)
    step = max(1, SLICE // width)
    for start in range(0, height, step):
        part = slice(start, start + step)
        rotated, scale = _rotate(weight.detach()[part].float(), 127)
        values[part] = rotated.div_(scale).round_()
        scales[part], sums[part] = scale.flatten() / math.gcd(width, BLOCK), rotated.sum(dim=1)
    return RoundedWeights(scales, sums, pack(values))


class InputRounder:
    """Rotates activations and rounds them to unsigned bytes, in which `zero_point` stands for 0.

    It remembers its last input, because the query, key and value layers share one, as do the gate and up layers.
    """

    def __init__(self) -> None:
        # Without VNNI, pairs of products are added in 16 bits. That overflows unless the inputs keep to 7 bits.
        self.zero_point = 128 if has_feature("avx512_vnni", "avx_vnni") else 64
        self._input: Tensor | None = None

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        if inputs is not self._input:
            rotated, scale = _rotate(inputs, self.zero_point - 1)
            # The cast truncates, so an extra half rounds to nearest.
            rounded = rotated.float().div_(scale).add_(self.zero_point + 0.5).to(torch.uint8)
            self._input, self._result = inputs, (rounded, scale)
        return self._result


class Int8Linear(nn.Module):
    """A replacement for `nn.Linear` with rotated 8-bit weights."""

    def __init__(self, weights: RoundedWeights, bias: Tensor | None, rounder: InputRounder) -> None:
        super().__init__()
        # The offsets cancel the inputs' zero point. Given the zero point, a kernel would sum the weights at every call.
        self._offsets = -rounder.zero_point * weights.sums * weights.scales
        self._weights = weights
        self._rounder = rounder
        self.bias = bias

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scale = self._rounder(inputs)
        outputs = multiply(rounded, self._weights, self._offsets).mul_(scale)
        if self.bias is not None:
            outputs += self.bias
        return outputs.to(inputs.dtype).view(*inputs.shape[:-1], -1)


class CompactEmbedding(nn.Module):
    """An embedding table that saves memory: it keeps the checkpoint's type, and converts each result to `dtype`."""

    def __init__(self, table: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self._table, self._dtype = table.detach().clone(), dtype

    def forward(self, tokens: Tensor) -> Tensor:
        return self._table[tokens].to(self._dtype)


@torch.no_grad()
def quantize(
    model: nn.Module,
    dtype: torch.dtype,
    rounded: Callable[[str, Tensor], RoundedWeights] = lambda _name, weight: round_weights(weight),
) -> None:
    """Replace every linear layer of the model with an 8-bit one.

    `dtype` is the type of the activations. `rounded` is given each layer's name and weights, and may use a cache.
    """
    rounder = InputRounder()
    layers = {name: module for name, module in model.named_modules() if isinstance(module, nn.Linear)}
    with ThreadPoolExecutor(min(MOST_WORKERS, torch.get_num_threads())) as pool:
        for name, weights in zip(
            layers, pool.map(lambda name: rounded(name, layers[name].weight), layers), strict=True
        ):
            model.set_submodule(name, Int8Linear(weights, layers[name].bias, rounder))
    for parameter in model.parameters():
        # A copy, so that nothing keeps the checkpoint file mapped in memory.
        parameter.data = parameter.data.to(dtype, copy=True)
