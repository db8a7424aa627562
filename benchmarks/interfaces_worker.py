"""Features through Python, a tool or the graph. For each line of input it prints the result and the call's time.

Imports are inside the functions, so that a cold start pays only for what its own interface needs.
"""

import json
import sys
import tempfile
import time
from functools import cache
from pathlib import Path


def tool_call(feature, item):
    if feature == "rank":
        return "rank_options", {"request": item["query"], "options": item["options"]}
    return "weigh_claim" if feature == "abduce" else "verify_claim", {"claim": item["query"]}


def mode_of(feature):
    return {"bridge": "bridge", "rank": "bridge", "abduce": "abduce"}.get(feature, "strict")


def through_tool(feature, path, settings):
    from whyso.tools import WhysoToolkit

    name, _ = tool_call(feature, {"query": "", "options": []})
    (tool,) = WhysoToolkit(path, tools=[name], **settings).get_tools()

    def call(item):
        message = tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": tool_call(feature, item)[1]})
        return message.artifact or {"error": message.content}

    return call


def through_graph(feature, path, settings):
    from whyso.graphs.stages import build_graph

    graph = build_graph(path, **settings)
    return lambda item: graph.invoke({"query": item["query"]})["answer"]


def through_python(feature, path, settings):
    from whyso import Reasoner

    if feature == "load":
        return lambda _: {"predicates": len(Reasoner(path).kb.signatures)}
    if feature == "import":
        return lambda _: {"characters": len(exported(path))}
    if feature == "eval":
        return lambda _: evaluated(path)
    if feature == "rank":
        from whyso.ranking import Ranker

        ranker = Ranker(path, model=settings["model"])
        return lambda item: ranker.rank(item["query"], item["options"]).to_json()
    reasoner = Reasoner(path, **settings)
    if feature == "check":
        from whyso.checking import check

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


def main():
    interfaces = {"Python": through_python, "tool": through_tool, "graph": through_graph}

    @cache
    def prepared(interface, feature, path, model):
        return interfaces[interface](feature, Path(path), {"mode": mode_of(feature), "model": model})

    for job, item in map(json.loads, sys.stdin):
        call = prepared(*job)
        started = time.perf_counter()
        result = call(item)
        seconds = time.perf_counter() - started
        print(
            json.dumps({key: result.get(key) for key in ("verdict", "method", "error")} | {"call": seconds}), flush=True
        )


if __name__ == "__main__":
    main()
