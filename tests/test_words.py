"""Stems and sentences."""

import subprocess
import sys

import pytest

from whyso.words import sentence_spans, split_sentences, stem


@pytest.mark.parametrize("forms", ["drive drives driving", "berry berries", "ship shipped", "rate rates rated"])
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize(("one", "other"), [("rate", "rat"), ("plane", "plan"), ("care", "car"), ("wine", "win")])
def test_different_words_do_not(one, other):
    assert stem(one) != stem(other)


def test_sentences():
    text = 'Mr. Ng left . "Why?" she asked... No\nidea! 好。对。See fig. 2\n\nBye'
    assert split_sentences(text) == [
        "Mr. Ng left .",
        '"Why?"',
        "she asked...",
        "No idea!",
        "好。",
        "对。",
        "See fig. 2",
        "Bye",
    ]


def test_edited_text_starts_a_sentence_with_a_capital():
    assert sentence_spans("Fees etc. are due. Pay now.") == [(0, 19), (19, 27)]


def test_a_strict_question_loads_no_stemmer():
    code = "import sys, whyso; whyso.Reasoner(mode='strict').ask('p(Ann)', given=['p(Ann)']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "whyso.reasoner" in loaded and "whyso.words" not in loaded
