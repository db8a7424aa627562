"""How a flow gets its LangGraph context, which holds live objects such as the model and is never checkpointed."""

from collections.abc import Mapping
from typing import Any, TypeVar

from langgraph.runtime import get_runtime
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

Context = TypeVar("Context")

# Lets LangGraph describe the context as JSON Schema, though a field with this annotation holds a live object.
Live = GetPydanticSchema(lambda _type, _handler: core_schema.any_schema())


def context_as(kind: type[Context], **fields: type) -> Context:
    """Return the running graph's context as a `kind`.

    A subgraph is handed its parent's context, of any type. From that, the named `fields` are taken where their types
    fit.
    """
    context: Any = get_runtime().context
    if isinstance(context, kind):
        return context
    given = {
        name: context.get(name) if isinstance(context, Mapping) else getattr(context, name, None) for name in fields
    }
    return kind(
        **{name: value for name, value in given.items() if value is not None and isinstance(value, fields[name])}
    )
