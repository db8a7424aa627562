import asyncio
import json
import threading
from itertools import permutations

import pytest

from tests.doubles import Loopback, ScriptedEntailment, ScriptedSampler, always
from tests.ranking.support import preferring, word_reader
from whyso import WhysoError
from whyso.cli import main
from whyso.deadline import OutOfTime
from whyso.models.sampling import Sample
from whyso.ranking import Ranker
from whyso.ranking.aspects import as_sentence

SOUPS = ["bean salad", "bean soup with ham", "bean soup without ham"]
ASPECTS = ["is a soup", "does not contain ham"]


def ranker(chat=None, **options):
    return Ranker(model=chat or ScriptedSampler(), entailment=word_reader(), **options)


def order(ranking):
    return [entry.option for entry in ranking.ranking]


def test_each_aspect_counts_and_has_its_evidence():
    ranking = ranker().rank("Soup, no ham", SOUPS, ASPECTS)
    assert [entry.index for entry in ranking.ranking] == [2, 0, 1]
    soup, ham = ranking.ranking[-1].evidence
    assert (soup.aspect, ham.aspect) == tuple(ASPECTS)
    assert soup.score > 0.8 and ham.score < 0.2
    assert json.loads(json.dumps(ranking.to_json()))["verified"] is False
    assert "Not verified" in str(ranking)


@pytest.mark.parametrize(
    "reply",
    [
        "It is a soup. It does not contain ham.",
        "Here you are:\n- It's a soup\n- It does not contain ham.\n",
        "<think>It is hard.</think>It is a soup. It is a soup. It does not contain ham.",
    ],
)
def test_the_chat_model_splits_the_request(reply):
    ranking = ranker(ScriptedSampler(lambda *_: reply)).rank("Soup, no ham", SOUPS)
    assert ranking.aspects == ASPECTS
    assert list(ranking.prompts) == ["aspects"]


def test_an_aspect_that_was_cut_off_is_dropped():
    chat = always(Sample("It is from St. Ives. It does not", cut_off=True))
    assert ranker(chat, second_opinion=False).rank("x", SOUPS).aspects == ["is from St. Ives"]


def test_a_reply_without_aspects_is_an_error():
    with pytest.raises(WhysoError, match="--aspect"):
        ranker(ScriptedSampler(lambda *_: "Sorry")).rank("Soup", SOUPS)


@pytest.mark.parametrize(
    ("aspect", "sentence"),
    [
        ("contains nuts", "It contains nuts."),
        ("doesn't leak", "It doesn't leak."),
        ("cheap", "It is cheap."),
        ("Is cheap", "It is cheap."),
        ("no nuts", "It has no nuts."),
        ("not spicy", "It is not spicy."),
        ("delicious food", "It is delicious food."),
        ("It is red.", "It is red."),
    ],
)
def test_an_aspect_becomes_a_sentence(aspect, sentence):
    assert as_sentence(aspect) == sentence


def test_the_chat_model_settles_a_close_call_among_the_leaders_only():
    chat = preferring("without")
    ranking = ranker(chat).rank("Soup", SOUPS, ["is a soup"])
    assert [(entry.index, entry.votes) for entry in ranking.ranking] == [(2, 1), (1, 0), (0, None)]
    assert len(chat.questions) == 2 and "salad" not in "".join(chat.questions)


@pytest.mark.parametrize("reply", ["A", "B", "Both are fine"])
def test_the_options_order_never_counts_even_in_a_tie(reply):
    results = set()
    for options in permutations([*SOUPS, "pea soup", "leek soup"], 5):
        chat, reader = ScriptedSampler(lambda *_: reply), word_reader()
        ranking = Ranker(model=chat, entailment=reader).rank("Soup", options, ["is a soup"])
        assert all(options[entry.index] == entry.option for entry in ranking.ranking)
        assert "tied" in ranking.notes[0]
        results.add(repr([[(each.option, each.score) for each in ranking.ranking], chat.questions, reader.calls]))
    assert len(results) == 1


def test_equal_options_all_keep_their_index():
    ranking = ranker().rank("Soup", ["soup", "salad", "soup"], ["is a soup"])
    assert [entry.index for entry in ranking.ranking] == [0, 2, 1]


@pytest.mark.parametrize(
    ("request_", "options", "cause"),
    [
        (" ", SOUPS, "not empty"),
        ("Soup", [], "nothing to rank"),
        ("Soup", "soup", "list of texts"),
        ("Soup", ["soup", 3], "must be a text"),
        ("Soup", ["soup"] * 1001, "limit is 1,000"),
        ("Soup", ["soup " * 500], "at most 2,000"),
        ("Soup", ["\udc80"], "Unicode"),
    ],
)
def test_bad_input_is_refused_before_any_model_runs(request_, options, cause):
    with pytest.raises(WhysoError, match=cause):
        ranker().rank(request_, options)


def test_a_timeout_is_an_error_and_no_ranking():
    with pytest.raises(WhysoError, match="time ran out"):
        ranker(timeout=0).rank("Soup", SOUPS, ASPECTS)


async def test_async_agrees_with_sync():
    assert (await ranker().arank("Soup", SOUPS, ASPECTS)).ranking == ranker().rank("Soup", SOUPS, ASPECTS).ranking


async def test_cancelling_stops_the_work():
    started, stopped = threading.Event(), threading.Event()

    def judge_slowly(*_):
        started.set()
        while slow.deadline.remaining():
            stopped.wait(0.01)
        stopped.set()
        raise OutOfTime

    slow = ScriptedEntailment(judge=judge_slowly)
    task = asyncio.create_task(Ranker(entailment=slow, timeout=60).arank("Soup", SOUPS, ASPECTS))
    await asyncio.to_thread(started.wait)
    task.cancel()
    assert await asyncio.to_thread(stopped.wait, 30)


def test_a_hosted_model_does_all_of_it():
    def reply(body, _):
        system, question = body["messages"][0]["content"], body["messages"][-1]["content"]
        if "Restate their requirements" in system:
            return "It is a soup."
        if question.startswith("Request:"):
            return "A" if "without" in question.splitlines()[1] else "B"
        return "contradicts 90" if "salad" in question else "follows 90"

    with Loopback(reply) as server:
        assert order(Ranker(model=server.chat_model()).rank("Soup, no ham", SOUPS)) == SOUPS[::-1]


@pytest.fixture
def scripted_entailment(monkeypatch):
    monkeypatch.setattr("whyso.models.entailment.load_entailment", lambda *_, **__: word_reader())


def test_the_command(scripted_entailment, capsys):
    command = ["rank", "Soup", "--option", "salad\x1b[2J", "--option", "soup", "stew", "--aspect", "is a soup"]
    assert main(command) == 0
    shown = capsys.readouterr().out
    assert shown.splitlines()[0].endswith(" soup") and "\x1b" not in shown
    assert main([*command, "--json"]) == 0
    assert [entry["index"] for entry in json.loads(capsys.readouterr().out)["ranking"]] == [1, 0, 2]
    assert main(["rank"]) == 2


def test_a_batch_goes_on_after_a_bad_line(scripted_entailment, tmp_path, capsys):
    good = {"id": "b", "query": "Soup", "options": SOUPS, "aspects": ASPECTS, "answer": 0}
    (tmp_path / "batch.jsonl").write_text(f'{{"id": "a", "query": "Soup"}}\n{json.dumps(good)}\n')
    assert main(["rank", "--batch", str(tmp_path / "batch.jsonl")]) == 0
    bad, ranked = map(json.loads, capsys.readouterr().out.splitlines())
    assert bad["id"] == "a" and "nothing to rank" in bad["error"]
    assert (ranked["id"], ranked["ranking"][0]["index"]) == ("b", 2)
