"""Runs `whyso check` on the KB with the draft, and takes each finding back to its sentence."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from whyso.checking import check
from whyso.drafting.overrides import Drafted, assemble
from whyso.drafting.rules import as_rule, parsed
from whyso.drafting.state import DocumentContext, Entry
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.document import Document
from whyso.kb.lint.findings import Finding
from whyso.kb.reader import add_statement
from whyso.logic.parser import parse_formula
from whyso.logic.statements import Declaration
from whyso.words import subject_matter

CHECK_SECONDS = 60.0
_SOURCE = "<draft>"
_PLACE = re.compile(rf"^{_SOURCE}:\d+: ")
_REFUSED = ("conflict", "misspelt-variable", "type-clash")
_UNSUPPLIED = ("Nothing states", "No fact starts")
_MOST_CITED = 3


def refuse(entry: Entry, fault: str) -> None:
    """Discard a sentence's translation, and record why."""
    entry["statements"], entry["exceptions"], entry["fault"] = [], [], fault
    entry["doubts"], entry["findings"], entry["gaps"] = [], [], []


def review(entries: list[Entry], context: DocumentContext) -> list[str]:
    """Refuse sentences until the rest load and agree, and record the other findings. Return what was not checked."""
    while True:
        context.deadline.check()
        drafted = assemble(entries, context.kb, classical=context.settings.classical)
        if isinstance(kb := _load(drafted, context.kb), WhysoError):
            faults = _first_that_does_not_load(drafted, context.kb)
        else:
            report = check(kb, timeout=min(CHECK_SECONDS, context.deadline.remaining()))
            _record_findings([*report.problems, *report.notes], drafted, entries, context.kb)
            faults = _faults(report.problems, drafted, entries) or _exceptions_without_a_rule(entries, drafted)
            if not (faults := faults or _unsafe_closures(entries, context)):
                return report.incomplete
        for position, fault in faults.items():
            refuse(entries[position], fault)


def _exceptions_without_a_rule(entries: Sequence[Entry], drafted: Sequence[Drafted]) -> dict[int, str]:
    """Return a fault for each sentence whose exception applies to no earlier rule."""
    attached = {position for each in drafted for position in each.amended_by}
    return {
        position: f"No earlier rule concludes {rule.head.spelling}. Write a rule: conditions -> conclusion."
        for position, entry in enumerate(entries)
        if entry["exceptions"] and position not in attached and (rule := as_rule(parse_formula(entry["exceptions"][0])))
    }


def _unsafe_closures(entries: Sequence[Entry], context: DocumentContext) -> dict[int, str]:
    """Return a fault for each `closed` declaration whose predicate may have an untranslated rule.

    It would refute all that the missing rule should have proved. These sentences are not sent back.
    """
    if any(map(context.is_waiting, entries)):
        return {}
    incomplete = {entry["passage"] for entry in entries if entry["fault"]}
    attempted = subject_matter(" ".join(line for entry in entries if entry["fault"] for line in entry["written"]))
    faults = {
        position: f"It closes {content.atom.spelling}, and a sentence that may define it was not translated."
        for position, entry in enumerate(entries)
        for content in (parsed(text).content for text in entry["statements"])
        if isinstance(content, Declaration) and content.kind == "closed"
        if entry["passage"] in incomplete or subject_matter(content.atom.predicate) <= attempted
    }
    for position in faults:
        # The model can do nothing about it.
        entries[position]["tries"] = context.settings.repairs + 1
    return faults


def _load(drafted: Sequence[Drafted], kb: KnowledgeBase) -> KnowledgeBase | WhysoError:
    """Return the KB with the draft added, or the error that prevents that."""
    document = Document(_SOURCE)
    try:
        for line, each in enumerate(drafted, 1):
            add_statement(document, replace(parsed(each.text), file=_SOURCE, line=line))
        return kb.with_documents(document)
    except WhysoError as error:
        return error


def _first_that_does_not_load(drafted: Sequence[Drafted], kb: KnowledgeBase) -> dict[int, str]:
    """Find by bisection the first statement that stops the draft from loading, and return its sentence's fault."""
    index = bisect_left(range(len(drafted)), True, key=lambda at: isinstance(_load(drafted[: at + 1], kb), WhysoError))
    problem = _PLACE.sub("", str(_load(drafted[: index + 1], kb))).partition("\n")[0]
    return {max([drafted[index].entry, *drafted[index].amended_by]): f"It cannot be loaded: {problem.rstrip('.:')}."}


def _sentences_of(finding: Finding, drafted: Sequence[Drafted]) -> list[int]:
    """Return the positions of the sentences whose statements a finding cites."""
    return list(dict.fromkeys(drafted[each.line - 1].entry for each in finding.statements if each.file == _SOURCE))


def _faults(problems: Sequence[Finding], drafted: Sequence[Drafted], entries: Sequence[Entry]) -> dict[int, str]:
    """Choose a sentence to refuse for each serious problem. In a conflict it is the latest."""
    faults: dict[int, str] = {}
    for problem in problems:
        cited = _sentences_of(problem, drafted)
        # One refusal may end several conflicts.
        if problem.kind not in _REFUSED or not cited or not faults.keys().isdisjoint(cited):
            continue
        if problem.kind == "conflict":
            others = [f'"{entries[position]["text"]}"' for position in cited if position != max(cited)]
            others += [each.text for each in problem.statements if each.file != _SOURCE]
            faults[max(cited)] = f"It contradicts {' with '.join(others[:_MOST_CITED]) or 'itself'}."
        else:
            faults[cited[0]] = problem.message
    return faults


def _record_findings(
    findings: Sequence[Finding], drafted: Sequence[Drafted], entries: Sequence[Entry], kb: KnowledgeBase
) -> None:
    """Replace each sentence's findings and notes with those of the latest check."""
    for entry in entries:
        entry["findings"], entry["gaps"] = [], []
    for finding in findings:
        cited = _sentences_of(finding, drafted)
        if finding.kind == "never-fires" and finding.message.startswith(_UNSUPPLIED):
            # Without a KB of facts, most conditions are meant to be supplied later.
            for position in cited if kb.relations else ():
                entries[position]["gaps"].append(finding.message)
        elif cited:
            entries[max(cited)]["findings" if finding.severity == "problem" else "gaps"].append(finding.message)
