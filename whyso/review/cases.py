"""Has the prover or the action authorizer decide each case, and words the result as plain JSON."""

from whyso.actions.authorizer import authorize_call
from whyso.answers.answer import hash_of
from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.logic.formulas import Atom, Not, substitute
from whyso.logic.printer import plain_text, show
from whyso.reasoner import Reasoner
from whyso.review.policy import Policy
from whyso.review.scenarios import Scenario
from whyso.review.search import VALUE, Group, Purpose
from whyso.review.second_pass import CANNOT_TELL, Judgement, Paper, Proposal, Reading, as_value, disagrees
from whyso.review.wording import claim_in_words, described, difference, label
from whyso.storage import Json

_OUTCOMES = {"proved": "yes", "likely": "yes", "refuted": "no", "unlikely": "no"}
_EXPECTED = {"yes": "true", "no": "false", "unknown": "unknown"}


class Cases:
    """The decided cases of one group."""

    def __init__(self, group: Group, policy: Policy) -> None:
        self._group, self._policy, clock = group, policy, policy.clock
        self._reasoner = Reasoner(policy.kb, mode="strict", today=clock.today, now=clock.now, timezone=clock.timezone)
        self.decided = [self._decide(scenario, purpose) for scenario, purpose in group.cases.items()]
        self.outcomes = {scenario: case["outcome"] for scenario, case in zip(group.cases, self.decided, strict=True)}
        # The example comes first here, and its rule applies. That order would hint at the outcomes.
        self._shuffled = sorted(self.decided, key=lambda case: hash_of({"change": case["change"]}))
        self._cells = {label(cell, group.example, policy): cell for cell in group.example.fields}

    @property
    def paper(self) -> Paper:
        example, changes = self.decided[0]["example"], [case["change"] for case in self._shuffled]
        asked, answers = self._question()
        return Paper(tuple(example), f"{asked} Answer {answers} or {CANNOT_TELL}.", tuple(changes), tuple(self._cells))

    def _question(self) -> tuple[str, str]:
        """The question for the second model, and the answers that it may give."""
        if isinstance(question := self._group.question, str):
            asked = f"The assistant calls the tool {question}. What does the document make of that call?"
            return asked, "allowed, blocked, needs confirmation"
        claim = claim_in_words(substitute(question, {VALUE: "X"}), self._policy)
        if VALUE in question.args:
            return f"If {claim}, what is X?", "with the value alone,"
        return f"Is it true that {claim}?", "yes, no"

    def compare_with(self, reading: Reading) -> bool:
        """Mark the cases that the model disputes, and add those of its own that the prover decides otherwise.

        Returns whether the model answered every case.
        """
        answers = {each.case: each for each in reading.answers}
        for number, case in enumerate(self._shuffled, 1):
            if number in answers:
                self._dispute(case, answers[number])
        for proposal in reading.proposed:
            changes = {self._cells.get(each.field.strip(), ()): as_value(each.value) for each in proposal.changes}
            if () not in changes and (scenario := self._group.example.changed(changes)) not in self._group.cases:
                case = self._decide(scenario, "proposed")
                if case["outcome"] != "error" and self._dispute(case, proposal):
                    self.decided.append(case)
        return answers.keys() >= set(range(1, len(self._shuffled) + 1))

    def _dispute(self, case: Json, said: Judgement | Proposal) -> bool:
        if is_disputed := disagrees(said.answer, case["outcome"]):
            case["disagreement"] = {"question": self._question()[0], "answer": said.answer, "reason": said.reason}
        return is_disputed

    def _decide(self, scenario: Scenario, purpose: Purpose) -> Json:
        """Decide one case. Its `test` is the eval case, which expects nothing if the draft contradicts itself."""
        policy, (example, question) = self._policy, (self._group.example, self._group.question)
        test: Json = {"query": None, "expected": None, "facts": scenario.premises(policy.kb)}
        claim = question if isinstance(question, str) else substitute(question, {example.subject: scenario.subject})
        try:
            if isinstance(claim, str):
                outcome, says, if_wrong = self._decide_call(claim, scenario, test)
            else:
                outcome, says, if_wrong = self._decide_claim(claim, scenario, test)
        except WhysoError as error:
            outcome, says, if_wrong = "error", f"the draft cannot decide it: {error}", None
        clock = policy.clock.to_json() | ({} if policy.kb.reads_the_time else {"now": None})
        name = hash_of([sorted(test["facts"]), scenario.inputs(), show(claim)])[:12]
        test = {"id": name} | test | {key: each for key, each in clock.items() if each}
        return {
            "id": test["id"],
            "purpose": purpose,
            "example": described(example, policy),
            "change": difference(example, scenario, policy),
            "outcome": outcome,
            "says": says,
            "disagreement": None,
            "test": test | {"note": " ".join(described(scenario, policy))},
            "expected_if_wrong": if_wrong,
        }

    def _decide_call(self, tool: str, scenario: Scenario, test: Json) -> tuple[str, str, str | None]:
        call = {"name": tool} | scenario.inputs()
        decision = authorize_call(self._policy.prover, call, test["facts"], self._policy.clock, Deadline(60))
        if decision.error:
            raise WhysoError(decision.error)
        test |= {"call": call, "query": decision.verdict, "expected": "true"}
        says = decision.verdict if decision.needs_confirmation else f"is {decision.verdict}"
        return decision.verdict, f"the call of {tool} {says}", "false"

    def _decide_claim(self, claim: Atom, scenario: Scenario, test: Json) -> tuple[str, str, str | None]:
        policy, rules = self._policy, self._policy.kb.rulebook
        values = policy.solutions(scenario, (claim,), (VALUE,)) if VALUE in claim.args else []
        asked = substitute(claim, {VALUE: values[0][0]}) if values else claim
        verdict = self._reasoner.ask(show(asked), facts=test["facts"], explain=False).verdict
        outcome = _OUTCOMES.get(verdict, verdict)
        test |= {"query": show(asked), "expected": _EXPECTED.get(outcome)}
        so, not_so = (claim_in_words(substitute(each, {VALUE: "anything"}), policy) for each in (asked, Not(asked)))
        if outcome == "yes":
            # Where no statement denies the claim, the best that a corrected draft can do is not to prove it.
            denials = (each for each in policy.rules if each.head and each.head.predicate == claim.predicate)
            can_deny = claim.signature() in rules.closed | rules.unique or any(not each.positive for each in denials)
            return plain_text(values[0][0]) if values else outcome, so, "false" if can_deny else "unknown"
        if outcome in ("no", "unknown"):
            return outcome, not_so if outcome == "no" else f"nothing shows that {so}", "true"
        fault = "contradicts itself on" if outcome == "inconsistent" else "cannot decide"
        return outcome, f"the draft {fault} whether {so}", None
