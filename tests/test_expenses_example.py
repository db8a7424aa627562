"""The expenses example gives the verdicts that its policy implies, from its tables or from their import."""

import json
import shutil
from datetime import date
from pathlib import Path

import pytest

from whyso import Reasoner
from whyso.cli import main
from whyso.kb.base import KnowledgeBase

EXAMPLE = Path(__file__).parents[1] / "examples" / "expenses"
QUESTIONS = [json.loads(line) for line in (EXAMPLE / "questions.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="module", params=["tables", "imported"])
def reasoner(request, tmp_path_factory):
    folder = EXAMPLE / "kb"
    if request.param == "imported":
        folder = tmp_path_factory.mktemp("imported")
        shutil.copy(EXAMPLE / "kb" / "policy.kb", folder)
        for table in (EXAMPLE / "kb").glob("*.csv"):
            assert main(["import", str(table), "-o", str(folder / f"{table.stem}.kb")]) == 0
    return Reasoner(KnowledgeBase.load(folder), mode="strict", today=date(2027, 1, 31))


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question["id"])
def test_verdict(reasoner, question):
    answer = reasoner.ask(question["query"], given=question.get("premises", []))
    assert answer.verdict == question["expected"]
