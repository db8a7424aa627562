"""The scenarios from which the search for a rule's example starts: rows of the tables, or else a solver's facts."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from string import ascii_uppercase
from typing import Any

from whyso.kb.tables.columns import names_an_identifier
from whyso.logic.formulas import (
    NO,
    YES,
    Atom,
    Call,
    Compare,
    Field,
    Index,
    Node,
    SetOf,
    Signature,
    TableName,
    Today,
    Value,
    ValueOf,
    Var,
    as_literal,
    walk,
)
from whyso.logic.printer import INPUTS
from whyso.logic.values import ORDERINGS
from whyso.review.policy import Policy
from whyso.review.rules import SUBJECT, Reach, Rule, arguments_in
from whyso.review.scenarios import UNNAMED, Cell, Scenario, leaves

_ROWS_TRIED, _MOST_ROWS, _MOST_CELLS_OF_A_ROW = 30, 12, 60


class Starts:
    """Makes scenarios that supply whatever the rules of `reach` read."""

    def __init__(self, policy: Policy, reach: Reach) -> None:
        self._policy, self._reach, self._tables = policy, reach, policy.kb.records
        self._cells, self._references = cache(self._cells_of), cache(self._references_of)
        self._read = [each for each in reach.tables if each in self._tables and not self._tables[each].is_one_column]

    def by_table(self) -> Iterator[list[Scenario]]:
        """Yield a scenario for each of the first rows of each table that the rules read, and then one with no row."""
        for name in self._read:
            keys = self._tables[name].first_records(_ROWS_TRIED)
            yield [self._with_inputs(self._around(name, key), name) for key in keys]
        yield [self._with_inputs(Scenario("A", ()), None)]

    def with_one_more_row(self, scenario: Scenario) -> Iterator[Scenario]:
        """Add a copy of a real row that refers to one of the scenario's, and so may count towards a total."""
        keys = {table: key for table, key in reversed(scenario.rows)}  # noqa: C416
        for name in self._read:
            free = (f"{self._policy.noun_for(name)} {letter}" for letter in ascii_uppercase)
            new = next(each for each in free if (name, each) not in scenario.rows)
            for key in self._tables[name].first_records(_MOST_ROWS):
                links = {cell: keys[row[0]] for cell, row in self._references((name, key)).items() if row[0] in keys}
                cells = self._cells(name, key) | links
                if links and all(len(cell) <= 3 for cell in cells):
                    yield scenario.changed({(name, new, *cell[2:]): value for cell, value in cells.items()})

    def solved(self, rule: Rule) -> Iterator[Scenario]:
        """Yield the solver's facts for each way in which the rule can apply."""
        # Imported here, since most rules need no solver and Z3 is slow to load.
        from whyso.solver.cases import find_case
        from whyso.solver.encoding import Encoding, Rules, Undecided

        rules = Rules(self._policy.kb, self._policy.clock, self._policy.deadline)
        for clause in rules.clauses.get(rule.statement, ()) if rule.head else ():
            with suppress(Undecided):
                for way in (encoding := Encoding(rules)).ways(clause):
                    if case := find_case(encoding, encoding.applies(way)):
                        subject = case.value(way.values[rule.key]) if rule.key and rule.key in way.values else "A"
                        yield self._stating(subject, filter(None, map(as_literal, case.facts)))

    def _stating(self, subject: Value, literals: Iterable[tuple[Atom, bool]]) -> Scenario:
        cells: dict[Cell, Any] = {}
        for atom, positive in literals:
            *key, value = atom.args if atom.args[1:] else (*(atom.args or [subject]), YES if positive else NO)
            if column := self._policy.columns.get(atom.signature()):
                cells |= {(column[0], *key): YES, (column[0], *key, column[1]): value}
            elif positive or not atom.args[1:]:
                cells[atom.signature(), *key] = value
        return self._with_inputs(Scenario(subject, ()), None).changed(cells)

    def _cells_of(self, table: str, key: Value) -> dict[Cell, Value | None]:
        """A record's own fields, and the nested ones that the rules read."""
        found = (each for each in leaves(self._tables[table][key]) if each[0] != (self._tables[table].key_field,))
        kept = (each for each in found if len(each[0]) == 1 or any(map(self._reach.reads, each[0][-2:])))
        return {(table, key): YES} | {(table, key, *path): value for path, value in islice(kept, _MOST_CELLS_OF_A_ROW)}

    def _references_of(self, row: Cell) -> dict[Cell, Cell]:
        """Map each cell that the rules read and that holds another row's key to that row."""
        return {
            cell: (name, value)
            for cell, value in self._cells(*row).items()
            if cell[2:] and self._reach.reads(cell[-1])
            if type(value) is str or (type(value) is Decimal and names_an_identifier(str(cell[-1])))
            for name, table in self._tables.items()
            if not (table.is_positional or table.is_one_column) and value in table
        }

    def _around(self, table: str, key: Value) -> Scenario:
        """Copy a row, some rows of other tables that refer to it, and the rows that all these refer to."""
        rows: list[Cell] = [(table, key)]
        for name in (each for each in self._read if each != table):
            others = ((name, each) for each in self._tables[name].first_records(_ROWS_TRIED))
            rows += [row for row in others if rows[0] in self._references(row).values()][
                : (_MOST_ROWS - len(rows)) // 2
            ]
        links: dict[Cell, Cell] = {}
        keys: dict[Cell, Value] = {}
        for row in rows:
            links |= self._references(row)
            rows += [each for each in dict.fromkeys(links.values()) if each not in rows][: _MOST_ROWS - len(rows)]
            letter = ascii_uppercase[sum(other[0] == row[0] for other in keys)]
            # Premises cannot build a list, so a nested record keeps its key, and its cells are what-ifs.
            is_nested = any(len(path) > 1 for path, _ in leaves(self._tables[row[0]][row[1]]))
            keys[row] = row[1] if is_nested else f"{self._policy.noun_for(row[0])} {letter}"
        copies: dict[Cell, Value | None] = {}
        values = {value for row in rows for value in self._cells(*row).values()}
        for cell, value in chain.from_iterable(self._reached(row, values) for row in rows):
            if cell in links:
                value = keys.get(links[cell], value)
            elif type(value) is str and self._reach.totals_by(cell[-1]) and value not in self._policy.mentioned:
                # Under its real name, the real rows would count towards the total too.
                value = f"another {value}"
            copies[cell[0], keys[cell[:2]], *cell[2:]] = value
        return Scenario(keys[rows[0]], tuple(copies.items()))

    def _reached(self, row: Cell, values: set[Value | None]) -> list[tuple[Cell, Value | None]]:
        """The row's cells. Of a nested map, such as a flight's dates, only the entries under these values, if any."""
        cells = self._cells(*row)
        maps = {
            cell[:at]
            for cell in cells
            for at in range(3, len(cell))
            if type(cell[at]) is not int and cell[at] in values
        }
        return [(c, value) for c, value in cells.items() if all(c[: len(m)] != m or c[len(m)] in values for m in maps)]

    def _with_inputs(self, scenario: Scenario, table: str | None) -> Scenario:
        """Add what no table gives: the draft's own inputs about the subject, and whatever the rules read of a call."""
        cells: dict[Cell, Value | None] = {(each, scenario.subject): value for each, value in self._inputs_for(table)}
        rules = [(rule, _input_paths(rule)) for rule in self._reach.rules]
        # Keys come first, so that an input which must equal one, as the caller's own id may, gets the same value.
        for rule, paths in rules:
            for key, name in self._keys_in(rule, paths):
                held = (row[1] for row in scenario.rows if row[0] == name)
                cells.setdefault(paths[key], next(chain(held, self._tables[name]), None))
        for rule, paths in rules:
            for node, path in paths.items():
                known = {each: cells[at] for each, at in paths.items() if at in cells}
                cells.setdefault(path, self._first_value(node, rule, known))
        inner = {cell[:length] for cell in cells for length in range(len(cell))}
        return scenario.changed({_in_its_list(cell): value for cell, value in cells.items() if cell not in inner})

    def _keys_in(self, rule: Rule, paths: Mapping[Node, Cell]) -> Iterator[tuple[Node, str]]:
        """Yield each input that names a row, as in `orders[args.id]` or `may_freeze(args.member)`, with its table."""
        for node in rule.nodes:
            match node:
                case Index(TableName(name), key) if key in paths and name in self._tables:
                    yield key, name
        for atom, position, term in arguments_in(rule):
            if term in paths and (table := self._policy.table_of(atom, position)):
                yield term, table

    def _inputs_for(self, table: str | None) -> Iterator[tuple[Signature, Value | None]]:
        """Yield each predicate that is said of this table's rows, though no column or rule gives it, with a value."""
        policy, found, foreign = self._policy, {}, set[Signature]()
        given = {*self._tables, *(rule.head.predicate for rule in policy.rules if rule.head)}
        for rule in policy.rules if table else self._reach.rules:
            own = {a.signature(): a for a in rule.predicates if a.args[:1] == (SUBJECT,) and len(a.args) <= 2}
            if table and any(policy.columns[each][0] != table for each in own.keys() & policy.columns.keys()):
                foreign |= own.keys()
            terms = {node.atom.signature(): node for node in rule.nodes if isinstance(node, ValueOf)}
            for each in (each for each in own if each not in policy.columns and each.predicate not in given):
                found[each] = NO if each.arity == 1 else self._first_value(terms.get(each, own[each].args[1]), rule, {})
        for each in (each for each in found if each not in foreign):
            if table is None or each not in policy.kb.relations:
                yield each, found[each]
            elif next(iter(policy.kb.relations[each].rows))[0] in self._tables[table]:
                # The draft lists the rows of which it holds, so saying nothing is the usual case.
                yield each, None

    def _first_value(self, node: Node, rule: Rule, known: Mapping[Node, Value | None]) -> Value | None:
        """Choose a value of the kind that the rule compares this input with. The innermost comparison counts."""
        if isinstance(node, Value):
            return node
        for test in (each for each in reversed(rule.nodes) if isinstance(each, Compare) and node in walk(each)):
            if test.operator == "is":
                return YES
            if test.operator in ORDERINGS or node not in (test.left, test.right):
                calls = {each.mark or each.name for each in walk(test) if isinstance(each, Call)}
                is_dated = "unit" in calls or any(isinstance(each, Today | date) for each in walk(test))
                return (
                    self._policy.clock.now if "now" in calls else self._policy.clock.today if is_dated else Decimal(1)
                )
            other = test.right if test.left == node else test.left
            if isinstance(value := known.get(other, other.items[0] if isinstance(other, SetOf) else other), Value):
                return value
        return UNNAMED


def _in_its_list(cell: Cell) -> Cell:
    """Join the path of a list in the call, so that its items are rows."""
    at = next((at for at, key in enumerate(cell) if type(key) is int), 0)
    return (".".join(cell[:at]), *cell[at:]) if at else cell


def _input_paths(rule: Rule) -> dict[Node, Cell]:
    """Map each expression that reads the call to its cell. In `c in history & c.ok`, `c` is the first earlier call."""
    paths: dict[Node, Cell] = {}
    # Reversed, a path comes after its base. A further pass follows one more variable.
    for node in rule.nodes[::-1] * 4:
        match node:
            case TableName(name) if name in INPUTS:
                paths[node] = (name,)
            case Field(base, str(key)) | Index(base, str(key)) if base in paths:
                paths[node] = (*paths[base], key)
            case Index(base, Decimal()) if base in paths:
                paths[node] = (*paths[base], 0)
            case Call("size", (base,)) if base in paths:
                paths[Index(base, Decimal(0))] = (*paths[base], 0)
            case Compare("in" | "=" as operator, Var() as variable, source) if source in paths:
                paths[variable] = (*paths[source], 0) if operator == "in" else paths[source]
    return {node: path for node, path in reversed(paths.items()) if path[1:]}
