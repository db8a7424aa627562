"""What a provider's exception means: whether and when to try again, and one line with the remedy and no key."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from whyso.errors import ModelError
from whyso.models.secrecy import masked_line, secrets_by_name, secrets_in_address


class _OutOfCreditError(exceptions.ModelError):
    """OpenAI reports an empty account as a rate limit, though no wait will mend it."""


_REMEDIES: tuple[tuple[type[Exception], str], ...] = (
    (_OutOfCreditError, "Add credit to the account, or raise its spending limit."),
    (exceptions.ModelNotFoundError, "Check the model's name, and that the server has it."),
    (exceptions.ModelRateLimitError, "Wait, check your quota, or lower the sampler's concurrency."),
    (exceptions.ModelTimeoutError, "Use a faster server, or raise the sampler's timeout."),
    (exceptions.ModelConnectionError, "Check that the server is running at that address."),
    (exceptions.ContextOverflowError, "Shorten the text, or choose a model with a longer context."),
    (exceptions.ModelAPIError, "The server is failing. Try again later."),
)
_KINDS_BY_STATUS: dict[int, type[exceptions.ModelError]] = {
    401: exceptions.ModelAuthenticationError,
    403: exceptions.ModelPermissionDeniedError,
    404: exceptions.ModelNotFoundError,
    408: exceptions.ModelTimeoutError,
    429: exceptions.ModelRateLimitError,
}


def _detail(error: BaseException | None, name: str) -> Any:
    """Return an attribute of the error, or else of the client's error that it wraps. None if neither has it."""
    while error is not None and getattr(error, name, None) is None:
        error = error.__cause__
    return getattr(error, name, None)


def status_of(error: BaseException) -> int | None:
    """Return the HTTP status behind an error, or None if no response came."""
    status = _detail(error, "status_code") or _detail(error, "code")
    return status if isinstance(status, int) else None


def kind_of(error: BaseException) -> type[exceptions.ModelError]:
    """Return LangChain's class for an error, which says whether it `is_retryable`.

    Most provider packages raise these classes. The rest is for Ollama's errors and Gemini's network errors.
    """
    if "insufficient_quota" in (_detail(error, "code"), _detail(error, "type")):
        return _OutOfCreditError
    status = status_of(error) or 0
    if isinstance(error, exceptions.ModelError) and status != 408:
        return type(error)
    # By name, because a client may be built on httpx or on its fork httpx2.
    bases = {each.__name__ for each in type(error).__mro__}
    if bases & {"TimeoutException", "TimeoutError"}:
        return exceptions.ModelTimeoutError
    if bases & {"NetworkError", "RemoteProtocolError", "ConnectionError"}:
        return exceptions.ModelConnectionError
    return exceptions.ModelAPIError if status >= 500 else _KINDS_BY_STATUS.get(status, exceptions.ModelError)


def wait_asked_for(error: BaseException) -> float | None:
    """Return the seconds after which the server asks to be tried again, or None if it does not say."""
    headers = getattr(_detail(error, "response"), "headers", {})
    asked: list[tuple[Any, int]] = [(headers.get("retry-after-ms"), 1000), (headers.get("retry-after"), 1)]
    with suppress(LookupError, TypeError, AttributeError):
        # Gemini says it in the body, as in "retryDelay": "3.5s".
        details = _detail(error, "details")["error"]["details"]
        asked += [(each["retryDelay"].removesuffix("s"), 1) for each in details if "retryDelay" in each]
    for text, per_second in asked:
        with suppress(TypeError, ValueError):
            if float(text) >= 0:
                return float(text) / per_second
    return None


def _openai_address(model: BaseChatModel) -> str:
    return str(getattr(getattr(model, "root_client", None), "base_url", None) or "")


def _address(model: BaseChatModel) -> str:
    """Return the base URL of the model's server, or "" if it shows none."""
    own = getattr(model, "anthropic_api_url", None) or getattr(model, "base_url", None)
    return _openai_address(model) or (own if isinstance(own, str) else "")


def _key_variable(model: BaseChatModel) -> str:
    """Return the environment variable that holds the provider's key."""
    return next(iter(model.lc_secrets.values()), "the key")


def secrets_of(model: BaseChatModel) -> list[str]:
    """Return the model's keys, wherever they were put: in a field, a header, the query or the address."""

    def secrets_in(value: object) -> Iterator[str]:
        if isinstance(value, SecretStr):
            yield value.get_secret_value()
        elif isinstance(value, Mapping):
            yield from secrets_by_name((str(name), each) for name, each in value.items())
            for each in value.values():
                yield from secrets_in(each)

    return [
        *secrets_in_address(_address(model)),
        *(each for value in vars(model).values() for each in secrets_in(value)),
    ]


def require_sendable(name: str, model: BaseChatModel) -> None:
    """Raise `ModelError` for a key with stray characters, or an address with no scheme.

    The client would report either typo as a server that is down.
    """
    for field, variable in model.lc_secrets.items():
        key = getattr(model, field, None)
        text = key.get_secret_value() if isinstance(key, SecretStr) else ""
        if not (text.isascii() and text.isprintable() and text == text.strip()):
            raise ModelError(f"The key for {name} holds a line break, space or curly quote. Set {variable} without it.")
    if (address := _openai_address(model)) and not address.startswith(("http://", "https://")):
        raise ModelError(f"The address for {name} lacks http:// or https://. Set OPENAI_BASE_URL=http://HOST:PORT/v1.")


def setup_failure(name: str, error: Exception) -> ModelError:
    """Word an error from constructing the model as a `ModelError`."""
    if name.startswith("openai:") and not os.environ.get("OPENAI_API_KEY"):
        return ModelError(
            f"{name} needs a key. Set OPENAI_API_KEY; for a server of your own, set OPENAI_BASE_URL "
            "too, and any text will do as the key."
        )
    return ModelError(masked_line(f"{name} cannot be set up: {error}"))


def call_failure(name: str, model: BaseChatModel, error: Exception) -> ModelError:
    """Word an error from a request as a `ModelError` with a remedy and no key."""
    where = f"{name} at {address}" if (address := _address(model).partition("?")[0]) else name
    kind = kind_of(error)
    if issubclass(kind, exceptions.ModelAuthenticationError | exceptions.ModelPermissionDeniedError):
        # The server's own words are left out, because they often quote a part of the key.
        problem, remedy = "refused the key", f"Set {_key_variable(model)} to one that may use this model."
    else:
        body = getattr(error, "body", None)
        words = body.get("message") or body.get("detail") if isinstance(body, dict) else body
        problem = f"failed: {words or str(error) or type(error).__name__}"
        remedies = (remedy for each, remedy in _REMEDIES if issubclass(kind, each))
        remedy = next(remedies, "Check the model's settings and the server's address.")
    return ModelError(f"{masked_line(f'{where} {problem}', secrets_of(model)).rstrip('.')}. {remedy}")
