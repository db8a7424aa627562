"""Works out, from a tool's input schema, the arguments that the tool will get.

Servers are forgiving: they read "900" as 900, parse JSON inside a string, and match `Amount` to `amount`. The policy
would then have checked one call while the server ran another, so whatever a server might read differently is refused.
"""

import json
from datetime import date, datetime
from typing import Any

from whyso.errors import MissingExtraError, WhysoError
from whyso.logic.names import canonical
from whyso.logic.tokens import plain_value
from whyso.storage import Json

try:
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012
except ImportError as error:
    raise MissingExtraError("The MCP guard", "mcp") from error

_TIME_FORMATS = {"date": date, "date-time": datetime}


def as_received(arguments: Any, schema: Json) -> Json:
    """Return the arguments with the schema's defaults filled in, at any depth.

    Raises:
        WhysoError: They do not fit the schema, or a server could read them as something else.
    """
    reader = _Reader(schema)
    if error := best_match(reader.validator.iter_errors(arguments)):
        raise WhysoError(f"args{error.json_path[1:]} does not fit the tool's schema: {error.message:.300}.")
    filled: Json = reader.read(arguments, [schema], "args")
    return filled


class _Reader:
    def __init__(self, root: Json) -> None:
        # With a registry of its own, the validator never fetches a `$ref` from the network.
        registry: Registry[Any] = Registry()
        self.validator = validators.validator_for(root, Draft202012Validator)(root, registry=registry)
        self._resolver = registry.resolver_with_root(Resource.from_contents(root, DRAFT202012))

    def read(self, value: Any, schemas: list[Any], path: str) -> Any:
        """Return a value that fits all of these schemas, with its defaults."""
        parts = [part for schema in schemas for part in self._parts(schema, value)]
        if isinstance(value, dict):
            return self._read_object(value, parts, path)
        if isinstance(value, list):
            return [
                self.read(item, [_item_schema(part, place) for part in parts], f"{path}[{place}]")
                for place, item in enumerate(value)
            ]
        if isinstance(value, str):
            self._check_text(value, schemas, parts, path)
        elif type(value) is int and any(part.get("type") == "number" for part in parts) and float(value) != value:
            raise WhysoError(f"{path} has more digits than the tool's number can hold.")
        return value

    def _fits(self, value: Any, schema: Any) -> bool:
        return bool(self.validator.evolve(schema=schema).is_valid(value))

    def _parts(self, schema: Any, value: Any) -> list[Json]:
        """Return the schema and each schema within it that also describes this value."""
        if not isinstance(schema, dict):
            return []
        inner = [*schema.get("allOf", ())]
        inner += [each for key in ("anyOf", "oneOf") for each in schema.get(key, ()) if self._fits(value, each)]
        if "if" in schema:
            inner.append(schema.get("then" if self._fits(value, schema["if"]) else "else"))
        if "$ref" in schema:
            inner.append(self._resolver.lookup(schema["$ref"]).contents)
        return [schema, *(part for each in inner for part in self._parts(each, value))]

    def _read_object(self, value: Json, parts: list[Json], path: str) -> Json:
        declared: dict[str, list[Any]] = {}
        for part in parts:
            for name, schema in part.get("properties", {}).items():
                declared.setdefault(name, []).append(schema)
        others = [part["additionalProperties"] for part in parts if "additionalProperties" in part]
        is_open = not declared or any(others) or {} in others or any("patternProperties" in part for part in parts)
        spellings = {canonical(name, 1) for name in declared}
        for name in value:
            if name not in declared and (not is_open or canonical(name, 1) in spellings):
                raise WhysoError(f"{path} has no {name!r:.60}. The tool takes: {', '.join(declared)}.")
        filled = dict(value)
        for name in declared.keys() - value.keys():
            described = [part for schema in declared[name] for part in self._parts(schema, None)]
            if defaults := [part["default"] for part in described if "default" in part]:
                if any(each != defaults[0] for each in defaults):
                    raise WhysoError(f"{path}.{name} has more than one default. Give its value.")
                filled[name] = defaults[0]
        return {
            name: self.read(each, declared.get(name, others), f"{path}.{name}")
            if name in value or isinstance(each, dict | list)
            else each
            for name, each in filled.items()
        }

    def _check_text(self, text: str, schemas: list[Any], parts: list[Json], path: str) -> None:
        for part in parts:
            kind = _TIME_FORMATS.get(part.get("format", ""))
            if kind and type(plain_value(text)) is not kind:
                raise WhysoError(f"{path} must be an ISO {part['format']}, and {text!r:.60} is not.")
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            return
        # The policy itself reads "456" as 456, so a plain whole number means the same either way.
        is_same = isinstance(parsed, str) or (type(parsed) is int and str(parsed) == text)
        is_typed = any(part.keys() & {"type", "enum", "const"} for part in parts)
        # Within a free-form map or list, no server knows what else the text should be.
        is_described = is_typed or path.count(".") + path.count("[") == 1
        if not is_same and is_described and all(self._fits(parsed, schema) for schema in schemas):
            raise WhysoError(f"{path} is text that the server may read as JSON. Send {text:.60} without the quotes.")


def _item_schema(schema: Json, place: int) -> Any:
    """Return the schema of one place in a list. Older drafts write a tuple's schemas under `items`."""
    items = schema.get("items", {})
    first, rest = (items, {}) if isinstance(items, list) else (schema.get("prefixItems", ()), items)
    return first[place] if place < len(first) else rest
