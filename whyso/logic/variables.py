"""Which bare words are variables, and what binds each. Whatever could be read two ways is an error."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, TypeVar

from lark import Token

from whyso import limits
from whyso.logic import tokens
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Arithmetic,
    Atom,
    Exists,
    Forall,
    Formula,
    Iff,
    Implies,
    Node,
    Not,
    Var,
    atoms,
    children,
    conjoin,
    conjuncts,
    free_variables,
    rebuild,
    walk,
)
from whyso.logic.names import normalise
from whyso.logic.syntax import Listed, Misread, SpeltNot

Read = TypeVar("Read")


def _occurrences(node: Node) -> Counter[str]:
    return Counter(normalise(str(inner)) for inner in walk(node) if isinstance(inner, Token))


def _is_rule(formula: Formula) -> bool:
    return any(isinstance(node, Implies | Iff) for node in walk(formula))


class Binder:
    """Turns one statement's tokens into variables and names, and closes the formula."""

    def __init__(self, formula: Formula, *, query: bool = False, prolog: bool = False) -> None:
        self._formula = formula
        self._query, self._prolog, self._rule = query, prolog, _is_rule(formula)
        self._uses = _occurrences(formula)
        binders = [node for node in walk(formula) if isinstance(node, Forall | Exists | Aggregate)]
        self._totalled = {node.variables[0].name for node in binders if isinstance(node, Aggregate)}
        self._quantified = {each.name for node in binders if not isinstance(node, Aggregate) for each in node.variables}
        self._fresh: Iterator[Var] = (Var(f"?_{number}") for number in count(1) if f"?_{number}" not in self._uses)
        self._visible = self._words_in_scope(formula)
        self._summing = False
        self._in_total = False
        self.negated_as_failure: list[Atom] = []

    def close(self) -> Formula:
        body: Formula = self._bind(self._formula, frozenset(), concluded=not self._query)
        if len({node for node in walk(body) if type(node) is Var}) > limits.VARIABLES_PER_STATEMENT:
            raise Misread(f"a statement has at most {limits.VARIABLES_PER_STATEMENT} variables. Split it into several")
        universal = [each for each in free_variables(body) if not self._is_asked_for(each.name)]
        return Forall(tuple(universal), body) if universal else body

    def _is_asked_for(self, name: str) -> bool:
        return self._query and name.startswith("?") and not name.startswith("?_")

    def _only_limits_answers(self, condition: Formula) -> bool:
        """`flies(?x) where ?x: bird` asks for birds that fly, and is no rule."""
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
            case Atom():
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
                return Absent(self._exception(node.body, bound))
            case Forall() | Exists():
                inner = bound | {variable.name for variable in node.variables}
                return type(node)(node.variables, self._bind(node.body, inner, concluded=concluded))
            case Aggregate():
                return self._aggregate(node, bound)
            case Arithmetic():
                arithmetic = rebuild(node, inside)
                for operand in children(arithmetic):
                    if isinstance(operand, str):
                        raise Misread(
                            f"{operand} is a name, not a value to compute with. "
                            f'Write ?{operand} for a variable, and quote a name with punctuation: "EXP-1003"'
                        )
                return arithmetic
        return rebuild(node, inside)

    def _scope(self, written: Formula, bound: frozenset[str]) -> tuple[Formula, tuple[Var, ...]]:
        """The body of an exception or a total, and its own variables: those the rule around it lacks."""
        around = self._visible
        self._visible = around | self._words_in_scope(written)
        body = self._bind(written, bound, concluded=False)
        self._visible = around
        shared = around | bound | ({f"?{word}" for word in around} if self._prolog else set())
        return body, tuple(
            each for each in free_variables(body) if each.name not in shared and not self._is_asked_for(each.name)
        )

    def _words_in_scope(self, node: Node) -> set[str]:
        if isinstance(node, Token):
            return {normalise(str(node))}
        if isinstance(node, Absent | Aggregate) or (self._prolog and isinstance(node, SpeltNot)):
            return set()
        return {word for child in children(node) for word in self._words_in_scope(child)}

    def _exception(self, written: Formula, bound: frozenset[str]) -> Formula:
        """`unless owes(x, y)` means unless x owes anyone, when the rest of the rule has no y."""
        body, local = self._negated(lambda: self._scope(written, bound))
        return Exists(local, body) if local else body

    def _negated(self, read: Callable[[], Read]) -> Read:
        summing, self._summing = self._summing, False
        result = read()
        self._summing = summing
        return result

    def _aggregate(self, node: Aggregate, bound: frozenset[str]) -> Aggregate:
        target = node.variables[0]
        outer = self._summing, self._rule, self._in_total
        self._summing = self._rule = self._in_total = True
        body, local = self._scope(node.body, bound | {target.name})
        self._summing, self._rule, self._in_total = outer
        if target not in free_variables(body):
            raise Misread(f"the condition does not use {target.name}. Write: sum(n : amount(c, n))")
        return Aggregate(node.operator, (target, *local), body)

    def _atom(self, node: Atom, bound: frozenset[str], concluded: bool) -> Formula:
        anonymous = []
        args = []
        for arg in node.args:
            if not isinstance(arg, Token) or arg != "_":
                args.append(self._term(arg, bound) if isinstance(arg, Token) else arg)
                continue
            if not self._prolog and (concluded or not (self._rule or self._query)):
                raise Misread(
                    "here _ could mean everything or something. "
                    "Write forall y. likes(Ann, y), or exists y. likes(Ann, y)",
                    arg,
                )
            anonymous.append(next(self._fresh))
            args.append(anonymous[-1])
        read = node.with_args(args)
        if (
            node.is_type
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
        word = normalise(str(token))
        if word in bound:
            return Var(word)
        # Each total has its own variables, so one may use freely a name that another binds.
        if word in self._quantified or (word in self._totalled and not self._in_total):
            raise Misread(
                f"{word} is bound by a quantifier elsewhere in this statement, but not here. Widen the "
                f'quantifier with brackets, ∀{word} (Bird({word}) → Fly({word})), or quote a name: "{word}"',
                token,
            )
        if word == "_":
            raise Misread(f'{word} cannot be a name without quotes. Write "{word}"', token)
        capitalised = word[0].isupper()
        if not (word[0] == "?" or tokens.is_lone_letter(word) or (self._prolog and (capitalised or word[0] == "_"))):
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
        return Var(word if word[0] == "?" or len(word) == 1 else f"?{word}")
