"""The draft and its KB as one policy, on which the conditions of rules can be tried in any scenario."""

from contextlib import suppress
from functools import cache, lru_cache

from whyso.deadline import Budget, Deadline
from whyso.english.vocabulary import Vocabulary
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.tables.nested import to_data
from whyso.logic.formulas import Atom, Field, Index, Row, TableName, Value, Var, conjoin, substitute
from whyso.logic.times import Clock
from whyso.proof.bounds import Bounds
from whyso.proof.doubts import Doubts
from whyso.prover.question import read_premises
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver
from whyso.review.rules import SUBJECT, Way, arguments_in, rule_of
from whyso.review.scenarios import Scenario, leaves
from whyso.words import singulars

_ROWS_SAMPLED = 200


class Policy:
    """A KB in which the draft counts as approved. `text` has the draft's sentences, whose names are worth trying."""

    def __init__(self, kb: KnowledgeBase, clock: Clock, text: str) -> None:
        self.kb, self.clock, self.prover, self.vocabulary = kb, clock, StrictProver(kb), Vocabulary(kb)
        self.rules = list(filter(None, map(rule_of, kb.statements)))
        self.mentioned = {value for mention in self.vocabulary.mentions(text) for value in mention.values}
        # The table and field behind each flat predicate.
        self.columns = {each: (name, field) for name, t in kb.records.items() for each, field in t.flat_fields.items()}
        # It is checked between evaluations, since the results of one are kept for later searches.
        self.deadline = Deadline()
        self._premise = lru_cache(maxsize=4096)(lambda text: read_premises(kb, clock, [text])[0][0])
        self._bounds, self.values_in = lru_cache(maxsize=256)(self._bounds_in), cache(self._values_in)

    def _bounds_in(self, scenario: Scenario) -> Bounds:
        inputs = to_data({"history": []} | scenario.inputs())
        premises = list(map(self._premise, scenario.premises(self.kb)))
        return Bounds.of(World(self.prover.theory, premises, self.clock, Budget(Deadline()), inputs=inputs))

    def solutions(self, scenario: Scenario, way: Way, variables: tuple[Var, ...] = ()) -> list[Row]:
        """The values for which all these conditions certainly hold. A scenario that makes one an error has none."""
        return [row for row, doubts in self._possible(scenario, way, variables).items() if not doubts]

    def _possible(self, scenario: Scenario, way: Way, variables: tuple[Var, ...] = ()) -> dict[Row, Doubts]:
        self.deadline.check()
        with suppress(WhysoError):
            return self._bounds(scenario).solutions(substitute(conjoin(way), {SUBJECT: scenario.subject}), variables)
        return {}

    def may_hold(self, scenario: Scenario, way: Way) -> bool:
        return not way or bool(self._possible(scenario, way))

    def holds(self, scenario: Scenario, way: Way) -> bool:
        return not way or bool(self.solutions(scenario, way))

    def unmet(self, scenario: Scenario, way: Way) -> int:
        """Count the conditions from the first that fails to the last."""
        return next((len(way) - at for at in range(len(way)) if not self.holds(scenario, way[: at + 1])), 0)

    def _values_in(self, table: str, field: Value) -> list[Value]:
        """The distinct values of a field, at any depth, in the table's first rows."""
        found = leaves(list(self.kb.records[table].first_records(_ROWS_SAMPLED).values()))
        return list(dict.fromkeys(value for path, value in found if path[-1] == field and value is not None))

    def table_of(self, atom: Atom, position: int) -> str | None:
        """The table whose key stands at this position, as a column or the rules for the predicate show."""
        places = [(atom.signature(), position)]
        for signature, at in places:
            if at == 0 and (table := self.columns.get(signature, (signature.predicate,))[0]) in self.kb.records:
                return table
            for rule in (each for each in self.rules if each.head and each.head.signature() == signature):
                assert rule.head is not None
                held = rule.head.args[at]
                for node in rule.nodes:
                    match node:
                        case Index(TableName(name), key) if name in self.kb.records and (
                            key == held or (key is SUBJECT and isinstance(held, Field))
                        ):
                            return name
                found = ((each.signature(), at) for each, at, term in arguments_in(rule) if term == held)
                places += [each for each in found if each not in places]
        return None

    def noun_for(self, table: str) -> str:
        """What to call one row: `claim` for the table `claims`."""
        forms, key = singulars(table), (self.kb.records[table].key_field or "").lower()
        return key if key in forms else forms[0] if len(forms) == 1 else table
