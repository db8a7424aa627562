"""Tests a KB: its conflicts, its holes, its likely mistakes, and the answers that its owner expects."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from time import perf_counter
from typing import Any, get_args

from whyso import limits
from whyso.answers.report import json_statement
from whyso.deadline import Budget, Deadline, OutOfTime
from whyso.errors import LimitError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.decoding import decode
from whyso.kb.drafts import MARKER
from whyso.kb.files import PathLike
from whyso.kb.lint import lint
from whyso.kb.lint.findings import Finding
from whyso.kb.lint.schemas import read_schemas
from whyso.logic.formulas import TRUE
from whyso.logic.printer import visible
from whyso.logic.statements import Statement
from whyso.logic.times import Clock
from whyso.proof.verdict import Verdict
from whyso.prover.conflicts import kb_conflicts, minimal
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World
from whyso.reasoner import KbSource, Reasoner
from whyso.storage import Json

FORMAT_VERSION = 1
DEFAULT_SECONDS = 300.0
MOST_OF_A_KIND = 20
_EXAMPLE = '{"query": "flies(Tweety)", "expected": "proved"}'
_SAMPLED = Finding(
    "loading",
    "note",
    "Only the first rows of the database's tables were read, so conflicts were not sought.",
    "Each question still looks for conflicts near its own proof.",
)


@dataclass
class Report:
    """What `check` found. `str()` gives the text that `whyso check` prints, and `to_json()` its `--json`."""

    problems: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    # Findings past `MOST_OF_A_KIND`, counted under labels such as "type-clash note".
    not_shown: Counter[str] = field(default_factory=Counter)
    # Why the check may have missed something.
    incomplete: list[str] = field(default_factory=list)
    answers_checked: int = 0
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return not self.problems and not self.incomplete

    def add(self, finding: Finding) -> None:
        listed = self.problems if finding.severity == "problem" else self.notes
        # The owner wrote each expected answer, and needs to see each that fails.
        if finding.kind == "expected-answer" or sum(each.kind == finding.kind for each in listed) < MOST_OF_A_KIND:
            listed.append(finding)
        else:
            self.not_shown[f"{finding.kind} {finding.severity}"] += 1

    def to_json(self) -> Json:
        findings = {"problems": list(map(_as_json, self.problems)), "notes": list(map(_as_json, self.notes))}
        return {"format": FORMAT_VERSION, "passed": self.passed} | vars(self) | findings

    def __str__(self) -> str:
        parts = [_as_text(finding) for finding in (*self.notes, *self.problems)]
        parts += [f"{count:,} more of the kind {label} are not shown." for label, count in self.not_shown.items()]
        parts += [f"incomplete: {reason}" for reason in self.incomplete]
        outcome = "Passed" if self.passed else "Failed" if self.problems else "Not finished"
        answers = f", {self.answers_checked:,} expected answer(s) checked" if self.answers_checked else ""
        return "\n\n".join([*parts, f"{outcome}: {len(self.problems)} problem(s), {len(self.notes)} note(s){answers}."])


def _as_json(finding: Finding) -> Json:
    return vars(finding) | {"statements": list(map(json_statement, finding.statements))}


def _as_text(finding: Finding) -> str:
    cited = [f"    {each.place}: {' '.join(map(str.strip, each.text.splitlines()))}" for each in finding.statements]
    remedy = [f"  {line}" for line in finding.remedy.split("\n")]
    lines = [*f"{finding.severity} [{finding.kind}]: {finding.message}".split("\n"), *cited, *remedy]
    return "\n".join(map(visible, lines))


def check(
    kb: Reasoner | KbSource,
    *,
    expected: PathLike | Iterable[Mapping[str, Any]] | None = None,
    inputs: Collection[str] = (),
    decisions: Collection[str] = (),
    tools: PathLike | Iterable[Any] | None = None,
    today: date | str | None = None,
    now: datetime | str | None = None,
    timezone: str | None = None,
    timeout: float | None = None,
) -> Report:
    """Find the conflicts, holes and likely mistakes in a KB, and test the answers expected of it.

    Args:
        kb: Paths or a `KnowledgeBase`, which is asked strictly, or a `Reasoner`, which answers in its own mode.
        expected: A JSON Lines file of questions with their `expected` verdicts, or a list of such objects.
        inputs: The predicates whose facts arrive as premises.
        decisions: The predicates that the KB is there to decide. One that nothing concludes is a problem.
        tools: The tools that the rules on calls are about: a JSON file of their definitions, or a list of definitions,
            LangChain tools, MCP tools or functions.
        today: The date that `today` stands for. A `Reasoner` has its own, as it has a time and a zone.
        now: The time that `now()` stands for, which also sets `today`.
        timezone: The IANA name of the zone of times that have no offset.
        timeout: Seconds for the whole check, 300 by default.

    Returns:
        The findings. The report has `passed` only if there is no problem and the check ran to its end.

    Raises:
        WhysoError: The KB, the tools or the expected answers cannot be read, or an option is invalid.
    """
    started = perf_counter()
    for name, value in {"today": today, "now": now, "timezone": timezone}.items():
        if isinstance(kb, Reasoner) and value not in (None, getattr(kb, name)):
            raise WhysoError(f"the reasoner has its own date and time. Pass `{name}` to Reasoner(...) instead")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
        raise WhysoError(f"the timeout cannot be {timeout!r}. Give a number of seconds, such as 300")
    questions = [] if expected is None else _read_expected(expected)
    schemas = None if tools is None else read_tools(tools)
    reasoner = kb if isinstance(kb, Reasoner) else Reasoner(kb, mode="strict", today=today, now=now, timezone=timezone)
    deadline, report = Deadline(DEFAULT_SECONDS if timeout is None else timeout), Report()
    if drafts := reasoner.kb.drafts:
        message = f"{len(drafts):,} statement(s) are drafts, so an answer that uses one is not verified."
        remedy = f"To approve one, delete its {MARKER} marker, or move it above its file's `# DRAFT of` line."
        report.add(Finding("draft", "note", message, remedy, drafts[:MOST_OF_A_KIND]))
    with reasoner.snapshot():
        whole_kb = reasoner.kb
        sample, is_whole = whole_kb.sample(needs_user=False)
    # The search for conflicts is the one that may not end, so it goes last.
    stages = {
        "the search for mistakes": _mistakes(lint(sample, deadline, inputs, schemas, decisions), is_whole),
        "the search for holes": _holes(sample, reasoner.clock(), deadline, inputs),
        "the search for indexes": _missing_indexes(whole_kb),
        "the expected answers": _wrong_answers(reasoner, questions, deadline, report),
        "the search for conflicts": _conflicts(sample, reasoner.clock(), deadline, report) if is_whole else [_SAMPLED],
    }
    for stage, findings in stages.items():
        try:
            for finding in findings:
                report.add(finding)
        except OutOfTime:
            report.incomplete.append(f"The time ran out before the end of {stage}. Allow more with --timeout.")
        except LimitError as error:
            report.incomplete.append(f"A limit ended {stage}: {error}.")
    report.seconds = round(perf_counter() - started, 3)
    return report


def _mistakes(findings: Iterator[Finding], is_whole: bool) -> Iterator[Finding]:
    """What seems to be missing may be in the rows that were not read."""
    for finding in findings:
        is_about_rows = not is_whole and finding.kind in ("no-value", "no-source", "no-field", "never-fires")
        yield replace(finding, severity="note") if is_about_rows else finding


def _holes(kb: KnowledgeBase, clock: Clock, deadline: Deadline, inputs: Collection[str]) -> Iterator[Finding]:
    # Imported here, since the solver is slow to load and every command imports this module.
    from whyso.solver.holes import holes

    yield from holes(kb, clock, deadline, inputs)


def _missing_indexes(kb: KnowledgeBase) -> Iterator[Finding]:
    if kb.is_live:
        from whyso.kb.sql.indexes import missing_indexes

        if missing := missing_indexes(kb):
            columns = ", ".join(dict.fromkeys(f"{each.table.spelling}.{each.column}" for each in missing))
            message = f"A lookup by {columns} reads the whole table. That matters only once the table is large."
            yield Finding("index", "note", message, "\n".join(["Run:", *(each.create for each in missing)]))


def _conflicts(kb: KnowledgeBase, clock: Clock, deadline: Deadline, report: Report) -> Iterator[Finding]:
    deadline.check()
    theory = Theory.of(kb)
    seen: set[frozenset[tuple[str, str]]] = set()
    for depth in range(1, limits.WITNESS_DEPTH + 1):
        world = World(theory, (), clock, Budget(deadline))
        world.witness_depth = depth
        for conflict in kb_conflicts(world):
            statements = sorted(minimal(conflict, world).statements(), key=lambda each: (each.file, each.line))
            if (identity := frozenset((each.place, each.text) for each in statements)) in seen:
                continue
            if len(seen) == MOST_OF_A_KIND:
                report.incomplete.append(f"There are more than {MOST_OF_A_KIND} conflicts. Fix these and check again.")
                return
            seen.add(identity)
            given = ", given what the KB does not state" if conflict.uses_absence else ""
            remedy = "Correct or remove one of them, or give a rule an exception with `unless`."
            yield Finding("conflict", "problem", f"These statements cannot all be true{given}.", remedy, statements)
        if seen or world.limits_met or not world.wanted_deeper_witness:
            break
    bounds = list(world.limits_met)
    if world.wanted_deeper_witness:
        bounds.append(f"the search for unnamed things stopped at depth {world.witness_depth}")
    report.incomplete += [f"A bound ended the search for conflicts: {bound}." for bound in bounds]


def _read_file(source: str) -> str:
    try:
        return decode(Path(source).read_bytes(), source)
    except OSError as error:
        raise WhysoError(f"cannot read {source}: {error.strerror}. Check the path and its permissions") from None


def read_tools(tools: PathLike | Iterable[Any]) -> dict[str, Json]:
    """Map each tool's name to the schema of its arguments. `tools` is as for `check`."""
    if not isinstance(tools, str | os.PathLike):
        return read_schemas(tools if isinstance(tools, Mapping) else list(map(_definition, tools)), "`tools`")
    try:
        definitions = json.loads(_read_file(source := os.fspath(tools)))
    except (ValueError, RecursionError) as error:
        raise WhysoError(f"{source} is not JSON ({error}). Save the list of tools that the model is sent") from None
    return read_schemas(definitions, source)


def _definition(tool: Any) -> Any:
    """Return a tool as the JSON that a model is sent."""
    if isinstance(tool, Mapping):
        return tool
    if isinstance(schema := getattr(tool, "input_schema", None), dict):
        return {"name": tool.name, "input_schema": schema}
    # Imported here, since no other check needs LangChain, which is slow to load.
    from langchain_core.utils.function_calling import convert_to_openai_tool

    try:
        return convert_to_openai_tool(tool)
    except ValueError:
        raise WhysoError(f"{tool!r:.60} is not a tool. Give a LangChain tool, a function or a definition") from None


def _read_expected(expected: PathLike | Iterable[Mapping[str, Any]]) -> list[Statement]:
    """Return each expected answer as a statement holding its line of JSON, so that a finding can cite it."""
    if isinstance(expected, str | os.PathLike):
        source = os.fspath(expected)
        lines = _read_file(source).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    else:
        listed = list(expected) if isinstance(expected, Iterable) else [expected]
        if not all(isinstance(question, Mapping) for question in listed):
            raise WhysoError(f"`expected` must be a path, or a list such as [{_EXAMPLE}]")
        source, lines = "expected", [json.dumps(dict(question), ensure_ascii=False, default=str) for question in listed]
    questions = [Statement(TRUE, line.strip(), source, number) for number, line in enumerate(lines, 1) if line.strip()]
    if not questions:
        raise WhysoError(f"{source} has no questions. Write one on each line: {_EXAMPLE}")
    return questions


def _wrong_answers(
    reasoner: Reasoner, questions: list[Statement], deadline: Deadline, report: Report
) -> Iterator[Finding]:
    for line in questions:
        try:
            finding = _wrong_answer(reasoner, line, deadline)
        except WhysoError as error:
            finding = Finding(
                "expected-answer", "problem", f"This line cannot be asked: {error}", "Correct it.", [line]
            )
        report.answers_checked += 1
        if finding:
            yield finding


def _wrong_answer(reasoner: Reasoner, line: Statement, deadline: Deadline) -> Finding | None:
    try:
        question = json.loads(line.text)
    except (ValueError, RecursionError):
        question = None
    if not isinstance(question, dict) or question.get("expected") not in get_args(Verdict):
        raise WhysoError(f"it must be an object such as {_EXAMPLE}, with one of {', '.join(get_args(Verdict))}.")
    given = premises_of(question)
    query: Any = question.get("query")
    answer = reasoner.ask(query, given=given, context=question.get("context"), timeout=deadline.remaining())
    if answer.verdict == "timeout":
        raise OutOfTime
    if answer.verdict != question["expected"]:
        message = f"Expected {question['expected']}, but the answer is {answer.verdict}."
        if drafted := [each["statement"] for each in answer.assumptions if each["kind"] == "draft"]:
            message += f" It rests on drafts: {'; '.join(drafted)}."
        if answer.missing:
            message += f" It lacks: {'; '.join(answer.missing)}."
    elif "bindings" in question and binding_set(question["bindings"]) != binding_set(answer.bindings):
        message = f"Expected other bindings than {json.dumps(answer.bindings, ensure_ascii=False)}."
    else:
        return None
    used = answer.proofs[0].statements()[:MOST_OF_A_KIND] if answer.proofs else []
    remedy = "Correct the KB or the line. `whyso ask` shows the reasons."
    return Finding("expected-answer", "problem", message, remedy, [line, *used])


def premises_of(question: Mapping[str, Any]) -> list[str]:
    """Return the premises in a line of JSON. They may also be under `given`, which is what `ask` calls them."""
    premises: list[str] = []
    for key in ("premises", "given"):
        listed = [texts] if isinstance(texts := question.get(key) or [], str) else texts
        if not (isinstance(listed, list) and all(isinstance(each, str) for each in listed)):
            raise WhysoError(f"`{key}` must be a list of statements, each as text.")
        premises += listed
    return premises


def binding_set(bindings: Any) -> set[frozenset[tuple[str, Any]]]:
    """Return an open query's answers in a form that compares in any order. Raises `WhysoError` if malformed."""
    try:
        return {frozenset(binding.items()) for binding in bindings}
    except (TypeError, AttributeError):
        raise WhysoError('"bindings" must be a list such as [{"x": "Tweety"}].') from None
