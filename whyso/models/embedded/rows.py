"""One sample in the making: how it picks its next token, and when it ends."""

import math
from random import Random
from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from torch import Tensor

from whyso.errors import WhysoError
from whyso.models.sampling import Request, Sample

# The long tail of a small model is noise. `generate` in transformers cuts it at the same place.
TOP_K = 50


def grammar_of(request: Request) -> str | None:
    """Return the grammar that the request's samples must follow, or None if they are free."""
    if request.pattern:
        return LLMatcher.grammar_from_regex(request.pattern)
    # Free white space would let a small model write blank lines until its tokens run out.
    spacing: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return LLMatcher.grammar_from_json_schema(dict(request.schema), defaults=spacing) if request.schema else None


def compile_grammar(grammar: str, token_table: LLTokenizer) -> LLMatcher:
    """Compile a grammar into a matcher that says which tokens may come next."""
    matcher = LLMatcher(token_table, grammar, log_level=0)
    _check(matcher)
    return matcher


def _check(matcher: LLMatcher) -> None:
    """Raise `WhysoError` if the matcher has failed."""
    if matcher.is_error():
        problem = " ".join(matcher.get_error().split())[:300]
        raise WhysoError(f"The output pattern cannot be enforced ({problem}). Correct or simplify it.")


class Row:
    """One sample that is being written. `sample` is None until it ends."""

    def __init__(
        self,
        request: Request,
        index: int,
        prompt: list[int],
        token_table: LLTokenizer,
        matcher: LLMatcher | None,
    ) -> None:
        self.request, self.prompt = request, prompt
        self.generated: list[int] = []
        self.sample: Sample | None = None
        self._token_table = token_table
        self._matcher = matcher.deep_copy() if matcher else None
        self._random = Random(None if request.seed is None else f"{request.seed}/{index}")

    @property
    def tokens_left(self) -> int:
        return self.request.max_tokens - len(self.generated)

    def advance(self, logits: Tensor) -> list[int]:
        """Draw a token, add those that the pattern then forces, and set `sample` if that ends the row."""
        tokens = [self._draw(logits.float())]
        ended = tokens[0] in self._token_table.eos_tokens
        if self._matcher and not ended:
            self._matcher.consume_token(tokens[0])
            tokens += self._matcher.compute_ff_tokens()[: self.tokens_left - 1]
            self._matcher.consume_tokens(tokens[1:])
            _check(self._matcher)
            ended = self._matcher.is_stopped()
        self.generated += tokens
        written = self._token_table.decode_str(
            [token for token in self.generated if not self._token_table.is_special_token(token)]
        )
        text = self.request.before_stop(written)
        if ended or text != written:
            self.sample = Sample(text)
        elif self.tokens_left == 0:
            self.sample = Sample(text, cut_off=True)
        return tokens

    def _draw(self, logits: Tensor) -> int:
        """Choose the next token among those that the pattern allows: the likeliest, or by top-k sampling."""
        if self._matcher:
            bits = np.frombuffer(self._matcher.compute_bitmask(), dtype=np.uint8)
            allowed = np.unpackbits(bits, count=len(logits), bitorder="little").view(bool)
            logits = torch.where(torch.from_numpy(allowed), logits, -torch.inf)
        if self.request.temperature == 0:
            return int(logits.argmax())
        scores, tokens = (part.tolist() for part in logits.topk(TOP_K))
        weights = [math.exp((score - scores[0]) / self.request.temperature) for score in scores]
        return int(self._random.choices(tokens, weights)[0])
