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
    format: int
    description: str
    default: bool = False
    system: str = ""
    examples: list[Example] = []
    user: str


@dataclass(frozen=True)
class Prompt:
    name: str
    version: str
    path: Path
    source: str
    content: PromptFile

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(_PLACEHOLDER.findall(self.content.user))

    @property
    def hash(self) -> str:
        """Of what the model reads, so comments, line ends and the description do not change it."""
        seen = self.content.model_dump_json(include={"system", "examples", "user"})
        return hashlib.sha256(seen.encode()).hexdigest()[:12]

    def record(self) -> dict[str, str]:
        return {"version": self.version, "hash": self.hash}

    def render(self, **values: str) -> tuple[Message, ...]:
        """The fixed part comes first, so that a model can reuse it. Values are never read as templates."""
        if missing := self.variables - values.keys():
            raise PromptError(f"{self.path}: nothing supplies {placeholders(missing)}. Remove it.")
        messages: list[Message] = [("system", self.content.system.strip())] if self.content.system else []
        for example in self.content.examples:
            messages += [("user", example.user.strip()), ("assistant", example.assistant.strip())]
        question = _PLACEHOLDER.sub(lambda match: as_data(values[match[1]]), self.content.user)
        return (*messages, ("user", question.strip()))


def as_data(text: str) -> str:
    """A space after the opening bracket leaves a control token readable, and no longer one."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text.translate(_LINE_ENDS_THAT_JSON_KEEPS))


def placeholders(names: frozenset[str]) -> str:
    return ", ".join(f"{{{{{name}}}}}" for name in sorted(names))


class _UniqueKeyLoader(yaml.SafeLoader):
    """YAML would keep the last of two equal keys, and an edit to the first would silently do nothing."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[object, object]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) != len(node.value):
            raise yaml.MarkedYAMLError(problem="a key occurs twice", problem_mark=node.start_mark)
        return dict(mapping.items())


def read_prompt(path: Path) -> Prompt:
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
