"""`whyso import policy.md`: draft a KB from a document in English."""

import argparse
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from whyso.cli.options import add_kb, add_model, open_reasoner
from whyso.cli.output import check_output, plain, write_output
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.decoding import decode
from whyso.kb.drafts import MARKER
from whyso.kb.files import read_bytes, repairs_file
from whyso.models.sampling import DEFAULT_MODEL

_NOT_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages")
_NOT_TEXT_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
SUFFIXES = (".md", ".markdown", ".txt", *_NOT_TEXT)
_NEEDS_A_MODEL = (
    "The embedded model is too small to draft a policy. Name a large model, "
    f"with --model PROVIDER:MODEL. To go on with the embedded one regardless, add --model {DEFAULT_MODEL}"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("documents")
    add_kb(group)
    add_model(group)
    group.add_argument(
        "--term",
        action="append",
        default=[],
        metavar="NAME[/ARITY]",
        help="a predicate that the draft should use, such as 'reports to/2' (may be repeated)",
    )
    group.add_argument(
        "--tools", type=Path, metavar="FILE", help="JSON definitions of the tools that the policy governs"
    )
    group.add_argument(
        "--context-field",
        action="append",
        default=[],
        metavar="NAME[: MEANING]",
        help="a field of `context` that rules on tool calls may read (may be repeated)",
    )
    group.add_argument("--repairs", type=int, default=3, metavar="N", help="rounds of repair (default: 3)")
    group.add_argument("--fresh", action="store_true", help="ask the model again, ignoring its saved replies")
    group.add_argument(
        "--sentence-tokens", type=int, default=96, metavar="N", help="room in a reply for each sentence (default: 96)"
    )
    summary = "the longest reply; a document that needs more is drafted in parts (default: by the model's limits)"
    group.add_argument("--part-tokens", type=int, default=0, metavar="N", help=summary)
    group.add_argument("--prompt-folder", type=Path, metavar="FOLDER", help="your own prompt files")


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.source, arguments.output
    text = _read(source)
    kb = open_reasoner(arguments).kb
    if output:
        _check_place(output, [Path(path) for path in arguments.kb])

    from whyso.graphs.documents import DocumentSettings, SavedReplies, draft_kb

    if earlier := _earlier_draft(arguments):
        others = (each for each in kb.documents if Path(each.source).resolve() != output.resolve())
        kb = KnowledgeBase(others, kb)
    if arguments.model is None:
        raise WhysoError(_NEEDS_A_MODEL)
    settings = DocumentSettings(
        repairs=arguments.repairs,
        sentence_tokens=arguments.sentence_tokens,
        part_tokens=arguments.part_tokens,
        prompt_folder=arguments.prompt_folder,
    )
    _say(f"Translating {source}. If this is interrupted, the same command goes on from where it stopped.")
    draft = draft_kb(
        text,
        name=source.name,
        kb=kb,
        terms=arguments.term,
        tools=arguments.tools or (),
        context_fields=arguments.context_field,
        earlier=earlier,
        model=arguments.model,
        settings=settings,
        saved_replies=SavedReplies(fresh=arguments.fresh),
        progress=_show_progress,
    )
    if _earlier_draft(arguments) != earlier:
        raise WhysoError(f"{output} changed while the model worked, so it was left alone. Run the command again.")
    write_output(output, draft["text"])
    lacking = [each for each in draft["untranslated"] if each["states_a_rule"]]
    for each in lacking:
        _say(f"not translated: {source}:{each['line']}: {each['reason']}")
    counts = Counter(each["status"] for each in draft["statements"])
    _say(
        f"The draft has {counts.total()} statement(s), {counts['approved']} of them approved, and leaves out "
        f"{len(lacking)} of {draft['sentences']} sentence(s). Answers that use a statement are not verified "
        f"until you approve it, with `whyso review` or by deleting its {MARKER} marker."
    )
    return 0


def _earlier_draft(arguments: argparse.Namespace) -> str:
    """Return the draft that the output file holds, or "". Any other file there is replaced only with `--force`."""
    # Imported here, since the drafting package loads LangGraph.
    from whyso.drafting.draft_file import is_draft

    output, text = arguments.output, ""
    if output and output.is_file():
        with suppress(WhysoError):
            text = decode(read_bytes(output), str(output))
    check_output(output, [arguments.source], force=arguments.force or is_draft(text))
    return text if is_draft(text) else ""


def _read(source: Path) -> str:
    raw = read_bytes(source)
    if source.suffix.lower() in _NOT_TEXT or raw.startswith(_NOT_TEXT_STARTS):
        raise WhysoError(
            f"{source} is a PDF or word-processor file. Save it as plain text or Markdown "
            "(with Save As, pdftotext or pandoc), and import that."
        )
    return decode(raw, str(source))


def _check_place(output: Path, kb_paths: list[Path]) -> None:
    """Refuse an output path that cannot hold the draft, before the model has done any work."""
    if output.is_dir() or not output.parent.is_dir():
        raise WhysoError(f"Cannot write {output}. Name a file in a folder that exists.")
    for path in kb_paths:
        if output.resolve() in (path.resolve(), repairs_file(path).resolve()):
            raise WhysoError(f"{output} is a file of the KB {path}. Give the draft a file of its own.")
        if output.resolve().is_relative_to(path.resolve()) and output.suffix.lower() not in (".kb", ".draft"):
            raise WhysoError(f"The KB {path} would not read {output} as a draft. Name it {output.stem}.kb.")


def _show_progress(progress: dict[str, int]) -> None:
    saved = f"; {progress['saved_replies']} replies came from an earlier run" if progress["saved_replies"] else ""
    _say(
        "{read} of {sentences} sentences read, {translated} translated, {to_repair} fault(s) to repair".format(
            **progress
        )
        + saved
    )


def _say(text: str) -> None:
    print(plain(text), file=sys.stderr)
