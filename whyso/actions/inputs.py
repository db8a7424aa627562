"""A call's `args`, `context` and `history` as record data. Only what the tool's rules read is converted."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from whyso.actions.rules import ToolRules
from whyso.errors import WhysoError
from whyso.kb.tables.nested import to_data
from whyso.logic.formulas import NO, YES
from whyso.logic.lookalikes import look_alike
from whyso.logic.names import canonical


@dataclass(frozen=True)
class PastCall:
    """An earlier call of the conversation. Unlike a dict, it is converted once, however many checks read it.

    `ok` is False if the call was blocked or the tool reported failure, and None if nobody knows how it ended.
    """

    name: str
    args: Any
    result: Any = None
    ok: bool | None = None

    @cached_property
    def data_without_result(self) -> dict[str, Any]:
        if not isinstance(self.ok, bool | None):
            raise WhysoError(f"`ok` in the history must be True, False or None, not {self.ok!r:.40}")
        ok = None if self.ok is None else YES if self.ok else NO
        return {"name": to_data(self.name), "args": to_data(_from_json(self.args)), "ok": ok}

    @cached_property
    def data(self) -> dict[str, Any]:
        result = None
        # A result that is no data is a missing value. It must not block every later call.
        with suppress(WhysoError):
            result = to_data(_from_json(self.result))
        return self.data_without_result | {"result": result}


History: TypeAlias = Iterable[PastCall | Mapping[str, Any]]


def _from_json(value: Any) -> Any:
    """Read text that is a JSON object or list, which is how most tools return a record."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_float=Decimal)
    return value


def read_inputs(rules: Collection[ToolRules], args: Any, context: Any, history: History | None) -> dict[str, Any]:
    """Convert what any of these rules read. Raises `WhysoError` if the call is malformed."""
    inputs = {"args": to_data(args, "args")}
    if type(inputs["args"]) is not dict:
        raise WhysoError(f"a call's arguments must be a mapping of names to values, not {type(args).__name__}")
    if context is not None and (named := [each.context_fields for each in rules if "context" in each.inputs]):
        inputs["context"] = to_data(context if None in named else _fields_of(context, frozenset().union(*named)))  # type: ignore[arg-type]
    if history is not None and any("history" in each.inputs for each in rules):
        calls = [each if type(each) is PastCall else _past_call(each) for each in history]
        with_results = any(each.reads_results for each in rules)
        inputs["history"] = [each.data if with_results else each.data_without_result for each in calls]
    return inputs


def _past_call(entry: Any) -> PastCall:
    if not isinstance(entry, Mapping):
        raise WhysoError(f"each call in the history must have name, args, result and ok, and not be {entry!r:.40}")
    return PastCall(entry.get("name"), entry.get("args"), entry.get("result"), entry.get("ok"))  # type: ignore[arg-type]


def _fields_of(context: Any, names: frozenset[str]) -> dict[str, Any]:
    """The fields that rules name. The rest of a host's context may hold connections and secrets."""
    if isinstance(context, Mapping):
        return {key: value for key, value in context.items() if isinstance(key, str) and _may_be_named(key, names)}
    keys = {key for key in (*names, *getattr(context, "__dict__", ())) if _may_be_named(key, names)}
    # A method is no field: the text "Ann" has no `context.title`.
    return {
        key: value for key in sorted(keys) if hasattr(context, key) and not callable(value := getattr(context, key))
    }


@lru_cache(maxsize=4096)
def _may_be_named(key: str, names: frozenset[str]) -> bool:
    return any(canonical(key, 1) == canonical(name, 1) or look_alike(key, name) for name in names)
