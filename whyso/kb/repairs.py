"""Decisions about assumed rules (the LLM-TH paper's section 4), kept in a plain `.kb` file with the KB.

That file's text can instead be kept in the KB's database, where all replicas share it.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Literal, TypeAlias

from filelock import FileLock, Timeout

from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.decoding import decode
from whyso.kb.files import REPAIRS_FILE, PathLike, repairs_file, survey
from whyso.kb.reader import read_text
from whyso.kb.sql import repair_table
from whyso.kb.sql.database import Database, as_source
from whyso.kb.sql.snapshot import Snapshot
from whyso.logic.formulas import (
    Forall,
    Formula,
    Implies,
    Var,
    as_literal,
    atoms,
    conjuncts,
    free_variables,
    substitute,
)
from whyso.logic.lines import PendingStatement
from whyso.logic.names import TRANSLATION_MARK
from whyso.logic.parser import formula_of, parse_formula, parse_statement
from whyso.logic.printer import show
from whyso.logic.statements import ForbiddenBridge, Statement
from whyso.storage import require_writable, write_atomically

_HEADER = "# Whyso repairs, format 1. Written by `whyso repair`; a plain .kb file that you may edit."
_SECONDS_TO_WAIT = 60

_Store: TypeAlias = Path | Database


@dataclass(frozen=True)
class Repair:
    """One decision about a rule, with the place where it is stored."""

    decision: Literal["accepted", "rejected"]
    rule: str
    file: str
    line: int


@dataclass(frozen=True)
class _Entry:
    repair: Repair
    formula: Formula
    lines: range
    store: _Store


def _shape(formula: Formula) -> tuple[frozenset[Formula], Formula]:
    """Return a rule's conditions and conclusion with its variables renumbered, so that equal rules compare equal."""
    body = formula.body if isinstance(formula, Forall) else formula
    if not isinstance(body, Implies):
        return frozenset(), formula
    variables = dict.fromkeys([*free_variables(body.right), *free_variables(body.left)])
    body = substitute(body, {variable: Var(f"?{place}") for place, variable in enumerate(variables)})
    return frozenset(conjuncts(body.left)), body.right


def _name(store: _Store) -> str:
    return repair_table.source_of(store) if isinstance(store, Database) else str(store)


def _entries(store: _Store, lines: list[str]) -> Iterator[_Entry]:
    path = _name(store)
    pending, start = PendingStatement(), 0
    text, position = "\n".join(lines), 0
    for number, line in enumerate(lines):
        pending.add(line)
        position += len(line) + 1
        if pending.ends_before(text, position) or number == len(lines) - 1:
            if "".join(pending.lines).strip():
                statement = parse_statement("\n".join(lines[start : number + 1]), source=path, line=start + 1)
                content, span = statement.content, range(start, number + 1)
                if isinstance(content, ForbiddenBridge):
                    yield _Entry(Repair("rejected", show(content.rule), path, start + 1), content.rule, span, store)
                elif isinstance(content, Formula):
                    yield _Entry(Repair("accepted", statement.text, path, start + 1), content, span, store)
            pending, start = PendingStatement(), number + 1


def _read(path: _Store) -> list[str]:
    if isinstance(path, Database):
        with Snapshot():
            return repair_table.lines_of(repair_table.read(path))
    try:
        return decode(path.read_bytes(), str(path)).replace("\r\n", "\n").rstrip("\n").split("\n")
    except FileNotFoundError:
        return [_HEADER]


class Repairs:
    """Accepts and rejects assumed rules for the KB at the given paths.

    New decisions are stored in a database that `move_to_database` has prepared, or else with the first file or folder.
    They apply from the next question on.
    """

    def __init__(self, *kb_paths: PathLike) -> None:
        if not kb_paths:
            raise WhysoError("repairs are kept with a KB's files. Load the KB from a file or folder (--kb PATH)")
        self._sources = list(map(as_source, kb_paths))
        self._paths = [each for each in self._sources if not isinstance(each, Database)]
        self._databases = [each for each in self._sources if isinstance(each, Database)]

    def _files(self) -> list[Path]:
        return [Path(file) for file in survey(map(str, self._paths)) if file.endswith(REPAIRS_FILE)]

    def _tables(self) -> list[Database]:
        return list(filter(repair_table.exists, self._databases))

    def _stores(self) -> list[_Store]:
        return [*self._files(), *self._tables()]

    def _own_file(self) -> Path:
        if not self._paths:
            raise WhysoError(
                "this KB has no folder to keep repairs in. Name one too, or run: whyso repair move database --kb URL"
            )
        return repairs_file(self._paths[0])

    def move_to_database(self) -> list[Repair]:
        """Keep all decisions in the KB's first database from now on, and return them. The files are deleted.

        It creates the table `whyso_repairs`. Raises `WhysoError` if there is no database, or it cannot be written.
        """
        if not self._databases:
            raise WhysoError("name the database too, as in: whyso repair move database --kb policy --kb URL")
        repair_table.create(database := (self._tables() or self._databases)[0])
        with _editing([database, *(files := self._files())], deleting=files) as stores:
            for file in filter(stores.__contains__, files):
                _append(stores[database], stores[file])
        return self.decisions()

    def move_to_file(self) -> list[Repair]:
        """Undo `move_to_database`, and return the decisions. The table is dropped once the file is written."""
        own = self._own_file()
        if tables := self._tables():
            with _editing([own, *tables], deleting=tables) as stores:
                for table in tables:
                    _append(stores[own], stores[table])
        return self.decisions()

    def _entries(self) -> list[_Entry]:
        return [entry for path in self._stores() for entry in _entries(path, _read(path))]

    def decisions(self) -> list[Repair]:
        """Return the stored decisions, oldest first within each file."""
        return [entry.repair for entry in self._entries()]

    def accept(self, rule: str) -> Repair:
        """Add the rule to the KB, so that what follows from it is `proved`, and return the decision.

        Raises `WhysoError` if the KB would not load with the rule, or the repairs file cannot be written.
        """
        return self._decide(parse_statement(rule, source="rule"), "accepted")

    def reject(self, rule: str) -> Repair:
        """Forbid models to assume the rule, overriding any acceptance of it, and return the decision.

        Raises `WhysoError` if it is not a rule between predicates, or the repairs file cannot be written.
        """
        statement = parse_statement(rule, source="rule")
        conditions, conclusion = _shape(formula_of(statement))
        if not conditions or not all(map(as_literal, (*conditions, conclusion))):
            raise WhysoError("only a rule between predicates can be rejected, such as: cuttlefish(x) -> fish(x)")
        return self._decide(statement, "rejected")

    def _decide(self, statement: Statement, decision: Literal["accepted", "rejected"]) -> Repair:
        formula = formula_of(statement)
        if any(each.spelling.startswith(TRANSLATION_MARK) for each in atoms(formula)):
            raise WhysoError(
                "this is the reading of one English question, and no rule for a KB. "
                "If it is right, ask its logic instead: that can be verified"
            )
        conditions, conclusion = _shape(formula)
        text = show(formula if decision == "accepted" else ForbiddenBridge(formula))
        if statement.because and decision == "accepted":
            text = statement.text

        def is_superseded(entry: _Entry) -> bool:
            its_conditions, its_conclusion = _shape(entry.formula)
            is_narrower = conditions < its_conditions and (entry.repair.decision, decision) == (
                "accepted",
                "rejected",
            )
            return conclusion == its_conclusion and (conditions == its_conditions or is_narrower)

        own: _Store = next(iter(self._tables()), None) or self._own_file()
        superseded = [entry.store for entry in self._entries() if is_superseded(entry)]
        # The new decision is written first, so that a kill between two files loses neither it nor the old one.
        with _editing([own, *superseded]) as files:
            # A rule that the KB could not load must never be saved.
            with Snapshot():
                KnowledgeBase.load(*self._sources).with_documents(read_text(text, "rule"))
            for path, lines in files.items():
                for entry in reversed(list(filter(is_superseded, _entries(path, lines)))):
                    span = slice(entry.lines.start, entry.lines.stop)
                    is_repeat = entry.repair.decision == decision
                    lines[span] = [] if is_repeat else [_set_aside(show(formula)) + line for line in lines[span]]
            files[own] += [_HEADER] * (not files[own]) + [f"{text}  # {decision} on {date.today()}"]
        return Repair(decision, show(formula), _name(own), len(files[own]))

    def undo(self, which: str | int | None = None) -> Repair:
        """Take back a decision and return it. Raises `WhysoError` if there is no such decision.

        `which` is its rule, or its number in `decisions()` counted from 1. The default is the last one.
        """
        stored_in = {entry.repair: entry.store for entry in self._entries()}
        decisions = list(stored_in)
        if isinstance(which, str):
            wanted = _shape(parse_formula(which, source="rule"))
            decisions = [each for each in decisions if _shape(parse_formula(each.rule)) == wanted]
        elif which is not None:
            decisions = decisions[which - 1 : which] if which > 0 else []
        if not decisions:
            raise WhysoError("there is no such repair to undo. See them with: whyso repair list --kb PATH")
        chosen = decisions[-1]
        mark = _set_aside(chosen.rule)
        overridden = [path for path in self._stores() if any(line.startswith(mark) for line in _read(path))]
        with _editing([*overridden, stored_in[chosen]]) as files:
            for path, lines in files.items():
                for entry in reversed(list(_entries(path, lines))):
                    if (entry.repair.decision, entry.repair.rule) == (chosen.decision, chosen.rule):
                        del lines[entry.lines.start : entry.lines.stop]
                lines[:] = [line.removeprefix(mark) for line in lines]
        return chosen


def _set_aside(rule: str) -> str:
    """Return the prefix that comments out a decision overridden by one on this rule. `undo` removes it again."""
    return f"# overridden ({sha256(rule.encode()).hexdigest()[:8]}): "


def _append(lines: list[str], moved: list[str]) -> None:
    """Add the moved lines, unless a move that was cut short has added them already."""
    new = [each for each in moved if each != _HEADER]
    if lines in ([], [_HEADER]):
        lines[:] = moved
    elif not any(lines[at : at + len(new)] == new for at in range(len(lines))):
        lines += new


@contextmanager
def _editing(stores: Sequence[_Store], deleting: Sequence[_Store] = ()) -> Iterator[dict[_Store, list[str]]]:
    """Lock the stores and yield their lines, then write or delete each atomically and in this order."""
    # Two paths may lead to one file.
    by_target: dict[_Store, _Store] = {}
    for store in stores:
        by_target.setdefault(store.resolve() if isinstance(store, Path) else store, store)
    outcome = "Nothing was changed"
    try:
        with ExitStack() as locks:
            rows: dict[_Store, repair_table.LockedRow] = {}
            for path in sorted(by_target, key=str):
                if isinstance(path, Database):
                    rows[path] = locks.enter_context(repair_table.locked(path, to_drop=path in deleting))
                else:
                    locks.enter_context(FileLock(path.with_name(f".{path.name}.lock"), timeout=_SECONDS_TO_WAIT))
                    require_writable(path)
            files = {path: rows[path].lines if path in rows else _read(path) for path in by_target.values()}
            yield files
            for path, lines in files.items():
                if isinstance(path, Database):
                    rows[path].drop() if path in deleting else rows[path].save(lines)
                elif path in deleting:
                    path.unlink(missing_ok=True)
                else:
                    write_atomically(path, "\n".join([*lines, ""]).encode())
                outcome = f"Only {_name(path)} was changed, so repeat the command"
    except Timeout:
        raise WhysoError(f"another process has been writing {path} for a minute. Try again once it ends") from None
    except OSError as error:
        raise WhysoError(
            f"cannot write {path}: {error.strerror}. {outcome}. Make it and its folder writable, or free some space"
        ) from None
