"""How one request is put to a chat model, whichever provider stands behind it."""

import re
from collections.abc import Set
from random import Random
from typing import Any

from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration
from langchain_openai import ChatOpenAI

from whyso.models.sampling import Request, Sample
from whyso.prompts.loader import load_prompt

_LENGTH_CAPS = frozenset({"max_tokens", "max_completion_tokens"})
_OPTIONAL_PARAMETERS = _LENGTH_CAPS | {"temperature", "seed", "n"}
_REFUSAL = re.compile(r"unsupported|not support|unknown|unrecogni[sz]ed|not permitted|not allowed|\bboth\b", re.I)
# Hidden reasoning counts against the length cap, and would leave nothing for the answer.
REASONING_TOKENS = 4096

_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "num_predict")
_FINISH_FIELDS = ("normalized_finish_reason", "finish_reason", "done_reason", "stop_reason")
_UNFINISHED = ("length", "max_tokens", "model_length", "content_filter", "error")
_OPENAI_HOSTS = (".openai.com", ".azure.com")


def configure(model: BaseChatModel, request: Request, index: int, n: int, refused: Set[str]) -> BaseChatModel:
    """Return a copy of the model with the request's temperature, seed and length cap, for `n` samples from `index` on.

    Parameters that the server has `refused` are left out. The user's own model is not changed.
    """
    fields = type(model).model_fields
    cap = _length_cap(model, request)
    seed = None if request.seed is None else Random(f"{request.seed}/{index}").getrandbits(31)
    optional = {"temperature": request.temperature, "seed": seed, "n": n if n > 1 else None}
    settings: dict[str, Any] = {name: value for name, value in optional.items() if name in fields and value is not None}
    settings |= {name: None for name in optional if name in fields and name in refused}
    settings |= {name: cap for name in _LENGTH_FIELDS if name in fields}
    if isinstance(model, ChatOpenAI):
        if model.use_responses_api:
            settings["seed"] = settings["n"] = None
        elif "max_completion_tokens" in refused:
            settings |= {"max_tokens": None, "extra_body": {**(model.extra_body or {}), "max_tokens": cap}}
        elif not (model.root_client.base_url.host.endswith(_OPENAI_HOSTS) or "max_tokens" in refused):
            # LangChain sends max_completion_tokens, which Ollama ignores. OpenAI refuses the older name.
            settings["extra_body"] = {**(model.extra_body or {}), "max_tokens": cap}
    if model.cache or get_llm_cache():
        # A cache would answer every sample of a prompt alike.
        settings["cache"] = False
    return model.model_copy(update=settings) if settings else model


def refused_parameter(error: Exception, refused: Set[str]) -> str | None:
    """Return the optional parameter that the server's error rejects, or None.

    One of the two length caps always stays.
    """
    named = [str(getattr(error, "param", None))]
    # Only OpenAI fills in `param`. Other servers name it in their own words.
    if getattr(error, "status_code", None) in (400, 422) and _REFUSAL.search(words := str(getattr(error, "body", ""))):
        named += re.findall(r"(?<![\w\\])\w+", words)
    optional = _OPTIONAL_PARAMETERS - refused - (_LENGTH_CAPS if _LENGTH_CAPS & refused else set())
    return next((name for name in named if name in optional), None)


def _length_cap(model: BaseChatModel, request: Request) -> int:
    """Return the token limit to send: the request's, with room for the prefill and any hidden reasoning."""
    # A token is rarely shorter than two characters, so this leaves room to repeat the prefill.
    cap = request.max_tokens + len(request.prefill) // 2
    if (model.profile or {}).get("reasoning_output"):
        cap += REASONING_TOKENS
    return max(cap, *(getattr(model, name, None) or 0 for name in _LENGTH_FIELDS))


def chat_messages(request: Request) -> list[BaseMessage]:
    """Convert a request to LangChain messages. A prefill becomes an instruction to start with that text."""
    messages = list(request.messages)
    if request.prefill:
        last = messages.pop()[1] if messages[-1][0] == "user" else ""
        messages += load_prompt("prefill").render(message=last, start=request.prefill)
    return convert_to_messages(messages)


def read_sample(generation: ChatGeneration, request: Request) -> Sample:
    """Convert a generation to a `Sample`: drop an echoed prefill, apply the stop strings, and note a cut-off."""
    # JSON can hold half a surrogate pair, which no later prompt or file can.
    written = _after_prefill(generation.message.text.encode(errors="replace").decode(), request.prefill)
    # Stop strings are not sent, because some models refuse them.
    text = request.before_stop(written)
    metadata = {**generation.message.response_metadata, **(generation.generation_info or {})}
    unfinished = any(str(metadata.get(name)).lower() in _UNFINISHED for name in _FINISH_FIELDS)
    return Sample(text, cut_off=unfinished and text == written)


def _after_prefill(text: str, prefill: str) -> str:
    """Return the text that follows the prefill. A model may repeat all of it, its last line, or none of it."""
    if not prefill.strip():
        return text.lstrip()
    last_line = re.escape(prefill.strip().splitlines()[-1].strip())
    if echo := re.search(rf"^\s*{last_line}", text, re.MULTILINE):
        text = text[echo.end() :]
    return text.lstrip() if prefill[-1].isspace() else text
