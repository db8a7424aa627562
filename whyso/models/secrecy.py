"""Keeps keys out of the text that comes back from a server or a library."""

import logging
import os
import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|AUTH", re.IGNORECASE)
# Servers that need no key are given a placeholder such as "none", which is also an ordinary word.
_SHORTEST_SECRET = 8
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/\s]*@")
# A password, a value in the query, or a part of the path that is too long for a word.
_SECRET_IN_ADDRESS = re.compile(r"(?<=:)[^/:@]+(?=@)|(?<==)[^&/]+|(?<=/)(?=[\w-]*\d)[\w-]{16,}(?=[/?]|$)")
_HTTP_LOGGERS = ("httpx", "httpx2", "openai._base_client")


def secrets_in_address(address: str) -> list[str]:
    """Return the parts of a URL that may be secrets, both as written and percent-decoded."""
    return [each for found in _SECRET_IN_ADDRESS.findall(address) for each in (found, unquote(found))]


def secrets_by_name(values: Iterable[tuple[str, object]]) -> list[str]:
    """Return the values of those headers or environment variables whose names suggest a secret, without `Bearer`."""
    return [
        value.removeprefix("Bearer ") for name, value in values if isinstance(value, str) and _SECRET_NAME.search(name)
    ]


def masked(text: str, secrets: Iterable[str]) -> str:
    """Replace each secret in the text with `***`. Very short ones are placeholders, and stay."""
    for secret in sorted(map(str.strip, secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


class _LogMask(logging.Filter):
    secrets: frozenset[str] = frozenset()

    def filter(self, record: logging.LogRecord) -> bool:
        if (clean := masked(message := record.getMessage(), self.secrets)) != message:
            record.msg, record.args = clean, ()
        return True


_LOG_MASK = _LogMask()


def mask_in_logs(secrets: Collection[str]) -> None:
    """Mask these secrets in the HTTP clients' logs from now on. The clients log each request's address."""
    if secrets:
        _LOG_MASK.secrets = _LOG_MASK.secrets.union(secrets)
        for name in _HTTP_LOGGERS:
            logging.getLogger(name).addFilter(_LOG_MASK)


def masked_line(message: str, secrets: Iterable[str] = ()) -> str:
    """Shorten an error message to one line, with these secrets and the environment's masked."""
    message = masked(_USER_AND_PASSWORD.sub("", message), [*secrets, *secrets_by_name(os.environ.items())])
    return " ".join(message.split())[:500]
