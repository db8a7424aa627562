"""Turn the model's draft into a reading.

Each part is confirmed, corrected, guessed anew or kept in the text's words.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import prod

from whyso.english import checks, cues, naming, phrasing, statements
from whyso.english.meaning import SURE, Judge, MatchedFormula, match
from whyso.english.naming import fitting_meanings
from whyso.english.reading import Reading
from whyso.english.replies import Draft, Part
from whyso.english.scopes import quantified, split_conditions, with_type_asked_for
from whyso.english.text import Frame, Text
from whyso.errors import ModelError
from whyso.logic.formulas import (
    TRUE,
    Atom,
    Compare,
    Formula,
    Implies,
    Term,
    Value,
    Var,
    conjoin,
    constants,
    free_variables,
    negate,
    substitute,
)
from whyso.logic.printer import quote, show, show_value
from whyso.storage import Json

# The limit for each choice of arguments. One guess costs up to eight entailment judgements.
_MOST_GUESSES = 3
_UNKNOWN = Var("?x")


@dataclass
class Interpretation:
    """One attempt to settle what a text means. It collects the problems that the reading will report."""

    text: Text
    judge: Judge
    is_premise: bool = False
    _problems: list[str] = field(default_factory=list)

    def of(self, draft: Draft, faults: list[str]) -> Reading:
        """Return the reading of a draft, given the `faults` that the checks found. It has no logic if none can be
        trusted.
        """
        try:
            return self._interpret(draft, faults)
        except ModelError as error:
            whole = _as_one_rule([*draft.supposed, *draft.claims[:1]])
            return self._unsettled([whole], *faults, f"The reading could not be checked: {error}")

    def _interpret(self, draft: Draft, faults: list[str]) -> Reading:
        """Reject a draft that is ambiguous or incomplete, and otherwise match each of its parts to the text."""
        parts = [*draft.supposed, *draft.claims[:1]]
        if len(draft.claims) > 1:
            several = self._unsettled(draft.claims, "The model gave several readings. Say which you mean.")
            return replace(several, is_ambiguous=True)
        is_plain = len(parts) == 1 and not (self._is_open or cues.has_condition(self.text.written))
        if is_plain and checks.disputes_negation(parts[0], self.text):
            both = [Part(None, each) for own in filter(None, [parts[0].formula]) for each in (own, negate(own))]
            return replace(
                self._unsettled(both, "It is unclear what the text denies. Ask more plainly."), is_ambiguous=True
            )
        if wordings := draft.supposed and statements.parts_of_what_if(self.text, parts):
            parts = [each._replace(sentence=words) for each, words in zip(parts, wordings, strict=False)]
        elif not faults and draft.supposed and (fault := checks.fault_in_parts(parts, self.text)):
            whole = self._confirmed(_as_one_rule(parts), is_alone=True)
            return self._reading([whole]) if whole else self._unsettled([_as_one_rule(parts)], fault)
        if draft.fault or (faults and not wordings and (draft.supposed or cues.has_condition(self.text.written))):
            return self._unsettled([_as_one_rule(parts)], *faults)
        matches = []
        for part in parts:
            is_alone, is_claim = len(parts) == 1, part is parts[-1]
            found = None if faults else self._confirmed(part, is_alone=is_alone)
            found = found or self._guessed(part, is_alone, is_open=is_claim and self._is_open)
            self._problems += [] if found else faults
            if not (found := found or self._in_own_words(part, is_alone, is_claim and not self.is_premise)):
                return self._unsettled([_as_one_rule(parts)], *self._closest())
            matches.append(found)
        return self._reading(matches)

    def second_opinion(self, draft: Draft) -> Reading | None:
        """Try a reading about the text's subjects alone, for when the prover cannot decide the first.

        In `a giraffe is a grazer`, the last word may be one of the KB's names and yet be meant as a predicate.
        """
        if draft.supposed or len(draft.claims) != 1 or (part := draft.claims[0]).formula is None:
            return None
        if set(constants(part.formula)) <= set(subjects(self.text.written, self.text)):
            return None
        with suppress(ModelError):
            if found := self._guessed(part, True, is_open=self._is_open, only_subjects=True):
                return self._reading([found])
        return None

    @property
    def _is_open(self) -> bool:
        """Whether the text asks for values, and not for yes or no."""
        return not self.is_premise and cues.asks_for_values(self.text.written)

    def _match(self, part: Part, is_alone: bool) -> MatchedFormula | None:
        """Compare a part's formula with its words. `is_alone` means that the part is the whole text."""
        if part.formula is None:
            return None
        formula = part.formula
        values = [*constants(formula), *(each.values[0] for each in self.text.essential)]
        statement, negations = self._statement(part.sentence, values, is_alone)
        if set(checks.left_out([formula], self.text)) & set(map(self.text.mention_of, statement.values)):
            return None
        if self._is_open and free_variables(formula):
            if not checks.gives_what_is_asked(formula, self.text):
                return None
            formula, phrase = with_type_asked_for(formula, self.text)
            statement = statements.with_something(statement, phrase) if phrase else statement
        return match(formula, statement, negations, self.text, self.judge)

    def _confirmed(self, part: Part, *, is_alone: bool) -> MatchedFormula | None:
        """Match the model's own formula, and note any correction that it needed."""
        if (found := self._match(part, is_alone)) and found.correction:
            self._problems.append(f"The model had {found.correction} wrong. It was put right.")
        return found

    def _guessed(self, part: Part, is_alone: bool, **kind: bool) -> MatchedFormula | None:
        """Return the best of the `guesses` that match. No chat model vouches for it, so the entailment model must be
        sure.
        """
        if is_alone and cues.has_condition(self.text.written):
            return None
        sentence = self.text.written if is_alone else part.sentence or ""
        found = (self._match(part._replace(formula=each), is_alone) for each in guesses(sentence, self.text, **kind))
        return max((each for each in found if each and each.score >= SURE), key=lambda each: each.score, default=None)

    def _in_own_words(self, part: Part, is_alone: bool, is_claim: bool) -> MatchedFormula | None:
        """Make a new predicate of the part's wording, which a later stage may link to the KB's.

        None if that is unsafe.
        """
        text = self.text
        written = constants(part.formula or TRUE)
        values = [*filter(text.mention_of, written), *subjects(part.sentence or "", text)]
        values += subjects(text.written, text) if is_alone else []
        statement, negations = self._statement(part.sentence, values or written, is_alone)
        nearest = f" The model's nearest, {show(part.formula)}, says something else." if part.formula else ""
        said = quote(statement.filled(statement.spellings).rstrip("."))
        self._problems.append(f"No predicate was found that says {said}.{nearest}")
        is_one_statement = not (
            is_alone and (cues.has_condition(text.written) or cues.has_two_sentences(statement.words))
        )
        if not statement.values or self._is_open or not is_one_statement:
            return None
        # A condition about a known thing may be meant to overturn the KB, which a new predicate could not do.
        subject = statement.values[0]
        if not is_claim and (not isinstance(subject, str) or subject in text.vocabulary.kb.names):
            return None
        return MatchedFormula(phrasing.in_own_words(statement, negations), 1.0)

    def _closest(self) -> list[str]:
        """Return a note that names the KB's closest predicates, if it has any."""
        closest = self.text.vocabulary.relevant(self.text.written, 3, self.text.nearest)
        return [f"The closest predicates are {', '.join(quote(each.spelling) for each in closest)}."] * bool(closest)

    def _statement(self, restated: str | None, values: list[Value], is_alone: bool) -> tuple[Frame, int]:
        """Return the statement that a formula is compared with, and its number of negations.

        For a whole text, the model's restatement is used only if it keeps to the text's words.
        """
        own = self.text.frame(self.text.written, values)
        frame = self.text.frame(restated, values) if restated else own
        if is_alone and not (restated and checks.restates(frame, own, self._is_open)):
            frame = own
        return statements.as_statement(frame), cues.without_negation((own if is_alone else frame).words)[1]

    def _reading(self, matches: list[MatchedFormula]) -> Reading:
        """Build the reading from the matched parts. It is ambiguous if a name has two equally good meanings."""
        formulas, score = [each.formula for each in matches], prod(each.score for each in matches)
        choices, unsettled = naming.meanings(formulas, self.text)
        first, *others = [self._as_json([substitute(each, choice) for each in formulas]) for choice in choices]
        if unsettled:
            self._problems += [
                f"{quote(mention.text)} could be {' or '.join(map(show_value, values[:8]))}. Say which."
                for mention, values in unsettled
            ]
            return Reading(self.text.written, candidates=[first, *others], problems=self._problems, is_ambiguous=True)
        return Reading(self.text.written, score=score, candidates=others, problems=self._problems, **first)

    def _unsettled(self, doubted: list[Part], *problems: str) -> Reading:
        """Build a reading with no logic, which offers the doubted formulas as candidates."""
        candidates = [self._as_json([each.formula]) for each in doubted if each.formula]
        return Reading(self.text.written, candidates=candidates, problems=[*self._problems, *problems])

    def _as_json(self, formulas: list[Formula]) -> Json:
        """Give the conditions and the claim as a reading's fields. In a premise they form one rule."""
        *conditions, claim = formulas
        if self.is_premise:
            conditions, claim = [], Implies(conjoin(conditions), claim) if conditions else claim
        else:
            conditions, claim = split_conditions(conditions, claim)
        supposed = [self._shown(quantified(each, self.text)) for each in conditions]
        return self._shown(claim if self._is_open else quantified(claim, self.text)) | (
            {"supposed": supposed} if supposed else {}
        )

    def _shown(self, formula: Formula) -> Json:
        return {"logic": show(formula), "sentence": phrasing.sentence(formula, self.text.vocabulary)}


def _as_one_rule(parts: list[Part]) -> Part:
    """Join the conditions and the claim into one implication. Its formula is None if any part has none."""
    formulas = [each.formula for each in parts if each.formula]
    if not formulas or len(formulas) < len(parts):
        return Part(None, None)
    return Part(None, Implies(conjoin(formulas[:-1]), formulas[-1]) if formulas[1:] else formulas[0])


def subjects(sentence: str, text: Text) -> list[Value]:
    """Return the first thing that the sentence names, and all its proper names and numbers.

    Other nouns may be words of the predicate.
    """
    named = list(dict.fromkeys(text.frame(sentence, [each.values[0] for each in text.mentions]).values))
    essential = [each.values[0] for each in text.essential]
    return [each for each in named if each in essential or each == named[0]]


def guesses(sentence: str, text: Text, *, is_open: bool, only_subjects: bool = False) -> list[Formula]:
    """List formulas to try when the model's own fails: the closest predicates, filled with what the sentence names."""
    named = text.frame(sentence, [each.values[0] for each in text.mentions]).values
    kept = subjects(sentence, text)
    lists: list[list[Term]] = [[*kept]] if only_subjects else [[*kept], [*dict.fromkeys([*named[:2], *kept])]]
    if is_open:
        lists = [[_UNKNOWN, *each] for each in lists]
    elif not named:
        unknown = (each for each in text.phrases if cues.content(each) and not text.vocabulary.sharing_words(each))
        lists = [[each] for each in sorted(unknown, key=len)[-1:]]
    limits: list[Formula] = [Compare(text.bounds[each], _UNKNOWN, each) for each in kept if each in text.bounds]
    if len(limits) == 1 and not is_open:
        lists = [[_UNKNOWN if each in text.bounds else each for each in args] for args in lists]
    found = dict.fromkeys(
        atom for args in lists for atom in _closest_atoms(list(_fitting_atoms(args, text)), sentence, text)
    )
    return [conjoin([each, *limits * (len(limits) == 1 and not is_open)]) for each in found]


def _closest_atoms(found: list[Atom], sentence: str, text: Text) -> list[Atom]:
    """Keep the few atoms whose predicates are closest to the sentence."""
    if text.nearest and len(found) > _MOST_GUESSES:
        wordings = [text.vocabulary.predicates[each.signature()].sentence for each in found]
        # The first is always kept, since it shares the most words with the text.
        found = list(dict.fromkeys([found[0], *(found[at] for at in text.nearest(sentence, wordings, _MOST_GUESSES))]))
    return found[:_MOST_GUESSES]


def _fitting_atoms(args: list[Term], text: Text) -> Iterator[Atom]:
    """Yield each likely predicate with these arguments, forwards or else reversed, where their types fit."""
    for predicate in (each for each in text.predicates if each.arity == len(args) > 0):
        for atom in (predicate.atom.with_args(args), predicate.atom.with_args(args[::-1])):
            if all(fitting_meanings(value, [atom], text) for value in constants(atom)):
                yield atom
                break
