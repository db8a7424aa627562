"""One prompt file: its schema, and how it becomes chat messages."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from whyso.errors import WhysoError

FORMAT = 1
Message = tuple[Literal["system", "user", "assistant"], str]

_PLACEHOLDER = re.compile(r"\{\{\s*(.*?)\s*\}\}")
# Servers turn these spellings into control tokens wherever they stand, so a value could end its own turn.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?(?:s|think|bos|eos|start_of_turn|end_of_turn|tool_call|tool_response)>)|\[(?=/?INST\])"
)
_LINE_ENDS_THAT_JSON_KEEPS = dict.fromkeys(map(ord, "\x85\u2028\u2029"), " ")


class PromptError(WhysoError):
    """A prompt that does not exist, or a prompt file that is not valid."""


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Example(_Strict):
    user: str
    assistant: str


class PromptFile(_Strict):
    """The schema of a prompt's YAML file."""

    format: int
    description: str
    default: bool = False
    system: str = ""
    examples: list[Example] = []
    user: str


class Chat(tuple[Message, ...]):
    """Chat messages that know which prompt they came from, so that a traced call can be named after it."""

    prompt: "Prompt | None" = None

    def followed_by(self, *messages: Message) -> "Chat":
        """Return a longer chat from the same prompt."""
        longer = Chat((*self, *messages))
        longer.prompt = self.prompt
        return longer


@dataclass(frozen=True)
class Prompt:
    """A loaded prompt file. `source` is its text, and `content` its parsed fields."""

    name: str
    version: str
    path: Path
    source: str
    content: PromptFile

    @property
    def variables(self) -> frozenset[str]:
        """The names of its `{{placeholders}}`."""
        return frozenset(_PLACEHOLDER.findall(self.content.user))

    @property
    def hash(self) -> str:
        """A hash of what the model reads. Comments, line ends and the description do not change it."""
        seen = self.content.model_dump_json(include={"system", "examples", "user"})
        return hashlib.sha256(seen.encode()).hexdigest()[:12]

    def record(self) -> dict[str, str]:
        """Return the version and hash, as an answer records them."""
        return {"version": self.version, "hash": self.hash}

    def render(self, **values: str) -> Chat:
        """Fill in the placeholders, and return the chat messages. Values are never read as templates.

        The system text and examples come first, so that a model can cache them. Raises `PromptError` if a value is
        missing.
        """
        if missing := self.variables - values.keys():
            raise PromptError(f"{self.path}: nothing supplies {placeholders(missing)}. Remove it.")
        messages: list[Message] = [("system", self.content.system.strip())] if self.content.system else []
        for example in self.content.examples:
            messages += [("user", example.user.strip()), ("assistant", example.assistant.strip())]
        question = _PLACEHOLDER.sub(lambda match: as_data(values[match[1]]), self.content.user)
        chat = Chat((*messages, ("user", question.strip())))
        chat.prompt = self
        return chat


def as_data(text: str) -> str:
    """Make text safe for a prompt: a chat control token such as `</s>` gets a space, so it cannot end the turn."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text.translate(_LINE_ENDS_THAT_JSON_KEEPS))


def placeholders(names: frozenset[str]) -> str:
    """Format names as "{{a}}, {{b}}" for an error message."""
    return ", ".join(f"{{{{{name}}}}}" for name in sorted(names))


class _UniqueKeyLoader(yaml.SafeLoader):
    """Rejects a repeated key. Plain YAML keeps the last, so an edit to the first would silently do nothing."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[object, object]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) != len(node.value):
            raise yaml.MarkedYAMLError(problem="a key occurs twice", problem_mark=node.start_mark)
        return dict(mapping.items())


def read_prompt(path: Path) -> Prompt:
    """Read and validate one prompt file. Raises `PromptError`, naming the file and the fault."""
    try:
        source = path.read_text(encoding="utf-8-sig")
        data = yaml.load(source, _UniqueKeyLoader)
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise PromptError(f"{path} cannot be read as UTF-8 YAML: {error}") from error
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise PromptError(
            f"{path}: this Whyso reads prompt files with the line `format: {FORMAT}`. "
            "`whyso prompts copy` writes one to start from."
        )
    try:
        content = PromptFile.model_validate(data)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise PromptError(f"{path}: {problems}. The keys are {', '.join(PromptFile.model_fields)}.") from error
    fixed = [content.system, *(example.user + example.assistant for example in content.examples)]
    if any(map(_PLACEHOLDER.search, fixed)):
        raise PromptError(f"{path}: only `user` is filled in. Move each {{{{placeholder}}}} there.")
    return Prompt(path.parent.name, path.stem, path, source, content)
