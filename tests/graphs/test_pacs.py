import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.doubles import ScriptedSampler
from tests.pacs.support import population, scripted, thought
from tests.pacs.test_search import PREMISES, QUERY, TOWN
from whyso.errors import ModelError, WhysoError
from whyso.graphs.pacs import PacsContext, PacsSettings, aabduce, abduce, build_graph, graph

QUESTION = {"query": QUERY, "premises": PREMISES}
SETTINGS = PacsSettings(samples=15, full_search=True, links_first=False)
THREAD = {"configurable": {"thread_id": "one"}}


def untimed(answer):
    return {key: value for key, value in answer.items() if not key.endswith("seconds")}


def uninterrupted():
    return untimed(abduce(**QUESTION, model=population(*TOWN), settings=SETTINGS))


async def test_sync_and_async_agree():
    answer = await aabduce(**QUESTION, model=population(*TOWN), settings=SETTINGS)
    assert untimed(answer) == uninterrupted()
    assert answer["steps"] == 2


def test_progress_is_streamed_by_node_and_by_step():
    context = PacsContext(model=population(*TOWN), settings=SETTINGS)
    events = list(graph.stream(QUESTION, context=context, stream_mode=["updates", "custom"]))
    nodes = [next(iter(event)) for mode, event in events if mode == "updates"]
    step = ["propose_thought", "translate_to_logic", "check_links", "score_thoughts", "prune_beam"]
    assert nodes == ["read_question", "ask_solver", *step, *step, "vote"]
    progress = [event for mode, event in events if mode == "custom"]
    assert [(each["step"], each["true"] + each["false"] + each["undecided"]) for each in progress] == [
        (1, 15),
        (2, 15),
    ]


def test_a_failed_run_resumes_from_its_checkpoint_and_pays_nothing_twice():
    town = population(*TOWN)

    def fails_at_the_second_step(question, draw):
        if "Assumed: -" not in question:
            raise ModelError("The server went away.")
        return town.script(question, draw)

    saving = build_graph(InMemorySaver())
    with pytest.raises(ModelError):
        saving.invoke(
            QUESTION,
            THREAD,
            context=PacsContext(model=ScriptedSampler(fails_at_the_second_step), settings=SETTINGS),
        )
    resumed = saving.invoke(None, THREAD, context=PacsContext(model=town, settings=SETTINGS))
    assert untimed(resumed["answer"]) == uninterrupted()
    assert len(town.requests) == 1


def test_a_score_past_64_bits_survives_a_checkpoint():
    premises = [*PREMISES, *(f"named(n{i})" for i in range(80))]
    context = PacsContext(model=scripted(thought("owl(x) -> wise(x)")), settings=PacsSettings(samples=1))
    saving = build_graph(InMemorySaver())
    saving.invoke({"query": QUERY, "premises": premises}, THREAD, context=context)
    (path,) = saving.get_state(THREAD).values["finished"]
    assert int(path["thoughts"][0]["score"]) == 4**80 * 240


def test_a_second_question_on_a_thread_inherits_nothing():
    saving = build_graph(InMemorySaver())
    context = {"model": scripted("Answer: false"), "settings": {"samples": 1}}
    assert (
        saving.invoke({"query": QUERY, "premises": [QUERY]}, THREAD, context=context)["answer"]["verdict"] == "likely"
    )
    assert saving.invoke({"query": QUERY}, THREAD, context=context)["answer"]["verdict"] == "unlikely"


def test_a_question_inherits_nothing_from_one_that_was_refused():
    saving = build_graph(InMemorySaver())
    context = {"model": scripted("Answer: false"), "settings": {"samples": 1}}
    with pytest.raises(WhysoError):
        saving.invoke({"query": " ", "premises": [QUERY]}, THREAD, context=context)
    assert saving.invoke({"query": QUERY}, THREAD, context=context)["answer"]["verdict"] == "unlikely"


def test_a_server_can_describe_the_graph():
    assert graph.checkpointer is None
    assert graph.get_input_jsonschema()["required"] == ["query"]
    assert "settings" in graph.get_context_jsonschema()["properties"]
