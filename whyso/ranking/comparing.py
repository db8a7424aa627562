"""A second opinion on a close call: the chat model compares the leading options, two at a time."""

import re
from collections.abc import Sequence
from itertools import permutations

from whyso.deadline import Deadline
from whyso.logic.printer import quote
from whyso.models.sampling import Request, Sampler
from whyso.prompts.prompt import Prompt

_CHOICE = re.compile(r"\W*(?:(?:answer|option)\W+)*([AB])\b", re.IGNORECASE)


def vote_shares(
    request: str, options: Sequence[str], prompt: Prompt, sampler: Sampler, deadline: Deadline
) -> dict[str, float]:
    """Each pair is shown in both orders, which cancels a liking for A or B. A reply that names neither is a draw."""
    pairs = list(permutations(options, 2))
    chats = (prompt.render(request=quote(request), first=quote(a), second=quote(b)) for a, b in pairs)
    replies = sampler.sample([Request(chat, max_tokens=4, temperature=0, pattern="[AB]") for chat in chats], deadline)
    wins = dict.fromkeys(options, 0.0)
    for pair, reply in zip(pairs, replies, strict=True):
        choice = _CHOICE.match(reply.samples[0].text)
        for winner in [pair["AB".index(choice[1].upper())]] * 2 if choice else pair:
            wins[winner] += 0.5
    return {option: won / (2 * (len(options) - 1)) for option, won in wins.items()}
