"""The steps that draft a KB: split the document, plan and read each part's translation, and check the draft."""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from whyso.drafting import fidelity
from whyso.drafting.findings import refuse, review
from whyso.drafting.patterns import reply_pattern
from whyso.drafting.reading import lines_by_number, read_lines
from whyso.drafting.rules import rule_text
from whyso.drafting.saved_replies import Answered
from whyso.drafting.splitting import split
from whyso.drafting.state import DocumentContext, DraftingState, Entry, new_entry
from whyso.drafting.terms import Terms, read_term
from whyso.errors import LimitError, ParseError, WhysoError
from whyso.models.sampling import Request
from whyso.pacs.state import Tokens, Update, tokens_after
from whyso.prompts.prompt import as_data

MOST_CHARACTERS = 500_000
FIRST_PART = 2
_STATES_A_RULE = re.compile(r"\b(?:must|shall|if|unless|cannot)\b", re.I)
_NO_RULE = "The model found no rule or fact in it."


class Job(NamedTuple):
    """A request about one passage. `asked` maps a sentence's number in the passage to its place in the entries."""

    request: Request
    asked: dict[int, int]
    passage: str


def split_document(state: DraftingState, context: DocumentContext) -> Update:
    """Validate the input, and cut the document into the entries that the later steps fill in."""
    text, claim, terms = state.get("text"), state.get("claim"), state.get("terms", [])
    if not isinstance(text, str) or not isinstance(claim, str | None) or not isinstance(terms, list):
        raise WhysoError('Give the document as one text, and its terms as a list, such as ["overdue"].')
    if len(text) > MOST_CHARACTERS:
        raise LimitError(f"A document has at most {MOST_CHARACTERS:,} characters. Import it a chapter at a time.")
    for term in terms:
        read_term(term)
    entries = split(text)
    passages = [entry["passage"] for entry in entries if entry["passage"] is not None]
    if not passages:
        raise WhysoError(f"{state.get('name', 'The document')} has no sentences to translate. Give English prose.")
    if claim:
        entries.append(new_entry(" ".join(claim.split()), 0) | {"is_claim": True, "passage": passages[-1]})
    return {
        "title": str(state.get("name", "a document")),
        "wanted_terms": terms,
        "entries": entries,
        "unchecked": [],
        "tokens": Tokens(prompt=0, generated=0),
        "replies": {"new": 0, "saved": 0},
        "model": None,
    }


def _objections(entry: Entry) -> str:
    """Return what the model is told to repair: the fault, or else the doubts and findings."""
    return entry["fault"] or " ".join([*entry["doubts"], *entry["findings"]])


def _with_heading(entry: Entry, terms: Terms) -> str:
    """Return the sentence, after its heading if only that names a category. A rule under `Ladders` is about ladders."""
    heading = entry["section"].rpartition(": ")[2]
    takes_heading = terms.categories_in(heading) and not terms.categories_in(entry["text"])
    return f"{heading}: {entry['text']}" if takes_heading else entry["text"]


def plan_part(state: DraftingState, context: DocumentContext) -> list[Job]:
    """Build the requests for the next passages and for the repairs of earlier ones.

    A model is faster on many at once.
    """
    entries = state["entries"]
    passages: dict[int | None, list[int]] = {}
    for position, entry in enumerate(entries):
        passages.setdefault(entry["passage"], []).append(position)
    waiting = [each for each in passages.values() if any(context.is_waiting(entries[at]) for at in each)]
    size = context.settings.part_size if state["model"] else min(FIRST_PART, context.settings.part_size)
    terms = _terms(state, context)
    return [_job(positions, entries, terms, context) for positions in waiting[:size]]


def _terms(state: DraftingState, context: DocumentContext) -> Terms:
    """Collect the terms of the KB, of the user and of the draft so far."""
    statements = [text for entry in state["entries"] for text in entry["statements"]]
    return Terms(context.kb, state["wanted_terms"], statements)


def _job(positions: list[int], entries: Sequence[Entry], terms: Terms, context: DocumentContext) -> Job:
    """Build the request that translates one passage, or repairs those of its sentences that were objected to."""
    numbered = {number: entries[position] for number, position in enumerate(positions, 1)}
    asked = {number: entry for number, entry in numbered.items() if context.is_waiting(entry)}
    section = numbered[1]["section"]
    passage = "\n".join([section, *(entry["text"] for entry in numbered.values())])
    messages = context.prompts["document_classical" if context.settings.classical else "document"].render(
        terms=terms.describe(passage),
        section=section,
        sentences="\n".join(f"{number}. {_with_heading(entry, terms)}" for number, entry in numbered.items()),
    )
    tries = max(entry["tries"] for entry in asked.values())
    if tries:
        written = [f"{number}: {line}" for number, entry in numbered.items() for line in entry["written"] or ["none"]]
        faults = [
            f"{number}. {_with_heading(entry, terms)}\nFault: {_objections(entry)}" for number, entry in asked.items()
        ]
        repair = context.prompts["document_repair"].render(faults="\n".join(faults))
        messages = messages.followed_by(("assistant", as_data("\n".join(written))), repair[-1])
    sentences = {number: entry["text"] for number, entry in asked.items()}
    request = Request(
        messages,
        # A long sentence is usually a list, and each item needs room.
        max_tokens=sum(context.settings.sentence_tokens + len(text) // 2 for text in sentences.values()),
        # A model that has repeated its fault once would repeat it again.
        temperature=0.7 if tries > 1 else 0,
        seed=tries if tries > 1 else None,
        pattern=reply_pattern(sentences, passage, classical=context.settings.classical),
    )
    return Job(request, {number: positions[number - 1] for number in asked}, passage)


def read_part(state: DraftingState, context: DocumentContext, jobs: list[Job], answers: list[Answered]) -> Update:
    """Record the model's replies on their sentences, and add up the tokens used."""
    entries, terms = deepcopy(state["entries"]), _terms(state, context)
    for job, answer in zip(jobs, answers, strict=True):
        sample = answer.reply.samples[0]
        for number, lines in lines_by_number(sample, list(job.asked)).items():
            entry = entries[job.asked[number]]
            entry["tries"] += 1
            if lines:
                _record_translation(entry, lines, job.passage, terms, context)
            elif not entry["written"]:
                refuse(
                    entry, "The reply was cut off before it." if sample.cut_off else "The reply has no logic for it."
                )
    saved = sum(answer.was_saved for answer in answers)
    return {
        "entries": entries,
        "model": context.sampler.name,
        "tokens": tokens_after(state["tokens"], (answer.reply for answer in answers)),
        "replies": {"new": state["replies"]["new"] + len(answers) - saved, "saved": state["replies"]["saved"] + saved},
    }


def _record_translation(entry: Entry, lines: list[str], passage: str, terms: Terms, context: DocumentContext) -> None:
    """Parse and check a sentence's lines, and store its statements or its fault.

    A repair that is faulty never replaces an earlier translation that was accepted.
    """
    sentence = entry["text"]
    if lines == ["none"]:
        if entry["tries"] == 1 and (entry["is_claim"] or _STATES_A_RULE.search(sentence)):
            refuse(entry, "It seems to state a rule or fact, and has no translation.")
        elif entry["written"] in ([], ["none"]):
            entry["fault"], entry["left_out"] = "", _NO_RULE
        entry["written"] = entry["written"] or lines
        return
    try:
        reading = read_lines(lines, sentence, terms, classical=context.settings.classical or entry["is_claim"])
        statements, exceptions = reading.statements(), list(map(rule_text, reading.exceptions))
        fault = fidelity.fault_in(reading, sentence, passage)
    except ParseError as error:
        fault = f"It does not parse: {error.problem.rstrip('.')}."
    except WhysoError as error:
        fault = str(error)
    if fault and is_translated(entry):
        return
    entry["written"] = lines
    if fault:
        refuse(entry, fault)
        return
    entry["statements"], entry["exceptions"] = statements, exceptions
    entry["fault"], entry["doubts"] = (
        "",
        list(fidelity.doubts_about(reading, _with_heading(entry, terms), passage, terms)),
    )
    if not context.settings.classical:
        # In a logic problem such rules are common, in many wordings. In a policy they are nearly always a mistake.
        entry["doubts"] += fidelity.needless_conditions(reading, sentence)


def is_translated(entry: Entry) -> bool:
    return bool(entry["statements"] or entry["exceptions"])


def check_draft(state: DraftingState, context: DocumentContext) -> Update:
    """Check the whole draft together with the KB, and refuse the sentences that break it."""
    entries = deepcopy(state["entries"])
    unchecked = review(entries, context)
    progress = _progress(entries, state["replies"], context)
    return {"entries": entries, "unchecked": unchecked, "progress": progress}


def _progress(entries: Sequence[Entry], replies: dict[str, int], context: DocumentContext) -> dict[str, int]:
    """Count the sentences that have been read, are translated and await repair."""
    sentences = [entry for entry in entries if entry["passage"] is not None]
    return {
        "sentences": len(sentences),
        "read": sum(entry["tries"] > 0 for entry in sentences),
        "translated": sum(map(is_translated, sentences)),
        "to_repair": sum(entry["tries"] > 0 and context.is_waiting(entry) for entry in sentences),
        "saved_replies": replies["saved"],
    }
