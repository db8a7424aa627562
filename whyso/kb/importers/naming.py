"""Keeps imported names distinct. Prolog and RDF tell `isOk` from `is_ok`, and Whyso would read them as one."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import TypeVar

from whyso.logic.names import SLOT, normalise
from whyso.logic.printer import quote
from whyso.logic.tokens import WITNESS_MARK, BadToken, read_predicate

Thing = TypeVar("Thing", bound=Hashable)


def _join_surrogates(text: str) -> str:
    """Join the surrogate pairs that RDF's escapes can produce, and write a lone surrogate as an escape."""
    if text.isprintable():
        return text
    return (
        text.encode("utf-16", "surrogatepass")
        .decode("utf-16", "surrogatepass")
        .encode(errors="backslashreplace")
        .decode()
    )


def as_name(text: str) -> str:
    """Return the text as a name, adding single quotes if it is blank or starts like a witness's name."""
    text = _join_surrogates(text)
    return normalise(text if text.strip() and text[0] != WITNESS_MARK else f"'{text}'")


def as_predicate(text: str, arity: int) -> str:
    text = _join_surrogates(text)
    try:
        return read_predicate(quote(text), arity)
    except BadToken:
        return normalise(" ".join(SLOT.sub("", text.replace("_", " ")).split())) or "unnamed"


def told_apart(
    things: Iterable[Thing],
    spell: Callable[[Thing, int], str | None],
    identity: Callable[[Thing, str], Hashable] = lambda _, name: name,
) -> tuple[dict[Thing, str], list[Thing]]:
    """Give each thing a distinct name. Return the names, and the things that did not get their first choice.

    `spell(thing, n)` gives a thing's nth choice. If two want one name, neither gets it: a question that used it
    would otherwise be about one of them by chance.
    """
    names: dict[Thing, str] = {}
    taken: set[Hashable] = set()
    numbers: Counter[Hashable] = Counter()
    waiting: Sequence[Thing] = list(things)
    renamed: list[Thing] = []

    def numbered(thing: Thing) -> str:
        first = spell(thing, 0) or ""
        numbers[key := identity(thing, first)] += 1
        return f"{first} ({numbers[key]})"

    for choice in count():
        if not waiting:
            break
        wanted = [spell(thing, choice) or numbered(thing) for thing in waiting]
        keys = list(map(identity, waiting, wanted))
        claims = Counter(keys)
        names.update(zip(waiting, wanted, strict=True))
        waiting = [thing for thing, key in zip(waiting, keys, strict=True) if claims[key] > 1 or key in taken]
        taken.update(claims)
        renamed = renamed or waiting
    return names, renamed
