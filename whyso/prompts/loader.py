"""Finds a prompt by name and version, among the built-in files and in a user's folder."""

import logging
from functools import cache
from pathlib import Path

from whyso.prompts.prompt import Prompt, PromptError, placeholders, read_prompt

BUILT_IN = Path(__file__).parent
_LAYOUT = "A prompt folder holds NAME/VERSION.yaml, as `whyso prompts copy` writes it."
# The placeholders of released prompts whose reply now has another form, or whose job is gone. A user's file of that
# kind still opens. A model that read it would write what nothing reads, so the built-in prompt is used in its place.
_OUTDATED = {
    "document": {"terms", "section", "sentences"},
    "document_classical": {"terms", "section", "sentences"},
    "document_repair": {"faults"},
    "guard_claims": {"earlier", "question", "sentences"},
    "guard_match": {"options", "statement"},
    "link": {"assumed", "pairs"},
    "question": {"predicates", "names", "text", "faults"},
}
_log = logging.getLogger("whyso")


def list_prompts(folder: str | Path | None = None) -> list[Prompt]:
    """Return every prompt by name and version. A file in `folder` hides a built-in one with the same two."""
    found = {(prompt.name, prompt.version): prompt for prompt in (*_built_in(), *_own(folder))}
    return [found[key] for key in sorted(found)]


def load_prompt(name: str, version: str | None = None, folder: str | Path | None = None) -> Prompt:
    """Return the prompt of this name and version, looking in the user's `folder` first.

    With no version, the folder's own file for this name wins over the built-in default. Raises `PromptError` if the
    name or version is unknown, or a file in the folder is invalid.
    """
    prompt = find_prompt(name, version, folder)
    return find_prompt(name) if _is_outdated(prompt) else prompt


def find_prompt(name: str, version: str | None = None, folder: str | Path | None = None) -> Prompt:
    """Return a prompt as `load_prompt` does, but even if it is outdated, so that a person can still read it."""
    own = [prompt for prompt in _own(folder) if prompt.name == name]
    if not own:
        _require_known(name, "")
    built_in = [prompt for prompt in _built_in() if prompt.name == name]
    if version is None:
        return _default(own or built_in)
    for prompt in own + built_in:
        if prompt.version == version:
            return prompt
    versions = ", ".join(sorted({prompt.version for prompt in own + built_in}))
    raise PromptError(f"The prompt {name} has no version {version!r}. Choose from: {versions}.")


def _default(versions: list[Prompt]) -> Prompt:
    """Return the only version, or else the one marked `default: true`."""
    marked = versions if len(versions) == 1 else [prompt for prompt in versions if prompt.content.default]
    if len(marked) != 1:
        raise PromptError(
            f"{versions[0].path.parent} has the versions {', '.join(prompt.version for prompt in versions)}. "
            "Name one, or put `default: true` in exactly one."
        )
    return marked[0]


@cache
def _built_in() -> tuple[Prompt, ...]:
    return tuple(map(read_prompt, sorted(BUILT_IN.glob("*/*.yaml"))))


def _require_known(name: str, place: str) -> None:
    """Raise `PromptError`, starting with `place`, unless a built-in prompt has this name."""
    names = sorted({prompt.name for prompt in _built_in()})
    if name not in names:
        raise PromptError(f"{place}There is no prompt named {name!r}. The names are: {', '.join(names)}.")


def _own(folder: str | Path | None) -> list[Prompt]:
    """Read and validate every prompt file in the user's folder."""
    if folder is None:
        return []
    root = Path(folder).expanduser()
    # A misplaced file would be passed over, and its owner would measure the built-in prompt instead.
    for misplaced in (*root.glob("[!.]*.yaml"), *root.glob("[!.]*.yml"), *root.glob("[!.]*/[!.]*.yml")):
        raise PromptError(f"{misplaced} would not be used. {_LAYOUT}")
    prompts = [read_prompt(path) for path in sorted(root.glob("[!.]*/[!.]*.yaml"))]
    if not prompts:
        raise PromptError(f"There are no prompt files in {root}. {_LAYOUT}")
    for prompt in prompts:
        if _is_outdated(prompt):
            _warn_of(prompt.path)
        else:
            _require_known(prompt.name, f"{prompt.path}: ")
            _check_variables(prompt)
    return prompts


def _is_outdated(prompt: Prompt) -> bool:
    return set(prompt.variables) == _OUTDATED.get(prompt.name)


@cache
def _warn_of(outdated: Path) -> None:
    _log.warning(
        "%s is not used, since it asks for a form of reply that Whyso no longer reads. "
        "Move your changes into a new copy from `whyso prompts copy`, and delete it.",
        outdated,
    )


def _check_variables(prompt: Prompt) -> None:
    """Check a user's placeholders: those in every built-in version are required, and those in any are allowed."""
    used = [other.variables for other in _built_in() if other.name == prompt.name]
    allowed, required = frozenset.union(*used), frozenset.intersection(*used)
    if unknown := prompt.variables - allowed:
        raise PromptError(f"{prompt.path}: {placeholders(unknown)} is unknown. Use {placeholders(allowed)}.")
    if missing := required - prompt.variables:
        raise PromptError(f"{prompt.path}: the model needs {placeholders(missing)}. Put it in `user`.")
