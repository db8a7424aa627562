"""`whyso audit`: re-checks saved answers, and prints what each rests on."""

import argparse
import json
from typing import Any

from whyso.cli import batch, options
from whyso.cli.output import plain
from whyso.errors import WhysoError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("answer", help="what `whyso ask --json` or `--batch` printed (- for stdin)")
    options.add_kb(parser)
    options.add_context(parser)
    options.add_timeout(parser)


def _saved_answers(name: str) -> list[Any]:
    answers: list[Any] = []
    text, position = batch.read_input(name).strip(), 0
    try:
        while position < len(text) or not answers:
            answer, position = json.JSONDecoder().raw_decode(text, position)
            answers.append(answer)
            while text[position : position + 1].isspace():
                position += 1
    except (ValueError, RecursionError) as error:
        raise WhysoError(f"{name} is not JSON ({error}). Save an answer with: whyso ask ... --json") from None
    # A batch's bad lines claim nothing.
    return [
        each for each in answers if len(answers) == 1 or not (isinstance(each, dict) and each.keys() == {"id", "error"})
    ]


def run(arguments: argparse.Namespace) -> int:
    answers = _saved_answers(arguments.answer)
    reasoner = options.open_reasoner(arguments).for_context(arguments.context)
    status = 0
    for answer in answers:
        result = reasoner.audit_report(answer)
        claim = f"{answer['verdict']}: {answer.get('query')}"
        if result.problems:
            status, lines = 1, [f"REJECTED {claim}", *result.problems]
        else:
            lines = [f"OK {claim}"] if answer["proof"] else [f"UNCHANGED {claim}", "it has no proof to check"]
            lines += result.grounds + result.changes
            lines += [f"not checked: {', '.join(result.unchecked)}"] * bool(result.unchecked)
        # Text from the answer stays on its line, so that it cannot pass for the audit's own.
        print(plain("\n  ".join(" ".join(line.splitlines()) for line in lines)))
    return status
