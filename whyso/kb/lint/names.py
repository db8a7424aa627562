"""Finds names in the facts that were probably meant to be one, and constants that nothing uses."""

from collections.abc import Iterator
from itertools import combinations, islice

from whyso.kb.lint.findings import Finding, Severity, problem_if
from whyso.kb.lint.typos import swaps_a_letter, typo_pairs
from whyso.kb.lint.usage import KbUsage
from whyso.logic.formulas import Value
from whyso.logic.lookalikes import look_alike
from whyso.logic.names import is_identifier
from whyso.logic.printer import show_value
from whyso.logic.spellings import PLACEHOLDERS
from whyso.logic.statements import Constant

_USUAL_USES = 3
_LONG_NAME = 5
_MOSTLY = 0.5
_SAMPLE = 20


def _finding(usage: KbUsage, severity: Severity, odd: Value, usual: Value, otherwise: str) -> Finding:
    return Finding(
        "similar-names",
        severity,
        f"{show_value(odd)} and {show_value(usual)} are two things to the prover.",
        f"If they are one, spell them alike. If not, {otherwise}.",
        [*usage.cite_value(usage.slots[odd][0], odd), *usage.cite_value(usage.slots[usual][0], usual)],
    )


def written_two_ways(usage: KbUsage) -> Iterator[Finding]:
    """Report lookalikes, such as Ann and ann or 456 and "00456", unless `exact` says that they differ."""
    exact = usage.declared["exact"].keys()
    seen: set[Value] = set()
    for value in usage.in_time(usage.slots):
        # A placeholder such as N/A may stand for any value, but spells none.
        alike = (
            each for each in usage.kb.names.lookalikes(value) if each not in PLACEHOLDERS or look_alike(each, value)
        )
        if value in seen or not (twins := [each for each in alike if each in usage.slots]):
            continue
        seen.update(twins)
        for pair in combinations(sorted([value, *twins], key=repr)[:_USUAL_USES], 2):
            odd, usual = sorted(pair, key=lambda each: (bool(usage.types_of(each)), usage.facts_with(each)))
            with_odd, with_usual = ({slot.signature for slot in usage.slots[each]} for each in (odd, usual))
            if with_odd & with_usual & exact or with_odd | with_usual <= exact:
                continue
            odd_types, usual_types = usage.types_of(odd), usage.types_of(usual)
            # Berlin the city and berlin the car.
            if odd_types and set(odd_types).isdisjoint(usual_types):
                continue
            side_by_side = not set(usage.slots[odd]).isdisjoint(usage.slots[usual])
            if side_by_side or usual_types or (isinstance(odd, str) and isinstance(usual, str)):
                may_be_two_codes = isinstance(odd, str) and isinstance(usual, str) and is_identifier(odd)
                is_wrong = not odd_types and not may_be_two_codes and (side_by_side or _is_keyed(usage, odd, usual))
                lines = (f"`exact {usage.name(each)}/{each.arity}`" for each in sorted((with_odd | with_usual) - exact))
                yield _finding(usage, problem_if(is_wrong), odd, usual, f"add {', '.join(lines)}")


def _is_keyed(usage: KbUsage, odd: Value, usual: Value) -> bool:
    """Whether `odd` stands among things of a type that `usual` has, however they are written."""
    types, names = set(usage.types_of(usual)), usage.kb.names
    for slot in usage.slots[odd] if types else ():
        sample = list(islice(usage.columns[slot], _SAMPLE))
        alike = [any(types.intersection(usage.types_of(one)) for one in (v, *names.lookalikes(v))) for v in sample]
        if sum(alike) >= _MOSTLY * len(sample):
            return True
    return False


def near_duplicates(usage: KbUsage) -> Iterator[Finding]:
    """Report a probable typo: an untyped name in a single fact that is one keystroke from another name."""
    texts = [value for value in usage.in_time(usage.slots) if isinstance(value, str) and not is_identifier(value)]
    suspects = [text for text in usage.in_time(texts) if usage.facts_with(text) == 1 and not usage.types_of(text)]
    reported = set()
    for odd, usual in typo_pairs(usage.in_time(suspects), usage.in_time(texts)):
        (slot,) = usage.slots[odd]
        if odd in reported or usual in reported:
            continue
        dangles = _is_keyed(usage, odd, usual)
        beside = usage.columns[slot][usual]
        if dangles or beside or (usage.types_of(usual) and len(usage.columns[slot]) < _USUAL_USES):
            reported.add(odd)
            stands_out = beside >= _USUAL_USES and len(usual) >= _LONG_NAME and not swaps_a_letter(odd, usual)
            yield _finding(
                usage, problem_if(dangles or stands_out), odd, usual, "give each a type, as in `Anne: person`"
            )


def unused_constants(usage: KbUsage) -> Iterator[Finding]:
    """Report a constant that no rule or fact uses. It is only a note, since a query may."""
    declared = {each.content.name: each for each in usage.kb.statements if isinstance(each.content, Constant)}
    used: set[Value] = {name for each in usage.kb.statements for name in each.bare_names}
    for document in usage.in_time(usage.kb.documents) if declared.keys() - used else ():
        used.update(value for rows in document.facts.values() for row in rows for value in row if value in declared)
    for name in (each for each in declared if each not in used):
        message = f"No rule or fact uses the constant {name}."
        yield Finding(
            "unused-declaration", "note", message, "Use it in place of its value, or remove it.", [declared[name]]
        )
