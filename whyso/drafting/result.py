"""The best draft as plain JSON and as the lines of its file, in which every sentence is accounted for."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from whyso.drafting.draft_file import as_text, cite, comment, heading
from whyso.drafting.faults import fault_key, is_claim
from whyso.drafting.splitting import is_heading
from whyso.drafting.state import DocumentContext, DraftingState, Entry
from whyso.english.translator import Translator
from whyso.errors import WhysoError
from whyso.kb.drafts import MARKER
from whyso.kb.reader import read_text
from whyso.pacs.state import Update

_OUTDATED = "A sentence of this statement has changed or gone. Reject it, or approve it again."


def write_draft(state: DraftingState, context: DocumentContext, translator: Translator) -> Update:
    """Return the best draft. A new statement that does not load is left out, and other faults become comments."""
    result = _Result(state)
    sentences = [each for each in state["entries"] if each["line"] and not is_heading(each)]
    claim = [each["logic"] for each in result.statements.values() if is_claim(each, state)]
    draft: dict[str, Any] = {
        "statements": [
            {
                "logic": each["logic"],
                **_place(sources[0]),
                "sources": list(map(_place, sources)),
                "status": each["status"],
            }
            | {"doubts": result.doubts[at]}
            for at, each in result.statements.items()
            if each["status"] != "rejected" and not is_claim(each, state) and (sources := result.sources(at))
        ],
        "untranslated": [
            _place(each) | result.gaps[each["number"]] for each in sentences if each["number"] in result.gaps
        ],
        "sentences": len(sentences),
        "repaired": len(result.version["repaired"]),
        "claim": " & ".join(f"({text})" if len(claim) > 1 else text for text in claim) or None,
        "vocabulary": state["vocabulary"],
        "unchecked": result.doubts[None],
        "model": translator.sampler.name,
        "prompts": {name: prompt.record() for name, prompt in context.prompts.items()},
        "tokens": state["tokens"],
        "replies": state["replies"],
    }
    header = [(comment(line), False) for line in _header(draft, state["given"]["name"])]
    text = as_text([*header, *result.body()], state["entries"])
    try:
        context.kb.with_documents(read_text(text, "the draft"))
    except WhysoError:
        # An outdated statement may not fit beside its successor, as two values of one constant do not.
        text = as_text([*header, *result.body(outdated_prefix="# ")], state["entries"])
    # A review that follows reads the document under the input's key, which has been cleared by now.
    return {"draft": {"text": text, **draft}, "text": state["given"]["text"]}


def _place(entry: Entry) -> dict[str, Any]:
    return {"sentence": entry["text"], "line": entry["line"], "clause": entry["clause"]}


def _header(draft: dict[str, Any], name: str) -> Iterator[str]:
    yield f"Drafted from {name} by {draft['model']}."
    yield f"A statement marked {MARKER} is an assumption. Approve it with `whyso review`, or delete its marker."
    yield "First compare each statement with its sentence, and settle each CHECK and NOT TRANSLATED."
    for term in draft["vocabulary"]:
        if term["source"] != "data":
            yield f"{'INPUT' if term['source'] == 'input' else 'TERM'} {term['usage']}: {term['meaning']}"
    yield from (f"CHECK: {doubt}" for doubt in draft["unchecked"])


class _Result:
    """The best draft's statements, the doubts about each, and the `gaps`: sentences that it lacks, in whole or part."""

    def __init__(self, state: DraftingState) -> None:
        self._state, self._entries = state, state["entries"]
        self.version = state["best"] or state["latest"]
        self.statements = {
            at: each for at, each in enumerate(self.version["statements"]) if each["logic"] or "kept" in each
        }
        self.doubts: dict[int | None, list[str]] = defaultdict(list)
        self.gaps = {each["number"]: _gap(each["left_out"]) for each in self._entries if each["left_out"]}
        cited = {number for each in self.statements.values() for number in each["sentences"]}
        for each in self.version["skipped"]:
            if each["states_a_rule"] or each["sentence"] not in cited:
                reason = each["reason"] if each["states_a_rule"] else "The model found no rule or fact in it."
                self.gaps[each["sentence"]] = _gap(reason, states_a_rule=each["states_a_rule"])
        for position, statement in enumerate(self.version["statements"]):
            if (before := statement.get("before")) and statement["logic"]:
                self.doubts[position].append(f"Before a repair, this was: {before}")
            elif before:
                self.doubts[None].append(f"A repair removed: {before}")
                for number in set(statement["sentences"]) - cited:
                    self.gaps[number] = _gap("A repair removed its statement.") | {"attempt": [before]}
        for fault in self.version["faults"]:
            at, message = next(iter(fault["statements"]), None), fault["message"]
            if answer := state["declined"].get(fault_key(fault)):
                message += f" The model answers: {answer}"
            if fault["severity"] != "loss" or (at is not None and self.statements[at]["status"] != "new"):
                others = [self.version["statements"][other]["logic"] for other in fault["statements"][1:]]
                self.doubts[at].append(message + (f" See also: {'; '.join(others)}" if others else ""))
                continue
            lost = None if at is None else self.statements.pop(at)
            for number in lost["sentences"] if lost else fault["sentences"]:
                attempts = self.gaps.get(number, {}).get("attempt", []) + ([lost["logic"]] if lost else [])
                self.gaps[number] = _gap(message) | {"attempt": attempts}

    def sources(self, at: int) -> list[Entry]:
        """Return a statement's sentences, and then the headings that it cites."""
        return sorted((self._entries[number - 1] for number in self.statements[at]["sentences"]), key=is_heading)

    def body(self, outdated_prefix: str = "") -> Iterator[tuple[str, bool]]:
        """Yield the file's lines in the document's order, each with whether it is a person's."""
        placed: dict[int, list[tuple[str, bool]]] = defaultdict(list)
        for at, each in self.statements.items():
            is_outdated = each["status"] == "outdated"
            lines = placed[each.get("place") or self.sources(at)[0]["number"]]
            lines += [(comment(f"CHECK: {doubt}"), False) for doubt in self.doubts[at] + [_OUTDATED] * is_outdated]
            if "kept" in each:
                lines += [(outdated_prefix * is_outdated + line, True) for line in each["kept"].split("\n")]
            elif not is_claim(each, self._state):
                lines.append((f"{MARKER} {each['logic']}  # {cite(self.sources(at))}", False))
        for entry in (each for each in self._entries if each["line"]):
            own = [heading(entry)] if is_heading(entry) else []
            if (gap := self.gaps.get(entry["number"])) and gap["states_a_rule"]:
                own += [f"# NOT TRANSLATED {cite([entry])}", comment(f"  {gap['reason']}")]
                own += [comment(f"  The model wrote: {logic}") for logic in gap["attempt"]]
            elif gap and not own:
                own.append(f"# NO RULE {cite([entry])}")
            if lines := [*((line, False) for line in own), *placed.pop(entry["number"], ())]:
                yield from [("", False), *lines]
        yield from (line for lines in placed.values() for line in lines)


def _gap(reason: str, *, states_a_rule: bool = True) -> dict[str, Any]:
    return {"reason": reason, "states_a_rule": states_a_rule, "attempt": []}
