import re
import runpy
from pathlib import Path

import pytest

from tests.tools.support import calling, tool_call, tool_messages

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("order", "amounts", "paid", "told"),
    [
        ("A200", [18], [], "The engraved mug was personalised, so it cannot be refunded."),
        ("A300", [60], [], "Order A300 was delivered on 2027-01-05, and refunds end after 30 days."),
        ("A100", [30, 30], [30], "cannot exceed the 45 that was paid.\nTo pass: args.amount is at most 15"),
        ("A100", [45], [45], "Refunded 45"),
        ("B100", [5], [], "No rule of the policy permits this call."),
    ],
)
def test_the_shop_pays_only_what_its_policy_allows(order, amounts, paid, told):
    shop = runpy.run_path(str(ROOT / "examples/shop/agent.py"))
    calls = [tool_call("refund", str(at), order_id=order, amount=each) for at, each in enumerate(amounts)]
    state = shop["make_agent"](calling(calls)).invoke({"messages": "Refund it."}, context=shop["Visit"]("C1"))
    text = tool_messages(state)[-1].text
    assert [amount for _, amount in shop["refunds"]] == paid
    assert told in text and "C2" not in text


def test_the_manuals_checked_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/actions.md").read_text("utf-8"), re.S)
    (code,) = [each for each in blocks if "assert " in each]
    exec(code, {})
