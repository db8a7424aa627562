"""Translates the files of a program, taken together, into documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import PurePath

from whyso.kb.document import Document
from whyso.kb.importers import Options, Source
from whyso.kb.importers.assembly import NotRepresentable, finish, leave_out, mark_incomplete, some, statement_of
from whyso.kb.importers.naming import as_name, as_predicate, told_apart
from whyso.kb.importers.prolog.directives import loaded_by
from whyso.kb.importers.prolog.files import File, has_cut, read_file, refuse_if_ambiguous, warn_of_capitalised_names
from whyso.kb.importers.prolog.goals import Indicator, terms_of
from whyso.kb.importers.prolog.modes import called_predicates, reject_misreadings, values_under_negation
from whyso.kb.importers.prolog.rules import PrologRule, heads_of, rules_of
from whyso.kb.importers.prolog.terms import (
    Compound,
    Constant,
    Functor,
    PrologString,
    Term,
    arguments,
    functor,
    subterms,
)
from whyso.kb.importers.prolog.writing import PrologWriter
from whyso.kb.reader import add_statement
from whyso.logic.formulas import Atom, Value, Var
from whyso.logic.names import canonical
from whyso.logic.printer import quote, show_predicate
from whyso.logic.tokens import plain_value

_CHANGES = ("assert", "asserta", "assertz", "retract", "retractall", "abolish")


def read_programs(sources: Sequence[Source], options: Options) -> list[Document]:
    files = [read_file(source) for source in sources]
    for file in files:
        refuse_if_ambiguous(file)
        warn_of_capitalised_names(file)
    _Program(files).write(options)
    finish(documents := [file.document for file in files])
    return documents


class _Program:
    def __init__(self, files: list[File]) -> None:
        self._files = files
        self._own = {id(file): dict(self._definitions(file)) for file in files}
        self._public = {key: each for own in self._own.values() for key, each in own.items() if not each.module}
        self._rules = [rule for file in files for rule in rules_of(file, partial(self._defined, file))]
        self._spoilt = self._spoilt_predicates()
        for rule in self._rules:
            if rule.predicate.name in self._spoilt:
                rule.problem = f"it is a clause of {rule.predicate}, and {self._spoilt[rule.predicate.name][2]}"
        reject_misreadings(self._rules)
        self._spellings = self._name_predicates()
        self._values = self._name_constants()

    def _definitions(self, file: File) -> Iterator[tuple[Functor, Indicator]]:
        heads = filter(None, (functor(head) for sentence in file.sentences for head in heads_of(sentence)))
        for key in chain(file.facts, heads, sorted(file.directives.declared)):
            yield key, Indicator(*key, "" if key in file.directives.exported else file.directives.module)

    def _defined(self, file: File, key: Functor) -> Indicator | None:
        return self._own[id(file)].get(key) or self._public.get(key)

    def _spoilt_predicates(self) -> dict[str, tuple[File, int, str]]:
        spoilt = {name: (file, *why) for file in self._files for name, why in file.directives.spoilt.items()}
        homes = Counter(predicate for own in self._own.values() for predicate in own.values())
        for rule in self._rules:
            is_shared = homes[rule.predicate] > 1 or rule.predicate[:2] in rule.file.directives.multifile
            where = rule.file, rule.sentence.line
            if functor(rule.sentence.head) == ("<=", 2):
                spoilt[rule.predicate.name] = *where, "a subsumption removes some of its tuples"
            elif is_shared and has_cut(rule.sentence.body):
                spoilt[rule.predicate.name] = *where, "its cut may stop clauses in other files"
        for file, line, change in self._changes():
            if not change.name.startswith("assert"):
                spoilt[_changed(change)[0]] = file, line, "a directive may retract its clauses"
        return spoilt

    def _changes(self) -> Iterator[tuple[File, int, Compound]]:
        """Yield each assert and retract that loading the program may run. In `maplist(assert, L)` it changes `_`."""
        for file, line, term in self._running():
            if (called := functor(term)) and called[0] in _CHANGES:
                yield file, line, Compound(called[0], arguments(term) or (Var("_"),))

    def _running(self) -> Iterator[tuple[File, int, Term]]:
        """Yield every term of the code that directives run, and of the Prolog clauses that it may call."""
        bodies: dict[str, list[Term]] = {}
        for rule in self._rules:
            bodies.setdefault(rule.predicate.name, []).append(rule.sentence.body)
        for file in self._files:
            for goal, line in file.directives.runs:
                reached = [goal]
                for term in chain.from_iterable(map(subterms, reached)):
                    reached += bodies.pop((functor(term) or ("",))[0], ())
                    yield file, line, term

    def _name_predicates(self) -> dict[Indicator, str]:
        def spell(predicate: Indicator, choice: int) -> str | None:
            name = as_predicate(predicate.name, predicate.arity)
            return name if not choice else f"{predicate.module}:{name}" if choice == 1 and predicate.module else None

        defined = (predicate for own in self._own.values() for predicate in own.values())
        called = (predicate for rule in self._rules for predicate in called_predicates(rule.alternatives))
        spellings, renamed = told_apart(
            dict.fromkeys(chain(defined, called)), spell, lambda each, name: (canonical(name, each.arity), each.arity)
        )
        if renamed:
            self._warn(
                "these predicates would be one, and are kept apart",
                some(f"{each} is {quote(spellings[each])}" for each in renamed),
            )
        return spellings

    def _name_constants(self) -> dict[Constant, Value]:
        in_facts = (value for file in self._files for rows in file.facts.values() for row in rows for value in row)
        in_rules = (
            term
            for rule in self._rules
            for outer in chain(rule.args, *map(terms_of, rule.alternatives))
            for term in subterms(outer)
            if not isinstance(term, Var | Compound)
        )
        written = [*in_facts, *in_rules]
        self._warn_of_equal_numbers([each for each in written if isinstance(each, Decimal)] if self._rules else [])
        found: dict[Constant, None] = dict.fromkeys(written)
        atoms = {as_name(each) for each in found if isinstance(each, str)}

        def spell(constant: str | PrologString, choice: int) -> str | None:
            if choice or isinstance(constant, str):
                return None if choice else as_name(str(constant))
            return f"{name} (text)" if (name := as_name(constant.text)) in atoms else name

        # Text that spells a whole number or a date is that value, however it is quoted.
        texts = {each: each if isinstance(each, str) else each.text for each in found if not isinstance(each, Decimal)}
        spelt: dict[Constant, Value] = {
            each: value for each, text in texts.items() if (value := plain_value(text)) != text
        }
        if both := [quote(texts[each]) for each, value in spelt.items() if value in found]:  # type: ignore[index]
            self._warn("unlike in Prolog, these texts equal the numbers that they spell", some(both))

        names, _ = told_apart([each for each in texts if each not in spelt], spell)
        if doubles := [each for each in names if isinstance(each, PrologString) and as_name(each.text) in atoms]:
            self._warn(
                "these strings have the letters of an atom, and are kept apart from it",
                some(f"{quote(each.text)} is {quote(names[each])}" for each in doubles),
            )
            # A question or a table cannot show which of the two it means.
            self._files[0].document.aliases |= {(names[each], as_name(each.text)): 0 for each in doubles}
        return spelt | dict(names.items())

    def _warn_of_equal_numbers(self, numbers: list[Decimal]) -> None:
        floats = {each: each for each in numbers if not each.same_quantum(1)}
        if both := dict.fromkeys(each for each in numbers if each in floats and each.same_quantum(1)):
            self._warn("unlike in Prolog, these numbers unify", some(f"{each} and {floats[each]}" for each in both))

    def _value(self, constant: Constant) -> Value:
        return constant if isinstance(constant, Decimal) else self._values[constant]

    def _warn(self, problem: str, examples: str) -> None:
        document = self._files[0].document
        document.warnings.append(f"{document.source}: {problem}: {examples}")

    def write(self, options: Options) -> None:
        for file in self._files:
            self._write_facts(file)
            self._mark_outside_clauses(file)
        writer = PrologWriter(dict(self._spellings), self._value)
        for rule in self._rules:
            self._write_rule(rule, writer)
        for file in self._files:
            for sentence in file.sentences:
                if not heads_of(sentence):
                    leave_out(file.document, sentence.line, sentence.text, "its head is not one plain atom")
        stored = {self._own[id(file)][key] for file in self._files for key in file.facts}
        closed = self._spellings if options.closed else stored & values_under_negation(self._rules)
        first = self._files[0].document
        for predicate, spelling in self._spellings.items():
            if predicate in closed:
                text = f"closed {show_predicate(Atom(spelling))}/{predicate.arity}"
                first.statements.append(statement_of(text, first.source, 0))

    def _write_facts(self, file: File) -> None:
        renamed = {old: new for old, new in self._values.items() if old != new}
        for key, rows in file.facts.items():
            if key[0] not in self._spoilt:
                written = file.document.rows(self._spellings[self._own[id(file)][key]], key[1])
                pairs = ((tuple(map(renamed.get, row, row)), line) for row, line in rows.items())
                written.update(pairs if renamed else rows)  # type: ignore[arg-type]

    def _write_rule(self, rule: PrologRule, writer: PrologWriter) -> None:
        document, (_, _, line, text, comment, _) = rule.file.document, rule.sentence
        try:
            if rule.problem:
                raise NotRepresentable(rule.problem)
            statements = [statement_of(each, document.source, line, comment) for each in writer.statements(rule)]
        except NotRepresentable as problem:
            leave_out(document, line, text, str(problem))
            row = tuple(None if isinstance(arg, Var | Compound) else self._value(arg) for arg in rule.args)
            mark_incomplete(document, self._spellings[rule.predicate], row, line)
        else:
            for statement in statements:
                add_statement(document, statement)
            for place in sorted(rule.numeric_places):
                for name in (value for value in self._values.values() if isinstance(value, str)):
                    row = tuple(name if each == place else None for each in range(len(rule.args)))
                    mark_incomplete(document, self._spellings[rule.predicate], row, line)

    def _mark_outside_clauses(self, file: File) -> None:
        """Mark the predicates that have, or may have, clauses from elsewhere."""
        # By name, and "" for every predicate.
        incomplete = dict(file.directives.inputs)
        for name, (home, line, reason) in self._spoilt.items():
            if home is file:
                incomplete[name] = line
                leave_out(file.document, line, f"every clause of {name}" if name else "what it removes", reason)
        incomplete |= {_changed(change)[0]: line for home, line, change in self._changes() if home is file}
        present = {PurePath(each.document.source).stem for each in self._files}
        run = [(other, line) for home, line, term in self._running() if home is file for other in loaded_by(term)]
        for other, line in file.directives.loads + run:
            if PurePath(other).stem not in present:
                incomplete[""] = line
                leave_out(file.document, line, other, "it is loaded here, but is not among the KB's files")
        for line in file.directives.libraries[:1]:
            called = called_predicates(
                goals for rule in self._rules if rule.file is file for goals in rule.alternatives
            )
            for predicate in dict.fromkeys(each for each in called if not self._defined(file, each[:2])):
                incomplete[predicate.name] = line
                reason = "it may come from a library. If its facts are in the KB, declare it dynamic"
                leave_out(file.document, line, f"the definition of {predicate}", reason)
        for predicate, spelling in self._spellings.items() if incomplete else ():
            if at := incomplete.get(predicate.name) or incomplete.get(""):
                mark_incomplete(file.document, spelling, (None,) * predicate.arity, at)


def _changed(change: Compound) -> Functor:
    """Return the predicate that an assert or retract is about. Its name is "" if it could be any."""
    clause = change.args[0]
    while functor(clause) in ((":-", 2), ("/", 2), (":", 2)):
        clause = arguments(clause)[functor(clause) == (":", 2)]
    return functor(clause) or ("", 0)
