"""Facts that the host vouches for, fetched for each call from the run's context, and seen by that call alone."""

import asyncio
import inspect
import logging
import pickle
import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any, TypeAlias, TypeVar, Unpack
from uuid import UUID

from whyso.answers.answer import Answer
from whyso.english.vocabulary import Vocabulary
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.document import Document
from whyso.kb.tables import from_rows
from whyso.kb.tables.python_rows import Rows
from whyso.logic.formulas import Value
from whyso.logic.names import atom, normalise
from whyso.logic.parser import parse_formula
from whyso.logic.printer import show
from whyso.logic.tokens import plain_value
from whyso.reasoner import AskOptions, Reasoner

Fact: TypeAlias = str | Mapping[str, Rows] | Document
Facts: TypeAlias = Fact | Iterable[Fact]
FactsHook: TypeAlias = Callable[[Any], Facts | Awaitable[Facts]]
_Result = TypeVar("_Result")

# A kept reasoner shares the KB's indexes, but holds its user's rows and its own plans.
_MOST_KEPT, _MOST_FACTS_KEPT = 64, 1_000_000
_log = logging.getLogger("whyso")


class HookError(WhysoError):
    """The hook failed. Its own error may hold secrets or other people's rows, so that goes only to the log."""

    def __init__(self) -> None:
        super().__init__("The application could not supply this user's facts. Say that you cannot check now.")


def fact(predicate: str, *values: str | int | float | Decimal | date | UUID) -> str:
    """Return the statement `predicate(values...)` for a `facts` hook.

    Each value stays one value, whatever quotes or brackets it holds. A `datetime` keeps its time and offset, and text
    that plainly spells a whole number or an ISO date is that value. Raises `WhysoError` for a value of another type.
    """
    return show(atom(predicate, map(_as_value, values)))


def _as_value(value: object) -> Value:
    if isinstance(value, str):
        return plain_value(normalise(value))
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, date) and isinstance(moment := plain_value(value.isoformat()), date):
        return moment
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool) and Decimal(value).is_finite():
        return value if isinstance(value, Decimal) else Decimal(str(value))
    raise WhysoError(f"a fact's value must be a text, a number or a date, not {value!r:.40}")


@dataclass(frozen=True)
class Scope:
    """What one call may see: the shared KB with this user's rows, and the statements that the host vouches for."""

    reasoner: Reasoner
    given: tuple[str, ...] = ()
    # Stops the run and returns the person's reply, where the host can do that.
    ask_a_person: Callable[[dict[str, Any]], Any] | None = None

    def ask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        return self.reasoner.ask(query, **self._with_facts(options))

    async def aask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        return await self.reasoner.aask(query, **self._with_facts(options))

    def vocabulary(self, text: str = "") -> Vocabulary:
        """The predicates and names that this call may see. A database is searched for those in the text."""
        with self.reasoner.snapshot():
            return Vocabulary(self.reasoner.kb, self.given, text)

    def _with_facts(self, options: AskOptions) -> AskOptions:
        return options | {"facts": self.given}


class TrustedFacts:
    """Calls `hook(context)`, which may be sync or async. If it fails, nothing is answered."""

    def __init__(self, reasoner: Reasoner, hook: FactsHook | None = None) -> None:
        if hook is not None and not takes_arguments(hook, 1):
            raise WhysoError('`facts` is a function of the run\'s context, such as lambda user: ["Ann: manager"]')
        self.reasoner, self.hook = reasoner, hook
        self._kept: OrderedDict[object, Reasoner] = OrderedDict()
        self._kept_for: KnowledgeBase | None = None
        self._lock = threading.Lock()

    def scope(self, context: Any = None) -> Scope:
        if self.hook is None:
            return Scope(self.reasoner.for_context(context))
        with _failing_closed():
            facts = self.hook(context)
            if inspect.isawaitable(facts):
                facts = wait_for(facts)
            given, documents = _read(facts)
        return Scope(self._with_rows(documents).for_context(context), given)

    async def ascope(self, context: Any = None) -> Scope:
        if (hook := self.hook) is None:
            return Scope(self.reasoner.for_context(context))

        def fetch() -> Awaitable[Facts] | tuple[tuple[str, ...], list[Document]]:
            # A database cursor must be read in the thread that made it.
            return facts if inspect.isawaitable(facts := hook(context)) else _read(facts)

        with _failing_closed():
            fetched = await asyncio.to_thread(fetch)
            given, documents = fetched if isinstance(fetched, tuple) else _read(await fetched)
        reasoner = await asyncio.to_thread(self._with_rows, documents) if documents else self.reasoner
        return Scope(reasoner.for_context(context), given)

    def _with_rows(self, documents: list[Document]) -> Reasoner:
        """Return a reasoner that also holds these rows. It is cached by their content, so users cannot be mixed up."""
        if not documents:
            return self.reasoner
        key, kb = tuple(map(_content, documents)), self.reasoner.kb
        with self._lock:
            if kb is not self._kept_for:
                self._kept, self._kept_for = OrderedDict(), kb
            kept = self._kept
            if key in kept:
                kept.move_to_end(key)
                return kept[key]
        with _failing_closed():
            reasoner = self.reasoner.with_documents(*documents)
        size = len(kb.statements) + sum(len(rows) for each in documents for rows in each.facts.values())
        with self._lock:
            kept[key] = reasoner
            while len(kept) > min(_MOST_KEPT, 1 + _MOST_FACTS_KEPT // (size + 1)):
                kept.popitem(last=False)
        return reasoner


def _content(document: Document) -> object:
    """A key that is equal only for the same rows. Unlike `repr`, a pickle tells true from "true", and 5 from $5."""
    statements = tuple((each.text, each.place, each.comment) for each in document.statements)
    rows = replace(document, statements=[], inner=[], original=None)
    try:
        return statements, pickle.dumps(rows), *map(_content, document.inner)
    except (pickle.PicklingError, TypeError, AttributeError):
        # A source that looks its rows up may hold other rows next time.
        return object()


def wait_for(work: Awaitable[_Result]) -> _Result:
    """Await from sync code, in a new thread, since this one may already run a loop, as in a notebook."""

    async def awaited() -> _Result:
        return await work

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, lambda: asyncio.run(awaited())).result()


def takes_arguments(function: Any, count: int) -> bool:
    """Whether the function accepts `count` arguments. Checked at start-up, before any user's conversation."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:
        pass  # Some built-ins do not say what they take.
    return True


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except Exception:
        _log.exception("The `facts` hook failed, so the call was not answered.")
        raise HookError from None


def _read(facts: Facts) -> tuple[tuple[str, ...], list[Document]]:
    if facts is None:
        # An answer from absence could be wrong without the facts that a forgotten `return` left out.
        raise WhysoError("the hook returned None. Return [] for a user with no facts")
    given, documents = [], []
    for each in [facts] if isinstance(facts, str | Mapping | Document) else facts:
        if isinstance(each, str):
            parse_formula(each, source="trusted fact")
            given.append(each)
        elif isinstance(each, Document):
            documents.append(each)
        elif isinstance(each, Mapping):
            documents += _tables(each)
        else:
            raise WhysoError(f'the hook returned {each!r:.60}. Return statements, or tables as {{"claims": rows}}')
    return tuple(given), list(map(_from_a_hook, documents))


def _from_a_hook(document: Document) -> Document:
    shape = document.shape and replace(document.shape, origin="hook")
    return document.amended(shape=shape, inner=list(map(_from_a_hook, document.inner)))


def _tables(tables: Mapping[str, Rows]) -> Iterator[Document]:
    for name, rows in tables.items():
        if isinstance(rows, str) or not isinstance(rows, Iterable):
            raise WhysoError(f'the hook gave {name!r} no list of rows. Return tables as {{"claims": [row, ...]}}')
        yield from_rows(name, rows)
