"""`whyso replay`, on one conversation written in each form that it reads."""

import json

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_openai_messages, messages_to_dict

from whyso.cli import main

POLICY = """permit call look
permit call refund if c in history & c.name = look & c.result.owner = context.user
forbid call refund if args.amount + sum(c.args.amount : c in history & c.name = refund & c.ok) > 500
    because "Refunds stop at 500."
confirm call refund if args.amount > 250
forbid call look if args.id = secret
"""
CALLS = [
    ("look", {"id": "o1"}, '{"owner": "ann"}'),
    ("refund", {"amount": 300}, "Done"),
    ("refund", {"amount": 201}, ""),
]
VERDICTS = ["allowed", "needs confirmation", "blocked"]


def messages(status="success"):
    listed = [HumanMessage("Refund me.")]
    for name, args, result in CALLS:
        listed.append(AIMessage("", tool_calls=[{"name": name, "args": args, "id": "same"}]))
        listed.append(ToolMessage([{"type": "text", "text": result}], tool_call_id="same", status=status))
    return listed


RESPONSES = [
    item
    for name, args, result in CALLS
    for item in (
        {"type": "function_call", "id": "fc", "call_id": "c", "name": name, "arguments": json.dumps(args)},
        {"type": "function_call_output", "call_id": "c", "output": result},
    )
]
ANTHROPIC = [
    message
    for name, args, result in CALLS
    for message in (
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": name, "input": args}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": result}]},
    )
]
OPENAI = convert_to_openai_messages(messages())
LANGCHAIN = [messages_to_dict, dumpd, lambda listed: [each.model_dump() for each in listed]]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.kb").write_text(POLICY)
    (tmp_path / "new.kb").write_text(POLICY.replace("500", "600"))

    def run(text, *options):
        (tmp_path / "log.jsonl").write_text(text if isinstance(text, str) else json.dumps(text))
        status = main(["replay", "log.jsonl", "--kb", "policy.kb", "--context", '{"user": "ann"}', *options])
        return status, "".join(capsys.readouterr())

    return run


def verdicts(run, text, *options):
    return [call["verdict"] for call in json.loads(run(text, "--json", *options)[1])["calls"]]


def lines(values):
    return "\r\n".join(map(json.dumps, values)) + "\r\n\r\n"


@pytest.mark.parametrize("written", [OPENAI, RESPONSES, ANTHROPIC, *(form(messages()) for form in LANGCHAIN)])
def test_each_form_gives_the_same_decisions(run, written):
    for one in (written, lines(written), json.dumps({"messages": written}, indent=2)):
        assert verdicts(run, one) == VERDICTS
    for two in ([written] * 2, lines([written] * 2), lines([{"messages": written}] * 2)):
        assert verdicts(run, two) == VERDICTS * 2


@pytest.mark.parametrize("form", LANGCHAIN)
def test_a_failed_call_does_not_count(run, form):
    assert verdicts(run, form(messages("error")))[-1] == "allowed"


def test_a_prefix_marks_a_failure_and_a_call_with_no_result_may_have_run(run):
    assert verdicts(run, OPENAI, "--failure-prefix", "Don")[-1] == "allowed"
    assert verdicts(run, OPENAI[:4] + OPENAI[5:], "--failure-prefix", "Don")[-1] == "blocked"


def test_a_conversation_has_its_own_context(run):
    text = lines([{"id": "b", "context": {"user": "bob"}, "messages": OPENAI}, {"messages": OPENAI}])
    assert verdicts(run, text) == ["allowed", "blocked", "blocked", *VERDICTS]
    assert "2 blocked because no permit applies to refund\n    conversation b, message 3" in run(text)[1]


def test_the_report_is_by_rule_and_shows_what_a_change_alters(run):
    status, text = run(OPENAI, "--against", "new.kb")
    assert status == 0 and "1 blocked by policy.kb:3" in text and "1 to confirm by policy.kb:5" in text
    assert "1 rule(s) never applied:\n    policy.kb:6" in text
    assert "alters 1 decision(s).\n    conversation 1, message 5, refund: blocked -> allowed" in text
    [change] = json.loads(run(OPENAI, "--against", "new.kb", "--json")[1])["changed"]
    assert (change["reasons"], change["against"]["verdict"]) == (["Refunds stop at 500."], "allowed")


@pytest.mark.parametrize("finding", ["blocked", "confirm", "changed"])
def test_it_fails_on_request(run, finding):
    options = ["--against", "new.kb", "--fail-on", finding]
    assert (run(OPENAI, *options)[0], run(OPENAI[:3], *options)[0]) == (1, 0)


def test_a_call_with_broken_arguments_is_blocked(run):
    broken = AIMessage("", invalid_tool_calls=[{"name": "look", "args": '{"id": ', "id": "1", "error": None}])
    cut = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "look", "arguments": '{"id": '}}]}
    for written in ([cut], dumpd([broken])):
        assert "message 0, look: The call's arguments are not a JSON object." in run(written)[1]
    assert "The call names no tool." in run([{"type": "function_call", "arguments": "{}"}])[1]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"messages": [', "log.jsonl:2: this is not JSON"),
        ('{"turns": []}', "log.jsonl:2: this has no list of messages"),
        ('{"messages": [{"role": "user"}, "hello"]}', "log.jsonl:2, message 1: this is not a message"),
        ('{"messages": [{"role": "assistant", "tool_calls": "look"}]}', "log.jsonl:2, message 0"),
        ('{"messages": [], "context": "ann"}', 'log.jsonl:2: "context"'),
    ],
)
def test_a_bad_line_is_named(run, line, said):
    status, text = run(f"{json.dumps(OPENAI)}\n{line}\n")
    assert status == 2 and said in text


def test_a_log_that_was_recorded_under_the_guard_is_decided_as_it_was(run):
    refused = "BLOCKED. The call did not run.\nReason: Refunds stop at 500."
    calls = [
        CALLS[0],
        ("try_call", {"tool": "refund", "arguments": "{}"}, ""),
        ("verify_claim", {"claim": "p"}, ""),
        ("repair_rule", {}, ""),
        ("refund", {"amount": 600}, refused),
        ("refund", {"amount": 60}, "Done"),
    ]
    written = [
        {"type": "mcp_call", "name": name, "arguments": args, "id": "1", "output": out} for name, args, out in calls
    ]
    assert verdicts(run, written) == ["allowed"] * 3 + ["blocked"] * 2 + ["allowed"]
