"""From the model's draft to a reading: each part is confirmed, put right, or else kept in the text's own words."""

from dataclasses import dataclass, field, replace
from math import prod

from whyso.english import checks, cues, naming, phrasing
from whyso.english.meaning import Judge, Match, match
from whyso.english.reading import Reading
from whyso.english.replies import Clause, Draft
from whyso.english.scopes import closed, parted
from whyso.english.text import Frame, Text
from whyso.logic.formulas import Formula, Implies, Value, conjoin, constants, substitute
from whyso.logic.printer import quote, show, show_value
from whyso.prover.report import Json


@dataclass
class Interpretation:
    text: Text
    judge: Judge
    is_premise: bool = False
    _problems: list[str] = field(default_factory=list)
    _doubted: list[Formula] = field(default_factory=list)

    def of(self, draft: Draft, faults: list[str]) -> Reading:
        self._problems += faults
        clauses = [*draft.supposed, *draft.claims[:1]]
        if len(draft.claims) > 1:
            self._doubted += [each.formula for each in draft.claims if each.formula]
            return replace(self._unsettled("The model gave several readings. Say which you mean."), is_ambiguous=True)
        if draft.fault or (faults and (draft.supposed or cues.has_condition(self.text.written))):
            self._doubted += filter(None, [_whole(clauses)])
            return self._unsettled()
        if draft.supposed and (fault := checks.fault_in_parts(clauses, self.text)):
            if (whole := _whole(clauses)) is None:
                return self._unsettled(fault)
            clauses = [Clause(None, whole)]
        matches = [self._match(each, is_alone=len(clauses) == 1, is_faulty=bool(faults)) for each in clauses]
        found = [each for each in matches if each]
        if len(found) < len(matches) or not (constants(found[-1].formula) or clauses[-1].formula or self.is_premise):
            return self._unsettled()
        return self._reading([each.formula for each in found], prod(each.score for each in found))

    def _match(self, clause: Clause, *, is_alone: bool, is_faulty: bool) -> Match | None:
        text, formula = self.text, clause.formula
        values = [*(constants(formula) if formula else ()), *(each.values[0] for each in text.essential)]
        values = values or [each.values[0] for each in text.mentions[:1]]
        statement, negations = self._statement(clause.sentence, values, is_alone)
        if formula and not is_faulty and (found := match(formula, statement, negations, text, self.judge)):
            self._problems += [f"The model had {found.correction} wrong. It was put right."] * bool(found.correction)
            return found
        self._doubted += [formula] if formula else []
        closest = ", ".join(quote(each.spelling) for each in text.predicates[:3])
        said = quote(statement.filled(statement.spellings).rstrip("."))
        self._problems.append(
            f"No predicate was found that says just {said}." + f" Closest: {closest}." * bool(closest)
        )
        if (is_alone and cues.has_condition(text.written)) or cues.asks_for_values(text.written):
            return None
        things = [each for each in values if text.mention_of(each)]
        return Match(
            phrasing.in_own_words(self._statement(clause.sentence, things or values, is_alone)[0], negations), 1.0
        )

    def _statement(self, restated: str | None, values: list[Value], is_alone: bool) -> tuple[Frame, int]:
        """What a formula is compared with. The model's restatement serves only if it keeps to the text."""
        own = self.text.frame(self.text.written, values)
        frame = self.text.frame(restated, values) if restated else own
        if is_alone and not (restated and checks.restates(frame, own)):
            frame = phrasing.as_statement(own)
        return frame, cues.without_negation((own if is_alone else frame).words)[1]

    def _reading(self, formulas: list[Formula], score: float) -> Reading:
        choices, unsettled = naming.meanings(formulas, self.text)
        first, *others = [self._parts([substitute(each, choice) for each in formulas]) for choice in choices]
        if unsettled:
            self._problems += [
                f"{quote(mention.text)} could be {' or '.join(map(show_value, values[:8]))}. Say which."
                for mention, values in unsettled
            ]
            return Reading(self.text.written, candidates=[first, *others], problems=self._problems, is_ambiguous=True)
        return Reading(self.text.written, score=score, candidates=others, problems=self._problems, **first)

    def _unsettled(self, *problems: str) -> Reading:
        doubted = [self._parts([each]) for each in self._doubted]
        return Reading(self.text.written, candidates=doubted, problems=[*self._problems, *problems])

    def _parts(self, formulas: list[Formula]) -> Json:
        *conditions, claim = formulas
        if self.is_premise:
            conditions, claim = [], Implies(conjoin(conditions), claim) if conditions else claim
        else:
            conditions, claim = parted(conditions, claim)
        is_open = not self.is_premise and cues.asks_for_values(self.text.written)
        supposed = [self._shown(closed(each, self.text)) for each in conditions]
        return self._shown(claim if is_open else closed(claim, self.text)) | (
            {"supposed": supposed} if supposed else {}
        )

    def _shown(self, formula: Formula) -> Json:
        return {"logic": show(formula), "sentence": phrasing.sentence(formula, self.text.vocabulary)}


def _whole(clauses: list[Clause]) -> Formula | None:
    formulas = [each.formula for each in clauses if each.formula]
    if not formulas or len(formulas) < len(clauses):
        return None
    return Implies(conjoin(formulas[:-1]), formulas[-1]) if formulas[1:] else formulas[0]
