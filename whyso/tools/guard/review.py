"""The guard's loop: draft, check, send back, and then deliver, withhold or hand off.

It is written once, as a coroutine. A sync host gives it steps that never wait, and calls `run_without_loop`.
"""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeAlias, TypeVar
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from whyso.errors import WhysoError
from whyso.prompts.prompt import Prompt
from whyso.tools.guard.messages import calls_tools, draft_of, retries_so_far, unread_blocks, with_report, without_text
from whyso.tools.guard.report import Report
from whyso.tools.trusted import takes_arguments

HandOff: TypeAlias = Callable[[Report, Any], str | Awaitable[str | None] | None]
Handling: TypeAlias = Literal["withhold", "annotate"] | HandOff
Output = TypeVar("Output")

_MOST_REFUTATIONS = 5


@dataclass(frozen=True)
class ReviewSettings:
    """What the guard does with a draft that is refuted or cannot be checked."""

    retries: int
    on_refuted: Handling
    on_error: Handling
    notice: str
    retry_prompt: Prompt

    def __post_init__(self) -> None:
        if type(self.retries) is not int or self.retries < 0:
            raise WhysoError(f"retries cannot be {self.retries!r}. Give a whole number, such as 2")
        for name, action in (("on_refuted", self.on_refuted), ("on_error", self.on_error)):
            if not (takes_arguments(action, 2) if callable(action) else action in ("withhold", "annotate")):
                raise WhysoError(f'{name} must be "withhold", "annotate", or a function of the report and the context')
        if not (isinstance(self.notice, str) and self.notice.strip()):
            raise WhysoError("the notice must be the text to show in place of a withheld reply")

    def action_for(self, report: Report) -> Handling | None:
        """Return the host's handling for this report, or None if nothing stands against the draft."""
        return {"refuted": self.on_refuted, "failed": self.on_error}.get(report.status)

    def keeps_back(self, report: Report) -> bool:
        """Tell whether the user must not see the draft that this report is about."""
        return self.action_for(report) not in (None, "annotate")


@dataclass(frozen=True)
class Steps(Generic[Output]):
    """The parts of the loop that depend on the host."""

    draft: Callable[[list[BaseMessage]], Awaitable[tuple[Output, list[BaseMessage]]]]
    """Runs the agent with these messages added. Gives its whole output, and the new messages in that."""
    check: Callable[[str], Awaitable[Report]]
    hand_off: Callable[[HandOff, Report], Awaitable[str | None]]


@dataclass(frozen=True)
class Delivery(Generic[Output]):
    """What the host gets when the loop ends."""

    output: Output
    messages: list[BaseMessage]
    """These take the place of the agent's own."""
    keeps_words_back: bool
    """Whether some text was kept back. If so, nothing else in `output` may be passed on: it could repeat that text."""
    withheld: bool = False


async def review(settings: ReviewSettings, history: Sequence[BaseMessage], steps: Steps[Output]) -> Delivery[Output]:
    """Draft and check until no reply is refuted or the retries run out, and return what may be delivered."""
    retries = retries_so_far(history)
    feedback: list[BaseMessage] = []
    while True:
        output, written = await steps.draft(feedback)
        said = {at: each for at, each in enumerate(written) if isinstance(each, AIMessage)}
        reports = {at: await steps.check(draft_of(each, written)) for at, each in said.items()}
        # Words beside a tool call are an aside, which can be dropped without holding up the call.
        replies = [at for at, each in said.items() if not calls_tools(each, written)]
        refuted = next((reports[at] for at in replies if reports[at].refuted), None)
        if refuted is None or retries >= settings.retries:
            break
        retries += 1
        feedback = [*feedback, *_retry_messages(refuted, settings.retry_prompt)]

    def marked(message: AIMessage, report: Report, action: str) -> AIMessage:
        found = report.to_json(quoting=action == "delivered")
        return with_report(
            message, found | {"unread_blocks": unread_blocks(message), "action": action, "retries": retries}
        )

    for at in (at for at in replies if settings.keeps_back(reports[at])):
        action = settings.action_for(reports[at])
        text = await steps.hand_off(action, reports[at]) if callable(action) else None
        if not isinstance(text, str | None):
            raise WhysoError(f"the hand-off returned {type(text).__name__}. Return the text to show, or None")
        notice = AIMessage(text or settings.notice, name=said[at].name, usage_metadata=said[at].usage_metadata)
        notice = marked(notice, reports[at], "handed_off" if callable(action) else "withheld")
        return Delivery(output, [notice], keeps_words_back=True, withheld=True)
    messages = list(written)
    for at, message in said.items():
        if settings.keeps_back(reports[at]):
            messages[at] = marked(without_text(message), reports[at], "text_removed")
        else:
            messages[at] = marked(message, reports[at], "delivered")
    return Delivery(output, messages, keeps_words_back=any(map(settings.keeps_back, reports.values())))


def _retry_messages(report: Report, prompt: Prompt) -> list[BaseMessage]:
    """Build the messages that send a draft back: the draft itself, and the KB's corrections."""
    refutations = "\n".join(f"- {claim.correction}" for claim in report.refuted[:_MOST_REFUTATIONS])
    _, text = prompt.render(refutations=refutations)[-1]
    return [AIMessage(report.draft, id=str(uuid4())), HumanMessage(text, id=str(uuid4()))]


def run_without_loop(work: Coroutine[Any, Any, Output]) -> Output:
    """Run a coroutine that never waits, and return its result. It needs no event loop."""
    try:
        work.send(None)
    except StopIteration as end:
        result: Output = end.value
        return result
    raise RuntimeError("a sync step waited")
