"""One cancellation rule over 1,000 orders, with facts that come with each call: Whyso beside Rego and Cedar.

    python benchmarks/policy_peers.py [--calls N] [--runs N]      # needs regopy and cedarpy

Each engine loads the orders and compiles its policy once. Whyso also builds and checks a proof of each permit, looks
for lookalikes and missing values, and sees whether its files have changed. All must give the same decisions.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

import cedarpy
import regopy

from whyso.tools import ActionGuard, fact

ORDERS = 1_000
REASONS = ["no longer needed", "ordered by mistake", "too slow"]
BY_CONTEXT = """
permit call cancel if orders[args.order].user = context.user & orders[args.order].status = pending
forbid call cancel if args.reason not in {"no longer needed", "ordered by mistake"} because "That is no ground."
"""
BY_FACTS = BY_CONTEXT.replace("orders[args.order].user = context.user", "caller(orders[args.order].user)")
REGO = """
package shop
default allow := false
allow if {
    order := data.orders[input.order]
    order.user == input.user
    order.status == "pending"
    input.reason in {"no longer needed", "ordered by mistake"}
}
"""
CEDAR = """
permit (principal, action == Action::"cancel", resource)
    when { resource.user == principal && resource.status == "pending" };
forbid (principal, action, resource) unless { ["no longer needed", "ordered by mistake"].contains(context.reason) };
"""


def generated(count):
    rng = random.Random(1)
    statuses = ["pending", "pending", "delivered"]
    orders = {f"W{at}": {"user": f"user{rng.randrange(300)}", "status": rng.choice(statuses)} for at in range(ORDERS)}
    calls = []
    for order in rng.choices(list(orders), k=count):
        user = orders[order]["user"] if rng.random() < 0.8 else f"user{rng.randrange(300)}"
        calls.append((user, order, rng.choice(REASONS)))
    return orders, calls


def whyso(orders, folder, policy, hook=None):
    folder.mkdir()
    (folder / "orders.json").write_text(json.dumps(orders))
    (folder / "policy.kb").write_text(policy)
    guard = ActionGuard(folder, facts=hook)
    return lambda user, order, reason: (
        guard.check("cancel", {"order": order, "reason": reason}, context={"user": user}).allowed
    )


def rego(orders):
    interpreter = regopy.Interpreter()
    interpreter.add_data({"orders": orders})
    interpreter.add_module("shop.rego", REGO)
    bundle = interpreter.build(None, ["shop/allow"])

    def decide(user, order, reason):
        interpreter.set_input({"user": user, "order": order, "reason": reason})
        return interpreter.query_bundle_entrypoint(bundle, "shop/allow")[0].expressions[0]

    return decide


def cedar(orders):
    def entity(key, order):
        owner = {"__entity": {"type": "User", "id": order["user"]}}
        return {"uid": {"type": "Order", "id": key}, "attrs": order | {"user": owner}, "parents": []}

    entities = cedarpy.Entities.from_json_str(json.dumps([entity(*each) for each in orders.items()]))
    policies = cedarpy.PolicySet.from_str(CEDAR)

    def decide(user, order, reason):
        request = {"principal": f'User::"{user}"', "action": 'Action::"cancel"', "resource": f'Order::"{order}"'}
        return cedarpy.is_authorized(request | {"context": {"reason": reason}}, policies, entities).allowed

    return decide


def engines(orders, folder):
    return {
        "Whyso, the user in `context`": whyso(orders, folder / "a", BY_CONTEXT),
        "Whyso, the user as a hook's statement": whyso(
            orders, folder / "b", BY_FACTS, lambda c: [fact("caller", c["user"])]
        ),
        "Whyso, the user as a hook's row": whyso(
            orders, folder / "c", BY_FACTS, lambda c: {"caller": [{"id": c["user"]}]}
        ),
        f"Rego (regopy {regopy.__version__})": rego(orders),
        "Cedar (cedarpy)": cedar(orders),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=2_000, metavar="N")
    parser.add_argument("--runs", type=int, default=5, metavar="N")
    arguments = parser.parse_args()
    orders, calls = generated(arguments.calls)
    expected = [orders[o] == {"user": user, "status": "pending"} and why != "too slow" for user, o, why in calls]
    with tempfile.TemporaryDirectory() as folder:
        times = {name: (decide, []) for name, decide in engines(orders, Path(folder)).items()}
        for _ in range(arguments.runs):
            for name, (decide, seconds) in times.items():
                started = time.process_time()
                decisions = [decide(*call) for call in calls]
                seconds.append((time.process_time() - started) / len(calls))
                assert decisions == expected, name
    print(f"{len(calls):,} calls, of which {sum(expected):,} are allowed.")
    print("\n| Engine | CPU time of a check |\n| --- | --- |")
    for name, (_, seconds) in times.items():
        print(f"| {name} | {statistics.median(seconds) * 1000:.3f} ms |")


if __name__ == "__main__":
    main()
