"""A KB's rules and repairs change a ranking, as in figure 1 of the LLM-TH paper."""

import pytest

from tests.doubles import ScriptedSampler
from tests.ranking.support import NEITHER, NO, YES, word_reader
from whyso import KnowledgeBase
from whyso.prover.entailment import Judgement
from whyso.ranking import Ranker

MISTAKES = {
    ("souvlaki", "mediterranean"): Judgement(0.01, 0.2),
    ("cuttlefish", "fish"): YES,
    ("salmon", "fish"): YES,
    ("greek", "mediterranean"): YES,
}


def evidence(kb, option, aspect):
    ranker = Ranker(
        KnowledgeBase.from_text(kb.replace("; ", "\n")), model=ScriptedSampler(), entailment=word_reader(MISTAKES)
    )
    return ranker.rank("x", [option], [aspect]).ranking[0].evidence[0]


def test_the_two_repairs_turn_the_ranking_round_and_undo_turns_it_back(tmp_path):
    (tmp_path / "food.kb").write_text("")
    ranker = Ranker(tmp_path, model=ScriptedSampler(), entailment=word_reader(MISTAKES))
    repairs = ranker.reasoner.repairs

    def ranked():
        options = ["Salmon souvlaki", "Greek cuttlefish"]
        return ranker.rank("Mediterranean fish", options, ["is Mediterranean", "contains fish"]).ranking

    assert ranked()[0].index == 1
    repairs.accept("souvlaki(x) -> mediterranean(x)")
    repairs.reject("cuttlefish(x) -> fish(x)")
    best, second = ranked()
    assert (best.index, best.evidence[0].source) == (0, "kb")
    assert best.evidence[0].statements[0]["statement"] == "souvlaki(x) -> mediterranean(x)"
    assert second.evidence[1].statements[0]["statement"].startswith("forbid bridge cuttlefish")
    assert second.evidence[0].premise == "Greek cuttlefish"
    repairs.undo()
    repairs.undo()
    assert ranked()[0].index == 1


@pytest.mark.parametrize(
    ("kb", "option", "aspect", "holds"),
    [
        ("souvlaki(x) -> hellenic(x); hellenic(x) -> mediterranean(x)", "souvlaki", "Mediterranean", True),
        ("souvlaki(x) -> mediterranean(x)", "souvlaki", "is a dish that is Mediterranean", True),
        ("souvlaki(x) -> greek(x)", "pork and souvlaki", "is Mediterranean", None),
        ("souvlaki(x) -> mediterranean(x)", "souvlaki", "is not Mediterranean", False),
        ('"contains ghee"(x) -> ~vegan(x)', "dal with ghee", "is vegan", False),
        ("dal(x) -> vegan(x) unless ghee(x)", "plain dal", "is vegan", True),
        ("Oslo: port; port(x) -> coastal(x)", "Oslo", "is coastal", True),
        ("closed coastal/1; coastal(Oslo); Bern: city", "Bern", "is coastal", False),
        ("forbid bridge cuttlefish(x) -> fish(x)", "grilled cuttlefish", "contains fish", False),
        ("forbid bridge cuttlefish(x) -> fish(x)", "cuttlefish and salmon", "contains fish", True),
        ("sepia(x) -> cuttlefish(x); forbid bridge cuttlefish(x) -> fish(x)", "sepia", "contains fish", False),
    ],
)
def test_what_the_kb_shows(kb, option, aspect, holds):
    found = evidence(kb, option, aspect)
    assert found.statements
    if holds is None:
        assert found.premise == "pork and souvlaki. It is greek."
    else:
        assert found.score > 0.75 if holds else found.score < 0.25


@pytest.mark.parametrize(
    ("kb", "option", "judgement"),
    [
        ("tofu(x) -> vegan(x)", "stew without tofu", NEITHER),
        ("tofu(x) -> vegan(x)", "tofurkey", NEITHER),
        ("dal(x) -> vegan(x) unless ghee(x)", "dal with ghee", NEITHER),
        ("closed vegan/1; tofu(x) -> vegan(x); stew(x) -> hot(x)", "stew", NEITHER),
        ("forbid bridge stew(x) -> fish(x)", "stew not vegan", NO),
    ],
)
def test_what_the_kb_leaves_to_the_model(kb, option, judgement):
    found = evidence(kb, option, "is vegan")
    assert (found.source, found.entails, found.contradicts) == ("entailment", *judgement)


def test_a_rejected_bridge_no_longer_counts_against_a_negated_aspect():
    assert evidence("", "grilled cuttlefish", "does not contain fish").score < 0.25
    rejected = "forbid bridge cuttlefish(x) -> fish(x)"
    assert evidence(rejected, "grilled cuttlefish", "does not contain fish").score >= 0.5
    assert evidence(rejected, "cuttlefish and salmon", "does not contain fish").score < 0.25


def test_the_chat_model_cannot_overrule_the_kb():
    kb = KnowledgeBase.from_text("souvlaki(x) -> mediterranean(x)")
    ranking = Ranker(kb, model=ScriptedSampler(), entailment=word_reader(MISTAKES)).rank(
        "x", ["souvlaki", "greek"], ["Mediterranean"]
    )
    assert [entry.votes for entry in ranking.ranking] == [None, None]
    assert not ranking.verified
