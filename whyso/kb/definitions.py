"""Resolves a parsed statement against one KB: expands its constants, picks its functions and respells its names."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any, cast

from whyso import limits
from whyso.errors import BadValue, Undetermined
from whyso.kb.document import Document
from whyso.kb.names import Names, closest, respelt
from whyso.kb.pitfalls import (
    likely_meant,
    mark_names_for_numbers,
    misplaced_names,
    our_spelling,
    refusal,
    refuse_idle_equations,
)
from whyso.kb.relation import Relation
from whyso.logic.expressions import FUNCTIONS, Context, evaluate
from whyso.logic.formulas import (
    Aggregate,
    Applied,
    Arithmetic,
    Atom,
    Call,
    Compare,
    Expression,
    Field,
    Index,
    SetOf,
    Signature,
    TableName,
    Today,
    Value,
    ValueOf,
    Var,
    applied,
    atoms,
    children,
    constants,
    rebuild,
    walk,
)
from whyso.logic.names import SLOT, atom, canonical
from whyso.logic.printer import quote, show
from whyso.logic.statements import ActionRule, Constant, Declaration, EmptyCell, ForbiddenBridge, Statement
from whyso.logic.times import Clock

# These are common names of columns, so a KB's own function of that name goes first.
_YIELDING = ("hour", "minute")


class _NoQuestion:
    """A `Context` for evaluating an expression that reads no facts, outside any question."""

    workings = None

    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    @staticmethod
    def require_complete(value: Value) -> None:
        """Do nothing, since a literal value has no missing parts."""


def fixed_value(expression: Expression, clock: Clock | None = None) -> Value | None:
    """Return the expression's value, or None if it depends on a question. `today` and `now()` need `clock`."""
    for node in walk(expression):
        reads_clock = isinstance(node, Today) or node == Call("now", ())
        if isinstance(node, Var | TableName | Aggregate | ValueOf | SetOf) or (reads_clock and clock is None):
            return None
    try:
        return evaluate(expression, {}, cast(Context, _NoQuestion(clock or Clock(date.min))))
    except (BadValue, Undetermined):
        return None


class Definitions:
    """A KB's constants and functions. Raises `WhysoError` for a word that could mean two things, or nothing."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._written: dict[str, Statement] = {}
        self._constants: dict[str, Expression] = {}
        self._unique: set[Signature] = set()
        self._statements = statements = list(statements)
        # The KB sets these, once it has replaced the constants in its facts.
        self.tables: Container[str] = ()
        self.relations: Mapping[Signature, Relation] = {}
        self.names: Container[Value] = ()
        self.asked: dict[tuple[Any, ...], bool] | None = None
        for statement in statements:
            if isinstance(content := statement.content, Declaration) and content.kind == "unique":
                self._unique.add(content.atom.signature())
            elif isinstance(content, Constant):
                first = self._written.setdefault(content.name, statement)
                if first.content != content:
                    raise refusal(statement, f"{content.name} has another value at {first.place}. Keep one of them")
        self._in_statements: set[Signature] | None = None
        self._has_action_rules = any(isinstance(each.content, ActionRule) for each in statements)

    def is_constant(self, name: str) -> bool:
        return name in self._written

    def _constant(self, name: str, within: tuple[str, ...]) -> Expression:
        """Return a constant's expanded value. `within` lists the constants being expanded, to detect a cycle."""
        if name not in self._constants:
            statement = self._written[name]
            if name in within or len(within) > limits.NESTING:
                raise refusal(statement, f"{name} is defined by itself, or through too many others. Give it a value")
            value = self._expanded(cast(Constant, statement.content).value, statement, (*within, name))
            if sum(1 for _ in walk(value)) > limits.STATEMENT_CHARACTERS:
                raise refusal(statement, f"written out, {name} is longer than a statement may be. Give it a value")
            self._constants[name] = value
        return self._constants[name]

    def with_constants(self, document: Document) -> Document:
        """Replace the constants in a document's facts by their values. A table's cell may not name a constant."""
        if not self._written:
            return document
        used = {name for name in self._written if any(name in each.values for each in document.names)}
        for name in sorted(used) if document.tables else ():
            raise refusal(self._written[name], f"{name} is also a value in {document.source}. Rename the constant")
        places = [(each, place) for key, each in document.relations.items() for place in range(key.arity)]
        used = {name for name in used if any(name in relation.column(place) for relation, place in places)}
        values: dict[Value, Value | None] = {name: fixed_value(self._constant(str(name), ())) for name in used}
        for name in (str(name) for name, value in values.items() if value is None):
            raise refusal(
                self._written[name], f"{name} is not one fixed value, so a fact in {document.source} cannot use it"
            )
        return document.with_values(cast(dict[Value, Value], values)) if used else document

    def _ask(self, *question: Any) -> bool:
        """Look something up in the facts, and record the result in `asked` unless that is None.

        Resolving depends on the facts only through these lookups. So a KB that gives the same results can reuse the
        resolved statements: see `answers_alike`.
        """
        match question:
            case ("table", name):
                answer = canonical(name, 1) in self.tables
            case ("name", name):
                answer = name in self.names
            case ("facts", signature):
                answer = signature in self.relations
            case ("numbers", signature, place):
                answer = signature in self.relations and self.relations[signature].holds_numbers(place)
        if self.asked is not None:
            self.asked[question] = answer
        return answer

    def answers_alike(self, asked: Mapping[tuple[Any, ...], bool]) -> bool:
        """Whether this KB's facts give the same results for the lookups that another KB recorded in `_ask`."""
        return all(self._ask(*question) == answer for question, answer in asked.items())

    def resolve(self, statement: Statement, names: Names | None, *, is_query: bool = False) -> Statement:
        """Expand the statement's constants and functions. With `names`, also spell its names as the KB does."""

        # A stored KB still opens, and only the questions that depend on a faulty rule fail. A policy on calls would
        # block them without telling anyone why, so it is refused at once.
        is_stored_rule = statement.origin == "kb" and not is_query and type(statement.content) is not Atom
        may_wait = is_stored_rule and not self._has_action_rules

        def resolved(node: Any) -> Any:
            if type(node) is not Atom or self._written:
                node = self._expanded(node, statement)
                if statement.bare_names:
                    node = mark_names_for_numbers(node, statement, self._ask, is_query=is_query)
                    for name in () if may_wait else misplaced_names(node):
                        raise refusal(statement, name.problem)
            return node if names is None else respelt(node, names, statement.place)

        if statement.origin == "kb" and not is_query:
            refuse_idle_equations(statement, has_action_rules=self._has_action_rules)
            self._refuse_tests_of_names(statement)
        match content := statement.content:
            case Declaration() | EmptyCell():
                return statement
            case Constant():
                content = Constant(content.name, self._constant(content.name, ()))
            case ForbiddenBridge():
                content = ForbiddenBridge(resolved(content.rule))
            case ActionRule():
                content = replace(content, condition=resolved(content.condition))
            case _:
                content = resolved(content)
        if content is statement.content and not statement.because:
            return statement
        # Text in a `because` is kept as it is, except a constant's name in braces, as in {LIMIT}.
        constants_used = statement.bare_names.intersection(self._written)
        because = tuple(
            each if isinstance(each, str) and each not in constants_used else resolved(each)
            for each in statement.because
        )
        return replace(statement, content=content, because=because)

    def _expanded(self, root: Any, statement: Statement, within: tuple[str, ...] = ()) -> Any:
        """Replace constants by their values, and decide which function each call means."""
        bare: Collection[Value] = (
            statement.bare_names if statement.bare_names or type(root) is not Atom else constants(root)
        )
        # A constant is for what people write. The host's facts and a saved proof hold only data.
        bare = () if statement.is_record else bare
        if self._written.keys().isdisjoint(bare) and not any(
            type(n) in (Call, Arithmetic, Applied) for n in walk(root)
        ):
            return root

        def change(node: Any) -> Any:
            name = node.spelling if type(node) is TableName else node
            if isinstance(name, str) and name in self._written and name in bare:
                value = self._constant(name, within)
                is_table = name is not node and isinstance(value, str) and self._ask("table", value)
                return TableName(canonical(value, 1), value) if is_table else value  # type: ignore[arg-type]
            if isinstance(node, Atom | Applied):
                args = [each if (fixed := fixed_value(each)) is None else fixed for each in map(change, node.args)]
                is_fact = node is root and statement.origin == "kb"
                return rebuild(node, change) if is_fact else applied(node if type(node) is Atom else node.atom, args)  # type: ignore[union-attr]
            node = rebuild(node, change)
            if type(node) is Arithmetic:
                for word in (side for side in children(node) if isinstance(side, str)):
                    raise refusal(
                        statement,
                        f"{word} is a name, not a value to compute with. {likely_meant(word)}"
                        'Quote a name that has punctuation: "EXP-1003"',
                    )
            return self._function(node, statement) if type(node) is Call else node

        return change(root)

    def _function(self, call: Call, statement: Statement) -> Call | ValueOf:
        """Resolve a call to a built-in function or to the value of a `unique` predicate, or else refuse it."""
        if call.mark == "unit" or (call.name == "has" and isinstance(call.args[0] if call.args else 0, Field | Index)):
            return call
        predicate = atom(call.name, [Var("_")] * (len(call.args) + 1))
        built_in = FUNCTIONS.get(call.name) if call.mark != '"' else None
        fits = built_in is not None and len(call.args) in built_in.arities
        is_predicate = call.mark != "@" and self._is_stated(predicate.signature())
        arguments = ", ".join(map(show, call.args))
        if is_predicate and call.name in _YIELDING and predicate.signature() in self._unique:
            fits = False
        if fits and is_predicate:
            raise refusal(
                statement,
                f"{show(call)} could be the built-in or this KB's {call.name}/{len(predicate.args)}. "
                f'Write @{call.name}({arguments}) for the built-in, or "{call.name}"({arguments}) for the KB\'s',
            )
        text = call.args[0] if fits and call.name == "size" and not statement.is_record else None
        if isinstance(text, str) and self._ask("table", text):
            raise refusal(
                statement,
                f"{show(call)} would count letters, but there is a table of that name. For its records, "
                f"write size(keys({quote(text)}))",
            )
        if fits:
            return call
        if is_predicate and predicate.signature() in self._unique and not SLOT.fullmatch(call.name):
            args = (each.spelling if type(each) is TableName else each for each in call.args)
            return ValueOf(predicate, tuple(args))
        declaration = f"unique {show(predicate.with_args(()))}/{len(predicate.args)}"
        if is_predicate:
            remedy = f"Declare `{declaration}` if it has one value, or name the value: {show(predicate)[:-2]}n)"
        elif spelling := built_in.example if built_in else our_spelling(call.name):
            remedy = f"Write {spelling}"
        else:
            near = closest(call.name, [*FUNCTIONS, *(each.predicate for each in self._unique)], cutoff=70)
            remedy = (
                f"The closest is {quote(near[0])}. " if near else ""
            ) + f"For a predicate's value, declare `{declaration}`"
        raise refusal(statement, f"{show(call)} is not a function with one value. {remedy}")

    def _is_stated(self, signature: Signature) -> bool:
        """Whether any fact or statement has this predicate."""
        if self._in_statements is None:
            formulas = filter(None, (each.formula for each in self._statements))
            self._in_statements = {each.signature() for formula in formulas for each in atoms(formula)}
        return signature in self._in_statements or self._ask("facts", signature)

    def _refuse_tests_of_names(self, statement: Statement) -> None:
        """Refuse `role != guest` in a rule on calls. Both sides are names, so it would hold for every call."""
        content = statement.content
        if not isinstance(content, ActionRule):
            return
        # A statement that is resolved again has each constant's value in place of its name.
        values = [cast(Constant, each.content).value for each in self._written.values()]
        words = statement.bare_names.difference(self._written, values)
        for test in (node for node in walk(content.condition) if isinstance(node, Compare)):
            if test.left in words and fixed_value(test.right) is not None and test.operator in ("=", "!="):
                raise refusal(
                    statement,
                    f"{test.left} is a name, so `{show(test)}` is the same for every call. "
                    f"Write args.{test.left} or context.{test.left} to read a value",
                )
