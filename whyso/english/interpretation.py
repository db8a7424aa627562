"""From the model's draft to a reading: each part is confirmed, put right, or else kept in the text's own words."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import prod

from whyso.english import checks, cues, naming, phrasing, statements
from whyso.english.guesses import guesses, subjects
from whyso.english.meaning import SURE, Judge, Match, match
from whyso.english.reading import Reading
from whyso.english.replies import Clause, Draft
from whyso.english.scopes import closed, parted, with_type_asked_for
from whyso.english.text import Frame, Text
from whyso.errors import ModelError
from whyso.logic.formulas import TRUE, Formula, Implies, Value, conjoin, constants, free_variables, negate, substitute
from whyso.logic.printer import quote, show, show_value
from whyso.storage import Json


@dataclass
class Interpretation:
    text: Text
    judge: Judge
    is_premise: bool = False
    _problems: list[str] = field(default_factory=list)

    def of(self, draft: Draft, faults: list[str]) -> Reading:
        try:
            return self._of(draft, faults)
        except ModelError as error:
            whole = _whole([*draft.supposed, *draft.claims[:1]])
            return self._unsettled([whole], *faults, f"The reading could not be checked: {error}")

    def _of(self, draft: Draft, faults: list[str]) -> Reading:
        clauses = [*draft.supposed, *draft.claims[:1]]
        if len(draft.claims) > 1:
            several = self._unsettled(draft.claims, "The model gave several readings. Say which you mean.")
            return replace(several, is_ambiguous=True)
        is_plain = len(clauses) == 1 and not (self._is_open or cues.has_condition(self.text.written))
        if is_plain and checks.disputes_negation(clauses[0], self.text):
            both = [Clause(None, each) for own in filter(None, [clauses[0].formula]) for each in (own, negate(own))]
            return replace(
                self._unsettled(both, "It is unclear what the text denies. Ask more plainly."), is_ambiguous=True
            )
        if parts := draft.supposed and statements.parts_of_what_if(self.text, clauses):
            clauses = [each._replace(sentence=part) for each, part in zip(clauses, parts, strict=False)]
        elif not faults and draft.supposed and (fault := checks.fault_in_parts(clauses, self.text)):
            whole = self._confirmed(_whole(clauses), is_alone=True)
            return self._reading([whole]) if whole else self._unsettled([_whole(clauses)], fault)
        if draft.fault or (faults and not parts and (draft.supposed or cues.has_condition(self.text.written))):
            return self._unsettled([_whole(clauses)], *faults)
        matches = []
        for clause in clauses:
            is_alone, is_claim = len(clauses) == 1, clause is clauses[-1]
            found = None if faults else self._confirmed(clause, is_alone=is_alone)
            found = found or self._guessed(clause, is_alone, is_open=is_claim and self._is_open)
            self._problems += [] if found else faults
            if not (found := found or self._in_own_words(clause, is_alone, is_claim and not self.is_premise)):
                return self._unsettled([_whole(clauses)], *self._closest())
            matches.append(found)
        return self._reading(matches)

    def second_opinion(self, draft: Draft) -> Reading | None:
        """In `a giraffe is a grazer`, the last word may be a name of the KB, and yet be meant as a predicate."""
        if draft.supposed or len(draft.claims) != 1 or (clause := draft.claims[0]).formula is None:
            return None
        if set(constants(clause.formula)) <= set(subjects(self.text.written, self.text)):
            return None
        with suppress(ModelError):
            if found := self._guessed(clause, True, is_open=self._is_open, only_subjects=True):
                return self._reading([found])
        return None

    @property
    def _is_open(self) -> bool:
        return not self.is_premise and cues.asks_for_values(self.text.written)

    def _match(self, clause: Clause, is_alone: bool) -> Match | None:
        if clause.formula is None:
            return None
        formula = clause.formula
        values = [*constants(formula), *(each.values[0] for each in self.text.essential)]
        statement, negations = self._statement(clause.sentence, values, is_alone)
        if set(checks.left_out([formula], self.text)) & set(map(self.text.mention_of, statement.values)):
            return None
        if self._is_open and free_variables(formula):
            if not checks.gives_what_is_asked(formula, self.text):
                return None
            formula, phrase = with_type_asked_for(formula, self.text)
            statement = statements.with_something(statement, phrase) if phrase else statement
        return match(formula, statement, negations, self.text, self.judge)

    def _confirmed(self, clause: Clause, *, is_alone: bool) -> Match | None:
        if (found := self._match(clause, is_alone)) and found.correction:
            self._problems.append(f"The model had {found.correction} wrong. It was put right.")
        return found

    def _guessed(self, clause: Clause, is_alone: bool, **kind: bool) -> Match | None:
        """No chat model vouches for it, so the entailment model must be sure."""
        if is_alone and cues.has_condition(self.text.written):
            return None
        sentence = self.text.written if is_alone else clause.sentence or ""
        found = (self._match(clause._replace(formula=each), is_alone) for each in guesses(sentence, self.text, **kind))
        return max((each for each in found if each and each.score >= SURE), key=lambda each: each.score, default=None)

    def _in_own_words(self, clause: Clause, is_alone: bool, is_claim: bool) -> Match | None:
        """As a new predicate, which the later stages may yet link to the KB's."""
        text = self.text
        written = constants(clause.formula or TRUE)
        values = [*filter(text.mention_of, written), *subjects(clause.sentence or "", text)]
        values += subjects(text.written, text) if is_alone else []
        statement, negations = self._statement(clause.sentence, values or written, is_alone)
        nearest = f" The model's nearest, {show(clause.formula)}, says something else." if clause.formula else ""
        said = quote(statement.filled(statement.spellings).rstrip("."))
        self._problems.append(f"No predicate was found that says {said}.{nearest}")
        is_one_statement = not (
            is_alone and (cues.has_condition(text.written) or cues.has_two_sentences(statement.words))
        )
        if not statement.values or self._is_open or not is_one_statement:
            return None
        # In new words a condition would change nothing, though it may be meant to overturn what the KB says.
        subject = statement.values[0]
        if not is_claim and (not isinstance(subject, str) or subject in text.vocabulary.kb.names):
            return None
        return Match(phrasing.in_own_words(statement, negations), 1.0)

    def _closest(self) -> list[str]:
        closest = self.text.vocabulary.relevant(self.text.written, 3, self.text.nearest)
        return [f"The closest predicates are {', '.join(quote(each.spelling) for each in closest)}."] * bool(closest)

    def _statement(self, restated: str | None, values: list[Value], is_alone: bool) -> tuple[Frame, int]:
        """What a formula is compared with. The model's restatement serves only if it keeps to the text."""
        own = self.text.frame(self.text.written, values)
        frame = self.text.frame(restated, values) if restated else own
        if is_alone and not (restated and checks.restates(frame, own, self._is_open)):
            frame = own
        return statements.as_statement(frame), cues.without_negation((own if is_alone else frame).words)[1]

    def _reading(self, matches: list[Match]) -> Reading:
        formulas, score = [each.formula for each in matches], prod(each.score for each in matches)
        choices, unsettled = naming.meanings(formulas, self.text)
        first, *others = [self._parts([substitute(each, choice) for each in formulas]) for choice in choices]
        if unsettled:
            self._problems += [
                f"{quote(mention.text)} could be {' or '.join(map(show_value, values[:8]))}. Say which."
                for mention, values in unsettled
            ]
            return Reading(self.text.written, candidates=[first, *others], problems=self._problems, is_ambiguous=True)
        return Reading(self.text.written, score=score, candidates=others, problems=self._problems, **first)

    def _unsettled(self, doubted: list[Clause], *problems: str) -> Reading:
        candidates = [self._parts([each.formula]) for each in doubted if each.formula]
        return Reading(self.text.written, candidates=candidates, problems=[*self._problems, *problems])

    def _parts(self, formulas: list[Formula]) -> Json:
        *conditions, claim = formulas
        if self.is_premise:
            conditions, claim = [], Implies(conjoin(conditions), claim) if conditions else claim
        else:
            conditions, claim = parted(conditions, claim)
        supposed = [self._shown(closed(each, self.text)) for each in conditions]
        return self._shown(claim if self._is_open else closed(claim, self.text)) | (
            {"supposed": supposed} if supposed else {}
        )

    def _shown(self, formula: Formula) -> Json:
        return {"logic": show(formula), "sentence": phrasing.sentence(formula, self.text.vocabulary)}


def _whole(clauses: list[Clause]) -> Clause:
    """The conditions and the claim as one rule."""
    formulas = [each.formula for each in clauses if each.formula]
    if not formulas or len(formulas) < len(clauses):
        return Clause(None, None)
    return Clause(None, Implies(conjoin(formulas[:-1]), formulas[-1]) if formulas[1:] else formulas[0])
