"""The guard's loop: draft, check, send back, and then deliver, withhold or hand off.

It is written once, as a coroutine. A sync host gives it steps that never wait, and runs it with `finish`.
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
Action: TypeAlias = Literal["withhold", "annotate"] | HandOff
Output = TypeVar("Output")

_MOST_REFUTATIONS = 5


@dataclass(frozen=True)
class Policy:
    retries: int
    on_refuted: Action
    on_error: Action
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

    def action_for(self, report: Report) -> Action | None:
        """None if nothing stands against the draft."""
        return {"refuted": self.on_refuted, "failed": self.on_error}.get(report.status)

    def keeps_back(self, report: Report) -> bool:
        return self.action_for(report) not in (None, "annotate")


@dataclass(frozen=True)
class Steps(Generic[Output]):
    draft: Callable[[list[BaseMessage]], Awaitable[tuple[Output, list[BaseMessage]]]]
    """Runs the agent with these messages added. Gives its whole output, and the new messages in that."""
    check: Callable[[str], Awaitable[Report]]
    hand_off: Callable[[HandOff, Report], Awaitable[str | None]]


@dataclass(frozen=True)
class Outcome(Generic[Output]):
    output: Output
    messages: list[BaseMessage]
    """These take the place of the agent's own."""
    keeps_words_back: bool
    """If so, nothing else in `output` may be passed on, since it could repeat them."""
    withheld: bool = False


async def review(policy: Policy, history: Sequence[BaseMessage], steps: Steps[Output]) -> Outcome[Output]:
    retries = retries_so_far(history)
    feedback: list[BaseMessage] = []
    while True:
        output, written = await steps.draft(feedback)
        said = {at: each for at, each in enumerate(written) if isinstance(each, AIMessage)}
        reports = {at: await steps.check(draft_of(each, written)) for at, each in said.items()}
        # Words beside a tool call are an aside, which can be dropped without holding up the call.
        replies = [at for at, each in said.items() if not calls_tools(each, written)]
        refuted = next((reports[at] for at in replies if reports[at].refuted), None)
        if refuted is None or retries >= policy.retries:
            break
        retries += 1
        feedback = [*feedback, *_sent_back(refuted, policy.retry_prompt)]

    def marked(message: AIMessage, report: Report, action: str) -> AIMessage:
        found = report.to_json(quoting=action == "delivered")
        return with_report(
            message, found | {"unread_blocks": unread_blocks(message), "action": action, "retries": retries}
        )

    for at in (at for at in replies if policy.keeps_back(reports[at])):
        action = policy.action_for(reports[at])
        text = await steps.hand_off(action, reports[at]) if callable(action) else None
        if not isinstance(text, str | None):
            raise WhysoError(f"the hand-off returned {type(text).__name__}. Return the text to show, or None")
        notice = AIMessage(text or policy.notice, name=said[at].name, usage_metadata=said[at].usage_metadata)
        notice = marked(notice, reports[at], "handed_off" if callable(action) else "withheld")
        return Outcome(output, [notice], keeps_words_back=True, withheld=True)
    messages = list(written)
    for at, message in said.items():
        if policy.keeps_back(reports[at]):
            messages[at] = marked(without_text(message), reports[at], "text_removed")
        else:
            messages[at] = marked(message, reports[at], "delivered")
    return Outcome(output, messages, keeps_words_back=any(map(policy.keeps_back, reports.values())))


def _sent_back(report: Report, prompt: Prompt) -> list[BaseMessage]:
    refutations = "\n".join(f"- {claim.correction}" for claim in report.refuted[:_MOST_REFUTATIONS])
    _, text = prompt.render(refutations=refutations)[-1]
    return [AIMessage(report.draft, id=str(uuid4())), HumanMessage(text, id=str(uuid4()))]


def finish(work: Coroutine[Any, Any, Output]) -> Output:
    try:
        work.send(None)
    except StopIteration as end:
        result: Output = end.value
        return result
    raise RuntimeError("a sync step waited")
