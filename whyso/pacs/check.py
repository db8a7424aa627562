"""The check step: a second look at each proposed link, and at the query's translation.

A small model picks badly from a list, but judges one rule well. So it may propose freely, and each proposal is then
put to it alone, without the problem or the query.
"""

from whyso.logic.formulas import as_literal
from whyso.logic.sentences import say
from whyso.models.replies import opening_choice
from whyso.models.sampling import Reply, Request
from whyso.pacs import replies
from whyso.pacs.problem import read_logic
from whyso.pacs.state import ModelStep, PacsState, SearchContext, Update
from whyso.pacs.translate import with_whole_claim

_TRUTHS = ("yes", "no")
_LIKENESSES = ("same", "opposite")
_CHOICE_TOKENS = 8


def check_links(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan a request for each proposed link that has not been judged yet. None if there is none."""
    judged = state.get("judged", {})
    pending = dict.fromkeys(each["logic"] for each in state["drafts"] if each.get("is_link"))
    links = [logic for logic in pending if logic not in judged]
    links = links[: context.affordable(state, _CHOICE_TOKENS, len(links))]
    if not links:
        return None
    rules = (say(read_logic(logic)) for logic in links)
    requests = [_choice("check_link", _TRUTHS, context, rule=f"{rule[0].upper()}{rule[1:]}.") for rule in rules]

    def read(answers: list[Reply]) -> Update:
        confirmed = (_chosen(reply, _TRUTHS) == "yes" for reply in answers)
        return {"judged": judged | dict(zip(links, confirmed, strict=True))}

    return ModelStep(["check_link"], requests, read)


def check_claim(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan the request that compares an English query with its logic. None unless that is one literal.

    Small models tend to write the answer in place of the question, which would turn the verdict around. Unless the
    model finds the two the same, one atom stands for the whole claim.
    """
    translation = state["translation"]
    if not (translation and (query := translation["query"])) or query["logic"] == replies.WHOLE_CLAIM:
        return None
    if as_literal(formula := read_logic(query["logic"])) is None:
        return None

    def read(answers: list[Reply]) -> Update:
        if answers and _chosen(answers[0], _LIKENESSES) == "same":
            return {}
        return {"translation": with_whole_claim(translation, state, context)}

    request = _choice("check_claim", _LIKENESSES, context, text=query["english"], statement=say(formula))
    return ModelStep(["check_claim"], [request] * context.affordable(state, _CHOICE_TOKENS, 1), read)


def _choice(prompt: str, choices: tuple[str, ...], context: SearchContext, **values: str) -> Request:
    messages = context.prompts[prompt].render(**values)
    return Request(messages, max_tokens=_CHOICE_TOKENS, temperature=0, pattern="|".join(choices))


def _chosen(reply: Reply, choices: tuple[str, ...]) -> str | None:
    """Return the choice that a reply opens with. A model that explains itself is cut off, but has already chosen."""
    return opening_choice(reply.samples[0].whole_words, choices)
