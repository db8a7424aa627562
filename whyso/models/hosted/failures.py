"""A provider's exception as one line that names the remedy and holds no key."""

import os
from collections.abc import Mapping

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from whyso.errors import ModelError
from whyso.models.secrecy import masked_line, secrets_by_name, secrets_in_address

_REMEDIES: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.ModelNotFoundError, "Check the model's name, and that the server has it."),
    (exceptions.ModelRateLimitError, "Wait, check your quota, or lower the sampler's concurrency."),
    (exceptions.ModelTimeoutError, "Use a faster server, or raise the sampler's timeout."),
    (exceptions.ModelConnectionError, "Check that the server is running at that address."),
    (exceptions.ContextOverflowError, "Shorten the text, or choose a model with a longer context."),
    (exceptions.ModelAPIError, "The server is failing. Try again later."),
)


def _address(model: BaseChatModel) -> str:
    """Return the base URL of the model's server, or "" if it shows none."""
    return str(getattr(getattr(model, "root_client", None), "base_url", None) or "")


def secrets_of(model: BaseChatModel) -> list[str]:
    """Return the model's keys, wherever they were put: in a field, a header, the query or the address."""
    secrets = secrets_in_address(_address(model))
    for value in vars(model).values():
        if isinstance(value, SecretStr):
            secrets.append(value.get_secret_value())
        elif isinstance(value, Mapping):
            secrets += secrets_by_name((str(name), each) for name, each in value.items())
    return secrets


def require_sendable(name: str, model: BaseChatModel) -> None:
    """Raise `ModelError` for a key with stray characters, or an address with no scheme.

    The client would report either typo as a server that is down.
    """
    key = getattr(model, "openai_api_key", None)
    text = key.get_secret_value() if isinstance(key, SecretStr) else ""
    if not (text.isascii() and text.isprintable() and text == text.strip()):
        raise ModelError(f"The key for {name} holds a line break, space or curly quote. Set OPENAI_API_KEY without it.")
    if (address := _address(model)) and not address.startswith(("http://", "https://")):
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
    if isinstance(error, exceptions.ModelAuthenticationError | exceptions.ModelPermissionDeniedError):
        # The server's own words are left out, because they often quote a part of the key.
        problem, remedy = "refused the key", "Set a key that may use this model (OPENAI_API_KEY for openai:)."
    else:
        body = getattr(error, "body", None)
        words = body.get("message") or body.get("detail") if isinstance(body, dict) else body
        problem = f"failed: {words or str(error) or type(error).__name__}"
        remedies = (remedy for kind, remedy in _REMEDIES if isinstance(error, kind))
        remedy = next(remedies, "Check the model's settings and the server's address.")
    return ModelError(f"{masked_line(f'{where} {problem}', secrets_of(model)).rstrip('.')}. {remedy}")
