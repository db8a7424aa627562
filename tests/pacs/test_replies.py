"""Replies in the shapes that hosted models give them."""

import pytest

from tests.pacs.support import scripted
from whyso.graphs.pacs import PacsSettings, abduce
from whyso.models.replies import plain_logic

ONE_STEP = PacsSettings(samples=1, depth=1)
THOUGHT, RULE = "Penguins cannot fly.", "penguin(x) -> ~flies(x)"


def ask(*texts, query="flies(Pingu)"):
    return abduce(query, premises=["penguin(Pingu)"], model=scripted(*texts), settings=ONE_STEP)


@pytest.mark.parametrize(
    "shape",
    [
        "**Thought:** THOUGHT\n**Logic:** `RULE`.",
        "**Thought**: THOUGHT\n\n**Logic: RULE**",
        "__Thought:__ THOUGHT\n• Logic: RULE",
        "Thought:\nTHOUGHT\n\nLogic:\n```prolog\nRULE\n```\nI hope that helps.",
        "### Thought\nTHOUGHT\n### Logic\nRULE",
        "1. Thought: THOUGHT\r\n2. Logic: RULE\r\n",
        "Thought 1: THOUGHT\nLogic 1: RULE",
        "Thought: THOUGHT\nLogic: penguin(x) ->\n  ~flies(x)",
        "Thought: THOUGHT\nLogic: penguin(x)\n  -> ~flies(x)",
        "Thought: THOUGHT\nLogic: penguin(x) ⇒ !flies(x)",
        "Thought: THOUGHT\nLogic: ∀x: penguin(x) → NOT flies(x)",
        "Thought: THOUGHT\nLogic: \\( \\forall x (\\text{penguin}(x) \\to \\lnot \\text{flies}(x)) \\)",
        "Hmm.\nAnswer: true? No.\n</think>\n\nThought: THOUGHT\nLogic: RULE",
        "<thinking>\nAnswer: true\n</thinking>\nThought: THOUGHT\nLogic: RULE",
    ],
)
def test_a_thought_is_read_with_no_second_call(shape):
    (path,) = ask(shape.replace("THOUGHT", THOUGHT).replace("RULE", RULE))["paths"]["false"]
    assert [(each["english"], each["logic"]) for each in path["thoughts"]] == [(THOUGHT, RULE)]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("**Final answer:** False", "unlikely"),
        ("The answer is false.", "unlikely"),
        ("Answer:\ntrue", "likely"),
        ("Answer: Yes.", "likely"),
        ("Answer: no", "unlikely"),
        ("Answer: No way to tell", "unknown"),
        ("Answer: true or false, I cannot tell", "unknown"),
        ("It is not true.", "unknown"),
    ],
)
def test_an_answer_votes_only_if_it_takes_a_side(text, verdict):
    assert ask(text)["verdict"] == verdict


@pytest.mark.parametrize(("text", "logic"), [("```\nflies(Pingu)\n```", "flies(Pingu)"), ("Sorry", "the_claim_holds")])
def test_a_translation_needs_no_label(text, logic):
    assert ask(text, "Answer: false", query="Can Pingu fly?")["translation"]["query"]["logic"] == logic


@pytest.mark.parametrize("line", ["1) ", "Sentence 1: ", "1. Pingu is a penguin.\nLogic: "])
def test_a_sentences_logic_is_not_taken_for_the_claims(line):
    model = scripted(f"{line}penguin(Pingu)\nClaim: flies(Pingu)", "Answer: false")
    settings = PacsSettings(samples=1, context_statements=1)
    translation = abduce("Can Pingu fly?", context="Pingu is a penguin.", model=model, settings=settings)["translation"]
    assert translation["query"]["logic"] == "flies(Pingu)"
    assert [each["logic"] for each in translation["statements"]] == ["penguin(Pingu)"]


def test_quoted_names_and_comparisons_are_not_rewritten():
    logic = 'said(x, "$5! **now**") & x != Bo -> loud(x)'
    assert plain_logic(logic) == logic
