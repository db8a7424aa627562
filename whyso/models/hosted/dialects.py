"""How one request is put to a chat model, whichever provider stands behind it."""

import json
import re
from collections.abc import Set
from copy import deepcopy
from random import Random
from typing import Any

from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI

from whyso.models.hosted.failures import status_of
from whyso.models.replies import without_reasoning
from whyso.models.sampling import Request, Sample
from whyso.prompts.loader import load_prompt

# Hidden reasoning counts against the length cap, and would leave nothing for the answer.
REASONING_TOKENS = 4096
# No pattern holds a hosted model, so it may add a remark to a one-word answer, and a reply that is cut off is not read.
# OpenAI's Responses API also refuses a cap below 16.
_ONE_WORD_TOKENS, ONE_WORD_CAP = 16, 256

_LENGTH_CAPS = frozenset({"max_tokens", "max_completion_tokens"})
_SAMPLING_PARAMETERS = frozenset({"temperature", "seed", "n"})
SCHEMA = "response_format"
# What the providers' errors call a schema that they do not take.
_SCHEMA_WORDS = re.compile(r"response_format|schema|output_config|text\.format|json mode|structured output", re.I)
_UNSUPPORTED = re.compile(r"unsupported|not support|unknown|unrecogni[sz]ed|not permitted|not allowed|\bboth\b", re.I)
_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "num_predict")
_OPENAI_HOSTS = (".openai.com", ".azure.com")

# The provider's own word comes second, for the packages that do not normalise it.
_FINISH_FIELDS = ("normalized_finish_reason", "finish_reason", "done_reason", "stop_reason", "stopReason")
# Any other reason, such as vLLM's `abort` or one that is new, means that the reply is not whole.
_FINISHED = {"stop", "tool_call", "tool_calls", "tool_use", "end_turn", "stop_sequence", "eos", "eos_token", "complete"}


def with_timeout(model: BaseChatModel, seconds: float) -> BaseChatModel:
    """Return the model, or a copy with this timeout if it has none and takes none with each call."""
    fields = type(model).model_fields
    if "client_kwargs" in fields and "timeout" not in (own := vars(model)["client_kwargs"] or {}):
        # Ollama builds its client in a validator, which a plain copy would not run again.
        given = {name: getattr(model, name) for name in model.model_fields_set}
        return type(model).model_validate(given | {"client_kwargs": {**own, "timeout": seconds}})
    if "timeout" in fields and vars(model)["timeout"] is None:
        return model.model_copy(update={"timeout": seconds})
    return model


def call_options(model: BaseChatModel, timeout: float, remaining: float) -> dict[str, Any]:
    """Return the arguments that make one call end within the model's own timeout, or else within `timeout`."""
    fields = type(model).model_fields
    if "client_kwargs" in fields:
        # Ollama streams unless told not to, and a timeout then bounds only the wait for each token.
        return {"stream": False}
    if isinstance(model, BaseChatOpenAI) or "anthropic_api_url" in fields:
        own = getattr(model, "request_timeout", None) or getattr(model, "default_request_timeout", None)
        return {"timeout": min(own if isinstance(own, float) else timeout, remaining)}
    return {}


def configure(
    model: BaseChatModel, request: Request, index: int, n: int, refused: Set[str], *, reasons: bool = False
) -> BaseChatModel:
    """Return a copy of the model with the request's temperature, seed and length cap, for `n` samples from `index` on.

    Parameters that the server has `refused` are left out, and a model that `reasons` gets room to. The user's own
    model is not changed.
    """
    fields = type(model).model_fields
    if (model.profile or {}).get("temperature") is False:
        refused = {*refused, "temperature"}
    cap = _length_cap(model, request, reasons)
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
    if _takes_the_schema_as_is(model) and enforces_schema(model, request, refused):
        body = settings.get("extra_body") or vars(model)["extra_body"] or {}
        settings["extra_body"] = {**body, **_response_format(request)}
    if model.cache or get_llm_cache():
        # A cache would answer every sample of a prompt alike.
        settings["cache"] = False
    if not settings:
        # Such a model may keep state of its own, as a fake that replies in turn does, and a copy would lose it.
        return model
    # A stream would merge the samples of one request. A `stream` argument will not do, as Gemini rejects it.
    settings |= {"disable_streaming": True} | ({"streaming": False} if "streaming" in fields else {})
    return model.model_copy(update=settings)


def enforces_schema(model: BaseChatModel, request: Request, refused: Set[str]) -> bool:
    """Tell whether the provider is to hold the reply to the request's schema.

    LangChain's profile says which models can. Servers that run any model have no profile, and are simply tried.
    """
    runs_any_model = isinstance(model, BaseChatOpenAI) or "client_kwargs" in type(model).model_fields
    can = (model.profile or {}).get("structured_output", runs_any_model)
    return bool(request.schema and can and SCHEMA not in refused)


def schema_options(model: BaseChatModel, request: Request, refused: Set[str]) -> dict[str, Any]:
    """Return the argument by which LangChain's packages ask their provider for structured output."""
    is_needed = enforces_schema(model, request, refused) and not _takes_the_schema_as_is(model)
    return _response_format(request) if is_needed else {}


def _takes_the_schema_as_is(model: BaseChatModel) -> bool:
    # Given the argument, the Chat Completions client parses the reply itself, and loses one that is cut off.
    return isinstance(model, BaseChatOpenAI) and not model.use_responses_api


def _response_format(request: Request) -> dict[str, Any]:
    schema = {"name": "reply", "schema": deepcopy(request.schema), "strict": True}
    return {SCHEMA: {"type": "json_schema", "json_schema": schema}}


def refused_parameter(error: Exception, refused: Set[str]) -> str | None:
    """Return the optional parameter that a rejected request's error names, or None.

    Servers word a refusal in many ways, so naming a sampling parameter is enough. A length cap is also named when it is
    only too large, so it must be called unsupported, and one of the two always stays.
    """
    # A client raises TypeError for an argument that its API lacks, such as the Responses API's seed.
    if status_of(error) not in (400, 422) and not isinstance(error, TypeError):
        return None
    # Only OpenAI fills in `param`.
    param, words = getattr(error, "param", None), str(getattr(error, "body", None) or error)
    if SCHEMA not in refused and _SCHEMA_WORDS.search(words):
        return SCHEMA
    optional = _SAMPLING_PARAMETERS - refused
    if not _LENGTH_CAPS & refused and (param in _LENGTH_CAPS or _UNSUPPORTED.search(words)):
        optional |= _LENGTH_CAPS
    return next((name for name in [param, *re.findall(r"(?<![\w\\])\w+", words)] if name in optional), None)


def _length_cap(model: BaseChatModel, request: Request, reasons: bool) -> int:
    """Return the token limit to send: the request's, with room for the prefill and any hidden reasoning."""
    cap = request.max_tokens if request.max_tokens > _ONE_WORD_TOKENS else ONE_WORD_CAP
    # A token is rarely shorter than two characters, so this leaves room to repeat the prefill.
    cap += len(request.prefill) // 2
    thinking = getattr(model, "thinking", None)
    # Anthropic refuses a cap that is not above the thinking budget.
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else getattr(model, "thinking_budget", None)
    cap += max(budget or 0, REASONING_TOKENS if reasons else 0)
    # ChatAnthropic fills in the most that the model can write, which is no choice of the user's.
    most = (model.profile or {}).get("max_output_tokens")
    own = [value for name in _LENGTH_FIELDS if (value := getattr(model, name, None)) and value != most]
    return max([min(cap, most or cap), *own])


def chat_messages(request: Request, *, is_schema_enforced: bool = False) -> list[BaseMessage]:
    """Convert a request to LangChain messages. A prefill, or a schema that nothing enforces, becomes an instruction."""
    messages = list(request.messages)

    def instruct(prompt: str, **values: str) -> None:
        last = messages.pop()[1] if messages[-1][0] == "user" else ""
        messages.extend(load_prompt(prompt).render(message=last, **values))

    if request.schema and not is_schema_enforced:
        instruct("json_reply", schema=json.dumps(request.schema))
    if request.prefill:
        instruct("prefill", start=request.prefill)
    return convert_to_messages(messages)


def read_sample(message: BaseMessage, request: Request) -> Sample:
    """Convert a message to a `Sample`: drop an echoed prefill, apply the stop strings, and note a cut-off."""
    # JSON can hold half a surrogate pair, which no later prompt or file can.
    written = _after_prefill(message.text.encode(errors="replace").decode(), request.prefill)
    # Stop strings are not sent, because some models refuse them.
    text = request.before_stop(written)
    return Sample(text, cut_off=is_cut_off(message) and text == written)


def _finish_reason(message: BaseMessage) -> str:
    """Return why the model stopped. A server that does not say is taken to have finished."""
    normalised, *own = (message.response_metadata.get(name) for name in _FINISH_FIELDS)
    reasons = own if normalised == "other" and any(own) else [normalised, *own]
    return str(next(filter(None, reasons), "stop")).lower()


def is_cut_off(message: BaseMessage) -> bool:
    """Tell whether anything but the model itself ended the message."""
    return _finish_reason(message) not in _FINISHED


def refusal_in(message: BaseMessage) -> str | None:
    """Return the words or the reason with which the model or its provider's filter refused, or None."""
    metadata = message.response_metadata
    # Gemini gives no candidate, and so no finish reason, for a prompt that it blocks.
    blocked = (metadata.get("prompt_feedback") or {}).get("block_reason")
    words = [block["refusal"] for block in message.content_blocks if block["type"] == "refusal"]
    if not (blocked or words or _finish_reason(message) in ("refusal", "content_filter")):
        return None
    # The Responses API keeps its reason apart.
    reason = (metadata.get("incomplete_details") or {}).get("reason") or metadata.get("finish_reason")
    return str(" ".join(words) or getattr(blocked, "name", blocked) or reason or "no reason given")


def ran_out_while_reasoning(message: BaseMessage) -> bool:
    """Tell whether the length cap ended a message whose tokens went on reasoning, shown or hidden."""
    if _finish_reason(message) not in ("length", "max_tokens"):
        return False
    answer = without_reasoning(message.text)
    usage = message.usage_metadata if isinstance(message, AIMessage) else None
    # Ollama does not count reasoning apart, but no text has more tokens than bytes.
    is_hidden = usage is not None and bool(
        usage.get("output_token_details", {}).get("reasoning")
        or usage["output_tokens"] > len(answer.encode(errors="replace"))
    )
    return is_hidden or answer != message.text or not answer.strip()


def _after_prefill(text: str, prefill: str) -> str:
    """Return the text that follows the prefill. A model may repeat all of it, its last line, or none of it."""
    if not prefill.strip():
        return text.lstrip()
    last_line = re.escape(prefill.strip().splitlines()[-1].strip())
    if echo := re.search(rf"^\s*{last_line}", text, re.MULTILINE):
        text = text[echo.end() :]
    return text.lstrip() if prefill[-1].isspace() else text
