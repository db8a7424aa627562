"""What the loader, the prover and `whyso check` find in a draft, traced back to its statements and sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from whyso.checking import check
from whyso.deadline import Deadline
from whyso.drafting.splitting import is_heading
from whyso.drafting.state import DocumentContext, Drafted, DraftingState, Fault, Severity, Version
from whyso.errors import ParseError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.reader import read_text
from whyso.logic.formulas import Field, TableName, atoms, walk
from whyso.logic.lines import PendingStatement
from whyso.logic.names import canonical
from whyso.logic.parser import formula_of, parse_statement
from whyso.logic.records import field_key

CHECK_SECONDS = 60.0
UNACCOUNTED = "No statement cites this sentence, and no reason is given."
# Some of these are only notes in a KB that a person wrote, but in a draft they mostly mean a lost exception or link.
_SEVERITIES: dict[str, Severity] = {
    "conflict": "conflict",
    "overlap": "problem",
    "no-conclusion": "problem",
    "unprovable-negation": "problem",
}
_SOURCE = "statement"
_PLACE = re.compile(rf"\b{_SOURCE}:(\d+)(?::\d+)?")


def find_faults(state: DraftingState, context: DocumentContext, deadline: Deadline) -> list[Fault]:
    """Load the latest draft with the KB, and return all that is wrong or odd in it."""
    statements, faults = state["latest"]["statements"], list[Fault]()
    loadable = {}
    for at, each in enumerate(statements):
        if each["logic"] and each["status"] in ("new", "approved", "edited"):
            if error := _unreadable(each["logic"], is_claim=is_claim(each, state)):
                faults.append(_fault("loss", error, [at]))
            elif not is_claim(each, state):
                loadable[at] = each["logic"]
    while isinstance(kb := _load(loadable, context.kb), WhysoError):
        deadline.check()
        culprit = _culprit(kb, loadable, context.kb)
        faults.append(_fault("loss", f"It does not load: {_message(kb)}", [culprit]))
        del loadable[culprit]
    faults += _findings(kb, state, context, deadline)
    faults += _unmet_wishes(loadable, state)
    accounted = {number for each in statements if each["logic"] for number in each["sentences"]}
    accounted |= {each["sentence"] for each in state["latest"]["skipped"]}
    read = (each for each in state["entries"] if not each["left_out"] and not is_heading(each))
    return faults + [
        _fault("loss", UNACCOUNTED, [], [each["number"]]) for each in read if each["number"] not in accounted
    ]


def is_claim(statement: Drafted, state: DraftingState) -> bool:
    """Tell whether a statement translates the claim, which is the last entry and is never asserted."""
    return bool(state["given"]["claim"]) and len(state["entries"]) in statement["sentences"]


def fault_key(fault: Fault) -> str:
    """Identify a fault from one check to the next."""
    return f"{fault['statements'][:1]} {fault['sentences']} {fault['message']}"


def open_faults(state: DraftingState) -> list[Fault]:
    """Return the faults to send back. A note is not, since a model would bend right logic to silence it."""
    faults = state["latest"]["faults"]
    return [each for each in faults if each["severity"] != "note" and fault_key(each) not in state["declined"]]


def cost(version: Version) -> tuple[int, ...]:
    """Rank a draft by its losses, then its conflicts, then its other problems. The lower is the better."""
    counts = Counter(each["severity"] for each in version["faults"])
    return counts["loss"], counts["conflict"], counts["problem"]


def read_term(term: str) -> tuple[str, int | None]:
    """Split `reports to/2` into its name and arity. Raises `WhysoError` for anything else."""
    if not (found := isinstance(term, str) and re.fullmatch(r'"?([^\W\d][^"()/\n]*?)"?(?:/(\d))?', term.strip())):
        raise WhysoError(f"{term!r} is not a term. Write a predicate's name, with its arity if you like: reports to/2")
    return found[1], int(found[2]) if found[2] else None


def _fault(severity: Severity, message: str, statements: Sequence[int] = (), sentences: Sequence[int] = ()) -> Fault:
    return Fault(severity=severity, message=message, statements=list(statements), sentences=list(sentences))


def _message(error: WhysoError) -> str:
    text = error.problem if isinstance(error, ParseError) else str(error).partition("\n")[0]
    return (
        _PLACE.sub(lambda place: f"statement {place[1]}", re.sub(rf"^{_PLACE.pattern}: ", "", text)).rstrip(".:") + "."
    )


def _unreadable(logic: str, *, is_claim: bool) -> str:
    """Say why the text is not exactly one statement on one line. Anything more could escape the draft's marker."""
    pending = PendingStatement()
    pending.add(logic)
    if pending.comments:
        return "It has a comment. Put a name that has # in quotes."
    try:
        statement = parse_statement(logic)
        if is_claim:
            formula_of(statement)
    except WhysoError as error:
        column = f" at {logic[error.column - 1 :][:30]!r}" if isinstance(error, ParseError) and error.column > 1 else ""
        return f"It does not parse{column}: {_message(error)}"
    return "" if pending.complete else "It ends in an operator."


def _load(logic: Mapping[int, str], kb: KnowledgeBase) -> KnowledgeBase | WhysoError:
    """Return the KB with these statements, each on the line of its number, or the error that prevents that."""
    try:
        text = "\n".join(logic.get(at, "") for at in range(max(logic, default=0) + 1))
        return kb.with_documents(read_text(text, _SOURCE))
    except WhysoError as error:
        return error


def _culprit(error: WhysoError, logic: Mapping[int, str], kb: KnowledgeBase) -> int:
    """Return the statement that the error names, or else the last one without which the error goes."""
    if (place := _PLACE.search(str(error))) and int(place[1]) - 1 in logic:
        return int(place[1]) - 1
    for at in reversed(list(logic)):
        if str(_load({other: text for other, text in logic.items() if other != at}, kb)) != str(error):
            return at
    return max(logic)


def _findings(kb: KnowledgeBase, state: DraftingState, context: DocumentContext, deadline: Deadline) -> Iterator[Fault]:
    """Yield what `whyso check` finds about the draft. What it finds in the KB alone is not the draft's fault."""
    names = defaultdict(list)
    for term in state["vocabulary"]:
        names[term["source"]].append(term["usage"].partition("(")[0].strip('" '))
    try:
        report = check(
            kb,
            inputs=names["input"],
            decisions=names["rules"],
            tools=state["given"]["tools"] or None,
            today=context.today,
            timeout=min(CHECK_SECONDS, deadline.remaining()),
        )
    except WhysoError as error:
        cited = [int(place[1]) - 1 for place in _PLACE.finditer(str(error))]
        yield _fault("conflict", f"It fails on the records: {_message(error)}", cited[:1])
        return
    statements = state["latest"]["statements"]
    for finding in (each for each in (*report.problems, *report.notes) if each.kind != "index"):
        cited = list(dict.fromkeys(each.line - 1 for each in finding.statements if each.file == _SOURCE))
        is_relevant = cited or (not finding.statements and finding.kind in ("unnamed-tool", "no-conclusion"))
        if is_relevant and (finding.kind == "conflict" or not context.settings.classical):
            others = [each.text for each in finding.statements if each.file != _SOURCE]
            message = f"{finding.message} {finding.remedy}" + (f" The KB has: {'; '.join(others)}" if others else "")
            is_settled = cited and all(statements[at]["status"] != "new" for at in cited)
            yield _fault("note" if is_settled else _SEVERITIES.get(finding.kind, finding.severity), message, cited)
    yield from (_fault("note", reason) for reason in report.incomplete)


def _unmet_wishes(logic: Mapping[int, str], state: DraftingState) -> Iterator[Fault]:
    """Yield each term that the user asked for and the draft lacks, and each field of `context` that the host lacks."""
    formulas = {at: formula for at, text in logic.items() if (formula := parse_statement(text).formula)}
    used = {(atom.predicate, len(atom.args)) for formula in formulas.values() for atom in atoms(formula)}
    for term in state["given"]["terms"]:
        name, arity = read_term(term)
        if not any(predicate == canonical(name, size) and arity in (None, size) for predicate, size in used):
            yield _fault("problem", f"No statement uses the term {term}, which was asked for.")
    fields = dict.fromkeys(each.partition(":")[0].strip() for each in state["given"]["context_fields"])
    for at, formula in formulas.items() if fields else ():
        for node in walk(formula):
            match node:
                case Field(TableName("context"), name) if field_key(fields, name) not in fields:
                    yield _fault("problem", f"context has no field {name}. It has: {', '.join(fields)}.", [at])
