"""An NLI model loaded by transformers."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from rapidfuzz import fuzz, process
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from whyso.deadline import Deadline
from whyso.models.embedded.loading import native_precision
from whyso.prover.entailment import Judgement

_BATCH = 16


class NliModel:
    def __init__(self, source: str) -> None:
        self.name = source
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def judge(self, pairs: Sequence[tuple[str, str]], deadline: Deadline) -> list[Judgement]:
        with deadline.paused(), self._lock:
            if self._loaded is None:
                model = AutoModelForSequenceClassification.from_pretrained(self.name, dtype=native_precision())
                self._loaded = model, AutoTokenizer.from_pretrained(self.name)
        model, tokenizer = self._loaded
        labels = {label.lower(): index for index, label in model.config.id2label.items()}
        judgements = []
        for start in range(0, len(pairs), _BATCH):
            deadline.check()
            first, second = zip(*pairs[start : start + _BATCH], strict=True)
            with self._lock, torch.inference_mode():
                batch = tokenizer(list(first), list(second), padding=True, truncation=True, return_tensors="pt")
                rows = model(**batch).logits.float().softmax(-1).tolist()
            judgements += [Judgement(row[labels["entailment"]], row[labels["contradiction"]]) for row in rows]
        return judgements

    def nearest(self, sentence: str, candidates: Sequence[str], most: int, deadline: Deadline) -> list[int]:
        return [index for *_, index in process.extract(sentence, candidates, scorer=fuzz.token_set_ratio, limit=most)]
