"""A KB's vocabulary as a model reads it: whole where it fits, and otherwise the part that bears on a text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from whyso.english.catalogue import Predicate
from whyso.english.table_fields import describe_table, table_line
from whyso.english.vocabulary import Nearest, Vocabulary
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import ground_literals
from whyso.logic.printer import show_value
from whyso.logic.statements import Declaration

# In characters. The embedded model reads slowly and is misled by what it does not need.
ROOM, EMBEDDED_ROOM = 24_000, 2_600
_MOST_CONSTANTS = 40


@dataclass(frozen=True)
class Listing:
    """The text for a prompt, and the predicates and constants that it shows."""

    text: str
    predicates: list[Predicate]
    constants: list[str]


def listing(
    vocabulary: Vocabulary,
    text: str = "",
    room: int = ROOM,
    nearest: Nearest | None = None,
    *,
    with_samples: bool = False,
) -> Listing:
    """List the vocabulary in about `room` characters.

    Predicates with their types come first. Tables' fields, examples and rules are each added if they still fit. Only
    a vocabulary that is too large depends on `text`, so a model's cache of the prompt serves every question.
    Stored facts are shown only `with_samples`, since they are data that the text did not ask about.
    """
    kb, predicates = vocabulary.kb, list(vocabulary.predicates.values())
    line = partial(_line, is_bare=room <= EMBEDDED_ROOM)
    if (needed := sum(len(line(each)) + 1 for each in predicates)) > room:
        predicates = vocabulary.relevant(text, max(1, len(predicates) * room // needed * 3 // 4), nearest)
    constants = vocabulary.constants[:_MOST_CONSTANTS]
    stored = _section("Predicates", (line(each) for each in predicates if not each.is_derived))
    derived = _section("Predicates that rules decide", (line(each) for each in predicates if each.is_derived))
    shown = f"{stored}\n{derived}".strip()
    shown += f"\nConstants: {', '.join(constants)}" if constants else ""
    examples = filter(None, (each.example if with_samples else _id_shape(each) for each in predicates))
    if room > EMBEDDED_ROOM:
        for title, lines in (("Records", _tables(kb, with_samples)), ("Examples", examples), ("Rules", _rules(kb))):
            if len(shown) + len(section := _section(title, lines, room)) < room:
                shown += f"\n\n{section}" if section else ""
    return Listing(shown or "Predicates: none", predicates, constants)


def _line(predicate: Predicate, *, is_bare: bool) -> str:
    """Show a predicate with what each place holds, as in `category(claims, meal|hotel)`."""
    places = [
        "|".join(map(show_value, values)) if values else label
        for label, values in zip(predicate.places, predicate.values, strict=True)
    ]
    if predicate.is_attribute and places[0] == places[1]:
        # `manager(staff, staff)` would not say who manages whom.
        places[1] = predicate.bare_name
    name = predicate.bare_name if is_bare else predicate.plain_name
    return name + (f"({', '.join(places)})" if places else "")


def _id_shape(predicate: Predicate) -> str | None:
    """Show how a type's ids are written, with zeros for their digits: `claims("EXP-0000")`."""
    name, _, argument = (predicate.example or "").rpartition("(")
    shape, digits = re.subn(r"\d", "0", argument)
    return f"{name}({shape}" if predicate.is_type and digits else None


def _section(title: str, lines: Iterable[str], room: int | None = None) -> str:
    """Join the lines under a title. It stops once past `room`, as the section is then of no use."""
    text = ""
    for line in lines:
        text += f"\n{line}"
        if room is not None and len(text) > room:
            break
    return text and f"{title}:{text}"


def _tables(kb: KnowledgeBase, with_choices: bool) -> Iterator[str]:
    return (
        table_line(describe_table(table, is_one_record=name not in kb.tables, with_choices=with_choices))
        for name, table in kb.records.items()
    )


def _rules(kb: KnowledgeBase) -> Iterator[str]:
    for each in kb.statements:
        is_from_a_table = isinstance(each.content, Declaration) and each.content.kind != "closed"
        if not is_from_a_table and not (each.formula and ground_literals(each.formula)):
            yield " ".join(each.text.split()) + (f"  # {each.comment}" if each.comment else "")
