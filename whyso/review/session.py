"""The Python API of a review. The command and the graph are thin shells over it."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from whyso.deadline import Deadline
from whyso.english.translator import Translator
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.decoding import decode
from whyso.kb.drafts import split_drafts, with_markers
from whyso.kb.files import PathLike, read_bytes
from whyso.kb.reader import read_text
from whyso.logic.times import Clock
from whyso.models.sampling import Model, load_sampler
from whyso.prompts.loader import load_prompt
from whyso.reasoner import KbSource
from whyso.review import entries
from whyso.review.cases import Cases
from whyso.review.policy import Policy
from whyso.review.rules import MOST_WAYS
from whyso.review.search import Search
from whyso.review.second_pass import SecondPass
from whyso.review.wording import condition_in_words, in_words
from whyso.storage import Json, write_atomically

DEFAULT_SECONDS = 20.0
# The field of a test that lists the outcomes which a person judged wrong.
_WRONG = "wrong_outcomes"
_NO_EXAMPLE = "No case was found for this statement, or for one of its alternatives. Judge it by its words."
_NO_EFFECT = "All these cases have the same outcome, so they do not show where the statement stops applying."
_NO_THRESHOLD = "No case shows the outcome change at this threshold, so compare it with the document: {}."
_OUT_OF_TIME = "The search for cases ran out of time, so some are missing. Allow more with --timeout."
_UNREAD = "The second model has not checked all these cases: its reply could not be read, or left some out."


class Review:
    """A draft under review. `text` is the draft as the decisions have left it, and `tests` the judged cases by id."""

    def __init__(
        self,
        text: str,
        kb: KbSource = None,
        *,
        source: str = "draft",
        document: str | None = None,
        model: Model = None,
        today: date | None = None,
        now: datetime | None = None,
        timezone: str | None = None,
        timeout: float | None = DEFAULT_SECONDS,
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
        earlier_tests: Iterable[Json] = (),
    ) -> None:
        """Start a review of a draft's text. `ReviewOfFile` also saves each decision.

        Args:
            text: The draft.
            kb: The tables and rules that it goes with. The file `source` is left out of them.
            source: The draft's name, for messages.
            document: The text that it was drafted from, which `model` reads.
            model: A chat model that answers the cases from the document alone. By default there is no such pass.
            today: The date at which cases are decided. `now` and `timezone` are as for `Reasoner` too.
            timeout: Seconds for finding one statement's cases. None sets no limit.
            prompts: A version or file for the prompt `review_cases`, which `prompt_folder` may hold.
            earlier_tests: The tests of an earlier review. What was judged wrong there stays so.

        Raises:
            WhysoError: The draft does not load with the KB, or there is a model and no document.
        """
        if model is not None and not document:
            raise WhysoError("the second model answers from the policy's own text. Name it with --document")
        if not isinstance(kb, KnowledgeBase):
            kb = KnowledgeBase.load(*([kb] if isinstance(kb, str | os.PathLike) else kb or ()))
        documents = kb.sample(needs_user=False)[0].documents
        others = (each for each in documents if os.path.realpath(each.source) != os.path.realpath(source))
        # The drafts of other files count as approved too, or one of them could block every call.
        self._others = [replace(each, drafts=[], approved=None) if each.drafts else each for each in others]
        self._source, self._document, self._clock = source, document or "", Clock.read(today, now, timezone)
        self._timeout, self._second_pass = timeout, None
        if model is not None:
            prompt = load_prompt("review_cases", (prompts or {}).get("review_cases"), prompt_folder)
            self._second_pass = SecondPass(Translator(load_sampler(model), Deadline()), prompt, self._document)
        self.text = with_markers(text, source)
        self.tests: dict[str, Json] = {}
        self._earlier_tests = list(earlier_tests)
        self._policy = self._load(self.text)

    def _load(self, text: str) -> Policy:
        split = split_drafts(text, self._source)
        kb = KnowledgeBase([*self._others, read_text(split.with_drafts if split else text, self._source)])
        return Policy(kb, self._clock, f"{text}\n{self._document}")

    @property
    def pending(self) -> list[str]:
        """The ids of the statements that are still drafts, in the order of the file."""
        return [each.id for each in entries.entries_in(self.text, self._source)]

    @property
    def untranslated(self) -> list[str]:
        """The sentences that the draft has no statement for."""
        return entries.untranslated_in(self.text)

    def items(self, ids: Collection[str] | None = None) -> list[Json]:
        """Work out what to show of these pending statements, or of all, with the second model's disagreements first.

        Returns:
            Plain JSON for each: its `id`, `line`, `logic`, `words`, `sources`, `checks` and `cases`.

        Raises:
            ModelError: The second model cannot be reached.
        """
        pending = entries.entries_in(self.text, self._source)
        found = [self._examine(each) for each in pending if ids is None or each.id in ids]
        if self._second_pass:
            asked = [(item, group) for item, groups in found for group in groups]
            for (item, group), reading in zip(asked, self._second_pass.read([g.paper for _, g in asked]), strict=True):
                if reading is None or not group.compare_with(reading):
                    item["checks"] = list(dict.fromkeys([*item["checks"], _UNREAD]))
        items = [item | {"cases": [case for group in groups for case in group.decided]} for item, groups in found]
        saved = self._tests_by_id()
        for case in (case for item in items for case in item["cases"]):
            case["judged_wrong"] = case["outcome"] in saved.get(case["id"], {}).get(_WRONG, ())
        return sorted(items, key=lambda item: not any(case["disagreement"] for case in item["cases"]))

    def _examine(self, entry: entries.Entry) -> tuple[Json, list[Cases]]:
        policy, place = self._policy, entry.statement.place
        # The KB keeps a fact as a row, and any other statement with its names and constants resolved.
        statement = next((each for each in policy.kb.statements if each.place == place), entry.statement)
        groups, checks = [], entry.checks
        if rule := next((each for each in policy.rules if each.statement is statement), None):
            found, is_complete = (search := Search(policy, rule)).groups(Deadline(self._timeout))
            groups = [Cases(each, policy) for each in found]
            if not is_complete:
                checks.append(_OUT_OF_TIME)
            elif len(groups) < len(rule.ways) or len(rule.ways) == MOST_WAYS:
                checks.append(_NO_EXAMPLE)
            elif any(rule.ways) and len({case["outcome"] for each in groups for case in each.decided}) == 1:
                checks.append(_NO_EFFECT)
            outcomes = {scenario: outcome for each in groups for scenario, outcome in each.outcomes.items()}
            for condition in rule.thresholds if groups else ():
                if all(outcomes[on] == outcomes[off] for on, off in search.sides[condition]):
                    checks.append(_NO_THRESHOLD.format(condition_in_words(condition, rule, policy)))
        item = {"id": entry.id, "line": statement.line, "logic": entry.statement.text, "sources": entry.sources}
        return item | {"words": in_words(statement, policy), "checks": checks}, groups

    def approve(self, item: Json) -> None:
        """Delete the statement's marker, and keep its cases as tests, except those that were ever judged wrong."""
        saved, tests = self._tests_by_id(), []
        for case in (each for each in item["cases"] if each["test"]["expected"]):
            test, earlier = case["test"], saved.get(case["id"], {})
            if not earlier.get(_WRONG):
                tests.append(test)
            # A note gives the date where it matters. On another day, another outcome is no sign of a correction.
            elif case["outcome"] not in earlier[_WRONG] and earlier.get("note") == test["note"]:
                tests.append(test | {_WRONG: earlier[_WRONG]})
        self._record(entries.approved(self.text, self._entry(item)), tests)

    def mark_wrong(self, case: Json) -> None:
        """Keep a case as a test that expects the opposite, and so fails until the draft is corrected."""
        expected, earlier = case["expected_if_wrong"], self._tests_by_id().get(case["id"], {})
        wrong = list(dict.fromkeys([*earlier.get(_WRONG, ()), case["outcome"]]))
        self._record(self.text, [case["test"] | {"expected": expected, _WRONG: wrong}] if expected else [])

    def _saved_tests(self) -> list[Json]:
        return [*self._earlier_tests, *self.tests.values()]

    def _tests_by_id(self) -> dict[str, Json]:
        return {str(each.get("id")): each for each in self._saved_tests()}

    def reject(self, item: Json) -> None:
        """Turn the statement into a comment. Raises `WhysoError` if the rest does not load without it."""
        self._change(entries.rejected(self.text, self._entry(item)))

    def edit(self, item: Json, logic: str) -> str:
        """Replace the statement, which stays a draft, and return its new id. Raises `WhysoError` unless it loads."""
        text, entry = entries.edited(self.text, self._entry(item), logic)
        self._change(text)
        return entry.id

    def _entry(self, item: Json) -> entries.Entry:
        for entry in entries.entries_in(self.text, self._source):
            if entry.id == item["id"]:
                return entry
        raise WhysoError(f"this is no longer a draft in {self._source}: {item['logic']}")

    def _change(self, text: str) -> None:
        policy = self._load(text)
        self._record(text, [])
        self._policy = policy

    def _record(self, text: str, tests: Sequence[Json]) -> None:
        self.text = text
        self.tests |= {each["id"]: each for each in tests}


class ChangedMeanwhile(WhysoError):
    """Something else has written to the draft's file since the review read it."""


class ReviewOfFile(Review):
    """A review that writes each decision to the draft's file at once, and its judged cases to `cases`.

    `cases` is by default the draft's name with the suffix `.cases`, which a KB's folder does not take for a table.
    The other arguments are those of `Review`. A decision raises `ChangedMeanwhile` if the file has changed.
    """

    def __init__(self, path: PathLike, kb: KbSource = None, *, cases: PathLike | None = None, **settings: Any) -> None:
        self.path, self._content = Path(path), read_bytes(path)
        self.cases = Path(cases) if cases else self.path.with_suffix(".cases")
        self._saved_tests()
        super().__init__(decode(self._content, str(path)), kb, source=str(path), **settings)

    def _saved_tests(self) -> list[Json]:
        lines = decode(read_bytes(self.cases), str(self.cases)).split("\n") if self.cases.exists() else []
        try:
            return [dict(json.loads(line)) for line in lines if line.strip()]
        except (ValueError, TypeError):
            raise WhysoError(f"{self.cases} is not a file of cases in JSON Lines. Name another with --cases") from None

    def _record(self, text: str, tests: Sequence[Json]) -> None:
        if read_bytes(self.path) != self._content:
            raise ChangedMeanwhile(
                f"{self.path} has changed meanwhile, so this decision was not saved. Review it again"
            )
        if tests:
            new = {each["id"] for each in tests}
            kept = [each for each in self._saved_tests() if each.get("id") not in new]
            rows = [*kept, *{each["id"]: each for each in tests}.values()]
            write_atomically(self.cases, "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in rows).encode())
        if text != self.text:
            write_atomically(self.path, text.encode())
            self._content = text.encode()
        super()._record(text, tests)
