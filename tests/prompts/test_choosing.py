"""A prompt that is chosen on a reasoner holds for all that is built on it."""

import pytest

from tests.doubles import always
from tests.tools.guard.support import shortlister
from whyso import KnowledgeBase, Reasoner
from whyso.pacs.settings import PacsSettings
from whyso.prompts.loader import load_prompt
from whyso.tools.agent import create_whyso_agent
from whyso.tools.guard import AnswerGuard

MARK = "Zebras yodel."


def folder_with(name, root):
    (root / name).mkdir()
    text = load_prompt(name).path.read_text("utf-8")
    (root / name / "mine.yaml").write_text(text.replace("\nsystem: |\n", f"\nsystem: |\n  {MARK}\n"), "utf-8")
    return root


def vote(reasoner):
    return reasoner.ask("Is the bell loud?", context="A bell rings.", mode="abduce")


def chat(reasoner):
    create_whyso_agent(reasoner).invoke({"messages": [("user", "Hello")]})


def guard(reasoner):
    AnswerGuard(reasoner).check("Hello there.")


@pytest.mark.parametrize(("name", "use"), [("context", vote), ("agent", chat), ("guard_claims", guard)])
def test_the_reasoners_folder_is_used(name, use, tmp_path):
    model, folder = always("none"), folder_with(name, tmp_path)
    use(Reasoner(KnowledgeBase(), model=model, entailment=shortlister(), prompt_folder=folder))
    assert MARK in model.requests[0].messages[0][1]


@pytest.mark.parametrize(("own", "expected"), [({}, "v1"), ({"thought": "v2"}, "v2")])
def test_the_vote_takes_the_reasoners_versions_unless_it_has_its_own(own, expected):
    pacs = PacsSettings(prompts=own, links_first=False)
    reasoner = Reasoner(model=always("Answer: true"), entailment=shortlister(), prompts={"thought": "v1"}, pacs=pacs)
    used = reasoner.ask("loud(Bell)", mode="abduce").to_json()["prompts"]
    assert used["thought"]["version"] == expected
