"""Which predicates the KB's rules already connect.

Where they do, their author has said how: in which direction, for which types, on what further conditions.
A bridge between the two would be the converse of a rule, or a rule with a condition left out.
"""

from whyso.kb.rulebook import Rulebook
from whyso.logic.formulas import Signature, Term, Var

# A predicate without its sign, and the name in its last place if a rule fixes one.
Link = tuple[str, int, Term | None]


def linked_to(predicate: Signature, rulebook: Rulebook) -> set[Link]:
    """Return the predicates that rules connect to this one or its negation: before it, after it, or beside it."""
    signs = predicate, predicate.opposite()
    later = {(each.predicate, each.arity, None) for start in signs for each in consequences(start, rulebook)}
    return later.union(*(find(start, rulebook) for find in (_antecedents, _companions) for start in signs))


def _companions(start: Signature, rulebook: Rulebook) -> set[Link]:
    """Return the predicates that a rule requires beside this one, of the same arguments.

    The rule's author did not take either to imply the other.
    """
    links: set[Link] = set()
    for clause in rulebook.clauses_with(start.opposite()):
        conditions = [(signature, atom) for signature, atom in clause.conditions(clause.conclusion) if not atom.is_type]
        places = {atom.args for signature, atom in conditions if signature == start}
        links.update((each.predicate, each.arity, None) for each, atom in conditions if atom.args in places)
    return links


def _antecedents(start: Signature, rulebook: Rulebook) -> set[Link]:
    """Return the predicates from which rules derive this one, through any number of steps."""
    links: set[Link] = set()
    reached, frontier = {start}, [start]
    while frontier:
        goal = frontier.pop()
        for clause in rulebook.clauses_with(goal):
            if (head := clause.conclusion) is None or head.signature != goal:
                continue
            conditions = list(clause.conditions(head))
            # A recursive rule cannot start a derivation, so it does not say how one starts.
            for signature, atom in conditions if all(signature != start for signature, _ in conditions) else ():
                name = atom.args[-1] if atom.args and not isinstance(atom.args[-1], Var) else None
                links.add((signature.predicate, signature.arity, name))
                if name is None and signature not in reached:
                    reached.add(signature)
                    frontier.append(signature)
    return links


def consequences(start: Signature, rulebook: Rulebook) -> set[Signature]:
    """Return the signed predicates that rules derive from this one, through any number of steps."""
    reached: set[Signature] = set()
    frontier = [start]
    while frontier:
        for clause in rulebook.clauses_with(frontier.pop().opposite()):
            if (head := clause.conclusion) and head.signature not in reached:
                reached.add(head.signature)
                frontier.append(head.signature)
    return reached
