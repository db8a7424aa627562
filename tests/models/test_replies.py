"""The pieces that every caller finds in a model's reply."""

import pytest

from whyso.models import replies


@pytest.mark.parametrize(
    "text", ["<think>a</think>p(A)", "a</think>\np(A)", "```prolog\n p(A)\n\n```", "p(A)\n<think>q(A)"]
)
def test_reasoning_and_fences_are_dropped(text):
    assert replies.reply_lines(text) == ["p(A)"]


def test_an_unfinished_line_is_dropped():
    assert replies.reply_lines("p(A)\nq(A)", cut_off=True) == ["p(A)"]


def test_labels_and_numbers():
    assert replies.split_label("1. **Logic:** p(A)", "claim|logic") == ("logic", "p(A)")
    assert replies.split_label("logic(A)", "logic") is None
    assert replies.split_number("**Sentence 2:** p(A)") == (2, "p(A)")
    assert replies.split_number("2.5 is small") is None


def test_none():
    assert all(map(replies.says_none, ["_none_", "None.", "n/a (a greeting)"]))
    assert not any(map(replies.says_none, ["none(A)", "None of them is paid"]))


def test_json():
    assert replies.json_object('<think>{}</think>Here: ```json\n{"a": 1}\n```') == {"a": 1}
    assert replies.json_object("{a}") is None


@pytest.mark.parametrize(
    ("text", "choice"),
    [("**Yes**, it is.", "yes"), ("<think>yes</think>Answer: no", "no"), ("No way to tell", None), ("yes/no", None)],
)
def test_an_opening_choice(text, choice):
    assert replies.opening_choice(text, ["yes", "no"]) == choice
