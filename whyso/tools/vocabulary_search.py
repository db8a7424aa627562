"""The `search_vocabulary` tool: the KB's predicates, tables and names that are closest to some words, with examples."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from whyso.deadline import Deadline, OutOfTime
from whyso.english.catalogue import UNTYPED, Predicate, unquoted
from whyso.english.table_fields import describe_table, table_line
from whyso.english.vocabulary import Vocabulary
from whyso.errors import ModelError
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import Atom, Value, Var
from whyso.logic.printer import show, show_predicate, show_value
from whyso.reasoner import DEFAULT_SECONDS, Reasoner
from whyso.storage import Json
from whyso.tools.page import Page
from whyso.tools.trusted import Scope

_MOST_PREDICATES, _MOST_NAMES, _MOST_SPELLINGS_TRIED = 20, 8, 3
_MOST_TABLES = 8
_WORD = re.compile(r"[^\W_]{3,}")
_NESTED = re.compile(r".[.\[]")
_LIKE_A_NAME = re.compile(r"[\w-]*(?:[A-Z]|\d)[\w-]*")


def search_vocabulary(scope: Scope, words: str) -> Json:
    """Return the closest names and predicates as JSON, with a count of the predicates left out."""
    vocabulary = scope.vocabulary(words)
    predicates = [
        {"pattern": show(unquoted(pattern(each))), "sentence": each.sentence, "example": _example(each)}
        for each in _relevant(vocabulary, words, scope.reasoner)
    ]
    tables = _tables(vocabulary.kb, words)
    return {
        "names": [
            {"name": show_value(name), "types": [each for each in vocabulary.types_of(name) if each != UNTYPED]}
            for name in list(dict.fromkeys(_names(vocabulary, words)))[:_MOST_NAMES]
        ],
        "predicates": predicates,
        "more_predicates": len(vocabulary.predicates) - len(predicates),
        "tables": tables[:_MOST_TABLES],
        "more_tables": len(tables[_MOST_TABLES:]),
    }


def _tables(kb: KnowledgeBase, words: str) -> list[Json]:
    """Describe every table, with those first whose name and fields have most of the words."""
    wanted = _WORD.findall(words.casefold())
    tables = [describe_table(table, is_one_record=name not in kb.tables) for name, table in kb.records.items()]
    return sorted(tables, key=lambda table: -sum(word in str(table).casefold() for word in wanted))


def _relevant(vocabulary: Vocabulary, words: str, reasoner: Reasoner) -> list[Predicate]:
    """Rank predicates by shared words. If they cannot all be listed and the mode allows, a model adds synonyms."""
    if reasoner.mode != "strict" and words.strip() and len(vocabulary.predicates) > _MOST_PREDICATES:
        deadline = Deadline(DEFAULT_SECONDS["bridge"] if reasoner.timeout is None else reasoner.timeout)
        with suppress(ModelError, OutOfTime):
            return vocabulary.relevant(words, _MOST_PREDICATES, partial(reasoner.entailment.nearest, deadline=deadline))
    return vocabulary.relevant(words, _MOST_PREDICATES)


def _names(vocabulary: Vocabulary, words: str) -> Iterator[Value]:
    """Yield the KB's names that the words mention or, if there are none, those with the closest spelling."""
    if mentioned := [value for each in vocabulary.mentions(words) for value in each.values]:
        yield from mentioned
        return
    for word in sorted(_LIKE_A_NAME.findall(words) or [words], key=len, reverse=True)[:_MOST_SPELLINGS_TRIED]:
        yield from vocabulary.kb.names.closest(word)


def pattern(predicate: Predicate) -> Atom:
    """Build a query for the predicate, with each variable named for its type: `manager(?staff, ?staff2)`."""
    seen: Counter[str] = Counter()
    variables = []
    for types in predicate.types:
        kind = "_".join(re.findall(r"[^\W\d_]+", types[0])) if len(types) == 1 else ""
        seen[kind := kind or UNTYPED] += 1
        variables.append(Var(f"?{kind}{seen[kind] if seen[kind] > 1 else ''}"))
    return predicate.atom.with_args(variables)


def _example(predicate: Predicate) -> str | None:
    """Return a stored fact of the predicate in its unquoted spelling, if there is one."""
    written, plain = show_predicate(predicate.atom), predicate.plain_name
    return predicate.example and predicate.example.replace(written, plain, 1)


def describe_vocabulary(result: Json, max_tokens: int) -> str:
    """Turn the result of `search_vocabulary` into text for the model."""
    page = Page(max_tokens, cut="[cut: there are more predicates. Search with other words to see them]")
    page.add(
        "VOCABULARY. Nothing was checked yet. Write claims with these, and put a name or value for each ?variable."
    )
    if names := [each["name"] + f" ({', '.join(each['types'])})" * bool(each["types"]) for each in result["names"]]:
        page.add(f"Closest names: {', '.join(names)}")
    # Nested fields have no predicates, so their tables must not be what a full page cuts off.
    nested = [each for each in result["tables"] if any(_NESTED.search(path) for path in each["fields"])]
    page.extend(map(table_line, nested))
    page.extend(
        f"- {each['pattern']}" + (f", such as {each['example']}" if each["example"] else "")
        for each in result["predicates"]
    )
    page.extend(table_line(each) for each in result["tables"] if each not in nested)
    page.is_cut = page.is_cut or bool(result["more_predicates"] or result["more_tables"])
    return str(page)
