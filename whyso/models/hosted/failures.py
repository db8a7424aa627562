"""A provider's exception as one line that names the remedy and holds no key."""

import os
import re

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from whyso.errors import ModelError

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")
# Servers that need no key are given a placeholder such as "none", which is also an ordinary word.
_SHORTEST_SECRET = 8
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s]*@")

_REMEDIES: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.ModelNotFoundError, "Check the model's name, and that the server has it."),
    (exceptions.ModelRateLimitError, "Wait, check your quota, or lower the sampler's concurrency."),
    (exceptions.ModelTimeoutError, "Use a faster server, or raise the sampler's timeout."),
    (exceptions.ModelConnectionError, "Check that the server is running at that address."),
    (exceptions.ContextOverflowError, "Shorten the text, or choose a model with a longer context."),
    (exceptions.ModelAPIError, "The server is failing. Try again later."),
)


def setup_failure(name: str, error: Exception) -> ModelError:
    if name.startswith("openai:") and not os.environ.get("OPENAI_API_KEY"):
        return ModelError(
            f"{name} needs a key. Set OPENAI_API_KEY; for a server of your own, set OPENAI_BASE_URL "
            "too, and any text will do as the key."
        )
    return ModelError(_one_line(f"{name} cannot be set up: {error}", secrets=[]))


def call_failure(name: str, model: BaseChatModel, error: Exception) -> ModelError:
    secrets = [value.get_secret_value() for value in vars(model).values() if isinstance(value, SecretStr)]
    address = getattr(getattr(model, "root_client", None), "base_url", None)
    where = f"{name} at {address}" if address else name
    if isinstance(error, exceptions.ModelAuthenticationError | exceptions.ModelPermissionDeniedError):
        # The server's own words are left out, because they often quote a part of the key.
        problem, remedy = "refused the key", "Set a key that may use this model (OPENAI_API_KEY for openai:)."
    else:
        body = getattr(error, "body", None)
        words = body.get("message") or body.get("detail") if isinstance(body, dict) else body
        problem = f"failed: {words or str(error) or type(error).__name__}"
        remedies = (remedy for kind, remedy in _REMEDIES if isinstance(error, kind))
        remedy = next(remedies, "Check the model's settings and the server's address.")
    return ModelError(f"{_one_line(f'{where} {problem}', secrets).rstrip('.')}. {remedy}")


def _one_line(text: str, secrets: list[str]) -> str:
    for secret in [*secrets, *(value for name, value in os.environ.items() if _SECRET_NAME.search(name))]:
        if len(secret.strip()) >= _SHORTEST_SECRET:
            text = text.replace(secret.strip(), "***")
    return " ".join(_URL_PASSWORD.sub("", text).split())[:500]
