"""Formulas as sentences, for people and for the entailment model."""

from typing import cast

from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Applied,
    Atom,
    Call,
    Compare,
    Exists,
    Forall,
    Formula,
    Iff,
    Implies,
    Node,
    Not,
    Or,
    Term,
    Truth,
    ValueOf,
    Var,
    Xor,
    conjoin,
    conjuncts,
    is_term,
)
from whyso.logic.names import SLOT, template
from whyso.logic.printer import quote, show, show_value
from whyso.logic.tokens import WITNESS_MARK

_AUXILIARIES = frozenset(
    [
        "is",
        "are",
        "was",
        "were",
        "can",
        "could",
        "may",
        "might",
        "must",
        "should",
        "will",
        "would",
        "does",
        "do",
        "did",
    ]
)
_NOT_VERBS = ("ss", "us", "is", "ics")
_TOTALS = {"sum": "total of", "count": "number of", "min": "least", "max": "greatest", "avg": "average of"}
_EFFECTS = {
    "permit call": "the call of _ is permitted",
    "forbid call": "the call of _ is forbidden",
    "confirm call": "the call of _ needs confirmation",
}
# Each test as it reads, and as its negation does.
_TESTS = {
    "in": ("is in", "is not in"),
    "is": ("is", "is not"),
    "starts with": ("starts with", "does not start with"),
    "ends with": ("ends with", "does not end with"),
    "contains": ("contains", "does not contain"),
}


def say_term(term: Term) -> str:
    if isinstance(term, Var):
        return "something" if term.name.startswith("?_") else term.name
    if isinstance(term, str) and term.startswith(WITNESS_MARK):
        variable, _, digest = term[1:].partition(" ")
        return f"some {variable} [{digest[:4]}]"
    return term if isinstance(term, str) else show_value(term)


def sentence_pattern(atom: Atom) -> str:
    """The predicate's reading, with the verb that a noun or adjective such as `city` leaves out."""
    spelling = atom.spelling or atom.predicate
    if spelling in _EFFECTS and len(atom.args) == 1:
        return _EFFECTS[spelling]
    pattern = template(spelling, len(atom.args))
    if SLOT.search(spelling) or not atom.args:
        return pattern
    words = [word for word in pattern.split() if word != "_"]
    first = words[0].lower()
    is_verb = first in _AUXILIARIES or (first.endswith("s") and not first.endswith(_NOT_VERBS))
    if atom.is_type and is_verb and len(words) == 1 and first not in _AUXILIARIES:
        # A table's name is a type, and often a plural that would read as a verb: "O1 orders".
        return f"_ is in {words[0]}"
    if is_verb or first == "not":
        return pattern
    if atom.is_type:
        return f"_ is {'an' if first[0] in 'aeiou' else 'a'} {pattern[2:]}"
    if len(atom.args) == 1:
        return pattern if len(words) > 1 and first.endswith("ed") else f"_ is {pattern[2:]}"
    # `parent_of` and `older_than`, but not `disapproved_of`.
    if len(words) == 2 and words[1] in ("of", "than") and not first.endswith("ed"):
        return f"_ is {pattern[2:]}"
    return pattern


def say_literal(atom: Atom | Applied, positive: bool = True) -> str:
    pattern = sentence_pattern(atom if isinstance(atom, Atom) else atom.atom)
    if not positive:
        subject, _, rest = pattern.partition(" ")
        verb, _, rest = rest.partition(" ")
        negates_simply = subject == "_" and verb.lower() in _AUXILIARIES
        pattern = f"_ {verb} not {rest}".strip() if negates_simply else f"it is not true that {pattern}"
    names = (say_term(cast(Term, arg)) if is_term(arg) else _say_value(arg) for arg in atom.args)
    sentence = SLOT.sub(lambda _: next(names), pattern)
    return sentence if sentence.isprintable() else quote(sentence)[1:-1]


def say(formula: Formula) -> str:
    match formula:
        case Atom() | Applied():
            return say_literal(formula)
        case Not(Atom() | Applied() as atom):
            return say_literal(atom, positive=False)
        case Not(Compare(test) as comparison) if test in _TESTS:
            return say(Compare(f"not {test}", comparison.left, comparison.right))
        case Not():
            return f"it is not true that {_part(formula.body)}"
        case Truth():
            return str(formula.value).lower()
        case And():
            return " and ".join(map(_part, formula.parts))
        case Or():
            return " or ".join(map(_part, formula.parts))
        case Xor():
            return f"either {_part(formula.left)} or {_part(formula.right)}, but not both"
        case Iff():
            return f"{_part(formula.left)} exactly when {_part(formula.right)}"
        case Implies():
            return _say_rule(formula)
        case Forall(_, Implies() | Iff()):
            return say(formula.body)
        case Exists(variables, Atom() | Applied()) if all(each.name.startswith("?_") for each in variables):
            return say(formula.body)
        case Forall() | Exists():
            names = ", ".join(variable.name for variable in formula.variables)
            return f"for {'every' if isinstance(formula, Forall) else 'some'} {names}, {say(formula.body)}"
        case Absent(besides_defaults=True):
            return f"nothing but a default shows that {_part(formula.body)}"
        case Absent():
            return f"nothing shows that {_part(formula.body)}"
        case Compare("is" | "not is", Call("has", (path,))):
            return f"{_say_value(path)} has {'a' if formula.operator == 'is' else 'no'} value"
        case Compare("is" | "not is"):
            return f"{_say_value(formula.left)} is {'yes' if formula.operator == 'is' else 'no'}"
        case Compare():
            test = formula.operator.removeprefix("not ")
            words = _TESTS[test][test != formula.operator] if test in _TESTS else test
            return f"{_say_value(formula.left)} {words} {_say_value(formula.right)}"


def _say_value(node: Node) -> str:
    if isinstance(node, Aggregate):
        return f"the {_TOTALS[node.operator]} {show(node.term)} where ({say(node.body)})"
    if isinstance(node, ValueOf) and node.args:
        return f"the {node.atom.predicate} of {' and '.join(map(_say_value, node.args))}"
    return show(node)


def _say_rule(rule: Implies) -> str:
    conditions = [part for part in conjuncts(rule.left) if not isinstance(part, Absent)]
    absences = [part for part in conjuncts(rule.left) if isinstance(part, Absent)]
    exceptions = [part.body for part in absences if not part.besides_defaults]
    text = f"if {say(conjoin(conditions))}, then {say(rule.right)}" if conditions else say(rule.right)
    return (
        "by default, " * (len(exceptions) < len(absences))
        + text
        + "".join(f", unless {say(exception)}" for exception in exceptions)
    )


def _part(formula: Formula) -> str:
    is_simple = isinstance(formula, Atom | Applied | Truth | Compare | Absent) or (
        isinstance(formula, Not)
        and (
            isinstance(formula.body, Atom | Applied)
            or (isinstance(formula.body, Compare) and formula.body.operator in _TESTS)
        )
    )
    return say(formula) if is_simple else f"({say(formula)})"
