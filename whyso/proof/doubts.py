"""The facts that are possibly true, though nothing states them. docs/policies.md has the same list for users.

    an empty cell, or a value that is missing for a known thing
    a fact about a lookalike of the name, or about a near miss of a name that someone typed
    any fact of a predicate that has no source, or whose name nearly matches one that has
    the header of a table, which may be its first row
    a fact about a name, in a table whose rows go by position; a fact about such a row, if one of its cells has it

Each comes with a doubt, whose text names the cause and the remedy. `bounds.py` carries doubts through the rules.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple, TypeAlias, cast

from whyso.errors import BadValue, Undetermined
from whyso.kb.relation import NO_FACTS
from whyso.logic.clauses import Clause, Guard, guard_variables
from whyso.logic.formulas import Pattern, Row, Signature, Value, Var, atoms, constants
from whyso.logic.lookalikes import is_typo, look_alike
from whyso.logic.names import is_identifier
from whyso.logic.printer import show, show_predicate, show_value
from whyso.logic.records import header_may_be_a_row, keyless
from whyso.logic.statements import Statement
from whyso.logic.values import is_number
from whyso.logic.witnesses import is_witness
from whyso.proof.evidence import Evidence, ground_facts
from whyso.proof.program import is_nearly

# Stands for a missing value. It may be equal to anything, and may pass any test.
UNKNOWN: Any = type("Unknown", (), {"__repr__": lambda _: "UNKNOWN"})()
# What other languages call a text test. Here each would be a predicate that nothing states.
_TEXT_TESTS = frozenset(
    {"startswith", "beginswith", "endswith", "contains", "matches", "like", "substring", "prefix", "suffix"}
    | {"hasprefix", "hassuffix", "strstarts", "strends", "includes", "regex"}
)


class Doubt(NamedTuple):
    text: str
    # Values that cannot be computed with. The question raises if its answer depends on them.
    is_error: bool = False
    # The yes/no fact that nobody filled in, if that is the cause.
    cell: tuple[Signature, Row] | None = None


Doubts: TypeAlias = tuple[Doubt, ...]
PossibleRow: TypeAlias = tuple[tuple[Any, ...], Doubts]


class InDoubt(Undetermined):
    """A total or a function's value is open, for these reasons."""

    def __init__(self, doubts: Doubts) -> None:
        self.doubts = doubts


class _Lookalike(Undetermined):
    """The remedy needs a predicate's name, which only the rule around the comparison has."""


def doubts_from(problem: Undetermined | BadValue, guard: Guard, clause: Clause | None) -> Doubts:
    """The doubts that a guard's failure to compute casts on its rule."""
    if isinstance(problem, InDoubt):
        return problem.doubts
    if isinstance(problem, BadValue):
        statement = clause.statement if clause else None
        text = f"{statement.place}: {problem}\n    {statement.text}" if statement and statement.text else str(problem)
        return (Doubt(text, is_error=True),)
    if isinstance(problem, _Lookalike) and clause:
        for literal in clause.literals:
            if not literal.concluded and set(guard_variables(guard)).intersection(literal.atom.args):
                line = f"exact {show_predicate(literal.atom)}/{len(literal.atom.args)}"
                return (Doubt(f"{problem}, or add `{line}` if they differ"),)
    return (Doubt(str(problem)),)


def _may_be(value: Value, other: Value) -> str:
    return f"{show_value(value)} may be {show_value(other)} written another way"


class DoubtfulFacts:
    """Finds the doubts in one question's evidence."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._kb, self._program = evidence, evidence.kb, evidence.program
        self._unsourced: dict[Signature, Doubts] = {}

    def rows(
        self, signature: Signature, pattern: Pattern, found: Collection[Row], holds_values: bool, exact: Collection[int]
    ) -> list[PossibleRow]:
        """The facts that may agree with the pattern, beside those `found`. The places in `exact` have no lookalikes."""
        evidence = self._evidence
        lookup = tuple([None if each is UNKNOWN else each for each in pattern]) if UNKNOWN in pattern else pattern
        possible = self._lookalike_rows(signature, lookup, exact)
        empty = list(self._empty_cells(signature, lookup)) if signature in self._kb.blanks.signatures else []
        if self._kb.keyless.predicates and (by_position := self._keyless_rows(signature, lookup)):
            # These are the rows that a missing value would give, with a remedy that fits.
            possible = by_position + possible
        elif holds_values and not ((found or empty) and lookup is pattern):
            possible += self._missing_value(signature, pattern)
        if signature in self._kb.header_keys:
            possible += self.headers(signature, lookup[0])
        if not found and not evidence.has_facts(signature) and (doubts := self._lack_of_source(signature.unsigned())):
            possible.insert(0, (_filled(pattern), doubts))
        return empty + possible

    def shown(self, signature: Signature, row: Iterable[Any]) -> str:
        args = tuple(Var("_") if each is None or each is UNKNOWN else each for each in row)
        return show(self._kb.atom(signature, args))

    def declaration(self, kind: str, signature: Signature) -> str:
        return f"`{kind} {show_predicate(self._kb.atom(signature, ()))}/{signature.arity}`"

    # Missing values

    def _empty_cells(self, signature: Signature, pattern: Pattern) -> Iterator[PossibleRow]:
        evidence, predicate = self._evidence, signature.unsigned()
        for cell, place, reason in self._kb.blanks.matching(signature, pattern):
            if None in cell:
                is_filled = signature in evidence.unique and evidence.match(signature, cell)
            else:
                is_filled = evidence.match(signature, cell) or evidence.match(signature.opposite(), cell)
            if not is_filled:
                cause = (
                    f"is in doubt: {reason}" if reason else f"may have been left out, or its cell is empty ({place})"
                )
                yes_no = None if None in cell else (predicate, cast(Row, cell))
                yield _filled(cell), (Doubt(f"{self.shown(signature, cell)} {cause}", cell=yes_no),)

    def _missing_value(self, signature: Signature, pattern: Pattern) -> list[PossibleRow]:
        """A thing that has no row at all may have any value."""
        length = self._program.key_length(signature)
        key, is_yes_no = pattern[:length], length == signature.arity
        if None in key:
            return []
        if UNKNOWN not in key:
            any_value = key if is_yes_no else (*key, None)
            signs = (signature, signature.opposite()) if is_yes_no else (signature,)
            if any(self._evidence.match(each, any_value) for each in signs):
                return []
        cell = (signature.unsigned(), cast(Row, key)) if is_yes_no and UNKNOWN not in key else None
        return [(_filled(pattern), (self.no_value(signature, key)._replace(cell=cell),))]

    def no_value(self, signature: Signature, key: Pattern) -> Doubt:
        shown = self.shown(signature, (*key, None)[: signature.arity])
        return Doubt(
            f"{shown} has no value. Supply it, or add {self.declaration('closed', signature)} if none is meant"
        )

    # Lookalikes

    def _lookalike_rows(self, signature: Signature, pattern: Pattern, exact: Collection[int]) -> list[PossibleRow]:
        if signature.unsigned() in self._kb.rulebook.exact or not (relations := self._evidence.relations(signature)):
            return []
        spellings = None
        for place, value in enumerate(pattern):
            if value is not None and place not in exact:
                if place and pattern[0] is not None and self._kb.is_live and any(each.is_live for each in relations):
                    # Only the rows of this key matter, and a database would search its whole column.
                    keys = spellings[0] if spellings else pattern[:1]
                    cells = (row[place] for each in relations for key in keys for row in each.index((0,)).get(key, ()))
                    others = [cell for cell in cells if cell not in (None, value) and self.may_be(cell, value)]
                else:
                    others = [other for relation in relations for other in relation.lookalikes(place, value)]
                    if self.has_other_spellings(value):
                        others += self._other_spellings(signature, place, value)
                if others:
                    spellings = spellings or [[each] for each in pattern]
                    spellings[place] += dict.fromkeys(others)
        possible: list[PossibleRow] = []
        for spelt in islice(product(*spellings), 1, None) if spellings else ():
            self._evidence.budget.spend(1)
            mine, other = next(pair for pair in zip(pattern, spelt, strict=True) if pair[0] != pair[1])
            for row in self._evidence.match(signature, spelt):
                fact = self._evidence.fact(signature, row)
                possible.append((row, (self._lookalike(signature, mine, other, fact.place if fact else ""),)))
            possible += self._empty_cells(signature, spelt)
        return possible

    def _lookalike(self, signature: Signature, value: Any, other: Any, place: str) -> Doubt:
        if text := self._row_mistaken(value, other):
            return Doubt(text)
        remedy = f"Correct it, or add {self.declaration('exact', signature)} if they differ"
        return Doubt(f"{_may_be(value, other)}{f' ({place})' if place else ''}. {remedy}")

    def _row_mistaken(self, left: Value, right: Value) -> str | None:
        """The doubt, if one value names a row that has no key, and the other is one of that row's cells."""
        rows = self._kb.keyless
        for row, cell in ((left, right), (right, left)):
            if (table := rows.table_of(row)) is not None and any(
                each == cell or look_alike(each, cell) for each in rows.cells(row)
            ):
                return keyless(table, cell)
        return None

    def has_other_spellings(self, value: Value) -> bool:
        """Whether the value may be a name that does not look like it: by `owl:sameAs`, or by a typo."""
        is_row = self._kb.keyless.table_of(value) is not None
        return is_row or value in self._kb.aliases or bool(self._stray_names) or self._is_only_typed(value)

    def _is_only_typed(self, value: Value) -> bool:
        """Whether a rule, query or what-if has the name, and no data does."""
        return type(value) is str and value in self._typed_names and value not in self._kb.names_in_facts

    @cached_property
    def _typed_names(self) -> Collection[Value]:
        evidence = self._evidence
        formulas = [evidence.query, *(each.formula for each in evidence.premises if not each.is_record)]
        typed = {value for formula in formulas if formula for value in constants(formula)}
        recorded = {
            value for each in evidence.premises if each.is_record for _, row in ground_facts(each) for value in row
        }
        return (self._kb.names_in_rules | typed) - recorded if typed or recorded else self._kb.names_in_rules

    @cached_property
    def _stray_names(self) -> list[str]:
        """The premises' names that the KB lacks. An identifier that several premises share is surely a new thing."""
        uses = Counter(value for _, row in self._evidence.given_facts() for value in row)
        names = (name for name in uses if isinstance(name, str) and name not in self._kb.names)
        return [name for name in names if uses[name] == 1 or not is_identifier(name)]

    def _other_spellings(self, signature: Signature, place: int, value: Value) -> list[Value]:
        others: list[Value] = list(self._kb.aliases.get(value, ()))
        rows = self._kb.keyless
        own_tables = () if place else rows.predicates.get(signature.unsigned(), ())
        if (table := rows.table_of(value)) is not None and all(table is not each for each in own_tables):
            for cell in rows.cells(value):
                relations = self._evidence.relations(signature)
                others += [cell, *(other for relation in relations for other in relation.lookalikes(place, cell))]
        if self._stray_names and value in self._kb.names:
            others += (name for name in self._stray_names if is_typo(name, value, identifiers=True))
        if self._is_only_typed(value) and not self._is_concluded(signature, place, value):
            others += self._kb.relations.get(signature, NO_FACTS).typos(place, cast(str, value))
        return [each for each in others if each != value]

    def _is_concluded(self, signature: Signature, place: int, value: Value) -> bool:
        return any(head.atom.args[place] == value for _, head in self._program.heads(signature))

    def mismatch(self, signature: Signature, place: int, wanted: Value, stated: Value) -> Doubts | None:
        """Why a rule that concludes `stated` may still answer a goal that wants another value. None if it cannot."""
        if signature.unsigned() in self._kb.rulebook.exact:
            return None
        is_near_miss = (
            self._is_only_typed(wanted) and is_typo(wanted, stated) and not self._is_concluded(signature, place, wanted)
        )
        return (
            (self._lookalike(signature, wanted, stated, ""),) if is_near_miss or self._alike(wanted, stated) else None
        )

    def may_be(self, value: Value, wanted: Any) -> bool:
        """Whether a condition that wants one value could be met, in doubt, by a fact that has this other one."""
        return self._alike(value, wanted) or (
            is_typo(wanted, value, identifiers=bool(self._stray_names)) and self.has_other_spellings(wanted)
        )

    def _alike(self, value: Value, other: Value) -> bool:
        is_alias = other in self._kb.aliases.get(value, ())
        return look_alike(value, other) or is_alias or self._row_mistaken(value, other) is not None

    def require_different(self, left: Value, right: Value) -> None:
        """Raise unless the two unequal values are certainly two things."""
        if text := self._row_mistaken(left, right):
            raise Undetermined(text)
        kb, is_alike = self._kb, self._alike(left, right)
        for typed, other in ((left, right), (right, left)):
            # To find out that a database lacks a name takes a lookup in each of its tables.
            if kb.is_live and not (is_number(other) or is_typo(typed, other)):
                continue
            if typed not in kb.names_in_facts and self._is_only_typed(typed):
                if typed in kb.undefined_names and is_number(other):
                    raise BadValue(f"{typed} is a name, and is compared with a number. Declare `const {typed} = ...`")
                is_alike = is_alike or (other in kb.names_in_facts and is_typo(typed, other))
        if is_alike and not (self._is_exact(left) or self._is_exact(right)):
            raise _Lookalike(f"{_may_be(left, right)}. Correct it")

    def _is_exact(self, value: Value) -> bool:
        """Whether it stands in a fact of an `exact` predicate, or in one that such a predicate is derived from."""
        return any(
            value in relation.column(column.place)
            for predicate in self._kb.rulebook.exact
            for place in range(predicate.arity)
            for column in self._program.origins(predicate, place).columns
            for relation in self._evidence.relations(column.signature)
        )

    def require_another_value(self, claimed: Value, stated: Value) -> None:
        """Raise if `unique` should not refute the claim: its value is of another kind, or may be a typo."""
        names = self._evidence.names
        is_new = not (claimed in names and stated in names)
        if isinstance(claimed, str) != isinstance(stated, str) or (is_new and is_typo(claimed, stated)):
            raise Undetermined(_may_be(stated, claimed))
        self.require_different(stated, claimed)

    # Missing sources

    def headers(self, signature: Signature, wanted: Value | None) -> Iterator[PossibleRow]:
        for name, place in self._kb.header_keys[signature]:
            if self.is_used(name) if wanted is None else wanted == name or look_alike(wanted, name):
                yield (name,), (Doubt(header_may_be_a_row(name, place)),)

    def is_used(self, name: Value) -> bool:
        evidence = self._evidence
        return name in evidence.names or name in (constants(evidence.query) if evidence.query else ())

    def _keyless_rows(self, signature: Signature, pattern: Pattern) -> list[PossibleRow]:
        """A table with no key may say anything of a name, unless another source gives the name's own fact."""
        rows = self._kb.keyless
        tables = rows.predicates.get(signature.unsigned())
        if not tables or (key := pattern[0]) is None or rows.table_of(key) is not None:
            return []
        any_value = (key, None)[: signature.arity]
        is_stated = any(self._evidence.match(each, any_value) for each in (signature, signature.opposite()))
        doubtful = (table for table in tables if not is_stated or table.starts_a_row(key))
        return [(_filled(pattern), (Doubt(keyless(table, key)),)) for table in doubtful]

    def _lack_of_source(self, predicate: Signature) -> Doubts:
        if predicate not in self._unsourced:
            reason = self._why_unsourced(predicate)
            self._unsourced[predicate] = (Doubt(reason),) if reason else ()
        return self._unsourced[predicate]

    def _why_unsourced(self, predicate: Signature) -> str | None:
        evidence, program = self._evidence, self._program
        if program.is_supplied(predicate) or predicate in evidence.given or predicate.opposite() in evidence.given:
            return None
        name = f"{show_predicate(self._kb.atom(predicate, ()))}/{predicate.arity}"
        if near := program.near_miss(predicate):
            return f"{name} is never stated, but the KB has {show_predicate(self._kb.atom(near, ()))}/{near.arity}"
        for premise in self.unused_premises:
            if any(is_nearly(each.predicate, predicate.predicate) for each in atoms(cast(Any, premise.formula))):
                return f"nothing uses the premise {premise.text}, which may be an exception in other words"
        if predicate in evidence.closed:
            return None
        if predicate.arity == 2 and predicate.predicate.replace(" ", "") in _TEXT_TESTS:
            return f'{name} is not built in. Write s starts with "X", s ends with "X" or s contains "X"'
        if predicate not in self._kb.signatures and predicate not in self._in_premises:
            return f"neither the KB nor a premise has the predicate {name}"
        if (
            self._kb.tables
            or self._kb.reads_records
            or self._kb.rulebook.columns
            or evidence.inputs
            or any(each.is_record for each in evidence.premises)
        ):
            remedy = f"Supply its table, even if it is empty, or add {self.declaration('closed', predicate)}"
            return f"no column, fact or rule gives {name}. {remedy}"
        return None

    # Doubts about a whole exception or total

    def about_question(self, values: Iterable[Value]) -> Doubts:
        """Why finding nothing about these values shows nothing, whatever was looked for."""
        evidence, doubts = self._evidence, list(self._stray_premises)
        # With no query to tell which names were typed, any may have been.
        is_unasked = evidence.query is None and not evidence.inputs
        for value in values:
            if is_witness(value):
                doubts.append(Doubt("absence shows nothing about something that is only said to exist"))
            elif (value in self._unmentioned or (is_unasked and type(value) is str)) and value not in evidence.names:
                doubts.append(Doubt(f"neither the KB nor a premise mentions {show_value(value)}"))
        return tuple(doubts)

    @cached_property
    def _unmentioned(self) -> set[Value]:
        """The query's names that nothing else has. Where a table's rows go by number, a number is a name too."""
        evidence = self._evidence
        new = [value for value in (constants(evidence.query) if evidence.query else ()) if value not in evidence.names]
        keys = (self._kb.relations.get(Signature(kind, 1)) for kind in self._kb.types)
        by_number = any(isinstance(each, Decimal) for each in new) and any(
            isinstance(next(iter(relation.rows))[0], Decimal) for relation in keys if relation
        )
        return {value for value in new if isinstance(value, str) or (by_number and isinstance(value, Decimal))}

    @cached_property
    def _stray_premises(self) -> Doubts:
        """The host's records may say more than any rule reads. A bridge may be what reads a premise."""
        unused = () if self._evidence.bridges else self.unused_premises
        texts = (each.text for each in unused if not each.is_record)
        return tuple(
            Doubt(f"nothing uses the premise {text}, which may be an exception in other words") for text in texts
        )

    @cached_property
    def _in_premises(self) -> set[Signature]:
        return {atom.signature() for each in self._evidence.premises if each.formula for atom in atoms(each.formula)}

    @cached_property
    def unused_premises(self) -> list[Statement]:
        """The premises that conclude a predicate which no rule reads and the query does not ask about."""
        evidence, rulebook = self._evidence, self._program.rulebook
        if not evidence.premises:
            return []
        used = {atom.signature() for atom in atoms(evidence.query)} if evidence.query else set()
        concluded = {each: {signature.unsigned() for signature, _ in ground_facts(each)} for each in evidence.premises}
        for clause in rulebook.own_clauses if evidence.given_rules else ():
            for literal in clause.literals:
                into = concluded.setdefault(clause.statement, set()) if literal.concluded else used
                into.add(literal.atom.signature())
            used.update(signature.unsigned() for signature, _ in rulebook.dependencies(clause) if clause.conclusion)
        return [premise for premise, own in concluded.items() if not all(map(self._is_in_use, own - used))]

    def _is_in_use(self, predicate: Signature) -> bool:
        """A type or a table's column counts, so that premises can describe a whole new row."""
        kb = self._kb
        is_field = any(predicate in table.flat_fields for table in kb.records.values()) and kb.reads_records
        return (
            predicate in kb.in_rules or predicate in kb.rulebook.unique or predicate.predicate in kb.types or is_field
        )


def _filled(pattern: Pattern) -> tuple[Any, ...]:
    return tuple([UNKNOWN if each is None else each for each in pattern])
