"""What release 0.1.0 wrote with a model's help still opens whole. `write.py` made the files.

`tests/answers/test_audit.py` has that release's answers about tables, its imports and a strict eval run.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.doubles import ScriptedSampler
from whyso import Reasoner
from whyso.answers.display import render
from whyso.evals import evaluate, figures, grid, load_cases, render_report
from whyso.evals.folder import open_run
from whyso.prompts.loader import find_prompt, list_prompts, load_prompt

FILES = Path(__file__).parent / "files"
ANSWERS = list(map(json.loads, (FILES / "answers.jsonl").read_text("utf-8").splitlines()))
PROMPTS = sorted(each.parent.name for each in FILES.glob("prompts/*/mine.yaml"))


@pytest.fixture
def reviewed(tmp_path):
    """The KB after its upgrade step, which is to delete a reviewed draft's header."""
    draft = shutil.copytree(FILES / "kb", tmp_path / "kb") / "drafted.kb"
    draft.write_text(draft.read_text("utf-8").partition("\n")[2], "utf-8")
    return Reasoner(draft.parent, mode="strict")


def test_a_draft_is_an_assumption_until_its_header_is_deleted(reviewed):
    assert Reasoner(FILES / "kb", mode="strict").ask("heavy(Hoot)").verdict == "likely"
    assert reviewed.ask("heavy(Hoot)").verdict == "proved"


def test_repairs_still_count(reviewed):
    assert len(reviewed.repairs.decisions()) == 2
    assert reviewed.ask("purrs(Tom)").verdict == "proved"


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["query"])
def test_a_saved_answer_passes_its_audit_and_can_be_shown(reviewed, answer):
    assert reviewed.audit(answer) == []
    assert render(answer, full=True).startswith(answer["verdict"].upper())


def test_a_copy_of_every_prompt_opens():
    folder = FILES / "prompts"
    assert sorted(each.name for each in list_prompts(folder) if each.version == "mine") == PROMPTS
    assert len(PROMPTS) == 30
    assert [find_prompt(name, folder=folder).version for name in PROMPTS] == ["mine"] * len(PROMPTS)
    assert load_prompt("agent", folder=folder).version == "mine"


def test_an_eval_run_keeps_every_result_with_its_reasoning(tmp_path):
    with open_run(shutil.copytree(FILES / "run", tmp_path / "run")) as folder:
        texts = [folder.text(key) for key in folder.results]
    assert ["A canine barks." in each for each in texts] == [True, True, False, False]
    assert all("I think that canine(x)" in each for each in texts[2:])


def test_an_eval_run_of_an_unchanged_method_is_reported_and_asks_no_model(tmp_path):
    run, variants = shutil.copytree(FILES / "run", tmp_path / "run"), grid(["cot"], models=[ScriptedSampler()])
    evaluation = evaluate(load_cases(FILES / "cases.jsonl"), variants, run=run)
    assert [row.accuracy for row in figures(evaluation)] == [0.5]
    assert "A canine barks." in render_report(evaluation)
