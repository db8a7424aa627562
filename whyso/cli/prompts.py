"""`whyso prompts`: list, show, compare and copy out the prompt files."""

import argparse
import difflib
from collections.abc import Iterable
from pathlib import Path

from whyso.cli.output import plain
from whyso.prompts.loader import find_prompt, list_prompts, load_prompt
from whyso.prompts.prompt import Prompt, PromptError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(act=_list, folder=None)
    actions = parser.add_subparsers(metavar="ACTION")
    listing = actions.add_parser("list", help="every prompt and version; * marks the one in use")
    show = actions.add_parser("show", help="print a prompt file")
    show.add_argument("name")
    show.add_argument("version", nargs="?")
    compare = actions.add_parser("compare", help="the difference between two versions")
    compare.add_argument("name")
    compare.add_argument("old", help="a version; the built-in one, if --folder has it too")
    compare.add_argument("new", nargs="?", help="another version (default: the one in use)")
    for action, act in ((listing, _list), (show, _show), (compare, _compare)):
        action.add_argument("--folder", type=Path, help="a folder of your own prompts")
        action.set_defaults(act=act)
    copy = actions.add_parser("copy", help="copy a built-in prompt to a folder, for editing")
    copy.add_argument("name")
    copy.add_argument("version", nargs="?")
    copy.add_argument("--to", type=Path, required=True, metavar="FOLDER")
    copy.add_argument("--as", dest="new_version", default="mine", metavar="VERSION", help="default: mine")
    copy.set_defaults(act=_copy)


def run(arguments: argparse.Namespace) -> int:
    lines: Iterable[str] = arguments.act(arguments)
    for line in lines:
        print(plain(line))
    return 0


def _list(arguments: argparse.Namespace) -> Iterable[str]:
    """Yield a line for each prompt: its name, version, hash and description."""
    prompts = list_prompts(arguments.folder)
    labels = [f"{prompt.name} {prompt.version}{'*' * _in_use(prompt, arguments.folder)}" for prompt in prompts]
    for label, prompt in zip(labels, prompts, strict=True):
        yield f"{label:{max(map(len, labels))}}  {prompt.hash}  {' '.join(prompt.content.description.split())}"


def _in_use(prompt: Prompt, folder: Path | None) -> bool:
    """Whether this is the version that is loaded when none is named."""
    try:
        return load_prompt(prompt.name, None, folder).path == prompt.path
    except PromptError:
        # Several versions and no default: the list is how their owner finds out which to name.
        return False


def _show(arguments: argparse.Namespace) -> Iterable[str]:
    return _lines(find_prompt(arguments.name, arguments.version, arguments.folder))


def _compare(arguments: argparse.Namespace) -> Iterable[str]:
    """Return the lines of a unified diff between two versions of a prompt."""
    is_built_in = any((each.name, each.version) == (arguments.name, arguments.old) for each in list_prompts())
    old = find_prompt(arguments.name, arguments.old, None if is_built_in else arguments.folder)
    new = find_prompt(arguments.name, arguments.new, arguments.folder)
    labels = [f"{prompt.name} {prompt.version} ({prompt.hash})" for prompt in (old, new)]
    difference = list(difflib.unified_diff(_lines(old), _lines(new), labels[0], labels[1], lineterm=""))
    return difference or ["The two files are the same."]


def _copy(arguments: argparse.Namespace) -> Iterable[str]:
    """Copy a built-in prompt into the user's folder under a new version name. It never overwrites a file."""
    prompt, version = find_prompt(arguments.name, arguments.version), arguments.new_version
    if not version.replace("-", "").replace("_", "").isalnum():
        raise PromptError(f"{version!r} cannot name a version. Use letters, digits, - and _.")
    target = arguments.to.expanduser() / prompt.name / f"{version}.yaml"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("x", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in _lines(prompt) if line != "default: true")
    except OSError as error:
        problem = f"Cannot write {target}: {error.strerror}. Choose another --to or --as."
        raise PromptError(problem) from error
    return [f"Wrote {target}"]


def _lines(prompt: Prompt) -> list[str]:
    return prompt.source.splitlines()
