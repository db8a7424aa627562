"""The draft as plain JSON, and as `.kb` text in which the document's own words are only ever comments."""

from collections.abc import Iterator, Sequence
from typing import Any

from whyso.drafting.overrides import Drafted, assemble
from whyso.drafting.state import DocumentContext, DraftingState, Entry
from whyso.errors import ModelError
from whyso.kb.drafts import MARKER
from whyso.logic.printer import visible
from whyso.pacs.state import Update

_LONGEST_QUOTE = 2_000


def write_draft(state: DraftingState, context: DocumentContext) -> Update:
    entries = state["entries"]
    if not any(entry["written"] for entry in entries):
        raise ModelError(
            f"No reply from {state['model']} held a translation. If it is a reasoning model, "
            "give it more room with --sentence-tokens. Otherwise name another model."
        )
    drafted = assemble(entries, context.kb, classical=context.settings.classical)
    sentences = [entry for entry in entries if not entry["is_heading"] and not entry["is_claim"]]
    claim = next((entry["statements"] for entry in entries if entry["is_claim"]), None)
    draft: dict[str, Any] = {
        "statements": [
            {
                "logic": each.text,
                **_place(entries[each.entry]),
                "exceptions_from": [_place(entries[position]) for position in dict.fromkeys(each.amended_by)],
                "doubts": [*_doubts(entries[each.entry]), *dict.fromkeys(each.doubts)],
            }
            for each in drafted
        ],
        "untranslated": [
            {**_place(entry), "reason": _reason(entry), "attempt": _attempt(entry)}
            for entry in sentences
            if _reason(entry)
        ],
        "sentences": len(sentences),
        "repaired": sum(entry["tries"] > 1 and not _reason(entry) for entry in sentences),
        "claim": " & ".join(f"({text})" if len(claim) > 1 else text for text in claim) if claim else None,
        "unchecked": state["unchecked"],
        "model": state["model"],
        "prompts": {name: prompt.record() for name, prompt in context.prompts.items()},
        "tokens": state["tokens"],
        "replies": state["replies"],
    }
    lines = [*_header(draft, state["title"]), *_body(entries, drafted)]
    return {"draft": {"text": "\n".join(lines) + "\n", **draft}}


def _place(entry: Entry) -> dict[str, Any]:
    return {"sentence": entry["text"], "line": entry["line"], "clause": entry["clause"]}


def _reason(entry: Entry) -> str:
    return entry["left_out"] or entry["fault"]


def _doubts(entry: Entry) -> list[str]:
    return list(dict.fromkeys([*entry["doubts"], *entry["findings"], *entry["gaps"]]))


def _attempt(entry: Entry) -> list[str]:
    return [line for line in entry["written"] if line != "none"]


def _comment(text: str) -> str:
    """Neither a line break nor a terminal's escape gets out of a comment."""
    return f"# {visible(text)}"


def _cited(entry: Entry) -> str:
    clause = f"§{entry['clause']}" if entry["clause"][:1].isdigit() else entry["clause"]
    text = entry["text"] if len(entry["text"]) <= _LONGEST_QUOTE else f"{entry['text'][:_LONGEST_QUOTE]}..."
    return f"{clause}{', ' * bool(clause)}line {entry['line']}: {text}"


def _header(draft: dict[str, Any], name: str) -> Iterator[str]:
    translated = draft["sentences"] - len(draft["untranslated"])
    yield _comment(f"Drafted from {name} by {draft['model']}.")
    yield _comment(f"A statement marked {MARKER} is an assumption. To approve it, delete its marker.")
    yield _comment("First compare each statement with its sentence, and settle each CHECK and NOT TRANSLATED.")
    yield _comment(f"{translated} of {draft['sentences']} sentences were translated.")
    yield from (_comment(f"CHECK: {reason}") for reason in draft["unchecked"])


def _body(entries: Sequence[Entry], drafted: Sequence[Drafted]) -> Iterator[str]:
    by_entry: dict[int, list[Drafted]] = {}
    for each in drafted:
        by_entry.setdefault(each.entry, []).append(each)
    for position, entry in enumerate(entries):
        if entry["is_claim"]:
            continue
        yield ""
        if entry["is_heading"]:
            yield _comment(f"== {entry['clause']}{' ' * bool(entry['clause'])}{entry['text']} ==")
        elif reason := _reason(entry):
            yield _comment(f"NOT TRANSLATED {_cited(entry)}")
            yield _comment(f"  {reason}")
            yield from (_comment(f"  The model wrote: {line}") for line in _attempt(entry))
        elif entry["exceptions"]:
            yield _comment(f"Added as an exception to a rule above: {_cited(entry)}")
        yield from (_comment(f"CHECK: {doubt}") for doubt in _doubts(entry))
        for each in by_entry.get(position, ()):
            yield from (_comment(f"CHECK: {doubt}") for doubt in dict.fromkeys(each.doubts))
            sources = [entry, *(entries[other] for other in dict.fromkeys(each.amended_by) if other != position)]
            yield f"{MARKER} {each.text}  {_comment(' Exception: '.join(map(_cited, sources[:10])))}"
