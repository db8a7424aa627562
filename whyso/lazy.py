"""Exports that are imported on first use, so that one part of Whyso does not pay for another's libraries."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exports(package: str, **homes: str) -> Callable[[str], Any]:
    """A package's `__getattr__`. Each keyword is a name, and its value the module that defines it."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find
