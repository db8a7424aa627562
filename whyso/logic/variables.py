"""Decides which bare words are variables, and what binds each. A word that could be read two ways is an error."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from lark import Token

from whyso import limits
from whyso.logic import tokens
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Applied,
    Atom,
    Call,
    Compare,
    Exists,
    Expression,
    Field,
    Forall,
    Formula,
    Iff,
    Implies,
    Index,
    Node,
    Not,
    TableName,
    Var,
    applied,
    atoms,
    children,
    conjoin,
    conjuncts,
    free_variables,
    rebuild,
    walk,
)
from whyso.logic.names import canonical, normalise
from whyso.logic.syntax import Listed, Misread, SpeltNot

Read = TypeVar("Read")


def _occurrences(node: Node) -> Counter[str]:
    return Counter(normalise(str(inner)) for inner in walk(node) if isinstance(inner, Token))


def _is_rule(formula: Formula) -> bool:
    return any(isinstance(node, Implies | Iff) for node in walk(formula))


def _record_variables(formula: Formula) -> set[str]:
    """Words that are given a value and then have a field read, as `item` is in `item in o.items & item.price > 5`."""
    nodes = list(walk(formula))
    bases = {node.base for node in nodes if isinstance(node, Field | Index) and isinstance(node.base, Token)}
    given = (node.left for node in nodes if isinstance(node, Compare) and node.operator in ("in", "="))
    return {normalise(str(word)) for word in given if isinstance(word, Token) and word in bases}


def _bound_words(formula: Formula) -> tuple[set[str], set[str]]:
    """Return the words that quantifiers bind, and the words that are local to an aggregate or an exception.

    `unless exists y (p(y))` means the same as `unless p(y)`, so its y is local to the exception.
    """
    nodes = list(walk(formula))
    whole_exceptions = {id(node.body) for node in nodes if isinstance(node, Absent) and isinstance(node.body, Exists)}
    quantified, own = set[str](), set[str]()
    for node in nodes:
        if isinstance(node, Forall | Exists | Aggregate):
            is_own = isinstance(node, Aggregate) or id(node) in whole_exceptions
            (own if is_own else quantified).update(each.name for each in node.variables)
    return quantified, own


def _table(node: Any) -> Any:
    """Where a collection should stand, a name is that of a table."""
    return TableName(canonical(node, 1), node) if isinstance(node, str) else node


class Binder:
    """Turns one statement's tokens into variables and names, and closes the formula."""

    def __init__(self, formula: Formula, *, query: bool = False, prolog: bool = False) -> None:
        self._formula = formula
        self._query, self._prolog, self._rule = query, prolog, _is_rule(formula)
        self._uses = _occurrences(formula)
        self._record_variables = _record_variables(formula)
        self._quantified, self._owned = _bound_words(formula)
        self._fresh: Iterator[Var] = (Var(f"?_{number}") for number in count(1) if f"?_{number}" not in self._uses)
        self._visible = self._words_in_scope(formula)
        self._summing = False
        self._in_total = False
        self.negated_as_failure: list[Atom] = []
        self.bare_names: set[str] = set()

    def close(self) -> Formula:
        """Resolve every token, and quantify the free variables universally, except a query's `?x`."""
        body: Formula = self._bind(self._formula, frozenset(), concluded=not self._query)
        if len({node for node in walk(body) if type(node) is Var}) > limits.VARIABLES_PER_STATEMENT:
            raise Misread(f"a statement has at most {limits.VARIABLES_PER_STATEMENT} variables. Split it into several")
        universal = [each for each in free_variables(body) if not self._is_asked_for(each.name)]
        return Forall(tuple(universal), body) if universal else body

    def explanation(self, expression: Expression, variables: list[Var]) -> Expression:
        """Resolve an expression of a `because` text. It may use only the variables that the rule binds."""
        self._uses.update(_occurrences(expression))
        bound: Expression = self._bind(expression, frozenset(each.name for each in variables), concluded=False)
        for variable in free_variables(bound):
            if variable not in variables:
                raise Misread(f"the `because` text uses {variable.name}, which the rule's conditions give no value")
        return bound

    def _is_asked_for(self, name: str) -> bool:
        return self._query and name.startswith("?") and not name.startswith("?_")

    def _only_limits_answers(self, condition: Formula) -> bool:
        """Whether the condition only types the query's variables, as in `flies(?x) where ?x: bird`."""
        return all(
            isinstance(part, Atom) and part.is_type and self._is_asked_for(str(part.args[0]))
            for part in conjuncts(condition)
        )

    def _bind(self, node: Any, bound: frozenset[str], *, concluded: bool) -> Any:
        def inside(child: Node, *, concluded: bool = concluded) -> Any:
            return self._bind(child, bound, concluded=concluded)

        match node:
            case Token():
                return self._term(node, bound)
            case Atom() | Applied():
                return self._atom(node, bound, concluded)
            case Listed():
                if not (self._prolog or self._in_total):
                    raise Misread("commas and semicolons join conditions only after :-. Write a & b, or a | b")
                return conjoin(map(inside, node.parts))
            case And():
                return conjoin(map(inside, node.parts))
            case Implies() if self._only_limits_answers(node.left):
                return conjoin([inside(node.right), inside(node.left)])
            case Implies():
                return Implies(inside(node.left, concluded=False), inside(node.right))
            case SpeltNot() if self._prolog:
                negated = self._exception(node.body, bound)
                self.negated_as_failure += atoms(negated)
                return Not(negated)
            case SpeltNot() if node.token != "not":
                raise Misread("\\+ belongs in a :- rule. Write ~p(x), or: a(x) -> b(x) unless p(x)", node.token)
            case Not():
                return Not(self._negated(lambda: inside(node.body, concluded=False)))
            case Absent():
                return Absent(self._exception(node.body, bound), node.besides_defaults)
            case Forall() | Exists():
                inner = bound | {variable.name for variable in node.variables}
                return type(node)(node.variables, self._bind(node.body, inner, concluded=concluded))
            case Aggregate():
                return self._aggregate(node, bound)
            case Field() | Index():
                path = rebuild(node, inside)
                return replace(path, base=_table(path.base))
            case Compare("in" | "not in"):
                return Compare(node.operator, inside(node.left), _table(inside(node.right)))
            case Call("keys", (word,)) | Call("size", (Token() as word,)) if node.mark != '"':
                return replace(node, args=(_table(inside(word)),))
        return rebuild(node, inside)

    def _scope(self, written: list[Any], bound: frozenset[str]) -> tuple[list[Any], list[Var]]:
        """Resolve the parts of an exception or an aggregate. Return them with the variables that are local to it."""
        around = self._visible
        self._visible = around.union(*map(self._words_in_scope, written))
        parts = [self._bind(part, bound, concluded=False) for part in written]
        self._visible = around
        shared = around | bound | ({f"?{word}" for word in around} if self._prolog else set())
        variables = dict.fromkeys(each for part in parts for each in free_variables(part))
        return parts, [each for each in variables if each.name not in shared]

    def _words_in_scope(self, node: Node) -> set[str]:
        if isinstance(node, Token):
            return {normalise(str(node))}
        if isinstance(node, Absent | Aggregate) or (self._prolog and isinstance(node, SpeltNot)):
            return set()
        return {word for child in children(node) for word in self._words_in_scope(child)}

    def _exception(self, written: Formula, bound: frozenset[str]) -> Formula:
        """Resolve an exception. Its local variables are existential: `unless owes(x, y)` is "unless x owes anyone"."""
        around, self._owned = self._owned, _bound_words(written)[1]
        (body,), variables = self._negated(lambda: self._scope([written], bound))
        self._owned = around
        local = tuple(each for each in variables if not self._is_asked_for(each.name))
        return Exists(local, body) if local else body

    def _negated(self, read: Callable[[], Read]) -> Read:
        summing, self._summing = self._summing, False
        result = read()
        self._summing = summing
        return result

    def _aggregate(self, node: Aggregate, bound: frozenset[str]) -> Aggregate:
        outer = self._summing, self._rule, self._in_total
        self._summing = self._rule = self._in_total = True
        (term, body), local = self._scope([node.term, node.body], bound | {each.name for each in node.variables})
        self._summing, self._rule, self._in_total = outer
        # `count(c : by(c, ?e)) > 2` asks for each ?e. In `sum(?x : fare(?f, ?x))` the mark asks for nothing.
        if not any(each.name.startswith("?") for each in free_variables(term)):
            local = [each for each in local if not self._is_asked_for(each.name)]
        own = (*node.variables, *local)
        for variable in own:
            if variable not in free_variables(body):
                raise Misread(f"the condition does not use {variable.name}. Write: sum(n : amount(c, n))")
        return Aggregate(node.operator, own, body, term)

    def _atom(self, node: Atom | Applied, bound: frozenset[str], concluded: bool) -> Formula:
        anonymous = []
        args = []
        for arg in node.args:
            if not isinstance(arg, Token) or arg != "_":
                args.append(self._bind(arg, bound, concluded=False))
                continue
            if not self._prolog and (concluded or not (self._rule or self._query)):
                raise Misread(
                    "here _ could mean everything or something. "
                    "Write forall y. likes(Ann, y), or exists y. likes(Ann, y)",
                    arg,
                )
            anonymous.append(next(self._fresh))
            args.append(anonymous[-1])
        read = applied(node if isinstance(node, Atom) else node.atom, args)
        if (
            isinstance(node, Atom)
            and node.is_type
            and self._rule
            and (not isinstance(args[0], Var) or self._uses[normalise(str(node.args[0]))] < 2)
        ):
            raise Misread(
                f"{node.args[0]} is not a variable of this rule. Write: bird(x) -> flies(x) where x: animal",
                node.args[0],
            )
        # Each claim counts in sum(n : amount(_, n)), even when two amounts are equal.
        stays_free = concluded or self._summing
        return Exists(tuple(anonymous), read) if anonymous and not stays_free else read

    def _term(self, token: Token, bound: frozenset[str]) -> Var | str:
        """Decide whether one word is a variable or a name. Raises `Misread` if it could be either."""
        word = normalise(str(token))
        if word in bound:
            return Var(word)
        # Each total and exception has its own variables, so one may use freely a name that another binds.
        if word in self._quantified or (word in self._owned and not self._in_total):
            raise Misread(
                f"{word} is bound by a quantifier elsewhere in this statement, but not here. Widen the "
                f'quantifier with brackets, ∀{word} (Bird({word}) → Fly({word})), or quote a name: "{word}"',
                token,
            )
        if word == "_":
            raise Misread(f'{word} cannot be a name without quotes. Write "{word}"', token)
        capitalised = word[0].isupper()
        is_marked = word[0] == "?" or (self._prolog and (capitalised or word[0] == "_"))
        if not (is_marked or tokens.is_lone_letter(word) or word in self._record_variables):
            self.bare_names.add(word)
            return word
        name = word.removeprefix("?")
        if word != name and tokens.is_lone_letter(name) and name in self._uses and self._rule:
            raise Misread(f"{word} and {name} would be two variables. Write {word} for both, or {name}", token)
        if not self._rule and not self._is_asked_for(word):
            variable = f"?{name} to ask for its values" if self._query else f"forall {word}. ... for everything"
            raise Misread(f'{word} could be a name or a variable. Write "{name}" for the name, or {variable}', token)
        if capitalised and self._uses[word] == 1:
            raise Misread(
                f'{word} is used once, so it could be a name or a variable. Write "{word}" for the name, '
                "or _ for any value",
                token,
            )
        # Spelt so that it is a variable in any kind of statement.
        return Var(f"?{word}" if is_marked and word[0] != "?" and len(word) > 1 else word)
