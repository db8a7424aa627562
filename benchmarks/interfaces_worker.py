"""Features through the interfaces that run in a process. For each line of input it prints the result and its time.

Imports are inside the functions, so that a cold start pays only for what its own interface needs.
"""

import json
import re
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from interfaces_inputs import rule_and_sentence

PAY_SCHEMA = {"properties": {"claim": {"type": "string"}, "person": {"type": "string"}, "amount": {"type": "integer"}}}


class InstantModel:
    """A chat model that gives `logic` as its translation, at once. As an entailment model, it only ranks."""

    name, logic = "instant", None

    def sample(self, requests, deadline):
        from whyso.models.sampling import Reply, Sample, Usage

        return [Reply((Sample(json.dumps(self._reply(each))),), Usage(0, 0)) for each in requests]

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)

    def _reply(self, request):
        drafted = re.findall(r"\[(\d+)\] A claim above \d+ needs form (\d+)", request.messages[-1][1])
        rules = [{"sentences": [int(number)], "logic": rule_and_sentence(int(form))[0]} for number, form in drafted]
        replies = {
            "readings": {"readings": [{"statement": "It is so.", "suppose": [], "logic": self.logic}]},
            "sentences": {"sentences": [{"number": 1, "claims": [{"logic": self.logic}]}]},
            "answer": {"answer": "yes", "difference": ""},
            "terms": {"terms": []},
            "edits": {},
            "statements": {"statements": rules, "no_rule": []},
        }
        return next(reply for field, reply in replies.items() if field in request.schema["properties"])

    def judge(self, pairs, deadline):
        raise AssertionError("no feature with this model builds a bridge")

    def nearest(self, sentence, candidates, most, deadline):
        return list(range(min(most, len(candidates))))


def tool_call(feature, item):
    if feature == "rank":
        return "rank_options", {"request": item["query"], "options": item["options"]}
    return "weigh_claim" if feature == "abduce" else "verify_claim", {"claim": item["query"]}


def mode_of(feature):
    return {"bridge": "bridge", "rank": "bridge", "abduce": "abduce"}.get(feature, "strict")


def through_tool(feature, kb, settings):
    from whyso.tools import WhysoToolkit

    name, _ = tool_call(feature, {"query": "", "options": []})
    (tool,) = WhysoToolkit(kb, tools=[name], **settings).get_tools()

    def call(item):
        message = tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": tool_call(feature, item)[1]})
        return message.artifact or {"error": message.content}

    return call


def through_graph(feature, kb, settings):
    from whyso.graphs.stages import build_graph

    graph = build_graph(kb, **settings)
    return lambda item: graph.invoke({"query": item["query"]})["answer"]


def through_agent(feature, kb, settings):
    """A whole run of an agent, whose model calls the tool and then ends."""
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from whyso.tools import ActionGuard

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def pay(claim: str, person: str, amount: int):
        """Pay a claim."""
        paid.append(claim)
        return "Paid."

    paid, model = [], Scripted(messages=iter(()))
    agent = create_agent(model, [pay], middleware=[ActionGuard(kb=kb)])

    def call(item):
        model.messages = iter([AIMessage("", tool_calls=[{"id": "1", "name": "pay", "args": item["args"]}]), "Done."])
        agent.invoke({"messages": "Pay it."})
        return {"verdict": "allowed" if item["args"]["claim"] in paid else "blocked"}

    return call


def with_instant_model(feature, kb):
    """Whyso's own share of a feature that needs a chat model."""
    from whyso import Reasoner

    model = InstantModel()
    reasoner = Reasoner(kb, model=model, entailment=model, mode="strict")

    def english(item):
        model.logic = item["logic"]
        return vars(reasoner.ask(item["query"]))

    def guard(item):
        model.logic = item["logic"]
        report = answer_guard().check(item["query"])
        return {"verdict": report.status, "error": report.error}

    @cache
    def answer_guard():
        from whyso.tools import AnswerGuard

        return AnswerGuard(reasoner)

    def drafted(text):
        from whyso.graphs.documents import draft_kb

        return draft_kb(text, kb=reasoner.kb, model=model, saved_replies=None)

    def draft(item):
        text = "\n\n".join(rule_and_sentence(number)[1] for number in range(item["expected"]))
        return {"verdict": len(drafted(text)["statements"])}

    def refuse(item):
        """The input is just past its limit, or ten times that."""
        from whyso.errors import WhysoError

        limit, piece, attempt = {
            "statement": (100_000, "p(A) & ", lambda text: reasoner.ask(text + "p(A)")),
            "question": (1_000, "Is it so? ", reasoner.ask),
            "reply": (20_000, "It is so. ", lambda text: answer_guard().check(text).error),
            "document": (500_000, "It is so. ", drafted),
        }[item["kind"]]
        try:
            message = attempt(piece * (limit * item["times"] // len(piece) + 2))
        except WhysoError as error:
            message = error
        return {"verdict": "refused" if f"{limit:,}" in str(message) else str(message)}

    return {"english": english, "guard": guard, "draft": draft, "refuse": refuse}[feature]


def reviewed(items):
    """The number of statements that got cases."""
    return {"verdict": sum(bool(each["cases"]) for each in items)}


def problems_in(report):
    return {"verdict": [each["kind"] for each in report["problems"]]}


def through_python(feature, kb, settings):
    from whyso import Reasoner

    path = Path(kb[0])
    if feature in ("english", "guard", "draft", "refuse"):
        return with_instant_model(feature, kb)
    if feature == "load":
        return lambda _: {} if len(Reasoner(kb).kb.signatures) >= 4 else {"error": "a column is missing"}
    if feature == "action":
        from whyso.tools.actions.call_authorizer import CallAuthorizer

        checker = CallAuthorizer(kb)
        return lambda item: {"verdict": checker.check("pay", item["args"]).verdict}
    if feature == "review":
        from whyso.review import ReviewOfFile

        return lambda _: reviewed(ReviewOfFile(path.with_name("policy.draft"), kb).items())
    if feature == "import":
        return lambda _: {"characters": len(exported(path))}
    if feature == "eval":
        return lambda _: evaluated(path)
    if feature == "rank":
        from whyso.ranking import Ranker

        ranker = Ranker(path, model=settings["model"])
        return lambda item: ranker.rank(item["query"], item["options"]).to_json()
    reasoner = Reasoner(kb, **settings)
    if feature in ("check", "holes"):
        from whyso.checking import check

        if feature == "holes":
            return lambda _: problems_in(check(reasoner, inputs=["weight"]).to_json())
        return lambda _: {} if (report := check(reasoner)).passed else {"error": str(report)}
    if feature == "audit":
        return lambda answer: {"error": problems} if (problems := reasoner.audit(answer)) else {}
    return lambda item: vars(reasoner.ask(item["query"]))


def exported(path):
    from whyso.kb.export import to_text
    from whyso.kb.files import read_together
    from whyso.kb.importers import Source, format_of
    from whyso.kb.tables import read_table

    syntax = format_of(path.name)
    return to_text(read_together([Source(path.name, path.read_bytes(), syntax)])[0] if syntax else read_table(path))


def evaluated(path):
    from whyso.evals import evaluate, figures, grid, load_cases

    with tempfile.TemporaryDirectory() as run:
        (row,) = figures(evaluate(load_cases(path.with_name("cases.jsonl")), grid(["strict"]), run=run, kb=path))
    return {} if row.accuracy == 1 else {"error": f"the accuracy is {row.accuracy}"}


def serve_payments():
    """The least MCP server with a tool, so that the time measured through the proxy is the proxy's."""
    server = {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "x", "version": "1"},
    }
    results = {
        "initialize": server,
        "tools/list": {"tools": [{"name": "pay", "inputSchema": {"type": "object"} | PAY_SCHEMA}]},
        "tools/call": {"content": [], "structuredContent": {"verdict": "allowed"}},
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}), flush=True)


def main():
    interfaces = {"Python": through_python, "tool": through_tool, "graph": through_graph, "agent": through_agent}

    @cache
    def prepared(interface, feature, model, *kb):
        return interfaces[interface](feature, list(kb), {"mode": mode_of(feature), "model": model})

    for job, item in map(json.loads, sys.stdin):
        call = prepared(*job)
        started = time.perf_counter()
        result = call(item)
        seconds = time.perf_counter() - started
        print(
            json.dumps({key: result.get(key) for key in ("verdict", "method", "error")} | {"call": seconds}), flush=True
        )


if __name__ == "__main__":
    serve_payments() if sys.argv[1:] == ["serve"] else main()
