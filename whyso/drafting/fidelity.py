"""Check logic against the sentence that it is said to translate. These checks catch mistakes, and prove nothing."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from whyso.drafting.reading import SentenceReading
from whyso.drafting.terms import Terms
from whyso.english.values import values_in_text
from whyso.logic.formulas import Absent, Atom, Compare, Iff, Implies, Node, Not, Value, Xor, constants, walk
from whyso.logic.names import template
from whyso.logic.printer import show_value
from whyso.logic.values import OPPOSITE
from whyso.words import negation_pattern, subject_matter

_REFERENCE = re.compile(
    r"(?:\b(?:sections?|clauses?|articles?|rules?|paragraphs?|pages?|tables?|appendix|chapters?)\s|§\s?)[\d.]*\d"
    r"|\b(?:all|these|the|following)\s\w+\s(?:conditions|criteria|requirements)",
    re.I,
)
_UNITS: dict[str, tuple[Decimal | int, ...]] = {
    r"%|\s?per ?cent": (Decimal("0.01"),),
    r"[ -]weeks?": (7,),
    r"[ -]months?": (30, 31),
    r"[ -]years?": (12, 365),
    r"[ -]hours?": (60, Decimal(1) / 24),
}
_SHORT = {"k": 10**3, "m": 10**6}
_SHORT_NUMBER = re.compile(r"(\d+(?:\.\d+)?)([km])\b", re.I)
_UNSPELT = {r"\bweek": 7, r"\bfortnight": 14, r"\bmonth": 30, r"\byear": 365, r"\bhalf": 0.5, r"twice|double": 2}
_DENIAL = negation_pattern("without", "unless", "except")
# Denials that logic has no need to keep, and those that a comparison can take in.
_IDLE_DENIAL = re.compile(r"\bnot only\b|\bor not\b|\bno (?:matter|limit|others?|maximum|minimum)\b|\bno\. ?\d", re.I)
_DENIED_COMPARISON = re.compile(
    r"(?:\bno|not|never|n['’]t)(?: \w+){0,3} (?:than|exceed|above|below|over|under|before|after|within|until)"
    r"|\b(?:unless|except)\b(?=.*(?:\d|than|exceed|before|after))",
    re.I,
)
_NEGATIVE_WORD = re.compile(
    r"\b(?:(?:un|in|ir|il|im|dis|non)\w{4,}|\w+less|refus|reject|den[iy]|prohibit|forb[ia]d|bann?|barred|exclu|except"
    r"|exempt|lack|fail|miss|los[et]|void|false|only|either|other|outside|free\b|waive|until|too\b|must|need|requir)",
    re.I,
)
# The words before and after a threshold, by the comparison that they make.
_THRESHOLDS = {
    ">": (r"(?:more|greater|higher|longer|older|later) than|over|above|exceed\w*", "$^"),
    "<=": ("up to|at most|within", "or (?:less|fewer|under|below|younger)"),
    "<": ("(?:less|fewer|lower|shorter|younger|earlier) than|under|below", "$^"),
    ">=": ("at least", "(?:or|and) (?:more|over|above|older|longer)"),
}
# Before a number of days these are too loose to judge by.
_DATE_THRESHOLDS = {"<": (r"(?<!or )before", "$^"), ">": (r"(?<!or )after", "$^")}
_CONDITIONAL = re.compile(
    r"\b(?:if|when\w*|while|once|unless|until|only|provided|then|or|in case|as long as|means|implies|should)\b", re.I
)
_SHARED_LETTERS = 4
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def fault_in(reading: SentenceReading, sentence: str, passage: str) -> str:
    """Describe a dropped or invented number, a threshold on the wrong side, or a lost negation. Return "" if there is
    none.
    """
    nodes = _nodes(reading)
    if not nodes:
        return ""
    words = _words(nodes)
    used = [each for each in nodes if isinstance(each, Decimal | date)]
    spelt = {*used, *(value for *_, values in values_in_text(words) for value in values)}
    for text, meanings in _stated_values(_REFERENCE.sub("", sentence)):
        if spelt.isdisjoint(meanings) and text.lower() not in words.lower() and not _is_a_year_of(text, used):
            return f"It leaves out {text}."
    allowed = {0, 1, *(value for _, meanings in _stated_values(passage) for value in meanings)}
    allowed |= {value for word, value in _UNSPELT.items() if re.search(word, passage, re.I)}
    allowed |= {Decimal(number) * _SHORT[letter.lower()] for number, letter in _SHORT_NUMBER.findall(passage)}
    for value in used:
        if value not in allowed and str(value.year if isinstance(value, date) else value) not in re.findall(
            r"\d+", passage
        ):
            return f"The sentence does not have {show_value(value)}."
    if fault := next(_wrong_thresholds(nodes, sentence), ""):
        return fault
    return "" if reading.declarations or _DENIAL.search(words) else _lost_negation(nodes, sentence)


def _lost_negation(nodes: Sequence[Node], sentence: str) -> str:
    """Describe a negation that the sentence has and the logic lacks, or return ""."""
    operators = {each.operator for each in nodes if isinstance(each, Compare)}
    if "!=" in operators or any(isinstance(each, Not | Absent | Xor | Iff) for each in nodes):
        return ""
    sentence = _IDLE_DENIAL.sub("", _DENIED_COMPARISON.sub("", sentence) if operators else sentence)
    return f"It leaves out the negation ({denial[0]}). Use ~." if (denial := _DENIAL.search(sentence)) else ""


def doubts_about(reading: SentenceReading, sentence: str, passage: str, terms: Terms) -> Iterator[str]:
    """Yield what is usually a mistake in a translation, but is too often right to be refused."""
    nodes = _nodes(reading)
    if any(isinstance(each, Not) for each in nodes) and not _denies(sentence):
        yield "It has ~, and the sentence has no negation."
    used = subject_matter(_words(nodes))
    if nodes and (unused := [each for each in terms.categories_in(sentence) if not subject_matter(each) <= used]):
        yield f"It leaves out {unused[0]}."
    if terms.are_supplied and (foreign := next(_not_mentioned(nodes, passage, terms), None)):
        yield f"The text does not mention {foreign}. Use its own words."
    yield from _reversed_thresholds(reading, nodes, sentence)
    yield from list(filter(None, map(terms.mixed_kinds, reading.formulas)))[:1]


def needless_conditions(reading: SentenceReading, sentence: str) -> Iterator[str]:
    """Yield a doubt if the logic is a rule about one named thing, where the sentence just states facts about it."""
    is_of_a_name = any(isinstance(each, Implies) and constants(each) for each in reading.formulas)
    if is_of_a_name and not _CONDITIONAL.search(sentence):
        yield "It has ->, and the sentence has no condition. Write each fact on its own."


def _not_mentioned(nodes: Sequence[Node], passage: str, terms: Terms) -> Iterator[str]:
    """Yield the names and one-place predicates that the passage does not mention.

    A model that is shown a vocabulary tends to use it, whether or not it fits.
    """
    mentioned = {each[:_SHARED_LETTERS] for each in subject_matter(passage)}
    for node in nodes:
        if isinstance(node, str) or (isinstance(node, Atom) and len(node.args) == 1 and not terms.is_kind(node)):
            words = _words([node])
            # `needs an audit` is about audits.
            last = subject_matter(words if isinstance(node, str) else words.rpartition(" ")[2])
            if last and mentioned.isdisjoint(each[:_SHARED_LETTERS] for each in last):
                yield words


def _nodes(reading: SentenceReading) -> list[Node]:
    """List every node of a reading's formulas and exceptions."""
    return [node for formula in (*reading.formulas, *reading.exceptions) for node in walk(formula)]


def _words(nodes: Sequence[Node]) -> str:
    """Join the names and predicates among these nodes into one text."""
    names = (each.spelling if isinstance(each, Atom) else each for each in nodes if isinstance(each, Atom | str))
    return " ".join(template(name, 0) for name in names)


def _is_a_year_of(text: str, used: Sequence[Value]) -> bool:
    """Tell whether the text is the year or the day of a date that the logic uses."""
    return any(isinstance(value, date) and text in (str(value.year), str(value.day)) for value in used)


def _stated_values(text: str) -> Iterator[tuple[str, set[object]]]:
    """Yield each number or date in a text, with the values that may stand for it: 2 weeks may be written as 14."""
    for start, end, values in values_in_text(text):
        meanings: set[object] = set(values)
        if isinstance(value := values[0], Decimal):
            factors = (factor for unit, own in _UNITS.items() if re.match(unit, text[end:], re.I) for factor in own)
            scaled = [value * factor for factor in factors]
            meanings |= {
                *scaled,
                *(round(each, 6) for each in scaled),
                *(1 + s * each for each in scaled for s in (1, -1) if each < 1),
            }
        yield text[start:end], meanings


def _thresholds(nodes: Sequence[Node], sentence: str) -> Iterator[tuple[str, str, Value]]:
    """Yield each comparison's operator in the logic, its operator in the sentence, and its value.

    A value that the sentence compares in several ways, or in none, is skipped.
    """
    worded: dict[Value, set[str]] = {}
    for start, end, values in values_in_text(sentence):
        phrases = [*_THRESHOLDS.items(), *(_DATE_THRESHOLDS.items() if isinstance(values[0], date) else ())]
        operators = {
            operator
            for operator, (before, after) in phrases
            if re.search(rf"\b(?:{before}) \W?$", sentence[:start], re.I)
            or re.match(rf"(?: \w+)? (?:{after})\b", sentence[end:], re.I)
        }
        worded.setdefault(values[0], set()).update(operators or _MIRRORED)
    for node in nodes:
        if isinstance(node, Compare) and node.operator in _MIRRORED:
            for value, operator in ((node.right, node.operator), (node.left, _MIRRORED[node.operator])):
                if isinstance(value, Decimal | date) and len(worded.get(value, ())) == 1:
                    yield operator, min(worded[value]), value


def _wrong_thresholds(nodes: Sequence[Node], sentence: str) -> Iterator[str]:
    """Report an operator that is on neither side of the sentence's threshold.

    `more than 60` allows `> 60` and `<= 60`.
    """
    for written, worded, value in _thresholds(nodes, sentence):
        if written not in (worded, OPPOSITE[worded]):
            yield f"It has {written} {show_value(value)} where the sentence means {worded} {show_value(value)}."


def _reversed_thresholds(reading: SentenceReading, nodes: Sequence[Node], sentence: str) -> Iterator[str]:
    """Report a lone rule that takes the opposite side of a threshold, with no negation to account for it."""
    if len(reading.formulas) == 1 and not any(isinstance(each, Not) for each in nodes) and not _denies(sentence):
        for written, worded, value in _thresholds(nodes, sentence):
            if written != worded:
                yield f"It has {written} {show_value(value)} where the sentence says {worded} {show_value(value)}."


def _denies(sentence: str) -> bool:
    """Tell whether the sentence has a negation, or a word such as `refused` that logic may write as one."""
    return bool(_DENIAL.search(sentence) or _NEGATIVE_WORD.search(sentence))
