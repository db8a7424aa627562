"""Many calls at once, and calls that are given up."""

import asyncio
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from tests.test_docs import ROOT
from tests.tools.support import acall, call, tool_call, toolkit
from whyso.deadline import Budget
from whyso.prover.search.world import World
from whyso.tools import WhysoToolkit

CALLS = [
    each
    for number in range(50)
    for claim in [f'"EXP-{1001 + number % 6}"']
    for each in (
        tool_call("verify_claim", claim=f"reimbursable({claim})"),
        tool_call("verify_claim", claim=f"needs_a_receipt({claim})", given=[f"amount({claim}, {number * 3})"]),
        tool_call("find_answers", query=f"amount(?c, ?n) & ?n > {number * 10}"),
        tool_call("search_vocabulary", words=f"limit of {claim}"),
    )
]


async def test_32_threads_and_200_async_calls_give_one_threads_answers():
    def fresh():
        kit = WhysoToolkit(ROOT / "examples/expenses/kb", mode="strict", today=date(2027, 3, 1))
        return {each.name: each for each in kit.get_tools()}

    def results(messages):
        return [(each.content, each.artifact.get("digest")) for each in messages]

    alone, threaded, awaited = fresh(), fresh(), fresh()
    expected = results(alone[each["name"]].invoke(each) for each in CALLS)
    with ThreadPoolExecutor(32) as pool:
        assert results(pool.map(lambda each: threaded[each["name"]].invoke(each), CALLS)) == expected
    assert results(await asyncio.gather(*(awaited[each["name"]].ainvoke(each) for each in CALLS))) == expected


ENDLESS = "count_to(0)\ncount_to(n) & m = n + 1 -> count_to(m)"
QUERY = {"query": "count_to(?n) & ?n < 0"}


@pytest.fixture
def search(monkeypatch):
    """Says when a search has begun, and holds weak references to what it works in."""
    begun, worlds = threading.Event(), []
    create, spend = World.__init__, Budget.spend

    def noting_world(world, *arguments, **options):
        worlds.append(weakref.ref(world))
        create(world, *arguments, **options)

    def noting_step(budget, steps):
        begun.set()
        spend(budget, steps)

    monkeypatch.setattr(World, "__init__", noting_world)
    monkeypatch.setattr(Budget, "spend", noting_step)
    return begun, worlds


def are_freed(worlds):
    gc.collect()
    return worlds and not any(world() for world in worlds)


def test_a_call_that_runs_out_of_time_says_so_and_keeps_nothing(search):
    kit = toolkit(ENDLESS, timeout=0.2)
    assert call(kit, "find_answers", **QUERY).content.startswith("TIMEOUT") and are_freed(search[1])


def test_a_cancelled_call_stops_and_keeps_nothing(search):
    kit = toolkit(ENDLESS, timeout=3600)

    async def give_up():
        task = asyncio.create_task(acall(kit, "find_answers", **QUERY))
        await asyncio.to_thread(search[0].wait)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    # This returns only once the worker thread has ended.
    asyncio.run(give_up())
    assert are_freed(search[1]) and call(kit, claim="count_to(0)").artifact["verified"]
