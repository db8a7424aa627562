"""What a KB's rules and repairs add to an option's text, and what they take from it (the LLM-TH paper's figure 1)."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from whyso.deadline import Deadline, OutOfTime
from whyso.logic.formulas import Forall, Implies, Signature, as_literal, conjuncts
from whyso.logic.names import normalise
from whyso.logic.printer import show
from whyso.logic.sentences import say_literal
from whyso.logic.statements import ForbiddenBridge, Statement
from whyso.prover.entailment import Entailment
from whyso.reasoner import Reasoner
from whyso.words import stem

_FILLERS = frozenset(["it", "is", "are", "a", "an", "the"])
_WORD = re.compile(r"[^\W_]+")
BLANK = "…"
_UNNAMED = "the option"
_BELIEVED = 0.5
_MOST_CONSEQUENCES = 24


def _words(text: str) -> list[re.Match[str]]:
    """Return the matches of the text's words, without fillers such as "it" and "the"."""
    return [word for word in _WORD.finditer(text) if word[0].casefold() not in _FILLERS]


def stems(text: str) -> tuple[str, ...]:
    """Return the stems of the text's words without fillers, so that "It is a berry." and "berries" are equal."""
    return tuple(stem(word[0].casefold()) for word in _words(normalise(text)))


@dataclass(frozen=True)
class Fact:
    """A literal that the KB derives about an option.

    `rests_on` holds the predicates in the option's text that it needs.
    """

    signature: Signature
    sentence: str
    rests_on: frozenset[Signature]
    statements: Sequence[Statement]


class Rejection(NamedTuple):
    """A rejected bridge from one one-place predicate to another, such as from cuttlefish to fish."""

    source: Signature
    target: Signature
    statement: Statement


def _rejections(statements: Sequence[Statement]) -> Iterator[Rejection]:
    """Yield those forbidden bridges among the statements that link two one-place predicates."""
    for statement in statements:
        if isinstance(statement.content, ForbiddenBridge):
            rule = statement.content.rule
            if isinstance(rule, Forall) and isinstance(rule.body, Implies):
                source, target = as_literal(conjuncts(rule.body.left)[0]), as_literal(rule.body.right)
                if source and target and len(source[0].args) == len(target[0].args) == 1:
                    yield Rejection(source[0].signature(), target[0].signature(target[1]), statement)


class Knowledge:
    """Finds a KB's one-place predicates in English text, and derives what follows from them."""

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner, self.kb = reasoner, reasoner.kb
        self.rejections = list(_rejections(self.kb.statements))
        rejected = (signature._replace(positive=True) for each in self.rejections for signature in each[:2])
        self._by_first_word: dict[str, list[tuple[tuple[str, ...], Signature]]] = defaultdict(list)
        for signature in sorted(each for each in {*self.kb.signatures, *rejected} if each.arity == 1):
            _, _, *after_verb = self.sentence(signature).split()
            # A text says "with salmon" where the KB says "contains salmon".
            if words := stems(" ".join(after_verb)) or stems(signature.predicate):
                self._by_first_word[words[0]].append((words, signature))

    def sentence(self, signature: Signature) -> str:
        """Word a predicate as a sentence about "It", such as "It is spicy"."""
        return f"{say_literal(self.kb.atom(signature, ('It',)), signature.positive)}."

    def _occurrences(self, text: str) -> Iterator[tuple[Signature, int, int]]:
        """Yield each predicate whose words occur in the text, with the start and end of the occurrence."""
        words, written = _words(text), stems(text)
        for start, first in enumerate(written):
            for wanted, signature in self._by_first_word.get(first, ()):
                if written[start : start + len(wanted)] == wanted:
                    yield signature, words[start].start(), words[start + len(wanted) - 1].end()

    def mentioned(self, text: str) -> list[Signature]:
        """Return the predicates whose words occur in the text, whether affirmed or denied."""
        return list(dict.fromkeys(signature for signature, *_ in self._occurrences(text)))

    def without(self, text: str, hidden: Collection[Signature]) -> str:
        """Blank out the words of these predicates in the text, so that no model can draw anything from them."""
        while span := next((span for signature, *span in self._occurrences(text) if signature in hidden), None):
            text = f"{text[: span[0]]}{BLANK}{text[span[1] :]}"
        return text

    def facts(self, option: str, asked: Sequence[Signature], model: Entailment, deadline: Deadline) -> list[Fact]:
        """Return what the KB proves or refutes about an option, given what its text affirms.

        `asked` predicates come first.
        """
        believed = self._believed(option, model, deadline)
        with self._reasoner.snapshot(deadline):
            is_named = option in self.kb.names
        subject = (option if is_named else _UNNAMED,)
        premises = {show(self.kb.atom(each, subject)): each for each in believed}
        facts = []
        consequences = islice(self._consequences(believed), _MOST_CONSEQUENCES)
        for signature in dict.fromkeys([*asked, *consequences]) if premises or is_named else ():
            query = show(self.kb.atom(signature, subject))
            given = [premise for premise in premises if premise != query]
            answer = self._reasoner.ask(query, given=given, mode="strict", explain=False, timeout=deadline.remaining())
            if answer.verdict == "timeout":
                raise OutOfTime
            # A few words about an option are not all that is true of it, so `closed` denies nothing.
            is_denied = signature in asked and (is_named or signature not in self.kb.rulebook.closed)
            if answer.verdict == "proved" or (answer.verdict == "refuted" and is_denied):
                signed = signature._replace(positive=answer.verdict == "proved")
                used = frozenset(premises[each] for each in answer.premises_used)
                cited = [each for each in answer.proofs[0].statements() if each.origin == "kb"]
                facts.append(Fact(signed, self.sentence(signed), used, cited))
        return facts

    def _believed(self, option: str, model: Entailment, deadline: Deadline) -> list[Signature]:
        """Return the mentioned predicates that the entailment model finds affirmed.

        "Stew without fish" only mentions fish.
        """
        readings = [
            (signature, sentence)
            for signature in self.mentioned(option)
            if signature in self.kb.in_rules
            for sentence in (self.sentence(signature), re.sub(r"^It is\b", "It has", self.sentence(signature)))
        ]
        judgements = model.judge([(option, sentence) for _, sentence in readings], deadline) if readings else []
        judged = zip(readings, judgements, strict=True)
        return list(dict.fromkeys(signature for (signature, _), each in judged if each.entails >= _BELIEVED))

    def _consequences(self, known: Collection[Signature]) -> Iterator[Signature]:
        """Yield the one-place predicates that rules lead to from the known ones, nearest first."""
        reached, seen = list(known), set()
        for signature in reached:
            for clause in self.kb.rulebook.clauses_with(signature.opposite()):
                head = clause.conclusion
                if (
                    head
                    and head.signature in self.kb.signatures
                    and head.signature.arity == 1
                    and head.signature not in seen
                ):
                    seen.add(head.signature)
                    reached.append(head.signature)
                    yield head.signature
