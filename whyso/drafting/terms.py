"""One vocabulary for the KB and the draft: what the model is shown, and how its words map back."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from whyso.drafting.rules import parsed
from whyso.english.catalogue import UNTYPED, Predicate
from whyso.english.vocabulary import Vocabulary
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.relation import NO_FACTS
from whyso.logic.formulas import Atom, Formula, Not, Signature, Value, Var, atoms, constants, negate, rebuild
from whyso.logic.names import atom as atom_named
from whyso.logic.names import is_identifier, template
from whyso.logic.printer import show, show_value
from whyso.words import fold, singulars, word_set

MOST_SHOWN = 40
_MOST_VALUES = 8
_ROWS_READ = 2_000
_FILLERS = word_set("a an the is are be its their")
_DENIED = re.compile(r"(?:is |does )?not (\w[^_]*)")
_TERM = re.compile(r"""["“]?(?P<name>\w[^"”()/\n]*?)["”]?\s*(?:/\s*(?P<arity>\d)|\((?P<places>[^()]*)\))?""")


def read_term(text: str) -> Atom:
    """Parse a term that the user asked for: `overdue`, `reports to/2` or `"reports to"(x, y)`."""
    if not (isinstance(text, str) and (term := _TERM.fullmatch(text.strip()))):
        raise WhysoError(f"{text!r} is not a term. Write a predicate and its arity, such as: reports to/2")
    arity = int(term["arity"] or len((term["places"] or "").split(",")))
    return atom_named(term["name"], map(Var, "xyzuvwrst"[:arity]))


def _key(text: str) -> str:
    """Drop articles and plurals, so that `needs a receipt` equals `need_receipts`.

    This is not `stem`, which would merge `employs` and `employed`, and so turn a relation round.
    """
    words = [word for word in fold(text).split() if word not in _FILLERS] or fold(text).split()
    return " ".join(re.sub(r"(?<=\w\w[^su])s$", "", re.sub("(?<=..)ies$", "y", word)) for word in words)


def _predicate_key(atom: Atom) -> tuple[str, int]:
    """Return a key that is equal for different spellings of one predicate."""
    key = _key(template(atom.spelling, len(atom.args)))
    # `sufficient deposit` is `deposit is sufficient`.
    return " ".join(sorted(key.split())) if len(atom.args) == 1 and key.count(" ") == 1 else key, len(atom.args)


def _plain_name(atom: Atom) -> str:
    """Spell a predicate in lower case with underscores, as the model is shown it."""
    return "_".join(fold(template(atom.spelling, len(atom.args))).split())


class Terms:
    """The predicates and names known so far: the KB's, those that the user wants, and those already drafted."""

    def __init__(self, kb: KnowledgeBase, wanted: Iterable[str], statements: Iterable[str]) -> None:
        self._kb = kb
        self._wanted = [read_term(text) for text in wanted]
        self.are_supplied = bool(kb.signatures or self._wanted)
        drafted = list(map(parsed, statements))
        self._vocabulary = Vocabulary(kb, drafted)
        self._stored = Vocabulary(kb).predicates
        self._predicates: dict[tuple[str, int], Atom] = {}
        self._names: dict[str, str] = {}
        stored = [kb.atom(signature, (Var("x"),) * signature.arity) for signature in sorted(kb.signatures)]
        for known in (*stored, *self._wanted):
            self._predicates.setdefault(_predicate_key(known), known)
        for formula in filter(None, (each.formula for each in drafted)):
            self.learn(formula)

    def learn(self, formula: Formula) -> None:
        """Remember a formula's predicates and names, so that later sentences get the same spellings."""
        for each in atoms(formula):
            self._predicates.setdefault(_predicate_key(each), each)
        for name in constants(formula):
            if isinstance(name, str):
                self._names.setdefault(fold(name), name)

    def describe(self, text: str) -> str:
        """List the terms relevant to a text, for the prompt.

        The KB's come first and in a fixed order, so that the prompts of different passages share their start.
        """
        ranked = self._vocabulary.relevant(text, len(self._vocabulary.predicates))
        stored = [each for each in ranked if each.atom.signature() in self._stored][:MOST_SHOWN]
        drafted = [each.atom for each in ranked if each.atom.signature() not in self._stored][:MOST_SHOWN]
        new = [*self._wanted, *sorted(drafted, key=Atom.signature)]
        by_subject: dict[str, list[str]] = {}
        for predicate in sorted(stored, key=lambda each: (each.arity, not each.is_type, each.atom.predicate)):
            subject = next(iter(predicate.types[0]), UNTYPED) if predicate.types else UNTYPED
            variable = subject[0] if subject != UNTYPED and subject[0].isascii() and subject[0].isalpha() else "x"
            by_subject.setdefault(subject, []).append(self._usage(predicate, variable))
        lines = [*by_subject.values(), list(dict.fromkeys(_with_variables(each, "x") for each in new))]
        return "".join(f"{', '.join(line)}\n" for line in lines if line)

    def _usage(self, predicate: Predicate, variable: str) -> str:
        """Show how to write a KB predicate: a column as `kind(x) = a/b`, and a relation by one of its facts."""
        signature, name = predicate.atom.signature(), _plain_name(predicate.atom)
        if signature.arity == 2 and signature in self._kb.rulebook.unique:
            kind = next(iter(predicate.types[1]), UNTYPED)
            values = self._values(signature) if kind == UNTYPED else []
            shown = (
                values if len(values) <= _MOST_VALUES and all(str(each).islower() for each in values) else values[:2]
            )
            return f"{name}({variable}) = {'/'.join(map(show_value, shown)) or kind.replace(' ', '_')}"
        if signature.arity > 1 and (row := next(iter(self._kb.relations.get(signature, NO_FACTS).rows), None)):
            return f"{name}({', '.join(map(show_value, row))})"
        return _with_variables(predicate.atom, variable)

    def _values(self, signature: Signature) -> list[Value]:
        """Return the distinct values in a column's first rows."""
        rows = self._kb.relations.get(signature, NO_FACTS).rows
        return list(dict.fromkeys(row[-1] for row in islice(rows, _ROWS_READ)))

    def named(self, spelling: str) -> Atom | None:
        """Return the known predicate with this name, whatever its arity."""
        candidates = (atom_named(template(spelling, 0), [Var("x")] * arity) for arity in (1, 2, 3))
        return next(filter(None, (self._predicates.get(_predicate_key(each)) for each in candidates)), None)

    def is_kind(self, atom: Atom) -> bool:
        """Tell whether the atom's predicate is one of the KB's types."""
        return atom.predicate in self._kb.types

    def categories_in(self, text: str) -> list[str]:
        """Return the KB's lower-case names that the text mentions, such as the values of a column of kinds."""
        names = (mention.values[0] for mention in self._vocabulary.mentions(text))
        return [each for each in names if isinstance(each, str) and each.islower() and each in self._kb.names_in_facts]

    def mixed_kinds(self, formula: Formula) -> str:
        """Describe a variable that stands in places where the KB's facts have different types. Return "" if there is
        none.
        """
        seen: dict[Var, tuple[Atom, tuple[str, ...]]] = {}
        for each in atoms(formula):
            if each.signature() not in self._kb.relations:
                continue
            for arg, kinds in zip(each.args, self._stored[each.signature()].types, strict=True):
                if isinstance(arg, Var) and kinds and UNTYPED not in kinds:
                    first, first_kinds = seen.setdefault(arg, (each, kinds))
                    if set(first_kinds).isdisjoint(kinds):
                        return f"{arg.name} is {first_kinds[0]} in {show(first)}, but {kinds[0]} in {show(each)}."
        return ""

    def adopt(self, node: Any) -> Any:
        """Rewrite a formula with the known spelling of each predicate and name. A new `not_p` becomes `~p`."""
        if isinstance(node, str):
            return self._name(node)
        node = rebuild(node, self.adopt)
        if isinstance(node, Not):
            return negate(node.body)
        if not isinstance(node, Atom) or node.signature() in self._kb.signatures:
            return node
        if known := self._predicates.get(_predicate_key(node)):
            return replace(known.with_args(node.args), is_type=False)
        if denied := _DENIED.fullmatch(template(node.spelling, 0)):
            return negate(self.adopt(atom_named(denied[1].replace(" ", "_"), node.args)))
        return self._as_column(node) or node

    def _name(self, name: str) -> str:
        """Return the known spelling of a name, or the name itself if it is new or ambiguous."""
        if name in self._kb.names:
            return name
        key = fold(name)
        for mention in self._vocabulary.mentions(name.replace("_", " ")):
            spellings = {key} if is_identifier(name) else {key, *singulars(key)}
            matches = [each for each in mention.values if isinstance(each, str) and fold(each) in spellings]
            if len(matches) == 1:
                return matches[0]
        return self._names.get(key, name) if key else name

    def _as_column(self, atom: Atom) -> Atom | None:
        """Rewrite `taxi(c)` as `category(c, taxi)` if exactly one column has that value. Otherwise return None."""
        value = self._name(template(atom.spelling, 0).removeprefix("is ").removeprefix("a "))
        if len(atom.args) != 1 or value not in self._kb.names_in_facts:
            return None
        columns = [each for each in self._kb.rulebook.unique if each.arity == 2 and value in self._values(each)]
        return self._kb.atom(columns[0], (*atom.args, value)) if len(columns) == 1 else None


def _with_variables(atom: Atom, first: str) -> str:
    """Show a predicate with a variable in each place, starting with `first`."""
    letters = [first, *(letter for letter in "yzuvwrst" if letter != first)][: len(atom.args)]
    return _plain_name(atom) + (f"({', '.join(letters)})" if letters else "")
