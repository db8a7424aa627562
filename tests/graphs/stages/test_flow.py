"""The three stages as one graph, with and without a person's review."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from tests.doubles import ScriptedEntailment, ScriptedSampler, raising
from tests.english.support import YES
from tests.english.support import reply as translation
from tests.pacs.support import scripted, thought
from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.errors import ModelError
from whyso.graphs.stages import build_graph
from whyso.graphs.stages.review import MOST_REVIEWS
from whyso.pacs.settings import PacsSettings
from whyso.prover.strict import StrictProver

KB = 'Mini: car\nOak: tree\n"has a trunk"(Mini)\n"has a trunk"(Oak)\ncar(x) -> "has wheels"(x)\n'
THOUGHT = '"has wheels"(x) -> "can move"(x)'
PROVED, BRIDGED, VOTED = '"has wheels"(Mini)', '"has storage"(Mini)', '"can move"(Mini)'
THREAD = {"configurable": {"thread_id": "1"}}


def translated(question, logic):
    return YES if "Reading: " in question else translation(logic) if "Text: " in question else ""


def reasoner(reply=None, **settings):
    def usual(question, _rng):
        return translated(question, PROVED) or thought(THOUGHT)

    models = {"model": ScriptedSampler(reply or usual), "entailment": ScriptedEntailment({("trunk", "storage"): 0.9})}
    return Reasoner(KnowledgeBase.from_text(KB), **{"mode": "abduce", **models, **settings})


def reviewed(asked=None):
    return build_graph(asked or reasoner(), review=True, checkpointer=InMemorySaver())


def waiting(outcome):
    return outcome["__interrupt__"][0].value


def decide(graph, *choices):
    return graph.invoke(Command(resume=list(choices)), THREAD)


@pytest.mark.parametrize(
    ("query", "stages"),
    [(PROVED, ["prove"]), (BRIDGED, ["prove", "bridge"]), (VOTED, ["prove", "bridge", "abduce"])],
)
async def test_the_graph_stops_at_the_first_answer_and_agrees_with_ask(query, stages):
    graph = build_graph(reasoner())
    assert [event["stage"] for event in graph.stream({"query": query}, stream_mode="custom")] == stages
    expected = reasoner().ask(query).to_json()
    assert expected["verdict"] in ("proved", "likely")
    for outcome in (graph.invoke({"query": query}), await graph.ainvoke({"query": query})):
        assert (outcome["answer"]["digest"], outcome["decisions"]) == (expected["digest"], [])


def test_no_node_repeats_the_strict_search(monkeypatch):
    searched, search = [], StrictProver.decide
    monkeypatch.setattr(StrictProver, "decide", lambda *args: (searched.append(args[2]), search(*args))[1])
    reasoner(mode="strict").ask(VOTED)
    strictly = len(searched)
    assert build_graph(reasoner()).invoke({"query": VOTED})["answer"]["method"] == "pacs"
    assert len(searched) == 2 * strictly > 0


def test_the_mode_names_the_last_stage():
    graph = build_graph(KnowledgeBase.from_text(KB), mode="strict")
    assert graph.invoke({"query": BRIDGED})["answer"]["verdict"] == "unknown"
    assert "bridge" not in graph.nodes and "abduce" in build_graph().nodes


def test_english_is_translated_once_for_all_the_stages():
    def reply(question, _rng):
        return translated(question, "has_wheels(Elm)")

    asked = reasoner(reply, mode="bridge")
    answer = build_graph(asked).invoke({"query": "Does Elm have wheels?"})["answer"]
    assert (answer["verdict"], answer["checked"], len(asked.model.requests)) == ("unknown", '"has wheels"(Elm)', 2)


def test_without_a_kb_english_goes_straight_to_the_vote():
    graph = build_graph(model=ScriptedSampler(lambda *_: ""))
    assert [event["stage"] for event in graph.stream({"query": "It will rain."}, stream_mode="custom")] == ["abduce"]


def test_the_vote_goes_on_when_the_entailment_model_fails():
    broken = ScriptedEntailment(judge=raising(ModelError("it wrote nothing")))
    assert build_graph(reasoner(entailment=broken)).invoke({"query": VOTED})["answer"]["verdict"] == "likely"
    with pytest.raises(ModelError):
        build_graph(reasoner(entailment=broken, mode="bridge")).invoke({"query": VOTED})


@pytest.mark.parametrize(
    "question",
    [
        {"premises": []},
        {"query": "car("},
        {"query": PROVED, "premises": [1]},
        {"query": PROVED, "given": ["~car(Mini)"]},
    ],
)
def test_bad_input_raises_our_own_error(question):
    with pytest.raises(WhysoError):
        build_graph(reasoner()).invoke(question)


def test_a_question_inherits_nothing_from_the_last_on_its_thread():
    graph = reviewed(reasoner(mode="bridge"))
    assert graph.invoke({"query": "car(Van)", "premises": ["Van: car"]}, THREAD)["answer"]["verified"]
    assert graph.invoke({"query": "car(Van)"}, THREAD)["answer"]["verdict"] == "unknown"
    graph.invoke({"query": BRIDGED}, THREAD)
    assert decide(graph, "accept")["answer"]["verified"]
    again = graph.invoke({"query": BRIDGED}, THREAD)
    assert (waiting(again)["verdict"], again["decisions"]) == ("likely", [])


def test_a_failed_question_can_be_resumed_and_leaves_nothing_to_the_next():
    replies = []

    def reply(question, _rng):
        if not replies:
            raise ModelError("it is down")
        return translated(question, replies[0])

    graph = build_graph(reasoner(reply, mode="bridge"), checkpointer=InMemorySaver())
    english = {"query": "Does Van have wheels?", "premises": ["Van: car"]}
    with pytest.raises(ModelError):
        graph.invoke(english, THREAD)
    assert graph.invoke({"query": "car(Van)"}, THREAD)["answer"]["verdict"] == "unknown"
    with pytest.raises(ModelError):
        graph.invoke(english, THREAD)
    replies.append("has_wheels(Van)")
    assert graph.invoke(None, THREAD)["answer"]["verdict"] == "likely"


@pytest.mark.parametrize(("query", "kind"), [(BRIDGED, "bridge"), (VOTED, "thought")])
def test_an_accepted_assumption_becomes_a_premise_of_this_question_only(query, kind):
    graph = reviewed(asked := reasoner())
    (assumption,) = waiting(graph.invoke({"query": query}, THREAD))["assumptions"]
    outcome = decide(graph, "accept")
    assert (outcome["answer"]["verdict"], outcome["answer"]["premises_used"]) == ("proved", [assumption["statement"]])
    assert outcome["decisions"] == [{"statement": assumption["statement"], "kind": kind, "accepted": True}]
    assert outcome["answer"]["notes"][-1].startswith("Accepted in review")
    assert asked.audit(outcome["answer"]) == [] and asked.ask(query).verdict == "likely"


@pytest.mark.parametrize("query", [BRIDGED, VOTED])
def test_a_rejected_assumption_is_not_made_again(query):
    graph = reviewed()
    graph.invoke({"query": query}, THREAD)
    outcome = decide(graph, "reject")
    assert outcome["answer"]["verdict"] == "unknown" and "__interrupt__" not in outcome


def test_a_rejection_leads_on_to_the_next_best_assumption():
    graph = reviewed(reasoner(entailment=ScriptedEntailment({("trunk", "storage"): 0.9, ("wheels", "storage"): 0.8})))
    assert "trunk" in waiting(graph.invoke({"query": BRIDGED}, THREAD))["assumptions"][0]["statement"]
    assert "wheels" in waiting(decide(graph, "reject"))["assumptions"][0]["statement"]
    outcome = decide(graph, "accept")
    assert outcome["answer"]["verified"] and [each["accepted"] for each in outcome["decisions"]] == [False, True]


def test_a_rejected_bare_answer_of_the_model_does_not_come_back():
    graph = reviewed(reasoner(lambda *_: thought(VOTED)))
    assert [each["statement"] for each in waiting(graph.invoke({"query": VOTED}, THREAD))["assumptions"]] == [VOTED]
    assert decide(graph, "reject")["answer"]["verdict"] == "unknown"


def test_each_premise_of_an_agent_is_decided_apart():
    question = {"query": '"has wheels"(Van) & red(Van)', "assumed": [" Van: car  # it said so", "red(Van)."]}
    for choices, verdict in [(("accept", "accept"), "proved"), (("accept", "reject"), "unknown")]:
        graph = reviewed(reasoner(mode="strict"))
        assert len(waiting(graph.invoke(question, THREAD))["assumptions"]) == 2
        assert decide(graph, *choices)["answer"]["verdict"] == verdict


@pytest.mark.parametrize(("choice", "verdict"), [("accept", "proved"), ("reject", "unknown")])
def test_the_reading_of_english_is_reviewed_too(choice, verdict):
    graph = reviewed()
    assert waiting(graph.invoke({"query": "Does Mini have wheels?"}, THREAD))["verdict"] == "likely"
    outcome = decide(graph, choice)
    assert (outcome["answer"]["verdict"], outcome["decisions"][0]["kind"]) == (verdict, "query translation")


@pytest.mark.parametrize("key", ["context", "premises", "assumed"])
def test_the_vote_after_a_rejection_still_reads_the_english(key):
    model = scripted("Claim: (", thought("sentence_1 -> ~the_claim_holds"), *["Answer: true"] * 3)
    graph = reviewed(
        Reasoner(mode="abduce", model=model, entailment=ScriptedEntailment(), pacs=PacsSettings(samples=1))
    )
    story = "Bo is an owl. Bo flew all night."
    request = waiting(graph.invoke({"query": "Why does Bo nap? He is bored.", key: story}, THREAD))
    assert [each["kind"] for each in request["assumptions"]] == ["translation", "thought", "query translation"]
    model.requests.clear()
    decide(graph, "accept", "reject", "accept")
    prompt = model.requests[-1].messages[-1][1]
    assert "He is bored." in prompt and "flew all night" in prompt


@pytest.mark.parametrize("reply", ["no", "", True, ["accept", "accept"], [], {"accept": False}, ["do not accept"]])
def test_an_unclear_reply_decides_nothing_and_can_be_corrected(reply):
    graph = reviewed()
    graph.invoke({"query": BRIDGED}, THREAD)
    assert "error" in waiting(graph.invoke(Command(resume=reply), THREAD))
    assert graph.invoke(Command(resume=" Accept"), THREAD)["answer"]["verified"]


def test_reviews_end_though_the_model_has_ever_new_thoughts():
    rounds, graph = 0, reviewed(reasoner(lambda *_: thought(f'"has wheels"(Mini) -> {VOTED} & part{rounds}(Mini)')))
    outcome = graph.invoke({"query": VOTED}, THREAD)
    while "__interrupt__" in outcome:
        rounds += 1
        outcome = decide(graph, *["reject"] * len(waiting(outcome)["assumptions"]))
    assert rounds == MOST_REVIEWS and not outcome["answer"]["verified"]


def test_it_is_a_node_of_a_users_graph_whose_checkpointer_and_context_are_its_own():
    class Ticket(TypedDict, total=False):
        query: str
        answer: dict

    @dataclass
    class Caller:
        name: str

    builder = StateGraph(Ticket, Caller).add_node("check", build_graph(reasoner(), review=True))
    host = builder.add_edge(START, "check").compile(InMemorySaver())
    events = list(host.stream({"query": VOTED}, THREAD, context=Caller("Ann"), stream_mode="custom", subgraphs=True))
    assert [event.get("stage", "a step of the vote") for _, event in events][-2:] == ["a step of the vote", "abduce"]
    outcome = host.invoke(Command(resume=["accept"]), THREAD, context=Caller("Ann"))
    assert (outcome["query"], outcome["answer"]["verdict"]) == (VOTED, "proved")


def accept_in(file):
    with SqliteSaver.from_conn_string(file) as saver:
        graph = build_graph(asked := reasoner(), review=True, checkpointer=saver)
        print(json.dumps([decide(graph, "accept")["answer"]["verdict"], len(asked.model.requests)]))


def test_another_process_takes_up_the_review_from_sqlite(tmp_path, monkeypatch):
    monkeypatch.setenv("LANGGRAPH_STRICT_MSGPACK", "true")
    file = str(tmp_path / "runs.sqlite")
    with SqliteSaver.from_conn_string(file) as saver:
        build_graph(reasoner(), review=True, checkpointer=saver).invoke({"query": VOTED}, THREAD)
    script = f"from tests.graphs.stages.test_flow import accept_in; accept_in({file!r})"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[3])
    assert json.loads(output) == ["proved", 0]
