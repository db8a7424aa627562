"""A loaded model: turns requests into rows of the batch."""

import re
from functools import lru_cache, partial
from threading import Lock
from typing import cast

from jinja2 import TemplateError
from llguidance import LLTokenizer
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from whyso.errors import LimitError, ModelError
from whyso.models.embedded.batching import Batcher
from whyso.models.embedded.network import Network
from whyso.models.embedded.rows import Row, compile_grammar, grammar_of
from whyso.models.sampling import Request


class Engine:
    """A loaded model with its tokenizer and batcher."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, capacity: int) -> None:
        config = model.config
        window = getattr(config, "sliding_window", None) or capacity
        self._longest_row = min(capacity, window, config.max_position_embeddings)
        self._tokenizer = tokenizer
        # A date in the prompt would change seeded answers from one day to the next.
        self._template = re.sub(r"strftime_now\([^)]*\)", '""', tokenizer.get_chat_template())
        # Fast tokenizers fail when two threads use them at once.
        self._tokenizer_lock = Lock()
        ends = model.generation_config.eos_token_id or tokenizer.eos_token_id
        # llguidance's own `from_tokenizer` first copies the tokenizer, which doubles the time.
        backend = tokenizer.backend_tokenizer
        backend.no_padding()
        backend.no_truncation()
        self._token_table = LLTokenizer(backend.to_str(), n_vocab=config.vocab_size, eos_token=ends)
        self._matcher = lru_cache(maxsize=32)(partial(compile_grammar, token_table=self._token_table))
        self.batcher = Batcher(Network(model, capacity))

    def encode(self, request: Request) -> list[int]:
        """Return the tokens of the request's messages and prefill, in the model's chat template."""
        prefill = [("assistant", request.prefill)] if request.prefill else []
        chat = [{"role": role, "content": text} for role, text in [*request.messages, *prefill]]
        try:
            with self._tokenizer_lock:
                encoded = self._tokenizer.apply_chat_template(
                    chat,
                    add_generation_prompt=not prefill,
                    continue_final_message=bool(prefill),
                    sanitize_control_tokens=True,
                    return_dict=False,
                    enable_thinking=False,
                    chat_template=self._template,
                )
        except TemplateError as error:
            raise ModelError(f"The chat template refused the prompt: {error}. Choose another model.") from error
        return cast(list[int], encoded)

    def rows(self, request: Request) -> list[Row]:
        """Return a row for each of the request's samples. Raises `LimitError` if prompt and answer cannot fit."""
        prompt = self.encode(request)
        if len(prompt) + request.max_tokens > self._longest_row:
            raise LimitError(
                f"A prompt of {len(prompt)} tokens and an answer of {request.max_tokens} exceed the embedded "
                f"model's limit of {self._longest_row}. Shorten the text, or name a hosted model."
            )
        matcher = self._matcher(grammar) if (grammar := grammar_of(request)) else None
        return [Row(request, index, prompt, self._token_table, matcher) for index in range(request.n)]
