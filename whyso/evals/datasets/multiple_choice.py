"""CosmosQA, QuAIL and Recipe-MPR as published, turned into true-or-false cases (PACS, section 5)."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from whyso.evals.cases import Case, Split, balanced, digest, in_split

# These speak of the other options, so they are neither true nor false by themselves.
_NON_ANSWERS = ("none of the above", "not enough information")


@dataclass(frozen=True, slots=True)
class ChoiceQuestion:
    id: str
    passage: str
    question: str
    right: str
    wrong: list[str]


def read_cosmosqa(text: str) -> Iterator[ChoiceQuestion]:
    for row in csv.DictReader(io.StringIO(text)):
        options = [row[f"answer{index}"] for index in range(4)]
        right = options.pop(int(row["label"]))
        yield ChoiceQuestion(digest(row["id"])[:10], row["context"], row["question"], right, options)


def read_quail(text: str) -> Iterator[ChoiceQuestion]:
    for story in ElementTree.fromstring(text).iter("text"):
        passage = story.findtext("text_body", "").strip()
        for question in story.iter("q"):
            options = [((a.text or "").strip(), a.get("correct") == "True") for a in question.iter("a")]
            (right,) = (option for option, is_right in options if is_right)
            wrong = [option for option, is_right in options if not is_right]
            name = f"{story.attrib['id']}-{question.attrib['id']}"
            yield ChoiceQuestion(name, passage, (question.text or "").strip(), right, wrong)


def read_recipe_mpr(text: str) -> Iterator[ChoiceQuestion]:
    for row in json.loads(text):
        options = dict(row["options"])
        right = options.pop(row["answer"])
        request = f'Someone asks for a recipe: "{row["query"].strip()}"'
        question = "Which recipe suits this request?"
        yield ChoiceQuestion(digest(row["query"])[:10], request, question, right, list(options.values()))


def true_or_false(questions: Iterable[ChoiceQuestion], dataset: str, split: Split, seed: int) -> list[Case]:
    """Turn each multiple-choice question into one case. A seeded coin picks its right option or a wrong one."""
    cases = {}
    for question in questions:
        group = digest(question.passage)
        wrong = [option for option in question.wrong if _is_answer(option) and option != question.right]
        if not (wrong and _is_answer(question.right) and in_split(group, split)):
            continue
        choice, is_true = divmod(int(digest(seed, "option", question.id), 16), 2)
        option = question.right if is_true else wrong[choice % len(wrong)]
        cases[question.id] = Case(
            id=f"{dataset}-{question.id}",
            query=f'The answer to "{question.question}" is: {option}',
            expected="true" if is_true else "false",
            context=question.passage,
            dataset=dataset,
            group=group,
        )
    return balanced(cases.values(), seed)


def _is_answer(option: str) -> bool:
    """Whether an option can be true or false by itself, unlike "none of the above"."""
    return bool(option.strip()) and not option.strip().lower().startswith(_NON_ANSWERS)
