"""A failed call as text for the model: what was wrong, and what to send instead."""

import json
import logging
import os
from collections.abc import Sequence
from functools import lru_cache

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from whyso.errors import ModelError, ParseError, WhysoError
from whyso.tools.bounds import Page
from whyso.tools.calls import Call

_MOST_PROBLEMS = 3
_log = logging.getLogger("whyso")


def describe_arguments(call: type[Call], error: ValidationError | None) -> str:
    problems = [_problem(each) for each in error.errors()[:_MOST_PROBLEMS]] if error else [_NOT_AN_OBJECT]
    takes = ", ".join(
        name if field.is_required() else f"{name} (optional)" for name, field in call.model_fields.items()
    )
    return f"{' '.join(problems)}\n{call.name} takes {takes}. For example: {json.dumps(call.example)}"


_NOT_AN_OBJECT = "The arguments are not one JSON object."


def _problem(details: ErrorDetails) -> str:
    if not details["loc"]:
        return _NOT_AN_OBJECT
    name = f"{details['loc'][0]!r:.40}" if len(details["loc"]) == 1 else f"An item of {details['loc'][0]!r}"
    match details["type"]:
        case "missing":
            return f"{name} is missing."
        case "extra_forbidden":
            return f"There is no argument {name}."
        case "value_error":
            return f"{name} {details['ctx']['error']}."
    return f"{name} {details['msg'].removeprefix('Input ')}."


def describe_error(error: WhysoError, kb_paths: Sequence[str], max_tokens: int) -> str:
    page = Page(max_tokens)
    first, *rest = without_folders(_message(error), kb_paths).split("\n")
    page.add(f"ERROR. Nothing was checked. {first}", page.room // 2)
    page.extend(f"> {line.strip()}" for line in rest if line.strip(" ^"))
    return str(page)


def _message(error: WhysoError) -> str:
    if isinstance(error, ModelError):
        _log.error("A tool call needed a model: %s", error)
    if isinstance(error, ParseError) and error.source == "query":
        return f"At character {error.column}: {error.problem}"
    return str(error)


def without_folders(text: str, kb_paths: Sequence[str]) -> str:
    """Where the host keeps its files is no business of the model's."""
    for folder in _folders(tuple(kb_paths)):
        text = text.replace(folder, "")
    return text


@lru_cache(maxsize=64)
def _folders(kb_paths: tuple[str, ...]) -> list[str]:
    parents = {os.path.dirname(path.rstrip(os.sep)) for path in kb_paths}  # noqa: PTH120 (as the host spelt it)
    return sorted((parent + os.sep for parent in parents if parent.strip(f".{os.sep}")), key=len, reverse=True)
