"""Each feature through each interface, on a generated KB and on one ten times as large.

    python benchmarks/interfaces.py [--models] [--only FEATURE]...

Cold is from the start of a fresh process, with an empty cache, to its first result. Warm is the median of the further
results in that process; for the CLI, it is a second process. Memory is the process's peak. Tenfold also applies to the
rules, eval's cases, rank's options, the bands in which holes are sought, a draft's statements, a document's sentences
and the conversations to replay.

An action through `agent` is a whole run of create_agent with a scripted model, and through `replay` it is the whole
file of conversations. english, guard and draft have a model that answers at once, so the time is Whyso's own. refuse
gives an input that is just past its limit, and then ten times that.

Loading the chat model takes most of a minute, so rank and abduce share one process, and are timed only through Python,
tool and graph, unless --fresh-models is given.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from interfaces_inputs import Company
from interfaces_worker import mode_of, problems_in, reviewed, tool_call

PYTHON = [sys.executable]
WORKER = Path(__file__).with_name("interfaces_worker.py")
IN_PROCESS = ("Python", "tool", "graph")
COMMANDS = ("CLI", "replay")
ALL = (*IN_PROCESS, "CLI", "batch", "MCP")
# The interfaces, and how many warm results to take.
FEATURES = {
    **{f"load .{suffix}": (("Python",), 2) for suffix in ("kb", "csv", "json", "xlsx", "db", "pl", "ttl")},
    "import .csv": (("Python", "CLI"), 1),
    **{f"import .{suffix}": (("Python",), 1) for suffix in ("pl", "ttl")},
    "strict": (ALL, 200),
    "why-not": (("Python", "tool", "CLI"), 50),
    "total": (ALL, 50),
    "action": (("Python", "agent", "proxy", "replay"), 50),
    "check": (("Python", "CLI"), 1),
    "holes": (("Python", "CLI"), 1),
    "review": (("Python", "CLI"), 1),
    "audit": (("Python", "CLI"), 50),
    "eval": (("Python", "CLI"), 1),
    **dict.fromkeys(("english .json", "english .db", "guard .db"), (("Python",), 10)),
    "draft": (("Python",), 1),
    **{f"refuse {kind}": (("Python",), 1) for kind in ("statement", "question", "reply", "document")},
    "bridge": (ALL, 3),
    "rank": (tuple(each for each in ALL if each != "graph"), 1),
    "abduce": (ALL, 1),
}
WITH_CHAT_MODEL = ("rank", "abduce")
WITH_MODELS = ("bridge", *WITH_CHAT_MODEL)
MOST_OVERHEAD_MS, MOST_GROWTH = 2, 12


class Timing(NamedTuple):
    cold: float | None
    warm: float
    megabytes: float | None


class Process:
    """It answers a line of JSON with another."""

    def __init__(self, words, cache):
        self._started = time.perf_counter()
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        environment = os.environ | {"WHYSO_CACHE": str(cache)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self._process = subprocess.Popen([*PYTHON, *map(str, words)], **pipes, env=environment, encoding="utf-8")
        self.answered = 0

    @property
    def age(self):
        return time.perf_counter() - self._started

    def send(self, message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def ask(self, message):
        started = time.perf_counter()
        self.send(message)
        line = self._process.stdout.readline()
        seconds = time.perf_counter() - started
        if not line:
            self.finish()
        self.answered += 1
        reply = json.loads(line)
        return reply, reply.get("call", seconds)

    def finish(self, expected_status=0):
        """Its output, and its peak memory in megabytes."""
        self._process.stdin.close()
        output = self._process.stdout.read()
        _, status, usage = os.wait4(self._process.pid, 0)
        self._process.returncode = os.waitstatus_to_exitcode(status)
        if self._process.returncode != expected_status:
            self._errors.seek(0)
            sys.exit(f"{self._process.args} failed:\n{output[-2000:]}{self._errors.read()[-2000:]}")
        return output, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


class Bench:
    def __init__(self, scratch, model, share_models, cleanup):
        self._scratch, self._model, self._share_models, self._cleanup = scratch, model, share_models, cleanup
        self._shared = None
        self._turns = dict.fromkeys(WITH_CHAT_MODEL, 0)
        self.surprises = []

    def measure(self, name, interface, company):
        feature = name.split()[0]
        kb, cache = company.sources(name), Path(tempfile.mkdtemp(dir=self._scratch))
        wanted = 1 + FEATURES[name][1]
        if feature in WITH_CHAT_MODEL and self._share_models:
            return self._in_shared_process(feature, interface, company, cache)
        items = self._saved_answers(company, wanted, kb) if feature == "audit" else company.items(name, wanted)
        if interface == "replay":
            items = [{"expected": [each["expected"] for each in company.replayed()]}] * 2
        if interface in COMMANDS:
            (cold, peak), (warm, _) = (self._command(feature, kb, item, cache) for item in items[:2])
            return Timing(cold, warm, peak)
        process, ask = self._start(feature, interface, kb, cache)
        self._note(feature, items[0], ask(items[0])[0])
        cold, seconds = process.age, []
        for item in items[1:]:
            reply, taken = ask(item)
            self._note(feature, item, reply)
            seconds.append(taken)
        return Timing(cold, statistics.median(seconds), process.finish()[1])

    def _in_shared_process(self, feature, interface, company, cache):
        """No question comes twice, as the models would answer it from memory."""
        if self._shared is None:
            self._shared = Process([WORKER], cache)
            self._cleanup.callback(self._shared.finish)
        cold = None
        for _ in range(1 if self._turns[feature] else 2):
            is_first = self._shared.answered == 0
            self._turns[feature] += 1
            item = company.questions(feature, self._turns[feature])[-1]
            reply, seconds = self._shared.ask([self._job(feature, interface, company.sources(feature)), item])
            self._note(feature, item, reply)
            cold = self._shared.age if is_first else cold
        return Timing(cold, seconds, None)

    def _saved_answers(self, company, count, kb):
        process, ask = self._start("strict", "batch", kb, self._scratch / "audit")
        answers = [ask(question)[0] for question in company.questions("strict", count)]
        process.finish()
        return answers

    def _job(self, feature, interface, kb):
        return [interface, feature, self._model, *kb]

    def _options(self, feature, kb):
        mode = [] if feature == "rank" else ["--mode", mode_of(feature)]
        return [*kb_options(kb), *mode, *(["--model", self._model] if self._model else [])]

    def _start(self, feature, interface, kb, cache):
        if interface in (*IN_PROCESS, "agent"):
            process = Process([WORKER], cache)
            return process, lambda item: process.ask([self._job(feature, interface, kb), item])
        if interface == "batch":
            command = "rank" if feature == "rank" else "ask"
            process = Process(["-m", "whyso", command, "--batch", "-", *self._options(feature, kb)], cache)
            return process, process.ask
        if interface == "proxy":
            tool, words = "pay", [*kb_options(kb), "--guard", "--", *PYTHON, WORKER, "serve"]
        else:
            tool, _ = tool_call(feature, {"query": "", "options": []})
            words = ["--tool", tool, *self._options(feature, kb)]
        process = Process(["-m", "whyso", "mcp", *words], cache)

        def request(method, **params):
            return process.ask({"jsonrpc": "2.0", "id": process.answered + 1, "method": method, "params": params})

        def call(item):
            reply, seconds = request("tools/call", name=tool, arguments=item.get("args") or tool_call(feature, item)[1])
            result = reply.get("result", {})
            if result.get("isError") and "was claimed" in str(result):
                return {"verdict": "blocked"}, seconds
            return result.get("structuredContent") or {"error": reply}, seconds

        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "x", "version": "1"})
        process.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return process, call

    def _command(self, feature, kb, item, cache):
        path = Path(kb[0])
        (saved := cache / "answer.json").write_text(json.dumps(item), "utf-8")
        cases, run = path.with_name("cases.jsonl"), tempfile.mkdtemp(dir=cache)
        asking = [item.get("query"), "--json", *self._options(feature, kb)]
        words = {
            "import": ["import", path, "-o", cache / "imported.kb", "--force"],
            "check": ["check", "--kb", path],
            "holes": ["check", "--kb", path, "--input", "weight", "--json"],
            "review": ["review", path.with_name("policy.draft"), "--kb", path, "--json"],
            "action": ["replay", path.with_name("conversations.jsonl"), *kb_options(kb), "--json"],
            "audit": ["audit", saved, "--kb", path],
            "eval": ["eval", cases, "--kb", path, "--method", "strict", "--min-accuracy", 1, "--run", run],
            "rank": ["rank", *asking, "--option", *item.get("options", ())],
        }.get(feature, ["ask", *asking])
        process = Process(["-m", "whyso", *words], cache)
        output, peak = process.finish(expected_status=int(feature == "holes"))
        seconds = process.age
        result_of = {
            "holes": problems_in,
            "review": lambda report: reviewed(report["statements"]),
            "action": lambda report: {"verdict": [each["verdict"] for each in report["calls"]]},
        }.get(feature, dict if words[0] == "ask" else None)
        self._note(feature, item, result_of(json.loads(output)) if result_of else {})
        return seconds, peak

    def _note(self, feature, item, reply):
        """A fast wrong answer is no result. Only a model may disagree."""
        is_expected = reply.get("verdict") == item.get("expected")
        if reply.get("error") or reply.get("verdict") == "timeout" or not (is_expected or feature in WITH_MODELS):
            sys.exit(f"{feature}: {item.get('query')} gave {reply}")
        # An MCP result does not name its method.
        if not is_expected or (feature == "abduce" and reply.get("method", "pacs") != "pacs"):
            self.surprises.append(f"{feature}: {item['query']} is {reply['verdict']}, by {reply.get('method')}")


def kb_options(kb):
    return [word for source in kb for word in ("--kb", source)]


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.{2 if seconds < 0.01 else 0}f} ms"


def row(name, interface, timings, python):
    small, large = timings
    pairs = list(zip(small, large, strict=True))
    formats = (duration, duration, lambda megabytes: f"{megabytes:.0f} MB")
    cells = [
        " / ".join("–" if each is None else show(each) for each in pair)
        for pair, show in zip(pairs, formats, strict=True)
    ]
    ratios = [None if None in pair else pair[1] / pair[0] for pair in pairs]
    growth = " ".join("–" if each is None else marked(f"{each:.1f}", each > MOST_GROWTH) for each in ratios)
    overheads = [1000 * (own.warm - base.warm) for own, base in zip(timings, python, strict=True)]
    # Beside a model, the variation from one call to the next hides a millisecond.
    is_shown = interface not in ("Python", *COMMANDS) and name not in WITH_MODELS
    overhead = " / ".join(marked(f"{each:.2f}", interface == "tool" and each > MOST_OVERHEAD_MS) for each in overheads)
    return f"| {' | '.join([name, interface, *cells, growth, overhead if is_shown else ''])} |"


def marked(text, misses_target):
    return f"**{text}**" if misses_target else text


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", action="store_true", help="also bridge, rank and abduce")
    parser.add_argument("--fresh-models", action="store_true", help="each interface loads the chat model for itself")
    parser.add_argument("--model", help="the chat model (default: the embedded one)")
    kinds = list(dict.fromkeys(name.split()[0] for name in FEATURES))
    parser.add_argument("--only", action="append", choices=kinds, metavar="FEATURE", help=", ".join(kinds))
    parser.add_argument("--facts", type=int, default=10_000, help="in the small KB (default: 10,000)")
    arguments = parser.parse_args()
    with_models = arguments.models or arguments.fresh_models
    chosen = arguments.only or [kind for kind in kinds if with_models or kind not in WITH_MODELS]
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        companies = [Company(Path(scratch, f"x{scale}"), arguments.facts * scale, scale) for scale in (1, 10)]
        for company in companies:
            words = [WORKER.with_name("interfaces_inputs.py"), company.folder, arguments.facts * company.scale]
            subprocess.run([*PYTHON, *map(str, [*words, company.scale])], check=True)
        bench = Bench(Path(scratch), arguments.model, not arguments.fresh_models, cleanup)
        print(
            f"{arguments.facts:,} / {10 * arguments.facts:,} facts. Growth is of cold, warm and memory. "
            f"Bold misses a target: growth about 10, a tool's overhead {MOST_OVERHEAD_MS} ms.\n\n"
            "| feature | interface | cold | warm | peak memory | growth | ms over Python |\n" + "| --- " * 7 + "|"
        )
        for name, (interfaces, _) in FEATURES.items():
            timings = {}
            for interface in interfaces if name.split()[0] in chosen else ():
                if interface in IN_PROCESS or arguments.fresh_models or name not in WITH_CHAT_MODEL:
                    timings[interface] = [bench.measure(name, interface, company) for company in companies]
                    print(row(name, interface, timings[interface], timings["Python"]), flush=True)
        for surprise in dict.fromkeys(bench.surprises):
            print(f"\nNot answered as expected: {surprise}")


if __name__ == "__main__":
    main()
