"""What the model reads about a document, and the forms of its replies."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel

from whyso.drafting.splitting import RUNS_ON
from whyso.drafting.state import DocumentContext, DraftingState, Entry, Fault
from whyso.english.listing import EMBEDDED_ROOM, ROOM, listing
from whyso.english.translator import Translator, language
from whyso.english.vocabulary import Vocabulary
from whyso.logic.printer import visible
from whyso.prompts.prompt import Chat, as_data

# A model's text is always one printable line, so that it cannot leave its comment or its marker in the draft.
Line = Annotated[str, AfterValidator(lambda text: visible(re.sub(r"\s*[^\S ]\s*", " ", text.strip())))]


class Term(BaseModel):
    meaning: Line
    source: Literal["data", "rules", "input"]
    usage: Line


class Terms(BaseModel):
    terms: list[Term]


class NewStatement(BaseModel):
    sentences: list[int]
    logic: Line
    because: Line = ""


class Untranslated(BaseModel):
    sentence: int
    reason: Line


class Rules(BaseModel):
    statements: list[NewStatement] = []
    untranslated: list[Untranslated] = []
    no_rule: list[int] = []


class Edit(NewStatement):
    statement: int


class Declined(BaseModel):
    fault: int
    reason: Line


class Repair(BaseModel):
    declined: list[Declined] = []
    edits: list[Edit] = []
    statements: list[NewStatement] = []
    untranslated: list[Untranslated] = []
    no_rule: list[int] = []


def _numbered(entry: Entry) -> str:
    start = RUNS_ON if entry["layout"] == RUNS_ON else f"\n{entry['layout']}"
    return f"{start}[{entry['number']}] {entry['text']}"


def about_part(
    prompt: str,
    part: int,
    state: DraftingState,
    context: DocumentContext,
    translator: Translator,
    more: Iterable[int] = (),
) -> Chat:
    """Render a prompt with all that the model must know, and the sentences of one part and any `more`."""
    given, numbers = state["given"], sorted({*state["parts"][part], *more})
    entries = [state["entries"][number - 1] for number in numbers]
    sentences = "".join(map(_numbered, entries)).strip()
    room = EMBEDDED_ROOM if translator.is_embedded else ROOM
    settled = (
        f"({each['status']}, sentences {each['sentences']}) {each['logic']}"
        for each in state["latest"]["statements"]
        if each["status"] in ("approved", "edited", "rejected") and {*numbers}.issuperset(each["sentences"][:1])
    )
    sections = {
        "": [] if context.settings.classical else [language()],
        "THE KNOWLEDGE BASE": [
            listing(
                Vocabulary(context.kb.sample(sentences, needs_user=False)[0]), sentences, room, with_samples=True
            ).text
        ],
        "THE TOOLS": [json.dumps(each, ensure_ascii=False) for each in given["tools"]],
        "THE FIELDS OF context": given["context_fields"],
        "PREDICATES THAT THE OWNER WILL USE": given["terms"],
        "THE VOCABULARY": [f"{each['usage']} ({each['source']}): {each['meaning']}" for each in state["vocabulary"]],
        "STATEMENTS THAT A PERSON HAS SETTLED": list(settled),
    }
    background = "".join("\n".join([title, *lines]).strip() + "\n\n" for title, lines in sections.items() if lines)
    which = "the whole document" if len(state["parts"]) == 1 else f"part {part + 1} of {len(state['parts'])}"
    return context.prompts[prompt].render(background=background, part=which, sentences=sentences)


def about_faults(
    prompt: str,
    part: int,
    faults: Sequence[Fault],
    state: DraftingState,
    context: DocumentContext,
    translator: Translator,
) -> Chat:
    """Render the request for a repair: the part, its statements as they now are, and then their faults."""
    own, cited = set(state["parts"][part]), {at for fault in faults for at in fault["statements"]}
    shown = {
        at: each
        for at, each in enumerate(state["latest"]["statements"])
        if each["logic"] and (at in cited or (each["status"] == "new" and own.intersection(each["sentences"])))
    }
    draft = {
        "statements": [
            {"statement": at + 1, "sentences": each["sentences"], "logic": each["logic"]} for at, each in shown.items()
        ],
        "untranslated": [
            {"sentence": each["sentence"], "reason": each["reason"]}
            for each in state["latest"]["skipped"]
            if each["states_a_rule"] and each["sentence"] in own
        ],
    }
    lines = []
    for number, fault in enumerate(faults, 1):
        about = [f"statement {at + 1}" for at in fault["statements"]] + [f"sentence {n}" for n in fault["sentences"]]
        lines.append(f"Fault {number} ({', '.join(about) or 'the whole draft'}): {fault['message']}")
    chat = about_part(
        prompt, part, state, context, translator, (n for each in shown.values() for n in each["sentences"])
    )
    repair = context.prompts["document_repair"].render(findings="\n".join(lines))
    return chat.followed_by(("assistant", as_data(json.dumps(draft, ensure_ascii=False))), repair[-1])
