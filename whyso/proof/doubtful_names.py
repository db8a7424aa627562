"""Tells when two unequal values may be one thing: as lookalikes, by a typo or an alias, or by a placeholder."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, cast

from whyso.errors import BadValue, Undetermined
from whyso.kb.relation import NO_FACTS
from whyso.logic.expressions import YES_OR_NO
from whyso.logic.formulas import YES, Record, Signature, Value, Var, constants
from whyso.logic.lookalikes import is_typo, look_alike
from whyso.logic.names import is_identifier
from whyso.logic.printer import show, show_predicate, show_value
from whyso.logic.records import has_value, keyless
from whyso.logic.spellings import PLACEHOLDERS
from whyso.logic.values import is_number
from whyso.logic.witnesses import is_witness
from whyso.proof.doubts import UNKNOWN, Doubt, Doubts, LookalikeFound
from whyso.proof.evidence import Evidence, ground_facts


def _lookalike_text(value: Value, other: Value) -> str:
    return f"{show_value(value)} may be {show_value(other)} written another way"


def stands_in_text(placeholder: Value, place: str = "") -> str:
    """Word the doubt for a placeholder such as N/A."""
    shown = f"{show_value(placeholder)}{f' ({place})' if place else ''}"
    return f"{shown} may stand for a missing value. Supply the value, or name this text in a rule if it is one"


class DoubtfulNames:
    """Decides, for one question's evidence, whether two unequal values are certainly different."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._kb, self._program = evidence, evidence.kb, evidence.program
        self.deadline = evidence.budget.deadline

    def shown(self, signature: Signature, row: Iterable[Any]) -> str:
        args = tuple(Var("_") if each is None or each is UNKNOWN else each for each in row)
        return show(self._kb.atom(signature, args))

    def declaration(self, kind: str, signature: Signature) -> str:
        return f"`{kind} {show_predicate(self._kb.atom(signature, ()))}/{signature.arity}`"

    def _name(self, predicate: Signature) -> str:
        return f"{show_predicate(self._kb.atom(predicate, ()))}/{predicate.arity}"

    def _lookalike(self, signature: Signature, value: Any, other: Any, place: str) -> Doubt:
        if text := self._row_mistaken(value, other):
            return Doubt(text)
        if self._is_placeholder(other):
            return Doubt(stands_in_text(other, place))
        remedy = f"Correct it, or add {self.declaration('exact', signature)} if they differ"
        return Doubt(f"{_lookalike_text(value, other)}{f' ({place})' if place else ''}. {remedy}")

    def _row_mistaken(self, left: Value, right: Value) -> str | None:
        """Word the doubt if one value names a keyless row and the other is a cell of that row. Otherwise None."""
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
        """The names that a person typed in a rule, query or what-if, and that may therefore have a typo."""
        evidence = self._evidence
        formulas = [evidence.query, *(each.formula for each in evidence.premises if not each.is_record)]
        typed = {value for formula in formulas if formula for value in constants(formula)}
        recorded = {
            value for each in evidence.premises if each.is_record for _, row in ground_facts(each) for value in row
        }
        return (self._kb.names_in_rules | typed) - recorded if typed or recorded else self._kb.names_in_rules

    @cached_property
    def _stray_names(self) -> list[str]:
        """The premises' names that the KB lacks. An identifier that several premises use is taken to be new."""
        uses = Counter(value for _, row in self._evidence.given_facts() for value in row)
        names = (name for name in uses if isinstance(name, str) and name not in self._kb.names)
        return [name for name in names if uses[name] == 1 or not is_identifier(name)]

    def _other_spellings(self, signature: Signature, place: int, value: Value) -> list[Value]:
        """List what the value may stand for besides its lookalikes: aliases, typos, and a keyless row's cells."""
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
        heads = self._program.heads(signature)
        key = "concluded", signature, place
        return value in self._program.remembered(key, lambda: {head.atom.args[place] for _, head in heads})

    def fits_only_lookalikes(self, signature: Signature, place: int, wanted: Value) -> bool:
        """Whether `mismatch` can doubt this name only beside one that looks like it."""
        is_special = (
            wanted in PLACEHOLDERS or wanted in self._kb.aliases or self._kb.keyless.table_of(wanted) is not None
        )
        return not is_special and (self._is_concluded(signature, place, wanted) or not self._is_only_typed(wanted))

    def mismatch(self, signature: Signature, place: int, wanted: Value, stated: Value) -> Doubts | None:
        """Return the doubts under which a rule head with `stated` matches a goal with `wanted`. None if it cannot."""
        if signature.unsigned() in self._kb.rulebook.exact:
            return None
        if type(wanted) is Record and type(stated) is not Record:
            return (Doubt(f"{show_value(wanted)} is a record or a list, where a rule has {show_value(stated)}"),)
        is_near_miss = (
            self._is_only_typed(wanted) and is_typo(wanted, stated) and not self._is_concluded(signature, place, wanted)
        )
        return (
            (self._lookalike(signature, wanted, stated, ""),) if is_near_miss or self._alike(wanted, stated) else None
        )

    def may_be(self, value: Value, wanted: Any) -> bool:
        """Whether a fact with `value` possibly matches a condition that asks for `wanted`."""
        return self._alike(value, wanted) or (
            is_typo(wanted, value, identifiers=bool(self._stray_names)) and self.has_other_spellings(wanted)
        )

    def _alike(self, value: Value, other: Value) -> bool:
        is_alias = other in self._kb.aliases.get(value, ())
        stands_in = self._is_placeholder(value) or self._is_placeholder(other)
        return look_alike(value, other) or is_alias or stands_in or self._row_mistaken(value, other) is not None

    def _is_placeholder(self, value: Any) -> bool:
        """Whether the value is a text such as N/A in the data. It is literal if a rule or query names it.

        It is also literal in a call's arguments, since the tool gets that very text. But a value does not show where
        it came from, so that holds only if no data has the text too. Else an agent could clear a doubt by quoting it.
        """
        if type(value) is not str or value not in PLACEHOLDERS or value in self._typed_names:
            return False
        kb, inputs = self._kb, self._evidence.inputs
        calls = inputs.get("history", ())
        if has_value([inputs.get("args"), [each["args"] for each in calls]], value):
            from_host = [inputs.get("context"), [each.get("result") for each in calls]]
            return kb.is_live or value in self._evidence.names or has_value(from_host, value)
        return bool(kb.tables or inputs or any(each.is_record for each in self._evidence.premises))

    def require_different(self, left: Value, right: Value) -> None:
        """Raise unless the two unequal values are certainly two things."""
        # One `x in list` may come here for each of a million items.
        self.deadline.check()
        if text := self._row_mistaken(left, right):
            raise Undetermined(text)
        kb, is_alike = self._kb, self._alike(left, right)
        for held in filter(self._is_placeholder, (left, right)) if is_alike else ():
            raise Undetermined(stands_in_text(held))
        for typed, other in ((left, right), (right, left)):
            # To find out that a database lacks a name takes a lookup in each of its tables.
            if kb.is_live and not (is_number(other) or is_typo(typed, other)):
                continue
            if typed not in kb.names_in_facts and self._is_only_typed(typed):
                if typed in kb.undefined_names and is_number(other):
                    remedy = f"Declare `const {typed} = ...`"
                    if answer := YES_OR_NO.get(str(typed).lower()):
                        remedy = f"Where yes and no are stored as numbers, write {int(answer is YES)} for {typed}"
                    raise BadValue(f"{typed} is a name, and is compared with a number. {remedy}")
                is_alike = is_alike or (other in kb.names_in_facts and is_typo(typed, other))
        if is_alike and not (self._is_exact(left) or self._is_exact(right)):
            raise LookalikeFound(f"{_lookalike_text(left, right)}. Correct it")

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
        if is_witness(claimed) or is_witness(stated):
            raise Undetermined("a value that is only said to exist may be any value")
        names = self._evidence.names
        is_new = not (claimed in names and stated in names)
        if isinstance(claimed, str) != isinstance(stated, str) or (is_new and is_typo(claimed, stated)):
            raise Undetermined(_lookalike_text(stated, claimed))
        self.require_different(stated, claimed)
