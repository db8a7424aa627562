from tests.bridging.support import Scripted
from tests.test_docs import ROOT
from tests.tools.support import call, toolkit
from whyso.errors import MissingExtraError
from whyso.tools import WhysoToolkit

MANY = "\n".join(f'"meets criterion {at}"(Ann)' for at in range(40)) + '\n"speaks"(Ann, Welsh)'


def search(kit, words):
    return call(kit, "search_vocabulary", words=words)


def test_it_lists_the_closest_first_and_all_of_it_can_be_asked_as_it_stands():
    kit = WhysoToolkit(ROOT / "examples/expenses/kb", mode="strict")
    found = search(kit, "who manages dana")
    assert "Closest names: Dana (staff)\n- Manager(?staff, ?staff2), such as " in found.content
    assert found.artifact["more_predicates"] and "other words" in found.content
    for each in found.artifact["predicates"]:
        assert call(kit, "find_answers", query=each["pattern"]).artifact["unknown_terms"] == []
        assert not each["example"] or call(kit, claim=each["example"]).artifact["verdict"] == "proved"


def test_a_misspelt_name_is_found():
    assert "Closest names: Dinner (claim)" in search(toolkit(), "the amount of Dinenr").content


class Synonyms(Scripted):
    def nearest(self, sentence, candidates, most, deadline):
        return [at for at, each in enumerate(candidates) if "speaks" in each]


class NotInstalled(Scripted):
    def nearest(self, sentence, candidates, most, deadline):
        raise MissingExtraError("Bridging", "local")


def test_a_model_finds_synonyms_only_if_the_mode_allows_and_it_is_there():
    def first(**options):
        return search(toolkit(MANY, **options), "languages").artifact["predicates"][0]["pattern"]

    assert first(mode="bridge", entailment=Synonyms()).startswith("speaks")
    assert first(entailment=Synonyms()) == first(mode="bridge", entailment=NotInstalled()) == first()
    assert "criterion" in first()
