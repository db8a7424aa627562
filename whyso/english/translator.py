"""The one translator: a chat model writes logic in a fixed JSON form, and gets its faults back until it has none.

Questions, an agent's replies and documents all go through it. Each supplies its own prompt, form and checks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from whyso.deadline import Deadline
from whyso.models.replies import json_object
from whyso.models.sampling import Request, Sample, Sampler
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import Chat, as_data

Form = TypeVar("Form", bound=BaseModel)

CUT_OFF = "The reply was too long, and was cut off."
_MOST_FAULTS = 30


@dataclass(frozen=True)
class Written(Generic[Form]):
    """The model's last reply and its faults. `reply` is None if it was cut off or did not fit the form."""

    reply: Form | None
    faults: list[str]


@dataclass(frozen=True)
class Translator:
    """Asks one model for structured replies, within one deadline. Its methods raise `ModelError` and `OutOfTime`."""

    sampler: Sampler
    deadline: Deadline

    @property
    def is_embedded(self) -> bool:
        """Whether the model runs in this process. It is then small and slow, and can be held to a pattern."""
        return self.sampler.name.startswith("local:")

    def write(
        self,
        chat: Chat,
        form: type[Form],
        faults_in: Callable[[Form], Sequence[str]] = lambda _: (),
        *,
        max_tokens: int = 1024,
        pattern: str | None = None,
        retry_pattern: str | None = None,
        tries: int = 2,
    ) -> Written[Form]:
        """Ask for a reply in this form, and send its faults back until there are none or the tries run out.

        `pattern` is a regular expression that holds the embedded model more tightly than the form does, and
        `retry_pattern` takes its place after the first try.
        """
        for _ in range(tries):
            [sample] = self._samples([request_for(chat, form, max_tokens, pattern)])
            written = _read(sample, form)
            if written.reply is not None:
                written = Written(written.reply, list(faults_in(written.reply)))
            if not written.faults:
                break
            listed = "\n".join(f"- {each}" for each in written.faults[:_MOST_FAULTS])
            # Some providers refuse an empty turn.
            said = "..." if sample.cut_off or not sample.text.strip() else as_data(" ".join(sample.text.splitlines()))
            chat = chat.followed_by(("assistant", said), *load_prompt("faults").render(faults=listed))
            pattern = retry_pattern or pattern
        return written

    def write_each(self, requests: Sequence[Request], form: type[Form]) -> list[Written[Form]]:
        """Ask for several replies at once, with one try each. `request_for` makes the requests."""
        return [_read(sample, form) for sample in self._samples(requests)]

    def _samples(self, requests: Sequence[Request]) -> list[Sample]:
        return [reply.samples[0] for reply in self.sampler.sample(requests, self.deadline)] if requests else []


def request_for(chat: Chat, form: type[BaseModel], max_tokens: int, pattern: str | None = None) -> Request:
    return Request(chat, max_tokens=max_tokens, temperature=0, pattern=pattern, schema=schema_of(form))


def language() -> str:
    """Return the primer that teaches a model the whole language."""
    return load_prompt("language").content.user.strip()


def _read(sample: Sample, form: type[Form]) -> Written[Form]:
    if sample.cut_off:
        return Written(None, [CUT_OFF])
    if (fields := json_object(sample.text)) is None:
        return Written(None, ["The reply is not a JSON object."])
    try:
        return Written(form.model_validate(_without_nulls(fields)), [])
    except ValidationError as error:
        places = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return Written(None, [f"The reply does not fit its schema at {each}." for each in places])


def _without_nulls(value: Any) -> Any:
    """Drop each null field, so that it gets its default. Where no schema is enforced, a model writes null for none."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


class _StrictSchema(GenerateJsonSchema):
    """Requires every field and allows no other, as OpenAI's strict mode demands. Reading a reply stays lenient."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        return True

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return super().model_schema(schema) | {"additionalProperties": False}

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        # A model writes the fields in the schema's order, and a form puts its reasons before its verdict.
        return value


@cache
def schema_of(form: type[BaseModel]) -> dict[str, Any]:
    return form.model_json_schema(schema_generator=_StrictSchema)
