"""Loads a causal language model in the fastest precision that this machine has."""

from typing import Literal, TypeAlias, cast

import torch
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from whyso.errors import ModelError
from whyso.models import hub
from whyso.models.embedded.int8 import quantize

Precision: TypeAlias = Literal["int8", "bfloat16", "float32"]

# Plain causal attention and a plain output layer, which is what `Network` computes.
ARCHITECTURES = ("llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")


def native_precision() -> Precision:
    """Return bfloat16 if the hardware has it, or else float32. Emulated bfloat16 is many times slower."""
    if torch.cuda.is_available():
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


def supports_int8() -> bool:
    """Whether int8 layers can be used: with no GPU, on a CPU with VNNI. Without VNNI, their sums saturate."""
    features = torch.cpu.get_capabilities()
    return not torch.cuda.is_available() and bool(features.get("avx512_vnni") or features.get("avx_vnni"))


def load_model(source: str, precision: Precision | None) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    """Load a chat model and its tokenizer. Raises `ModelError` if the embedded back end cannot run it."""
    precision = precision or ("int8" if supports_int8() else native_precision())
    if precision == "int8" and not supports_int8():
        raise ModelError("int8 needs an x86 processor with VNNI and no GPU. Leave the precision unset.")
    with hub.pretrained(source) as files:
        config = AutoConfig.from_pretrained(**files)
        if config.model_type not in ARCHITECTURES:
            raise ModelError(
                f"{source} is a {config.model_type} model, and the embedded back end runs "
                f"{', '.join(ARCHITECTURES)}. Put it behind an OpenAI-compatible server instead."
            )
        tokenizer = AutoTokenizer.from_pretrained(**files)
        if not tokenizer.chat_template:
            raise ModelError(f"{source} has no chat template. Choose an instruction-tuned model.")
        dtype = "auto" if precision == "int8" else precision
        model = AutoModelForCausalLM.from_pretrained(**files, dtype=dtype)
    if precision == "int8":
        quantize(model, getattr(torch, native_precision()))
    elif torch.cuda.is_available():
        model.cuda()
    return cast(PreTrainedModel, model), cast(PreTrainedTokenizerFast, tokenizer)
