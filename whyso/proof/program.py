"""Static analysis of a KB's predicates: which can be derived, which hold values, and which have no source."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self, TypeVar

from whyso.kb.base import KnowledgeBase
from whyso.kb.rulebook import Rulebook
from whyso.kb.sql.snapshot import current
from whyso.logic.clauses import (
    COUNTED,
    Clause,
    Literal,
    Witness,
    assignment,
    constraint_variables,
    scopes_in,
    ways_to_satisfy,
)
from whyso.logic.formulas import (
    Aggregate,
    Compare,
    Field,
    Index,
    Node,
    Row,
    Signature,
    TableName,
    Term,
    Var,
    children,
    free_variables,
    walk,
)
from whyso.logic.lookalikes import is_nearly, is_typo
from whyso.logic.names import is_identifier
from whyso.logic.records import Table
from whyso.logic.statements import Declaration

Kept = TypeVar("Kept")
_MOST_REMEMBERED = 4096
_DEEPEST_MODE_ANALYSIS, _ROWS_SAMPLED = 40, 1000


class ArgumentPlace(NamedTuple):
    """One argument place of a stored predicate."""

    signature: Signature
    place: int


class Origins(NamedTuple):
    """The stored columns from which an argument of a predicate can get its values, through any rules."""

    columns: frozenset[ArgumentPlace]
    # A rule can also compute a value there, or take it from a record.
    is_computed: bool


class Program:
    """A KB with one set of rules. It holds nothing of any question, so all questions and threads share one."""

    def __init__(self, kb: KnowledgeBase, rulebook: Rulebook, derivable: set[Signature]) -> None:
        self.kb, self.rulebook = kb, rulebook
        # The literals that some facts and rules could give, judged by predicates alone.
        self.derivable = derivable
        self._memory: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Cache a result that depends only on the KB. The cache is bounded, since questions can add keys for ever."""
        try:
            return self._memory[key]  # type: ignore[no-any-return]
        except KeyError:
            return self._remember(self._memory, key, make)

    def _about_rules(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """As `remembered`, for what follows from the rules whatever the facts are."""
        try:
            return self.rulebook.analyses[key]  # type: ignore[no-any-return]
        except KeyError:
            return self._remember(self.rulebook.analyses, key, make)

    def _remember(self, memory: dict[Hashable, Any], key: Hashable, make: Callable[[], Kept]) -> Kept:
        if len(memory) >= _MOST_REMEMBERED + len(self.kb.statements) * 16:
            memory.clear()
        made = memory[key] = make()
        return made

    def remembered_of_rows(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Cache a result that depends on the rows. For a database it is kept only until the question ends."""
        return current().kept((self, key), make) if self.kb.is_live else self.remembered(key, make)

    def grown(self, stored: Iterable[Signature], clauses: Iterable[Clause]) -> Self:
        """Add to `derivable` all that these facts and clauses lead to."""
        seeds = [*stored, *chain.from_iterable(map(self._derivable_literals, clauses))]
        self.spread(self.derivable, seeds, self._derivable_literals)
        return self

    def spread(
        self, reached: set[Signature], seeds: list[Signature], follow: Callable[[Clause], Iterable[Signature]]
    ) -> None:
        """Add the seeds to `reached`, and then what `follow` gives for each clause that reads one."""
        while seeds:
            if (signature := seeds.pop()) not in reached:
                reached.add(signature)
                for clause in self.rulebook.clauses_with(signature.opposite()):
                    seeds.extend(follow(clause))

    def _derivable_literals(self, clause: Clause) -> list[Signature]:
        """List the literals that the clause can derive, given those known to be derivable so far."""
        unmet = [each for each in clause.literals if each.signature.opposite() not in self.derivable]
        if len(unmet) > 1:
            return []
        return [each.signature for each in unmet or clause.literals if each.concluded or not clause.defeasible]

    def heads(self, signature: Signature) -> list[tuple[Clause, Literal]]:
        """List the clauses that conclude this literal as written, alone or as a disjunct. Declarations are left out."""
        return self._about_rules(
            ("heads", signature),
            lambda: [
                (clause, literal)
                for clause in self.rulebook.clauses_with(signature)
                for literal in clause.literals
                if literal.concluded and literal.signature == signature
                if not isinstance(clause.statement.content, Declaration)
            ],
        )

    def directions(self, signature: Signature) -> list[tuple[Clause, Literal]]:
        """List the clauses that can derive this literal: as written, or as a contrapositive that could fire."""

        def can_run(clause: Clause, head: Literal) -> bool:
            if head is clause.conclusion:
                return True
            is_closed = not signature.positive and signature.opposite() in self.rulebook.closed
            if is_closed or clause.defeasible or isinstance(clause.statement.content, Declaration):
                return False
            denials = (each for each, _ in clause.conditions(head) if not each.positive)
            return all(
                each in self.derivable or (signature.positive and self.can_be_split_on(each)) for each in denials
            )

        def find() -> list[tuple[Clause, Literal]]:
            uses = ((clause, each) for clause in self.rulebook.clauses_with(signature) for each in clause.literals)
            return [(clause, head) for clause, head in uses if head.signature == signature and can_run(clause, head)]

        return self.remembered(("directions", signature), find)

    def can_be_split_on(self, denial: Signature) -> bool:
        """Whether this is `~p` and a classical rule reads `p`, so that a case split could try both."""
        readers = () if denial.positive else self.rulebook.clauses_with(denial)
        return any(not (each.defeasible or isinstance(each.statement.content, Declaration)) for each in readers)

    def is_supplied(self, predicate: Signature) -> bool:
        """Whether a column, a table, a fact or a rule in the KB says anything of the predicate."""
        kb = self.kb
        return (
            predicate in kb.lists
            or predicate.predicate in kb.empty_tables
            or predicate in kb.blanks.predicates
            or predicate in self.rulebook.columns
            or predicate.predicate in self._columns_of_empty_tables
            or any(each in kb.relations or self.heads(each) for each in (predicate, predicate.opposite()))
        )

    @cached_property
    def _columns_of_empty_tables(self) -> set[str]:
        shapes = filter(None, (each.shape for each in self.kb.reconciled if each.tables <= self.kb.empty_tables))
        columns = {column for shape in shapes for column in shape.columns.keys() - set(shape.key)}
        return columns - {each.predicate for each in self.kb.relations}

    def near_miss(self, predicate: Signature) -> Signature | None:
        """A predicate with facts or rules whose name is nearly that of this one, which has none."""

        def find() -> Signature | None:
            for other in sorted(self.kb.signatures - {predicate}):
                is_misspelt = other in self.derivable and is_typo(predicate.predicate, other.predicate)
                if is_misspelt or (other not in self.kb.in_rules and is_nearly(predicate.predicate, other.predicate)):
                    return other
            return None

        return None if self.is_supplied(predicate) else self.remembered(("near miss", predicate), find)

    def unread_namesakes(self, predicate: Signature) -> list[Signature]:
        """The tables and columns that no rule reads, and whose names are nearly this predicate's or continue it."""

        def find() -> list[Signature]:
            kb, name = self.kb, predicate.predicate
            # Two columns of one table are two things, however alike their names.
            others = (table for table in kb.records.values() if predicate not in table.flat_fields)
            in_tables = {*kb.lists, *(column for table in others for column in table.flat_fields)}
            unread = (each for each in in_tables - {predicate} if each not in kb.in_rules)
            return sorted(
                each
                for each in unread
                if each.predicate not in self._tables_read or each.arity > 1
                if is_nearly(name, each.predicate) or (each in kb.lists and _is_a_part_of(each.predicate, name))
                if not (each in kb.lists and kb.is_joined_into(each.predicate, name))
            )

        return self.remembered(("namesakes", predicate), find) if self.kb.tables else []

    def columns_like_keys(self, table: Table) -> list[Signature]:
        """The columns of a list that no rule reads, and that could be its real key if they pass `never_repeats`.

        A large table is searched only if it goes by ids and its columns are all unread, as a list of bans would.
        """

        def find() -> list[Signature]:
            kb = self.kb
            unread = [each for each in table.flat_fields if each not in kb.in_rules]
            filled = [each for each in unread if each.arity == 2 and each in kb.relations]
            if not (filled and table.has_rows(_ROWS_SAMPLED)):
                return filled
            is_only_a_list = len(unread) == len(table.flat_fields) and table.name not in self._tables_read
            return filled if is_only_a_list and any(is_identifier(str(key)) for key in table.first_records(1)) else []

        return self.remembered_of_rows(("like keys", table.name), find)

    def never_repeats(self, table: Table, column: Signature) -> bool:
        """Whether the column has text in the table's first rows, and no text twice."""

        def find() -> bool:
            records, field = table.first_records(_ROWS_SAMPLED).values(), table.flat_fields[column]
            cells = [cell for record in records if record and type(cell := record.get(field)) is str]
            return bool(cells) and len(set(cells)) == len(cells)

        return self.remembered_of_rows(("never repeats", table.name, column), find)

    def reads_columns(self, table: Table) -> bool:
        """Whether some rule reads the table's records or columns, and not just its list of keys."""
        return table.name in self._tables_read or not self.kb.in_rules.isdisjoint(table.flat_fields)

    @cached_property
    def _tables_read(self) -> set[str]:
        constraints = (constraint for clause in self.rulebook.all_clauses() for constraint in clause.constraints)
        nodes = (node for constraint in constraints if not isinstance(constraint, Witness) for node in walk(constraint))
        return {node.name for node in nodes if type(node) is TableName}

    def stated_beside(self, table: Table) -> list[tuple[Signature, Row]]:
        """The facts of a table's flat predicates that `.kb` files state."""

        def find() -> list[tuple[Signature, Row]]:
            own = {Signature(table.name, 1), *table.flat_fields}
            written = (each.facts for each in self.kb.reconciled if not (each.tables or each.records))
            return [(key, row) for facts in written for key in facts if key.unsigned() in own for row in facts[key]]

        return self.remembered(("stated beside", table.name), find)

    def holds_values(self, signature: Signature, *, is_compared: bool = False) -> bool:
        """Whether a key with no fact has a missing value, as opposed to the goal simply being false.

        `amount(C1, _)` has one, and `owns(Ann, _)` does not. `is_compared` says that the current rule compares the
        value.
        """
        predicate = signature.unsigned()
        if predicate in self.rulebook.closed or predicate in self.kb.lists:
            return False
        if self._is_yes_no(predicate) or (signature.positive and predicate.predicate in self._columns_of_empty_tables):
            return True
        is_stored = (
            predicate in self.kb.relations or predicate in self.kb.blanks.predicates or not self.heads(predicate)
        )
        return signature.positive and is_stored and (is_compared or self.is_measure(predicate))

    def is_measure(self, predicate: Signature) -> bool:
        """Whether the predicate is `unique`, or some rule compares or computes with its last argument."""
        return predicate in self.rulebook.unique or predicate in self._compared

    def key_length(self, signature: Signature) -> int:
        """How many arguments pick out the thing that a value belongs to."""
        return signature.arity - (not self._is_yes_no(signature.unsigned()))

    def _is_yes_no(self, predicate: Signature) -> bool:
        is_unfilled = predicate.arity == 1 and predicate.predicate in self._columns_of_empty_tables
        return is_unfilled or predicate in self.rulebook.columns

    @cached_property
    def _compared(self) -> set[Signature]:
        return self._about_rules("compared", self._find_compared)

    def _find_compared(self) -> set[Signature]:
        """Find the predicates whose last argument some rule compares or computes with, directly or through rules."""
        clauses = [each for each in self.rulebook.all_clauses() if each.constraints]
        pending: list[Signature] = []
        for clause in clauses:
            if not isinstance(clause.statement.content, Declaration):
                pending += (each.atom.signature() for each in compared_conditions(clause))
                scopes = (
                    s
                    for constraint in clause.constraints
                    if not isinstance(constraint, Witness)
                    for s in scopes_in(constraint)
                )
                clauses += (way for scope in scopes for way in ways_to_satisfy(scope, self.rulebook.closed))
        found: set[Signature] = set()
        while pending:
            if (predicate := pending.pop()) not in found:
                found.add(predicate)
                for clause, head in self.heads(predicate):
                    pending += (each.atom.signature() for each in conditions_ending_in(clause, head.atom.args[-1:]))
        return found

    def origins(self, signature: Signature, place: int) -> Origins:
        """Trace an argument back through the rules to the stored columns that can supply it."""

        def find() -> Origins:
            reached, is_computed = [ArgumentPlace(signature, place)], False
            seen = set(reached)
            for column in reached:
                for clause, head in self.heads(column.signature):
                    variable = head.atom.args[column.place]
                    feeding = {
                        ArgumentPlace(each, at)
                        for each, atom in clause.conditions(head)
                        for at, arg in enumerate(atom.args)
                        if arg is variable
                    }
                    is_computed = is_computed or not feeding
                    reached += feeding - seen
                    seen |= feeding
            return Origins(frozenset(seen), is_computed)

        return self._about_rules(("origins", signature, place), find)

    def is_well_moded(self, signature: Signature, known: tuple[bool, ...], depth: int = 0) -> bool:
        """Whether the predicate's rules can run with only these arguments bound.

        For example, `a >= b -> larger(a, b, a)` needs its first two.
        """
        if not self._has_rules_that_need_arguments or all(known) or depth > _DEEPEST_MODE_ANALYSIS:
            return True
        if (key := ("well_moded", signature, known)) not in self._memory:
            # A recursive rule is judged by its other conditions.
            self._memory[key] = True
            self._memory[key] = all(
                self._binds_all(
                    clause, head, [arg for arg, has in zip(head.atom.args, known, strict=True) if has], depth
                )
                for clause, head in self.heads(signature)
            )
        return bool(self._memory.get(key, True))

    @cached_property
    def _has_rules_that_need_arguments(self) -> bool:
        return self._about_rules("need arguments", self._find_rules_that_need_arguments)

    def _find_rules_that_need_arguments(self) -> bool:
        rules = (each for each in self.rulebook.all_clauses() if not isinstance(each.statement.content, Declaration))
        return not all(
            self._binds_all(each, each.conclusion, [], _DEEPEST_MODE_ANALYSIS) for each in rules if each.constraints
        )

    def _binds_all(self, clause: Clause, head: Literal | None, given: list[Term], depth: int) -> bool:
        """Whether the clause's body binds every variable of its comparisons, starting from the `given` terms."""
        bound, size = {each for each in given if isinstance(each, Var)}, -1
        tests = [constraint for constraint in clause.constraints if isinstance(constraint, Compare)]
        while size < len(bound):
            size = len(bound)
            bound.update(assigned[0] for test in tests if (assigned := assignment(test, bound)))
            for signature, atom in clause.conditions(head):
                known = tuple(not isinstance(arg, Var) or arg in bound for arg in atom.args)
                if depth >= _DEEPEST_MODE_ANALYSIS or self.is_well_moded(signature, known, depth + 1):
                    bound.update(free_variables(atom))
        return all(bound.issuperset(constraint_variables(test)) for test in tests)


def conditions_ending_in(clause: Clause, variables: Iterable[Term]) -> Iterator[Literal]:
    """The rule's positive conditions whose last argument is one of these variables."""
    wanted = {each for each in variables if isinstance(each, Var)}
    for literal in clause.literals:
        if not (literal.concluded or literal.signature.positive) and wanted.intersection(literal.atom.args[-1:]):
            yield literal


def compared_conditions(clause: Clause) -> Iterator[Literal]:
    """Yield the conditions whose last argument the rule compares or computes with. Counting is neither."""
    compared: list[Var] = []
    for constraint in clause.constraints:
        if isinstance(constraint, Compare) and constraint.left is not COUNTED:
            compared += _operands(constraint)
    return conditions_ending_in(clause, compared)


def _operands(node: Node) -> list[Var]:
    """List the variables used as operands. One that only keys a record or is shared with a total is left out."""
    if isinstance(node, Aggregate | Field | Index):
        return []
    return (
        [node]
        if isinstance(node, Var) and node.name[0] != "'"
        else [each for child in children(node) for each in _operands(child)]
    )


def _is_a_part_of(part: str, table: str) -> bool:
    """Whether the first name is the second with a number after it, as in `claims 2` or `claims part 2`."""
    return part.startswith(table) and re.fullmatch(r"[\W_]*(?:[a-z]+ ?)?\d[\d\W]*", part[len(table) :]) is not None
