"""The facts that are possibly true, though nothing states them. docs/policies.md has the same list for users.

    an empty cell, or a value that is missing for a known thing
    a fact about a lookalike of the name, or about a near miss of a name that someone typed
    any fact of a predicate that has no source; the facts of an unread table or column with nearly its name
    any value, where the data has a placeholder such as N/A
    a name's place in a list, if another column of that table has the name
    a row for an id that a tool call gives and nothing else mentions, in the table that lists such ids
    the header, title or footnote of a table, which may be a row
    a fact about a name, in a table whose rows go by position; a fact about such a row, if one of its cells has it

Each comes with a doubt, whose text names the cause and the remedy.
"""

from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import cached_property
from itertools import islice, product
from string import digits
from typing import Any, cast

from whyso.errors import Undetermined
from whyso.kb.relation import NO_FACTS
from whyso.kb.tables.keys import is_keyed_by_own_name
from whyso.logic.formulas import Pattern, Record, Row, Signature, Value, atoms, constants
from whyso.logic.lookalikes import is_nearly, look_alike
from whyso.logic.names import canonical, is_identifier
from whyso.logic.printer import show_path, show_value
from whyso.logic.records import Table, has_value, header_may_be_a_row, keyless
from whyso.logic.spellings import PLACEHOLDERS
from whyso.logic.statements import Statement
from whyso.logic.witnesses import is_witness
from whyso.proof.doubtful_names import DoubtfulNames, stands_in_text
from whyso.proof.doubts import UNKNOWN, Doubt, Doubts, PossibleRow, filled
from whyso.proof.evidence import Evidence, ground_facts

_KEYS_SAMPLED = 50
# What other languages call a text test. Here each would be a predicate that nothing states.
_TEXT_TESTS = frozenset(
    {"startswith", "beginswith", "endswith", "contains", "matches", "like", "substring", "prefix", "suffix"}
    | {"hasprefix", "hassuffix", "strstarts", "strends", "includes", "regex"}
)


def _split_table_text(other: Table, table: Table) -> str:
    part, whole = (show_path((each.name,)) for each in (other, table))
    return f"no rule reads the table {part}, which may hold more rows of {whole}. Join the two, or rename it"


def _is_of_one_series(name: str, key: Value) -> bool:
    """Whether two ids differ only in their number, as `ORD-7` and `ORD-1042` do."""
    return type(key) is str and is_identifier(key) and name.rstrip(digits) == key.rstrip(digits) != name


def _should_list(table: Table, key: Value) -> bool:
    """Whether the table lists every thing of the key's kind, as `classes` does. A list of banned emails does not."""
    if is_keyed_by_own_name(table):
        return True
    has_ids = table.key_field is None or table.key_field.lower() == "id"
    return has_ids and all(is_identifier(str(each)) for each in (key, *table.first_records(_KEYS_SAMPLED)))


class DoubtfulFacts(DoubtfulNames):
    """Finds the doubts in one question's evidence."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._unsourced: dict[Signature, Doubts] = {}

    def rows(
        self, signature: Signature, pattern: Pattern, found: Collection[Row], holds_values: bool, exact: Collection[int]
    ) -> list[PossibleRow]:
        """List the doubtful facts that may match the pattern, given the certain ones `found`.

        With `holds_values`, a key that has no fact has a missing value. The places in `exact` have no lookalikes.
        """
        evidence = self._evidence
        lookup = tuple([None if each is UNKNOWN else each for each in pattern]) if UNKNOWN in pattern else pattern
        possible = self._lookalike_rows(signature, lookup, exact)
        if not PLACEHOLDERS.isdisjoint(lookup) and signature.unsigned() not in self._kb.rulebook.exact:
            possible += self._placeholder_rows(signature, lookup)
        if Record in map(type, lookup) and not found and self._evidence.relations(signature):
            possible.append((filled(pattern), (self._collection_for_a_name(signature, lookup),)))
        empty = list(self._empty_cells(signature, lookup)) if signature in self._kb.blanks.signatures else []
        if self._kb.keyless.predicates and (by_position := self._keyless_rows(signature, lookup)):
            # These are the rows that a missing value would give, with a remedy that fits.
            possible = by_position + possible
        elif holds_values and not ((found or empty) and lookup is pattern):
            possible += self._missing_value(signature, pattern)
        if signature in self._kb.header_keys:
            possible += self.headers(signature, lookup[0])
        if signature.positive and self._kb.tables:
            possible += self._namesake_rows(signature, lookup)
            if signature in self._kb.lists and lookup[0] is not None and not found:
                possible += self._listed_in_another_column(signature, lookup[0])
        if not found and not evidence.has_facts(signature) and (doubts := self._lack_of_source(signature.unsigned())):
            possible.insert(0, (filled(pattern), doubts))
        return empty + possible

    # Missing values

    def _empty_cells(self, signature: Signature, pattern: Pattern) -> Iterator[PossibleRow]:
        """Yield a possible fact for each matching empty cell that no other source fills."""
        evidence, predicate = self._evidence, signature.unsigned()
        for cell, place, reason in self._kb.blanks.matching(signature, pattern):
            if None in cell:
                is_filled = signature in evidence.unique and evidence.match(signature, cell)
            else:
                is_filled = evidence.match(signature, cell) or evidence.match(signature.opposite(), cell)
            if not is_filled:
                filling = ", with a word such as none if none is meant" if None in cell else " with yes or no"
                remedy = f"Fill it in{filling}, or test the record's field with has(...)"
                empty = f"may have been left out, or its cell is empty ({place}). {remedy}"
                cause = f"is in doubt: {reason}" if reason else empty
                yes_no = None if None in cell else (predicate, cast(Row, cell))
                yield filled(cell), (Doubt(f"{self.shown(signature, cell)} {cause}", cell=yes_no),)

    def _missing_value(self, signature: Signature, pattern: Pattern) -> list[PossibleRow]:
        """Return a possible fact with an unknown value, if the key has no row at all."""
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
        return [(filled(pattern), (self.no_value(signature, key)._replace(cell=cell),))]

    def no_value(self, signature: Signature, key: Pattern) -> Doubt:
        shown = self.shown(signature, (*key, None)[: signature.arity])
        return Doubt(
            f"{shown} has no value. Supply it, or add {self.declaration('closed', signature)} if none is meant"
        )

    # Lookalikes

    def _lookalike_rows(self, signature: Signature, pattern: Pattern, exact: Collection[int]) -> list[PossibleRow]:
        """List the facts that match if some of the pattern's values are replaced by their lookalikes."""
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
                    alike = (other for relation in relations for other in relation.lookalikes(place, value))
                    others = [other for other in alike if other not in PLACEHOLDERS or self._alike(value, other)]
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

    def _collection_for_a_name(self, signature: Signature, pattern: Pattern) -> Doubt:
        """Doubt a goal whose argument is a list, so that `banned(args.to)` does not simply fail on one."""
        shown = show_value(next(each for each in pattern if type(each) is Record))
        return Doubt(
            f"{shown} is a record or a list, but {self._name(signature)} has names and values. "
            f"Give it one field, or each item with `x in {shown}`"
        )

    def _placeholder_rows(self, signature: Signature, pattern: Pattern) -> list[PossibleRow]:
        """Let a placeholder in the pattern, such as N/A, possibly match any stored value in its place."""
        held = list(filter(self._is_placeholder, pattern))
        anywhere = tuple([None if each in held else each for each in pattern])
        is_possible = held and self._evidence.match(signature, anywhere)
        return [(filled(pattern), (Doubt(stands_in_text(cast(Value, held[0]))),))] if is_possible else []

    # Missing sources

    def require_complete(self, value: Value) -> None:
        """Raise for a table that may have more rows than it shows, and for a placeholder."""
        if type(value) is Record and isinstance(table := value.data, Table):
            table.require_complete(self.is_used)
            for other in self._other_parts(table):
                raise Undetermined(_split_table_text(other, table))
        elif self._is_placeholder(value):
            raise Undetermined(stands_in_text(value))

    def require_absent(self, table: Table, key: Value) -> None:
        """Raise `Undetermined` if an unread table that may continue this one, such as `claims 2`, has the key."""
        for other in self._other_parts(table):
            if key in other or other.keys_like(key):
                raise Undetermined(_split_table_text(other, table))
        for _, doubts in self._listed_in_another_column(Signature(table.name, 1), key):
            raise Undetermined(doubts[0].text)

    def unlisted(self, table: Table, key: Value, *, reads_row: bool) -> Doubts:
        """Doubt that a table has no row for a key: it may be another cell of a row, or an id that an agent made up."""
        if table.is_positional or not (reads_row or type(key) is str) or key in table:
            return ()
        inputs, listing = self._evidence.inputs, Signature(table.name, 1)
        is_argument = reads_row and has_value(inputs.get("args"), key) and not has_value(inputs.get("context"), key)
        try:
            self.require_absent(table, key)
        except Undetermined as problem:
            return (Doubt(str(problem)),)
        is_open = is_argument and listing not in self._evidence.closed
        if not (is_open and key not in self._evidence.names and _should_list(table, key)):
            return ()
        remedy = f"Correct it, or add {self.declaration('closed', listing)} if it need not have a row"
        return (Doubt(f"{show_value(key)} is no key of {self._name(listing)}, and nothing else mentions it. {remedy}"),)

    def _other_parts(self, table: Table) -> Iterator[Table]:
        for each in self._program.unread_namesakes(Signature(table.name, 1)):
            if each in self._kb.lists and each.predicate in self._kb.records:
                yield self._kb.records[each.predicate]

    def headers(self, signature: Signature, wanted: Value | None) -> Iterator[PossibleRow]:
        """Yield a possible fact for each header cell that may really be the table's first row."""
        for name, place in self._kb.header_keys[signature]:
            if self.is_used(name) if wanted is None else wanted == name or look_alike(wanted, name):
                yield (name,), (Doubt(header_may_be_a_row(name, place)),)

    def _namesake_rows(self, signature: Signature, pattern: Pattern) -> list[PossibleRow]:
        """List as possible the facts of an unread table or column that has nearly the predicate's name."""
        possible: list[PossibleRow] = []
        for other in self._program.unread_namesakes(signature):
            own = pattern if other.arity == signature.arity else (*pattern[:1], None, None)[: other.arity]
            doubtful = (*self._lookalike_rows(other, own, ()), *self._empty_cells(other, own))
            rows = [*self._evidence.match(other, own), *(row for row, _ in doubtful)]
            doubt = Doubt(f"no rule reads {self._name(other)}, which may be {self._name(signature)}. Use one name")
            possible += ((row if own is pattern else filled(pattern), (doubt,)) for row in rows)
        return possible

    def _listed_in_another_column(self, signature: Signature, name: Value) -> list[PossibleRow]:
        """Doubt `banned(Ann)` if Ann is not a key of the table `banned`, but is in another of its columns."""
        kb, table = self._kb, self._kb.records.get(signature.predicate)
        if table is None or table.is_positional or signature in kb.rulebook.exact or type(name) is not str:
            return []
        columns = self._program.columns_like_keys(table)
        if columns and any(_is_of_one_series(name, key) for key in table.first_records(1)):
            return []
        for column in columns:
            cells = [name, *kb.relations[column].lookalikes(1, name)]
            is_held = any(kb.relations[column].match((None, cell)) for cell in cells if cell not in PLACEHOLDERS)
            if is_held and self._program.never_repeats(table, column):
                if self._is_listed_with_a_key(name, table):
                    break
                remedy = f"Put that column first, or add {self.declaration('exact', signature)}"
                text = f"{show_value(name)} is no key of {self._name(signature)}, but is in {self._name(column)}"
                return [((name,), (Doubt(f"{text}. {remedy}"),))]
        return []

    def _is_listed_with_a_key(self, name: Value, table: Table) -> bool:
        """Whether another list holds both the name and a key of this table, so the key column is the right one."""
        lists = (self._kb.relations.get(each, NO_FACTS) for each in self._kb.lists)
        keys = table.first_records(_KEYS_SAMPLED)
        return any(each.match((name,)) and any(each.match((key,)) for key in keys) for each in lists)

    def is_used(self, name: Value) -> bool:
        """Whether the KB or the question has the name as a thing. The name of a record's field is none."""
        evidence = self._evidence
        formulas = filter(None, (evidence.query, *(each.formula for each in evidence.premises)))
        if name not in evidence.names:
            return name in (constants(evidence.query) if evidence.query else ())
        is_field = self._program.remembered_of_rows(("field", name), lambda: self._kb.is_only_a_field(name))
        return not is_field or any(name in constants(each) for each in formulas)

    def _keyless_rows(self, signature: Signature, pattern: Pattern) -> list[PossibleRow]:
        """Doubt a fact about a name if its table has no key column, unless another source states that fact."""
        rows = self._kb.keyless
        tables = rows.predicates.get(signature.unsigned())
        if not tables or (key := pattern[0]) is None or rows.table_of(key) is not None:
            return []
        any_value = (key, None)[: signature.arity]
        is_stated = any(self._evidence.match(each, any_value) for each in (signature, signature.opposite()))
        doubtful = (table for table in tables if not is_stated or table.starts_a_row(key))
        return [(filled(pattern), (Doubt(keyless(table, key)),)) for table in doubtful]

    def _lack_of_source(self, predicate: Signature) -> Doubts:
        if predicate not in self._unsourced:
            reason = self._why_unsourced(predicate)
            self._unsourced[predicate] = (Doubt(reason),) if reason else ()
        return self._unsourced[predicate]

    def _why_unsourced(self, predicate: Signature) -> str | None:
        """Explain why a predicate with no facts or rules may be a mistake. None if failing on it is safe."""
        evidence, program = self._evidence, self._program
        if program.is_supplied(predicate) or predicate in evidence.given or predicate.opposite() in evidence.given:
            return None
        name = self._name(predicate)
        for table in self._kb.records.values():
            if table.key_field and predicate == Signature(canonical(table.key_field, 2), 2):
                own = show_path((table.name,))
                return f"{name} has no facts: that column never repeats, so it is the key of {own}. Write `r in {own}`"
        if near := program.near_miss(predicate):
            return f"{name} is never stated, but the KB has {self._name(near)}"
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
            remedy = f"Supply its table, even with only a header, or add {self.declaration('closed', predicate)}"
            return f"no column, fact or rule gives {name}. {remedy}"
        return None

    # Doubts about a whole exception or total

    def about_question(self, values: Iterable[Value]) -> Doubts:
        """Return the doubts that block any negation as failure about these values, such as an unknown name."""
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
        """The query's names that no fact, rule or premise mentions. Numbers count where tables have numeric keys."""
        evidence = self._evidence
        new = [value for value in (constants(evidence.query) if evidence.query else ()) if value not in evidence.names]
        as_keys = {
            arg
            for atom in (atoms(evidence.query) if evidence.query else ())
            for place, arg in enumerate(atom.args)
            if type(arg) is Decimal and arg in new
            if any(column.place == 0 for column in self._program.origins(atom.signature(), place).columns)
        }
        keys = (self._kb.relations.get(Signature(kind, 1)) for kind in self._kb.types)
        by_number = as_keys and any(isinstance(next(iter(each.rows))[0], Decimal) for each in keys if each)
        return {value for value in new if isinstance(value, str) or (by_number and value in as_keys)}

    @cached_property
    def _stray_premises(self) -> Doubts:
        """One doubt for each premise that nothing reads, since it may be an exception in other words.

        The host's records are exempt, as they may hold more than the rules need. So is a proof with bridges, which
        may read it.
        """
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
        """Whether the KB reads the predicate. Types and columns count, so that premises can describe a new row."""
        kb = self._kb
        is_field = any(predicate in table.flat_fields for table in kb.records.values()) and kb.reads_records
        return (
            predicate in kb.in_rules or predicate in kb.rulebook.unique or predicate.predicate in kb.types or is_field
        )
