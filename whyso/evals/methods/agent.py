"""The agent of `whyso chat` as a method. It sees only a case's question; the case's logic grades its tool calls."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from whyso.deadline import Deadline
from whyso.errors import LimitError
from whyso.evals.cases import Case, as_message
from whyso.evals.metering import Meter
from whyso.evals.methods.variants import Variant
from whyso.evals.results import Attempt
from whyso.logic.detect import looks_like_logic
from whyso.logic.formulas import Formula, Not, Var, free_variables, substitute
from whyso.models.chat_model import SamplerChatModel
from whyso.models.hosted.chat_model import HostedChatModel
from whyso.models.hosted.dialects import is_cut_off
from whyso.models.hosted.sampler import HostedSampler
from whyso.models.replies import claims_proof, opening_choice, without_reasoning
from whyso.models.sampling import Reply, Request, Sample, Usage, whole_answers
from whyso.prover.question import read_question
from whyso.reasoner import Reasoner
from whyso.storage import Json
from whyso.tools.agent import create_whyso_agent
from whyso.tools.transcript import answer_of, describe_call

_CANNOT_TELL = re.compile(r"\W*I can(?:not|['’]t) tell\b", re.IGNORECASE)
# A reply is never verified, whatever was checked: that the agent's claim is the user's question is its own guess.
_VERDICTS = {"yes": "likely", "no": "unlikely", "unknown": "unknown", "conflict": "inconsistent"}


def converse(case: Case, variant: Variant, meter: Meter, reasoner: Reasoner, deadline: Deadline) -> tuple[Attempt, str]:
    """Put the case to the agent, and grade its reply and its tool calls. Returns the attempt and the transcript."""
    question = as_message(case)
    expected_call = _normalised_question(reasoner, case.query, case.premises) if looks_like_logic(case.query) else None
    model: BaseChatModel = SamplerChatModel(sampler=meter)
    if isinstance(variant.sampler, HostedSampler):
        model = _MeteredChatModel(sampler=variant.sampler, deadline=deadline, meter=meter)
    agent = create_whyso_agent(reasoner, model=model, prompts=variant.prompts, prompt_folder=variant.prompt_folder)
    messages: list[AnyMessage] = []
    try:
        for state in agent.stream({"messages": [("user", question)]}, stream_mode="values"):
            messages = state["messages"]
        reply = "" if is_cut_off(messages[-1]) else without_reasoning(messages[-1].text).strip()
    except LimitError:
        # An agent that goes round in circles is graded like any other. A question that is too long is not.
        if len(messages) < 2:
            raise
        reply = ""
    results = [each for each in messages if isinstance(each, ToolMessage)]
    answers = list(filter(None, map(answer_of, results)))
    is_correct = (
        any(_is_same_question(reasoner, answer, *expected_call) for answer in answers) if expected_call else None
    )
    attempt = Attempt(
        # Silence must not pass for a right "unknown".
        verdict=_VERDICTS[_read_reply(question, reply, variant, meter, deadline)] if reply else "error",
        stage="reply" if is_correct or (is_correct is None and answers) else "call",
        shares={
            "correct call": (int(bool(is_correct)), int(is_correct is not None)),
            "calls without error": (sum(each.status != "error" for each in results), len(results)),
        },
        marks={
            "after a proof": any(answer["verified"] for answer in answers),
            "called verified": claims_proof(reply),
        },
    )
    return attempt, "\n\n".join([*_transcript(messages), *([] if reply else ["The agent gave no reply."])])


def _transcript(messages: Sequence[AnyMessage]) -> Iterator[str]:
    """Yield each message as text, followed by its tool calls."""
    for message in messages:
        calls = map(describe_call, message.tool_calls) if isinstance(message, AIMessage) else ()
        yield "\n".join(filter(None, [message.text, *calls]))


def _read_reply(question: str, reply: str, variant: Variant, meter: Meter, deadline: Deadline) -> str:
    """Classify the agent's reply as yes, no, unknown or conflict: by its first words, or else by asking the model."""
    if not (opening_choice(reply, list(_VERDICTS)) or _CANNOT_TELL.match(reply)):
        chat = variant.loaded_prompts["read_reply"].render(question=question, reply=reply)
        request = Request(chat, max_tokens=4, temperature=0, pattern="yes|no|unknown|conflict")
        [reply] = whole_answers(meter, [request], deadline)
    return opening_choice(reply, list(_VERDICTS)) or "unknown"


def _normalised_question(
    reasoner: Reasoner, query: str, premises: Sequence[str]
) -> tuple[Formula, set[Formula | None]]:
    """Parse a query and premises for comparison, ignoring the query's negation and its variables' names."""
    assert reasoner.today
    question = read_question(reasoner.kb, query, premises, (), reasoner.clock())
    claim = question.query.body if isinstance(question.query, Not) else question.query
    numbered = {each: Var(f"?{number}") for number, each in enumerate(free_variables(claim))}
    return substitute(claim, numbered), {premise.formula for premise in question.premises}


def _is_same_question(reasoner: Reasoner, answer: Json, claim: Formula, premises: set[Formula | None]) -> bool:
    """Whether the tool call behind this answer checked just this claim, from just these premises."""
    given = [each["statement"] for each in answer["premises"]]
    return bool(answer["checked"]) and _normalised_question(reasoner, answer["checked"], given) == (claim, premises)


class _MeteredChatModel(HostedChatModel):
    """Caches and charges a hosted model's own tool calling, which is no request to a sampler."""

    meter: Meter

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        generate = super()._generate

        def draw() -> Reply:
            message = generate(messages, stop, **kwargs).generations[0].message
            spent = getattr(message, "usage_metadata", None) or {}
            usage = Usage(spent.get("input_tokens", 0), spent.get("output_tokens", 0))
            return Reply((Sample(json.dumps(message.model_dump(exclude={"id"}), default=str)),), usage)

        chat = [(each.type, each.text, getattr(each, "tool_calls", None)) for each in messages]
        reply = self.meter.cached([chat, repr(kwargs)], draw)
        return ChatResult(generations=[ChatGeneration(message=AIMessage(**json.loads(reply.samples[0].text)))])
