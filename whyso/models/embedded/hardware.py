"""Which device and which precision this machine runs a model in."""

from typing import Literal, TypeAlias

import torch

Precision: TypeAlias = Literal["int8", "bfloat16", "float32"]


def device() -> Literal["cuda", "mps", "cpu"]:
    """Return a CUDA GPU if there is one, else Apple's GPU, else the processor."""
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_feature(*features: str) -> bool:
    """Whether the processor has any of these instruction sets."""
    return any(map(torch.cpu.get_capabilities().get, features))


def native_precision() -> Precision:
    """Return bfloat16 if the device has it, or else float32. Emulated bfloat16 is many times slower."""
    if device() == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    return "bfloat16" if device() == "mps" or has_feature("avx512_bf16") else "float32"


def supports_int8() -> bool:
    """Whether int8 layers can be used: with no GPU, on an x86 processor with AVX2."""
    return device() == "cpu" and has_feature("avx2")
