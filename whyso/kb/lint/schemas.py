"""Reads tools' definitions, and says what their JSON Schemas allow at each path."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from whyso.errors import WhysoError
from whyso.logic.records import field_key
from whyso.storage import Json

# As OpenAI, Anthropic and MCP name the schema of the arguments.
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_EXAMPLE = '[{"name": "refund", "parameters": {"type": "object", "properties": {...}}}]'


def read_schemas(definitions: Any, source: str) -> dict[str, Json]:
    """Map each tool's name to the schema of its arguments, which also gets the tool's description.

    `definitions` is a list of tools, one tool, or an object that lists them under `tools`, such as a request or a
    `tools/list` reply. Raises `WhysoError` for anything else.
    """
    for wrapper in ("result", "tools"):
        if isinstance(definitions, Mapping) and wrapper in definitions:
            definitions = definitions[wrapper]
    listed = [definitions] if isinstance(definitions, Mapping) else definitions
    if not isinstance(listed, list) or not listed:
        raise WhysoError(f"{source} lists no tools. Write them as {_EXAMPLE}")
    schemas = {}
    for number, tool in enumerate(listed, 1):
        tool = tool.get("function", tool) if isinstance(tool, Mapping) else None
        if not isinstance(tool, Mapping) or not isinstance(tool.get("name"), str):
            raise WhysoError(f"{source}: tool {number} has no name. Write the tools as {_EXAMPLE}")
        schema: Any = next((tool[key] for key in _SCHEMA_KEYS if tool.get(key) is not None), {})
        if not isinstance(schema, dict):
            raise WhysoError(f"{source}: the schema of {tool['name']} is not an object. Write the tools as {_EXAMPLE}")
        if tool["name"] in schemas:
            raise WhysoError(f"{source} has two tools named {tool['name']}. Remove or rename one")
        schemas[tool["name"]] = {"description": tool["description"]} | schema if tool.get("description") else schema
    return schemas


@dataclass(frozen=True)
class Shape:
    """What a schema allows at one path. An empty schema allows anything."""

    schema: Any = field(default_factory=dict)
    # The document that a `$ref` points into.
    root: Any = None

    def entries(self, name: str | None) -> list["Shape"]:
        """Return the shapes of a field, or of any item or entry if `name` is None."""
        found = []
        for form in self._forms():
            kinds, properties = _kinds(form), _properties(form)
            if name is None and "array" in kinds:
                found += [*form.get("prefixItems", ()), form.get("items", {})]
            if "object" not in kinds:
                continue
            if name is not None and (key := field_key(properties, name)) in properties:
                found.append(properties[key])
                continue
            if name is None:
                found += properties.values()
            is_open = "properties" not in form or "patternProperties" in form
            if (others := form.get("additionalProperties", is_open)) is not False:
                found.append(others)
        return [Shape(each, self.root) for each in found]

    def fields(self) -> list[str]:
        return [name for form in self._forms() for name in _properties(form)]

    def choices(self) -> list[Any] | None:
        """Return the only values allowed, or None if the schema does not list them."""
        listed = [form.get("enum", [form["const"]] if "const" in form else None) for form in self._forms()]
        return None if None in listed else [value for each in listed for value in each or ()]

    def _forms(self) -> list[Json]:
        """Return the schemas that may describe the value, with references followed. Null is only a missing value."""
        forms = list(_forms(self.schema, self.root, ()))
        return [form for form in forms if form.get("type") != "null"] or forms


def _forms(schema: Any, root: Any, followed: tuple[str, ...]) -> Iterator[Json]:
    if not isinstance(schema, dict):
        yield {}
        return
    inner = [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key) or ()]
    if (reference := schema.get("$ref")) and reference not in followed:
        target = root if reference.startswith("#") else None
        for step in reference.split("/")[1:]:
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        inner, followed = [*inner, target], (*followed, reference)
    if not inner or schema.keys() & {"properties", "items", "enum"}:
        yield schema
    for each in inner:
        yield from _forms(each, root, followed)


def _kinds(form: Json) -> list[str]:
    kind = form.get("type", [] if form.keys() & {"enum", "const"} else ["object", "array"])
    return [kind] if isinstance(kind, str) else kind


def _properties(form: Json) -> Json:
    return properties if isinstance(properties := form.get("properties"), dict) else {}
