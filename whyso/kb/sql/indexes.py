"""The indexes that would keep a KB's rules from scanning a table."""

from collections.abc import Iterator
from typing import NamedTuple

from whyso.kb.base import KnowledgeBase
from whyso.kb.sql.columns import Column
from whyso.kb.sql.dialects import NUMBERS
from whyso.kb.sql.relations import Keys
from whyso.kb.sql.schema import index_name
from whyso.kb.sql.selection import SqlTable
from whyso.logic.formulas import Atom, Compare, Field, Formula, Index, Node, TableName, Var, walk
from whyso.logic.statements import ActionRule, Declaration


class MissingIndex(NamedTuple):
    table: SqlTable
    column: str
    create: str


def missing_indexes(kb: KnowledgeBase) -> list[MissingIndex]:
    """List them in the order of the rules. A view cannot have one, and is as fast as its tables let it be."""
    missing: dict[str, MissingIndex] = {}
    for statement in kb.statements:
        content = statement.content
        formula = content.condition if isinstance(content, ActionRule) else statement.formula
        for table, column in _lookups(kb, formula) if formula and not isinstance(content, Declaration) else ():
            wanted = [(table.owner, False)] if table.owner else [(column, False), (column, True)]
            for each, is_for_lookalikes in wanted if not table.is_view else ():
                if create := _statement(table, each, is_for_lookalikes):
                    missing.setdefault(create, MissingIndex(table, each.name, create))
    return list(missing.values())


def _statement(table: SqlTable, column: Column, is_for_lookalikes: bool) -> str | None:
    dialect, quote = table.dialect, table.database.pool.quote
    if is_for_lookalikes:
        is_needed = (column.holds_text or column.kind == "uuid") and column.name not in table.sketched
    else:
        is_needed = not column.is_indexed
    if not is_needed or column.kind in ("json", "boolean", "other"):
        return None
    name = index_name(table, column.name, "alike" if is_for_lookalikes else "exact")
    on = quote(table.spelling) if dialect.is_loose else table.quoted
    text = f"{dialect.create_index} {name} ON {on} ({column.sketch if is_for_lookalikes else column.quoted});"
    # The quoting doubles any percent sign, for the driver to undo.
    return text if dialect.is_loose else text.replace("%%", "%")


def _lookups(kb: KnowledgeBase, formula: Formula) -> Iterator[tuple[SqlTable, Column]]:
    """The columns by which the rule can find rows: keys, and those that it equates with something."""
    nodes = list(walk(formula))
    atoms = [node for node in nodes if isinstance(node, Atom)]
    tests = [node for node in nodes if isinstance(node, Compare)]
    ranges = {each.left: table for each in tests if each.operator == "in" and (table := _table(kb, each.right))}
    for node in nodes:
        if isinstance(node, Index) and (table := _table(kb, node.base)) and table.key_field:
            yield table, table.key[0]
    for side in (side for each in tests if each.operator == "=" for side in (each.left, each.right)):
        if isinstance(side, Field) and (table := ranges.get(side.base)) and (column := table.column_for(side.name)):
            yield table, column
    # A rule is mostly asked about the things in its conclusion, and so finds their rows by key.
    conclusion = {
        arg
        for clause in kb.rulebook.own_clauses
        if clause.statement.formula is formula
        for arg in (clause.conclusion.atom.args if clause.conclusion else ())
    }
    for atom in atoms:
        for document in kb.documents:
            if isinstance(relation := document.facts.get(atom.signature()), Keys):
                yield relation.table, relation.arguments[0]
                if atom.signature() in kb.lists and all(_table(kb, node) is not relation.table for node in nodes):
                    yield from ((relation.table, each) for each in _columns_of_names(kb, relation.table))
                if isinstance(atom.args[0], Var) and atom.args[0] not in conclusion:
                    elsewhere = {arg for other in atoms if other is not atom for arg in other.args}
                    for arg, column in zip(atom.args[1:], relation.arguments[1:], strict=True):
                        if not isinstance(arg, Var) or arg in elsewhere:
                            yield relation.table, column


def _columns_of_names(kb: KnowledgeBase, table: SqlTable) -> list[Column]:
    """The text columns of a list such as `banned(id, vendor)`, where a name that is no key is looked for."""
    if table.key[0].kind not in NUMBERS or any(each in kb.in_rules for each in table.flat_fields):
        return []
    return [column for field in table.flat_fields.values() if (column := table.columns[field]).kind == "text"]


def _table(kb: KnowledgeBase, node: Node) -> SqlTable | None:
    table = kb.records.get(node.name) if isinstance(node, TableName) else None
    return table if isinstance(table, SqlTable) else None
