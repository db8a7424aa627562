"""The LangChain toolkit. The host chooses the KB, the mode and the model; an agent only asks."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

from langchain_core.tools import BaseTool, BaseToolkit, StructuredTool, ToolException
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from whyso.errors import WhysoError
from whyso.prompts.loader import load_prompt
from whyso.prover.answer import Answer
from whyso.prover.report import Json
from whyso.reasoner import KbSource, Reasoner
from whyso.tools.summary import MOST_CHARACTERS, summarise

_MOST_BINDINGS = 50


def _as_list(given: Any) -> Any:
    """Some hosts send a list as its JSON text, and some models send one statement bare."""
    if not isinstance(given, str):
        return given
    with suppress(ValueError, RecursionError):
        if isinstance(decoded := json.loads(given), list | None):
            return decoded
    return [given] if given.strip() else None


class VerifyClaimInput(BaseModel):
    claim: str = Field(description="One claim in logic.")
    given: Annotated[list[str] | None, BeforeValidator(_as_list)] = Field(
        default=None, description="Facts from the conversation, one statement each."
    )


@contextmanager
def _errors_for_the_model() -> Iterator[None]:
    try:
        yield
    except WhysoError as error:
        raise ToolException(f"ERROR. Nothing was checked. {error}"[:MOST_CHARACTERS]) from error


def _result(answer: Answer) -> tuple[str, Json]:
    artifact = answer.to_json()
    return summarise(artifact), artifact


class WhysoToolkit(BaseToolkit):
    """`WhysoToolkit(kb=PATH).get_tools()`. The other settings are those of `Reasoner`."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    reasoner: Reasoner

    def __init__(self, kb: KbSource | Reasoner = None, **settings: Any) -> None:
        if isinstance(kb, Reasoner) and settings:
            raise WhysoError(f"set {', '.join(settings)} on the Reasoner itself, or pass the KB instead of one")
        fields: dict[str, Any] = {"reasoner": kb if isinstance(kb, Reasoner) else Reasoner(kb, **settings)}
        super().__init__(**fields)

    def get_tools(self) -> list[BaseTool]:
        # An agent could verify any claim by giving it, so what it gives is only ever assumed.
        def verify(claim: str, given: list[str] | None = None) -> tuple[str, Json]:
            with _errors_for_the_model():
                return _result(self.reasoner.ask(claim, assumed=given or (), limit=_MOST_BINDINGS))

        async def averify(claim: str, given: list[str] | None = None) -> tuple[str, Json]:
            with _errors_for_the_model():
                return _result(await self.reasoner.aask(claim, assumed=given or (), limit=_MOST_BINDINGS))

        return [
            StructuredTool(
                name="verify_claim",
                description=load_prompt("verify_claim").content.user.strip(),
                args_schema=VerifyClaimInput,
                func=verify,
                coroutine=averify,
                response_format="content_and_artifact",
                handle_tool_error=True,
            )
        ]
