"""`whyso review`: approve a draft statement by statement, with examples of what each decides."""

import argparse
import sys
from contextlib import suppress

from whyso.cli import batch, options
from whyso.cli.output import plain
from whyso.errors import WhysoError
from whyso.review import ChangedMeanwhile, ReviewOfFile
from whyso.review.session import DEFAULT_SECONDS
from whyso.review.wording import item_lines
from whyso.storage import Json

_CHOICES = "[a]pprove, [e]dit, [r]eject, [s]kip, [q]uit, or the number of a wrong case: "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("draft", metavar="DRAFT", help="a file with [draft] statements, as `whyso import` writes")
    options.add_kb(parser)
    parser.add_argument("--cases", metavar="FILE", help="where judged cases are kept (default: DRAFT's name, .cases)")
    summary = "a second model, which answers the cases from --document alone: provider:model or local:REPO_OR_FOLDER"
    parser.add_argument("--model", metavar="NAME", help=summary)
    parser.add_argument("--document", metavar="FILE", help="the text that the draft was made from")
    options.add_prompts(parser)
    options.add_clock(parser)
    summary = f"seconds for finding one statement's cases (default: {DEFAULT_SECONDS:.0f})"
    parser.add_argument("--timeout", type=float, default=DEFAULT_SECONDS, metavar="S", help=summary)
    parser.add_argument("--json", action="store_true", help="print the review as JSON, and decide nothing")


def run(arguments: argparse.Namespace) -> int:
    names = ("cases", "model", "today", "now", "timezone", "timeout", "prompt_folder")
    review = ReviewOfFile(
        arguments.draft,
        arguments.kb,
        document=arguments.document and batch.read_input(arguments.document),
        prompts=dict(arguments.prompt),
        **{name: getattr(arguments, name) for name in names},
    )
    if arguments.json:
        batch.print_json({"statements": review.items(), "untranslated": review.untranslated}, indent=2)
        return 0
    for sentence in review.untranslated:
        print(plain(f"Not in the draft: {sentence}"))
    if sys.stdin.isatty() and sys.stdout.isatty():
        _converse(review, has_model=bool(arguments.model))
    else:
        for item in review.items():
            print(plain("\n".join(["", *item_lines(item)])))
    print(plain(f"\nStatements in {review.path} that are still drafts: {len(review.pending)}."))
    if review.tests:
        print(plain(f"{len(review.tests)} judged cases are in {review.cases}. `whyso eval --method strict` runs them."))
    return 0


def _converse(review: ReviewOfFile, *, has_model: bool) -> None:
    """Ask about each statement. Its cases are worked out when its turn comes, since an edit can change them."""
    # The model must see every statement before the disputed ones can come first.
    order = [item["id"] for item in review.items()] if has_model else review.pending
    for number, current in enumerate(order, 1):
        while current:
            item = review.items([current])[0]
            print(plain("\n".join([f"\n== {number} of {len(order)} ==", *item_lines(item), ""])))
            try:
                current = _decide(review, item)
            except EOFError:
                return


def _decide(review: ReviewOfFile, item: Json) -> str | None:
    """Carry out the person's choice. Returns the id of an edited statement, and raises `EOFError` if they quit."""
    numbers = {str(at): case for at, case in enumerate(item["cases"], 1)}
    while (choice := input(_CHOICES).strip().lower()) not in ("s", "skip"):
        try:
            if choice in ("q", "quit"):
                raise EOFError
            if choice in ("a", "approve", "r", "reject"):
                (review.approve if choice[0] == "a" else review.reject)(item)
                break
            if choice in ("e", "edit") and (logic := _edited(item["logic"])):
                return review.edit(item, logic)
            if choice in numbers:
                review.mark_wrong(numbers[choice])
                print(f"Case {choice} is marked as wrong. Edit or reject the statement that is at fault.")
        except ChangedMeanwhile:
            raise
        except WhysoError as error:
            print(plain(f"Nothing was changed: {error}"))
    return None


def _edited(logic: str) -> str:
    """Read a line, which starts as `logic` where the platform can edit lines."""
    with suppress(ImportError):
        import readline

        readline.set_startup_hook(lambda: readline.insert_text(logic))
        try:
            return input("statement: ").strip()
        finally:
            readline.set_startup_hook()
    return input("statement: ").strip()
