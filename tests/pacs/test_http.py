"""The whole graph through HTTP, against a server that ignores `n` and misbehaves."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.doubles import KEY, PROMPT_TOKENS, RATE_LIMIT, CutOff, Failure, Loopback
from tests.pacs.support import thought
from tests.pacs.test_search import AGAINST, FOR, PREMISES, QUERY
from whyso.errors import ModelError
from whyso.graphs.pacs import PacsContext, PacsSettings, aabduce, abduce, build_graph

SETTINGS = PacsSettings(samples=6, full_search=True)
REPLIES = [
    RATE_LIMIT,
    None,
    CutOff("Thought: Owls are"),
    RATE_LIMIT,
    thought(AGAINST),
    f"Sure!\n**Thought:** Owls are wise.\n**Logic:** `{FOR}`\nThought: And more.\nLogic: young(x) -> ~wise(x)",
]


def unreliable(_body, number):
    return REPLIES[number] if number < len(REPLIES) else thought(FOR)


@pytest.mark.parametrize("is_async", [False, True])
async def test_every_voter_votes_despite_the_server(is_async):
    with Loopback(unreliable) as server:
        question = {"premises": PREMISES, "model": server.chat_model(), "settings": SETTINGS}
        answer = await aabduce(QUERY, **question) if is_async else abduce(QUERY, **question)
    assert (answer["verdict"], answer["votes"]["true"], answer["votes"]["false"]) == ("likely", 5, 1)
    assert answer["dropped"] == {"empty": 1, "cut off": 1}
    assert (answer["sampled"], answer["tokens"]["prompt"], answer["model"]) == (
        8,
        8 * PROMPT_TOKENS,
        "loopback",
    )


def test_a_server_that_only_returns_nothing_gives_unknown():
    with Loopback(lambda *_: "") as server:
        answer = abduce("Is Bo trusted?", context="Bo is an owl.", model=server.chat_model(), settings=SETTINGS)
    assert (answer["verdict"], answer["dropped"]) == ("unknown", {"empty": 6 * SETTINGS.depth})


def test_a_refusal_is_an_error_and_not_a_vote():
    with Loopback(lambda *_: Failure(401)) as server, pytest.raises(ModelError):
        abduce(QUERY, premises=PREMISES, model=server.chat_model())


def test_neither_answer_nor_checkpoint_holds_the_key():
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "one"}}
    with Loopback(lambda *_: thought(FOR)) as server:
        context = PacsContext(model=server.chat_model())
        outcome = build_graph(saver).invoke({"query": QUERY, "premises": PREMISES}, thread, context=context)
    saved = repr(list(saver.list(thread)))
    assert FOR in saved
    assert KEY not in saved + json.dumps(outcome)
