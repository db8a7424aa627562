"""The two networks of local bridging. Neither is thread-safe: `local.py` gives them one batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from whyso.errors import LimitError, ModelError
from whyso.models import hub
from whyso.models.embedded.hardware import Precision, device, native_precision, supports_int8
from whyso.models.embedded.int8 import CompactEmbedding, quantize
from whyso.models.embedded.weight_cache import WeightCache
from whyso.models.entailment.score_cache import Pair, Scores

_DEBERTA = "deberta-v2"
_MOST_TOKENS = 512
_MOST_VECTORS = 20_000


def _load(kind: Any, source: str, dtype: str) -> tuple[Any, Any]:
    with hub.pretrained(source) as files:
        tokenizer = AutoTokenizer.from_pretrained(**files)
        model = kind.from_pretrained(**files, dtype=dtype)
    return model.to(device()), tokenizer


class Classifier:
    """An NLI network that gives each pair's probabilities of entailment and contradiction.

    For a model with two labels, the second is always 0.
    """

    def __init__(self, source: str, precision: Precision | None) -> None:
        if precision == "int8" and not supports_int8():
            raise ModelError("This machine cannot run the entailment model in int8. Leave the precision unset.")
        # In its own type the checkpoint is only mapped into memory, so weights that the cache has are never read.
        self._model, self._tokenizer = _load(AutoModelForSequenceClassification, source, "auto")
        labels = {str(label).lower(): index for index, label in self._model.config.id2label.items()}
        self._entails = [index for label, index in labels.items() if label.startswith("entail")]
        self._contradicts = [index for label, index in labels.items() if label.startswith("contradict")]
        if not self._entails:
            raise ModelError(
                f'{source} has the labels {", ".join(labels)}, and none is "entailment". '
                "Name an NLI model, or set id2label in its config.json."
            )
        # Other architectures are not known to keep their judgements in int8.
        if precision == "int8" or (not precision and self._model.config.model_type == _DEBERTA and supports_int8()):
            activations = getattr(torch, native_precision())
            self._model.set_input_embeddings(CompactEmbedding(self._model.get_input_embeddings().weight, activations))
            quantize(self._model, activations, WeightCache(source).rounded)
        else:
            self._model.to(getattr(torch, precision or native_precision()))
        self._most_tokens = min(_MOST_TOKENS, self._tokenizer.model_max_length)

    @torch.inference_mode()
    def __call__(self, pairs: list[Pair]) -> list[Scores]:
        first, second = map(list, zip(*pairs, strict=True))
        # Text that spells a separator stays text.
        batch = self._tokenizer(first, second, padding=True, split_special_tokens=True, return_tensors="pt")
        if (length := batch["input_ids"].shape[1]) > self._most_tokens:
            # What a cut would drop could be a "not" or an "except".
            raise LimitError(
                f"Two sentences have {length} tokens, and the entailment model reads {self._most_tokens}. "
                "Shorten the text, or name a hosted model."
            )
        with _near_positions_only(self._model, length):
            rows = self._model(**batch.to(self._model.device)).logits.float().softmax(-1)
        return [(row[self._entails].sum().item(), row[self._contradicts].sum().item()) for row in rows.cpu()]


@contextmanager
def _near_positions_only(model: Any, length: int) -> Iterator[None]:
    """Speed DeBERTa up by trimming its table of relative positions to the rows that `length` tokens can reach.

    It projects and copies the whole table in every layer, and leaving out the other rows changes no result.
    """
    encoder: Any = getattr(model.base_model, "encoder", None)
    buckets = getattr(encoder, "position_buckets", 0)
    if model.config.model_type != _DEBERTA or length >= buckets:
        yield
        return
    table = encoder.rel_embeddings

    def resize(embeddings: torch.nn.Embedding) -> None:
        encoder.rel_embeddings = embeddings
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = embeddings.num_embeddings // 2

    resize(torch.nn.Embedding.from_pretrained(table.weight[buckets - length : buckets + length]))  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        resize(table)


class Similarity:
    """An embedding network that gives the cosine of each pair's mean token vectors."""

    def __init__(self, source: str) -> None:
        self._model, self._tokenizer = _load(AutoModel, source, "float32")
        self._vectors: dict[str, torch.Tensor] = {}

    @torch.inference_mode()
    def __call__(self, pairs: list[Pair]) -> list[Scores]:
        vectors = self._vectors
        if len(vectors) > _MOST_VECTORS:
            vectors.clear()
        if new := sorted({sentence for pair in pairs for sentence in pair} - vectors.keys()):
            batch = self._tokenizer(new, padding=True, truncation=True, return_tensors="pt").to(self._model.device)
            sums = (self._model(**batch).last_hidden_state * batch["attention_mask"].unsqueeze(-1)).sum(1)
            vectors.update(zip(new, torch.nn.functional.normalize(sums).cpu(), strict=True))
        return [(float(vectors[first] @ vectors[second]),) for first, second in pairs]
