"""The aspects of a request: what the choice must satisfy, each as a sentence about "It"."""

import re

from whyso.deadline import Deadline
from whyso.errors import ModelError
from whyso.models.replies import without_reasoning
from whyso.models.sampling import Request, Sampler
from whyso.prompts.prompt import Prompt

_MOST_SPLIT = 8
_AUXILIARY = re.compile(r"(is|are|was|has|have|does|do|can|cannot|ca|will|wo|must|should|may)(n['’]t)?")
_SENTENCE = re.compile(r"\bIt(?: |(?=['’]s ))(.+?)(?=[.!]?\s*$|[.!;]\s+It\b)", re.MULTILINE)
_DENIAL = re.compile(
    r"\b(?:no|non|none|not|nothing|never|neither|nor|cannot|without|(?:avoid|exclude|lack)s?|free of|free from)\b"
    r"|n['’]t\b"
)


def as_sentence(aspect: str) -> str:
    """Word an aspect as a sentence about "It": `cheap` gives "It is cheap.", and `no nuts` "It has no nuts"."""
    words = aspect.rstrip(".").split()
    if words[:1] in (["It"], ["it"]) and len(words) > 1:
        return f"It {' '.join(words[1:])}."
    first = words[0] if words else ""
    if first in ("Is", "Has", "Does"):
        first = words[0] = first.lower()
    if first.lower() == "no" and len(words) > 1:
        return f"It has no {' '.join(words[1:])}."
    ends_like_a_verb = first.islower() and first.endswith("s") and not first.endswith(("ss", "us"))
    has_verb = _AUXILIARY.fullmatch(first) or (ends_like_a_verb and len(words) > 1)
    return f"It {'' if has_verb else 'is '}{' '.join(words)}."


def denies(before: str, after: str) -> bool:
    """Whether an aspect rules a thing out ("no nuts", "nut-free"), given the text before and after the thing's name."""
    return bool(_DENIAL.search(before.casefold())) or after.startswith(("-free", " free"))


def split(request: str, prompt: Prompt, sampler: Sampler, deadline: Deadline) -> list[str]:
    """Have the chat model split a request into at most eight aspects. Raises `ModelError` if it gives none."""
    asked = Request(prompt.render(request=request), max_tokens=80, temperature=0, pattern=r"It [^\n]+\n?")
    sample = sampler.sample([asked], deadline)[0].samples[0]
    found = [re.sub(r"^['’]s ", "is ", each) for each in _SENTENCE.findall(without_reasoning(sample.text))]
    if not (aspects := list(dict.fromkeys(found[:-1] if sample.cut_off else found))):
        raise ModelError(
            f"{sampler.name} was asked for the request's aspects, and wrote {sample.text[:60]!r}. "
            "Give them with --aspect, or name another --model."
        )
    return aspects[:_MOST_SPLIT]
