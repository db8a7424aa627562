"""A failed call as text for the model: what was wrong, and what to send instead."""

import json
import logging
import os
import re
from collections.abc import Sequence
from pathlib import PurePath

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from whyso.errors import DatabaseError, ModelError, ParseError, WhysoError
from whyso.reasoner import Reasoner
from whyso.tools.definitions import Tool
from whyso.tools.page import Page

_MOST_PROBLEMS = 3
_NOT_AN_OBJECT = "The arguments are not one JSON object."
_NOT_YOURS = "Your call is not at fault. Say that you cannot check now."
# An agent has no command line.
_ADVICE_ON_OPTIONS = re.compile(r"[.;] [^.;]*[ (]--[a-z][^.;]*$")
_log = logging.getLogger("whyso")


def describe_arguments(tool: type[Tool], error: ValidationError | None) -> str:
    """Say what is wrong with a call's arguments, and show a valid call. `error` is None if they were not JSON."""
    problems = [_problem(each) for each in error.errors()[:_MOST_PROBLEMS]] if error else [_NOT_AN_OBJECT]
    takes = ", ".join(
        name if field.is_required() else f"{name} (optional)" for name, field in tool.model_fields.items()
    )
    return f"{' '.join(problems)}\n{tool.name} takes {takes}. For example: {json.dumps(tool.example)}"


def _problem(details: ErrorDetails) -> str:
    """Put one of Pydantic's validation errors in a sentence."""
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


def describe_cause(error: WhysoError, reasoner: Reasoner) -> str:
    """Explain an error to the agent, and say so if the KB or a model is at fault.

    An agent that takes the host's fault for its own would go on rewriting a correct call.
    """
    if isinstance(error, DatabaseError):
        _log.error("A tool call needed the database: %s", error)
        return f"The database cannot be read. {_NOT_YOURS}"
    try:
        _ = reasoner.kb
    except WhysoError as broken:
        _log.error("The KB cannot be loaded: %s", broken)
        return f"The knowledge base cannot be loaded. {_NOT_YOURS}\n{broken}"
    if isinstance(error, ModelError):
        _log.error("A tool call needed a model: %s", error)
        return f"A model that this call needs is not available. {_NOT_YOURS}\n{error}"
    if isinstance(error, ParseError):
        where = "`given`" if error.source.startswith("premise") else f"the {error.source}"
        _, _, excerpt = str(error).partition("\n")
        return f"In {where}: {error.problem}\n{excerpt}"
    return _ADVICE_ON_OPTIONS.sub("", str(error))


def describe_error(message: str, max_tokens: int) -> str:
    """Format a failed call's message for the model, within `max_tokens`."""
    page = Page(max_tokens)
    first, *rest = message.split("\n")
    page.add(f"ERROR. Nothing was checked. {first}", page.room // 2)
    page.extend(f"> {line.strip()}" for line in rest if line.strip(" ^"))
    return str(page)


def without_folders(message: str, kb_paths: Sequence[str]) -> str:
    """Remove the KB's folders from a message, so that the model does not learn the host's paths."""
    for path in sorted(map(PurePath, kb_paths), key=lambda path: -len(path.parts)):
        message = message.replace(f"{path}{os.sep}", "").replace(str(path), path.name) if path.name else message
    return message
