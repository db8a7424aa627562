"""The steps that draft a KB: split the document, settle its vocabulary, write its rules, then check and repair them."""

from copy import deepcopy
from typing import TypeVar

from pydantic import BaseModel

from whyso.drafting.draft_file import persons_work
from whyso.drafting.faults import cost, fault_key, find_faults, is_claim, open_faults, read_term
from whyso.drafting.requests import Edit, NewStatement, Repair, Rules, Terms, about_faults, about_part
from whyso.drafting.splitting import into_parts, is_heading, reply_tokens, split
from whyso.drafting.state import DocumentContext, Drafted, DraftingState, Entry, Fault, Skipped, Version
from whyso.english.translator import Translator
from whyso.errors import LimitError, UnfinishedReplyError, WhysoError
from whyso.kb.lint.schemas import read_schemas
from whyso.logic.printer import quote
from whyso.pacs.state import Update
from whyso.prompts.prompt import Chat

Form = TypeVar("Form", bound=BaseModel)

MOST_CHARACTERS = 500_000
# For a model whose limits LangChain does not know, and for the embedded one.
_USUAL_REPLY, _EMBEDDED_REPLY = 16_000, 4_096
# Room in each reply beyond its sentences' own.
_SPARE_TOKENS = 500
_DEFAULTS = {
    "text": "",
    "name": "a document",
    "terms": [],
    "tools": [],
    "context_fields": [],
    "earlier": "",
    "claim": "",
}


def split_document(state: DraftingState, context: DocumentContext, translator: Translator) -> Update:
    """Validate the input, number the document's sentences, and take over a person's work on the earlier draft."""
    given: Update = {key: state.get(key) or default for key, default in _DEFAULTS.items()}
    for key, default in _DEFAULTS.items():
        is_list_of_texts = key in ("terms", "context_fields")
        if not isinstance(given[key], type(default)) or (is_list_of_texts and set(map(type, given[key])) - {str}):
            raise WhysoError(
                f"Give `{key}` as {'a list of texts' if is_list_of_texts else f'a {type(default).__name__}'}."
            )
    if len(given["text"]) > MOST_CHARACTERS:
        raise LimitError(f"A document has at most {MOST_CHARACTERS:,} characters. Import it a chapter at a time.")
    for term in given["terms"]:
        read_term(term)
    if given["tools"]:
        read_schemas(given["tools"], "`tools`")
    entries = split(given["text"])
    if all(each["left_out"] or is_heading(each) for each in entries):
        raise WhysoError(f"{state.get('name', 'The document')} has no sentences to translate. Give English prose.")
    kept = persons_work(given.pop("earlier"), entries)
    if claim := " ".join(given["claim"].split()):
        entries.append(Entry(number=len(entries) + 1, text=claim, line=0, clause="", layout="Claim: ", left_out=""))
    parts = into_parts(entries, context.settings.sentence_tokens, _room(context, translator) - _SPARE_TOKENS)
    return {
        "given": given,
        "entries": entries,
        "parts": parts,
        "parts_surveyed": len(parts) if context.settings.classical else 0,
        "parts_written": 0,
        "vocabulary": [],
        "latest": Version(statements=kept, skipped=[], faults=[], repaired=[]),
        "best": None,
        "declined": {},
        "repairs_left": context.settings.repairs,
        "tokens": {"prompt": 0, "generated": 0},
        "replies": {"new": 0, "saved": 0},
    }


def _room(context: DocumentContext, translator: Translator) -> int:
    """Return the longest reply to ask for. A repair's context must hold the part, its draft and another reply."""
    profile = getattr(getattr(context.sampler, "chat_model", None), "profile", None) or {}
    limits = (
        profile.get("max_output_tokens") or _USUAL_REPLY,
        (profile.get("max_input_tokens") or 4 * _USUAL_REPLY) // 4,
    )
    return context.settings.part_tokens or (_EMBEDDED_REPLY if translator.is_embedded else min(limits))


def settle_vocabulary(state: DraftingState, context: DocumentContext, translator: Translator) -> Update:
    """Have the model name the ideas of the next part. No rule is written until every part has been surveyed."""
    part = state["parts_surveyed"]
    chat = about_part("document_vocabulary", part, state, context, translator)
    reply = _required(_ask(chat, Terms, part, state, context, translator), translator)
    terms = {each["usage"]: each for each in [*state["vocabulary"], *(term.model_dump() for term in reply.terms)]}
    return {"vocabulary": list(terms.values()), "parts_surveyed": part + 1}


def write_rules(state: DraftingState, context: DocumentContext, translator: Translator) -> Update:
    """Have the model write the statements of the next part."""
    part, draft = state["parts_written"], deepcopy(state["latest"])
    chat = about_part(_rules_prompt(context), part, state, context, translator)
    _add(_required(_ask(chat, Rules, part, state, context, translator), translator), draft, state)
    return {"latest": draft, "parts_written": part + 1}


def check_draft(state: DraftingState, context: DocumentContext, translator: Translator) -> Update:
    """Find the draft's faults, and keep it as the best only if it has fewer than every draft before it."""
    draft = state["latest"] | {"faults": find_faults(state, context, translator.deadline)}
    return {"latest": draft, "best": min(state["best"] or draft, draft, key=cost)}


def repair_draft(state: DraftingState, context: DocumentContext, translator: Translator) -> Update:
    """Send each part's faults back. The model edits single statements or declines, and the others stay as they are."""
    draft, declined = deepcopy(state["latest"]), dict(state["declined"])
    for part in range(len(state["parts"])):
        if not (faults := [each for each in open_faults(state) if _part_of(each, state) == part]):
            continue
        chat = about_faults(_rules_prompt(context), part, faults, state, context, translator)
        reply = _ask(chat, Repair, part, state, context, translator) or Repair()
        declined |= {fault_key(faults[n.fault - 1]): n.reason for n in reply.declined if 0 < n.fault <= len(faults)}
        for edit in reply.edits:
            _edit(edit, draft, state)
        _add(reply, draft, state)
    changed = [each for each in draft["statements"] if each not in state["latest"]["statements"]]
    draft["repaired"] = sorted({*draft["repaired"], *(number for each in changed for number in each["sentences"])})
    # The same request would only get the same reply.
    is_stuck = draft == state["latest"] and declined == state["declined"]
    return {"latest": draft, "declined": declined, "repairs_left": 0 if is_stuck else state["repairs_left"] - 1}


def progress(state: DraftingState) -> dict[str, int]:
    """Count the sentences, those that the model has read and translated, and the faults that await repair."""
    sentences = {each["number"] for each in state["entries"] if not is_heading(each) and not each["left_out"]}
    cited = (number for each in state["latest"]["statements"] if each["logic"] for number in each["sentences"])
    return {
        "sentences": len(sentences),
        "read": sum(len(sentences.intersection(part)) for part in state["parts"][: state["parts_written"]]),
        "translated": len(sentences.intersection(cited)),
        "to_repair": len(open_faults(state)),
        "saved_replies": state["replies"]["saved"],
    }


def _rules_prompt(context: DocumentContext) -> str:
    return "document_classical" if context.settings.classical else "document"


def _part_of(fault: Fault, state: DraftingState) -> int:
    """Return the part of a fault's last sentence. A fault of the whole draft goes to the last part."""
    cited = (state["latest"]["statements"][at] for at in fault["statements"])
    last = max([*fault["sentences"], *(n for each in cited if each["status"] == "new" for n in each["sentences"]), 0])
    return next((at for at, part in enumerate(state["parts"]) if last in part), len(state["parts"]) - 1)


def _ask(
    chat: Chat, form: type[Form], part: int, state: DraftingState, context: DocumentContext, translator: Translator
) -> Form | None:
    room = sum(reply_tokens(state["entries"][n - 1], context.settings.sentence_tokens) for n in state["parts"][part])
    return translator.write(chat, form, lambda reply: _uncited(reply, state), max_tokens=room + _SPARE_TOKENS).reply


def _uncited(reply: BaseModel, state: DraftingState) -> list[str]:
    """Return a fault for each new statement that has no source. If that is never mended, it is left out."""
    uncited = (each for each in getattr(reply, "statements", ()) if not _drafted(each, state)["sentences"])
    return [f"This statement cites no sentence of the document: {each.logic}" for each in uncited]


def _required(reply: Form | None, translator: Translator) -> Form:
    if reply is None:
        raise UnfinishedReplyError(
            f"{translator.sampler.name} gave no whole reply in the form that was asked for. "
            "Give it more room with --sentence-tokens, or name another model."
        )
    return reply


def _drafted(written: NewStatement, state: DraftingState) -> Drafted:
    """Join a model's logic with its reason, which is quoted here so that it stays text."""
    logic = written.logic.removesuffix(".")
    logic += f" because {quote(written.because)}" if logic and written.because else ""
    return Drafted(logic=logic, sentences=sorted({n for n in written.sentences if _is_read(n, state)}), status="new")


def _is_read(number: int, state: DraftingState) -> bool:
    return 0 < number <= len(state["entries"]) and not state["entries"][number - 1]["left_out"]


def _edit(edit: Edit, draft: Version, state: DraftingState) -> None:
    """Replace one of the model's own statements. An edit of any other is ignored."""
    at, new = edit.statement - 1, _drafted(edit, state)
    if 0 <= at < len(draft["statements"]) and (old := draft["statements"][at])["status"] == "new":
        is_lost = any(each["severity"] == "loss" and at in each["statements"] for each in draft["faults"])
        if not is_lost and new["logic"] != old["logic"]:
            old.setdefault("before", old["logic"])
        old["logic"], old["sentences"] = new["logic"], new["sentences"] or old["sentences"]


def _add(reply: Rules | Repair, draft: Version, state: DraftingState) -> None:
    """Add a reply's new statements and its reasons for skipping sentences. What a person rejected stays out."""
    for new in (_drafted(each, state) for each in reply.statements):
        alike = (each for each in draft["statements"] if each["logic"] == new["logic"] and each["status"] != "outdated")
        twin = next((each for each in alike if is_claim(each, state) == is_claim(new, state)), None)
        if not twin and new["logic"] and new["sentences"]:
            draft["statements"].append(new)
        elif twin and twin["status"] == "new":
            twin["sentences"] = sorted({*twin["sentences"], *new["sentences"]})
    skipped = [Skipped(sentence=number, reason="", states_a_rule=False) for number in reply.no_rule]
    skipped += [Skipped(sentence=each.sentence, reason=each.reason, states_a_rule=True) for each in reply.untranslated]
    latest = {each["sentence"]: each for each in [*draft["skipped"], *skipped] if _is_read(each["sentence"], state)}
    draft["skipped"] = list(latest.values())
