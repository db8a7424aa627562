"""Loads a causal language model in the fastest precision that this machine has."""

from typing import cast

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
from whyso.models.embedded.hardware import Precision, device, native_precision, supports_int8
from whyso.models.embedded.int8 import CompactEmbedding, quantize
from whyso.models.embedded.weight_cache import WeightCache

# Plain causal attention and a plain output layer, which is what `Network` computes.
ARCHITECTURES = ("llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")


def load_model(source: str, precision: Precision | None) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    """Load a chat model and its tokenizer. Raises `ModelError` if the embedded back end cannot run it."""
    precision = precision or ("int8" if supports_int8() else native_precision())
    if precision == "int8" and not supports_int8():
        raise ModelError("int8 needs an x86 processor with AVX2 and no GPU. Leave the precision unset.")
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
        # This maps the checkpoint into memory, so weights that the cache has are never read.
        model = AutoModelForCausalLM.from_pretrained(**files, dtype=dtype)
        if precision == "int8":
            activations = getattr(torch, native_precision())
            table = cast(torch.Tensor, model.get_input_embeddings().weight)
            model.set_input_embeddings(CompactEmbedding(table, activations))
            quantize(model, activations, WeightCache(source).rounded)
        model.to(device())
    return cast(PreTrainedModel, model), cast(PreTrainedTokenizerFast, tokenizer)
