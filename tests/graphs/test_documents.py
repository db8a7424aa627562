import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from typing_extensions import TypedDict

from tests.doubles import ScriptedSampler, always
from tests.drafting.support import long_policy, reply_to, translator
from whyso.deadline import Deadline
from whyso.errors import ModelError, WhysoError
from whyso.evals.cases import Case
from whyso.evals.methods.translate import translate_and_prove
from whyso.graphs.documents import (
    DocumentContext,
    DocumentSettings,
    SavedReplies,
    adraft_kb,
    build_graph,
    draft_kb,
    graph,
)
from whyso.models.sampling import Sample

TEXT, SCRIPT = long_policy(20)


def failing(script):
    def translate(question, draw):
        if "statements" in (fields := draw.request.schema["properties"]):
            raise ModelError("The server is down.")
        return reply_to(question, fields, script)

    return ScriptedSampler(translate)


async def test_sync_and_async_agree_and_report_progress():
    progress, settings = [], DocumentSettings(part_tokens=2000)
    draft = draft_kb(TEXT, model=translator(SCRIPT), settings=settings, saved_replies=None, progress=progress.append)
    assert draft == await adraft_kb(TEXT, model=translator(SCRIPT), settings=settings) == json.loads(json.dumps(draft))
    assert [each["read"] for each in progress] == [7, 14, 20, 20]
    assert len(draft["statements"]) == 20 and draft["tokens"] == {"prompt": 600, "generated": 60}


async def test_as_a_subgraph_it_streams_and_takes_the_model_from_its_parents_context():
    class Parent(TypedDict):
        text: str
        draft: dict

    @dataclass
    class Context:
        model: Any
        settings: str = "the parent's own"

    parent = StateGraph(Parent, Context).add_node("import", graph).add_edge(START, "import").compile()
    stream = parent.astream(
        {"text": TEXT}, context=Context(translator(SCRIPT)), stream_mode=["custom", "values"], subgraphs=True
    )
    events = [(mode, chunk) async for _, mode, chunk in stream]
    assert [chunk["translated"] for mode, chunk in events if mode == "custom"] == [20, 20]
    assert len(events[-1][1]["draft"]["statements"]) == 20


RESUME = """
import json, sys
from langgraph.checkpoint.memory import InMemorySaver
from whyso.models.sampling import Reply, Sample
from langgraph.checkpoint.sqlite import SqliteSaver
from tests.drafting.support import translator, long_policy
from whyso.graphs.documents import DocumentContext, build_graph
model = translator(long_policy(20)[1])
thread = {"configurable": {"thread_id": "1"}}
with SqliteSaver.from_conn_string(sys.argv[1]) as saver:
    outcome = build_graph(saver).invoke(None, thread, context=DocumentContext(model=model))
print(json.dumps([len(model.questions), outcome["draft"]]))
"""


def test_a_checkpointed_import_resumes_in_a_new_process(tmp_path):
    file = str(tmp_path / "import.sqlite")
    with SqliteSaver.from_conn_string(file) as saver, pytest.raises(ModelError):
        thread = {"configurable": {"thread_id": "1"}}
        build_graph(saver).invoke({"text": TEXT}, thread, context=DocumentContext(model=failing(SCRIPT)))
    run = subprocess.run(
        [sys.executable, "-c", RESUME, file], cwd=Path(__file__).parents[2], capture_output=True, check=True
    )
    assert json.loads(run.stdout) == [1, draft_kb(TEXT, model=translator(SCRIPT))]


async def test_replies_that_came_before_a_failure_are_not_bought_again():
    with pytest.raises(ModelError):
        await adraft_kb(TEXT, model=failing(SCRIPT))
    assert draft_kb(TEXT, model=translator(SCRIPT))["replies"] == {"new": 1, "saved": 1}


def test_a_review_can_follow_and_its_decisions_survive_the_next_import():
    script = {"Bags over 20 are heavy.": "weight(b, w) & w > 20 -> heavy(b)", "Dogs bark.": "dog(x) -> barks(x)"}
    reviewing, thread = build_graph(InMemorySaver(), review=True), {"configurable": {"thread_id": "1"}}
    context = DocumentContext(model=translator(script), review_model=always("{}"))
    [stop] = reviewing.invoke({"text": " ".join(script)}, thread, context=context)["__interrupt__"]
    assert "Bags over 20 are heavy. Dogs bark." in str(context.review_model.requests[0].messages)
    decisions = [
        {"id": each["id"], "decision": "reject" if "dog" in each["logic"] else "approve"}
        for each in stop.value["statements"]
    ]
    draft = reviewing.invoke(Command(resume=decisions), thread, context=context)["draft"]
    again = draft_kb(" ".join(script), model=translator(script), earlier=draft["text"])
    assert draft["cases"] and [each["status"] for each in again["statements"]] == ["approved"]


def test_ctrl_c_stops_the_model():
    finished = []

    def interrupt(question, draw):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        for _ in range(1000):
            time.sleep(0.01)
            draw.deadline.check()
        finished.append(question)

    model = ScriptedSampler(interrupt)
    with pytest.raises(KeyboardInterrupt):
        draft_kb("Dogs bark.", model=model)
    assert len(model.questions) == 1 and finished == []


async def test_cancelling_stops_the_model():
    started, stopped = threading.Event(), threading.Event()

    def wait(_, draw):
        started.set()
        while draw.deadline.remaining() and not stopped.wait(0.01):
            pass
        stopped.set()
        draw.deadline.check()

    task = asyncio.ensure_future(adraft_kb("Dogs bark.", model=ScriptedSampler(wait), deadline=Deadline(600)))
    await asyncio.to_thread(started.wait, 60)
    task.cancel()
    assert await asyncio.to_thread(stopped.wait, 60)


def test_empty_replies_give_no_draft_and_are_not_saved():
    with pytest.raises(ModelError, match="--sentence-tokens"):
        draft_kb(long_policy(1)[0], model=always(Sample("<think>Hm", cut_off=True)))
    assert draft_kb(long_policy(1)[0], model=translator(SCRIPT))["replies"] == {"new": 2, "saved": 0}


def test_a_threads_next_document_inherits_nothing():
    saving, context = build_graph(InMemorySaver()), DocumentContext(model=translator(SCRIPT))
    text, thread = long_policy(1)[0], {"configurable": {"thread_id": "1"}}
    first = saving.invoke({"text": text, "name": "one", "terms": ["gets a suite"]}, thread, context=context)
    assert "gets a suite" in first["draft"]["text"]
    assert saving.invoke({"text": text}, thread, context=context) == graph.invoke({"text": text}, context=context)


def test_saved_replies_are_not_used_when_damaged_unwanted_or_another_models():
    def new_replies(name="scripted", **options):
        model = translator(SCRIPT)
        model.name = name
        return draft_kb(long_policy(1)[0], model=model, **options)["replies"]["new"]

    assert [new_replies(), new_replies(), new_replies("other")] == [2, 0, 2]
    assert new_replies(saved_replies=SavedReplies(fresh=True)) == 2
    for file in SavedReplies().folder.iterdir():
        file.write_text('{"text": ')
    assert new_replies() == 2


@pytest.mark.parametrize("context", [{"kb": "kb"}, {"settings": {"prompt_folder": "prompts"}}, {"saved_replies": "x"}])
def test_a_servers_client_cannot_name_a_file(context):
    assert graph.get_context_jsonschema() and set(graph.get_input_jsonschema()["required"]) == {"text"}
    with pytest.raises(WhysoError, match=r"loaded KB|in Python"):
        graph.invoke({"text": TEXT}, context={"model": translator(SCRIPT), **context})


@pytest.mark.parametrize(
    ("claim", "translation", "expected", "parsed"),
    [
        ("Tom purrs.", "purrs(Tom)", "likely", 3),
        ("Tom does not purr.", "~purrs(Tom)", "unlikely", 3),
        ("Tom is one.", "cat(Tom)", "likely", 3),
        ("Tom barks.", "barks(Tom)", "unknown", 3),
        ("Tom does not purr.", "purrs(Tom", "unknown", 2),
    ],
)
def test_the_translate_method_never_asserts_or_verifies_the_claim(claim, translation, expected, parsed):
    model = translator({"Cats purr.": "cat(x) -> purrs(x)", "Tom is a cat.": "cat(Tom)", claim: translation})
    case = Case(id="cats", query=claim, context="Cats purr.\nTom is a cat.", expected="true")
    outcome, _ = translate_and_prove(case, model, Deadline(), DocumentContext().prompts)
    assert (outcome.verdict, outcome.shares["sentences parsed"]) == (expected, (parsed, 3))
