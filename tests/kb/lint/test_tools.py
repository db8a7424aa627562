"""`whyso check` compares the rules on calls with the tools' schemas."""

import json
from typing import Literal

import pytest
from langchain_core.tools import tool
from mcp.types import Tool
from pydantic import BaseModel

from whyso import KnowledgeBase, WhysoError
from whyso.checking import check
from whyso.cli import main


class Item(BaseModel):
    price: int
    parts: list["Item"] = []


class Refund(BaseModel):
    amount: int
    speed: Literal["slow", "fast"] | None = None
    items: list[Item] = []
    notes: dict[str, str] = {}


SCHEMAS = {"refund": Refund.model_json_schema(), "look": {"type": "object", "properties": {"id": {"type": "string"}}}}
TOOLS = [{"name": name, "input_schema": schema} for name, schema in SCHEMAS.items()]


def found(text, tools=TOOLS):
    report = check(KnowledgeBase.from_text(text), tools=tools)
    kinds = ("unknown-", "unnamed-")
    return [f"{each.message} {each.remedy}" for each in report.problems + report.notes if each.kind.startswith(kinds)]


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ("forbid call refunding", "There is no tool refunding. Did you mean refund?"),
        ("forbid call refund if args.amont > 5", "There is no args.amont in a call to refund. Did you mean amount?"),
        ("forbid call refund if has(args.amont)", "args.amont"),
        ('forbid call refund if args["total"] > 5', "Choose from: amount, speed, items, notes"),
        ('forbid call refund because "{args.amont} is too much"', "args.amont"),
        ("forbid call refund if args.amount.value > 5", "args.amount has no such field"),
        ("forbid call refund if args.items[0].parts[0].cost > 5", "args.items[0].parts[0].cost"),
        ("forbid call refund if i in args.items & j = i & j.cost > 5", "j.cost"),
        ("forbid call refund if sum(i.cost : i in args.items) > 5", "i.cost"),
        ("forbid call refund, look if args.amount > 5", "There is no args.amount in a call to look."),
        ("forbid call * if args.amont > 5", "in a call to refund or look"),
        ("args.amont > 5 -> large\nforbid call refund if large", "args.amont"),
        ("i in args.items -> listed(i)\nforbid call refund if listed(x) & x.cost > 5", "x.cost"),
        ("listed(x) & x.cost > 5 -> large\ni in args.items -> listed(i)\nforbid call refund if large", "x.cost"),
        ("forbid call look if c in history & c.name = refund & c.args.id = 1", "c.args.id in the earlier calls"),
        ("forbid call look if c in history & c.name = repay", "There is no tool repay."),
        ("forbid call look if c in history & c.okay", "c.okay"),
        ("forbid call refund if args.speed = Quick", "args.speed is never Quick. Choose from: slow, fast."),
        ("forbid call refund if s = args.speed & s in {slow, fats}", "s is never fats. Did you mean fast?"),
    ],
)
def test_what_the_schemas_lack_is_found(rules, said):
    [finding] = found(f"permit call refund, look\n{rules}")
    assert said in finding


@pytest.mark.parametrize(
    "rules",
    [
        "forbid call refund if args.Amount > 5 & args.speed != fast & args.notes.anything = yes",
        "forbid call refund, look if has(args.amount) & args.amount > 5",
        "forbid call * if args.amount > 5",
        "forbid call look if c in history & c.ok & c.args.amount > 5 & c.result.anything = 1",
        "forbid call look if c in history & c.name in {refund, look} & c.args.id = args.id",
        "i in args.items -> listed(i)\no in context.orders -> listed(o)\nforbid call refund if listed(x) & x.cost > 5",
        "i in args.items -> part(i)\npart(x) & p in x.parts -> part(p)\nforbid call refund if part(x) & x.price > 5",
    ],
)
def test_sound_rules_pass(rules):
    assert found(f"permit call refund, look\n{rules}") == []


def test_a_tool_that_no_rule_names():
    assert "look, so every call to it is blocked" in found("permit call refund")[0]
    assert check(KnowledgeBase.from_text("permit call *"), tools=TOOLS).passed and len(found("permit call *")) == 2


@pytest.mark.parametrize(
    "written",
    [
        TOOLS,
        [{"type": "function", "function": {"name": name, "parameters": each}} for name, each in SCHEMAS.items()],
        {"tools": [{"type": "function", "name": name, "parameters": each} for name, each in SCHEMAS.items()]},
        {"id": 1, "result": {"tools": [{"name": name, "inputSchema": each} for name, each in SCHEMAS.items()]}},
    ],
)
def test_the_command_reads_each_providers_shape(written, tmp_path, capsys):
    (kb := tmp_path / "policy.kb").write_text("permit call look\npermit call refund if args.amont < 5\n")
    (tools := tmp_path / "tools.json").write_text(json.dumps(written), "utf-8-sig")
    assert main(["check", "--kb", str(kb), "--tools", str(tools), "--json"]) == 1
    [problem] = json.loads(capsys.readouterr().out)["problems"]
    assert (problem["kind"], problem["statements"][0]["line"]) == ("unknown-argument", 2)


def test_tools_may_be_python_objects():
    def refund(amount: int) -> str:
        """Pay back."""

    for given in (refund, tool(refund), Tool(name="refund", input_schema=SCHEMAS["refund"])):
        assert "Did you mean amount?" in found("permit call refund if args.amont < 5", [given])[0]


@pytest.mark.parametrize("tools", [[], [{"parameters": {}}], [{"name": "look", "parameters": 1}], TOOLS * 2, [7]])
def test_bad_definitions_are_refused(tools):
    with pytest.raises(WhysoError, match="tool"):
        found("permit call look", tools)
