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
    return [each for found in _SECRET_IN_ADDRESS.findall(address) for each in (found, unquote(found))]


def secrets_by_name(values: Iterable[tuple[str, object]]) -> list[str]:
    """Among headers or environment variables. `Bearer` is no part of a key."""
    return [
        value.removeprefix("Bearer ") for name, value in values if isinstance(value, str) and _SECRET_NAME.search(name)
    ]


def masked(text: str, secrets: Iterable[str]) -> str:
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
    """The HTTP clients log each request's address, in a program that logs at the level INFO or below."""
    if secrets:
        _LOG_MASK.secrets = _LOG_MASK.secrets.union(secrets)
        for name in _HTTP_LOGGERS:
            logging.getLogger(name).addFilter(_LOG_MASK)


def masked_line(message: str, secrets: Iterable[str] = ()) -> str:
    """An error's text, without these secrets or the environment's."""
    message = masked(_USER_AND_PASSWORD.sub("", message), [*secrets, *secrets_by_name(os.environ.items())])
    return " ".join(message.split())[:500]
