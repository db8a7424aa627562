"""Rules over random nested records give what plain Python does, in any order of their conditions."""

from fractions import Fraction
from random import Random
from statistics import mean

import pytest

from tests.logic.support import Checked, kb_with

# Each rule is a list of conditions and what follows them.
RULES = [
    (["o in orders", "i in o.items", "i.price > LIMIT"], 'large(o.id) because "{i.name} costs {i.price}."'),
    (["o in orders", "u = users[o.user]", "u.tier in {gold, silver}", "~o.gift"], "favoured(o.id)"),
    (["o in orders", "n = sum(i.price * i.count : i in o.items)"], "total(o.id, n)"),
    (["o in orders", "10 < total(o.id) <= 60"], "fee(o.id, 5)"),
    (["o in orders", "n = total(o.id)", "n > 60"], "fee(o.id, round(n / 7, 2))"),
    (["k in keys(orders)"], "placed(k)"),
    (["n > 3", "mod(n, 2) = 0"], "bulky(n)"),
    (["o in orders", "i in o.items", "bulky(i.count + 1)"], "heavy(o.id)"),
    (["m = n * 2"], "double(n, m)"),
    (["o in orders", "double(size(o.items), m)", "double(m, k)", "k > 4"], "long(o.id)"),
    (["o in orders", "double(size(o.items)) > 2", "fee(o.id) > 0"], "charged(o.id)"),
    (["o in orders", "k in keys(o.items)", "k > 0", "o.items[k].price = o.items[k - 1].price"], "repeats(o.id)"),
    (["o in orders", "has(o.note)", 'o.note contains "ru"'], "urgent(o.id) unless large(o.id)"),
    (["o in orders", "p in users[o.user].cards", "p.left >= total(o.id)"], "payable(o.id)"),
    (["o in orders", "t in o.tags", "t in users[o.user].likes", "t not in {red}"], "liked(o.id)"),
    (["o in orders", "p in orders", "o != p", "o.user = p.user"], "shared(o.id)"),
    (["o in orders", "i in o.items"], "holds(o, i)"),
    (["holds(o, i)", "cheap(i)"], "thrifty(o.id)"),
    (["i.price < 6"], "cheap(i)"),
]
FLAGS = ["large", "favoured", "heavy", "long", "charged", "repeats", "urgent", "payable", "liked", "shared", "thrifty"]
DECLARATIONS = ["const LIMIT = 15", "unique total/2", "unique double/2", "default fee(o, 0) where o: placed"]


def shop(random):
    def tags():
        return random.choices(["red", "blue", "green"], k=random.randrange(3))

    def item():
        return {
            "name": random.choice(["lamp", "desk"]),
            "price": random.choice([5, 5, 12.5, 20]),
            "count": random.randint(1, 3),
        }

    users = {
        name: {"tier": random.choice(["gold", "silver", "none"]), "likes": tags()}
        | {"cards": {f"C{n}": {"left": random.choice([0, 30, 100])} for n in range(random.randrange(3))}}
        for name in ("Ann", "Bob", "Cy")
    }
    orders = {
        key: {"id": key, "user": random.choice(list(users)), "gift": random.random() < 0.4, "tags": tags()}
        | {"items": [item() for _ in range(random.randrange(4))]}
        | random.choice([{}, {"note": None}, {"note": "rush"}, {"note": "slow"}])
        for key in ("W1", "W22", "W333")
    }
    return orders, users


def in_python(order, orders, users):
    items, user = order["items"], users[order["user"]]
    prices = [Fraction(item["price"]) for item in items]
    total = sum(price * item["count"] for price, item in zip(prices, items, strict=True))
    fee = Fraction(int(total / 7 * 100 + Fraction(1, 2)), 100) if total > 60 else 5 if total > 10 else 0
    return {
        "prices": prices,
        "total": total,
        "fee": fee,
        "large": (large := any(price > 15 for price in prices)),
        "favoured": user["tier"] != "none" and not order["gift"],
        "heavy": any(item["count"] == 3 for item in items),
        "long": len(items) > 1,
        "charged": len(items) > 1 and fee > 0,
        "repeats": any(map(Fraction.__eq__, prices, prices[1:])),
        "urgent": order.get("note") == "rush" and not large,
        "payable": any(card["left"] >= total for card in user["cards"].values()),
        "liked": bool(set(order["tags"]) & set(user["likes"]) - {"red"}),
        "shared": sum(each["user"] == order["user"] for each in orders.values()) > 1,
        "thrifty": any(price < 6 for price in prices),
    }


def policy(random):
    rules = [f"{' & '.join(random.sample(conditions, len(conditions)))} -> {rest}" for conditions, rest in RULES]
    lines = [*rules, *DECLARATIONS, *(f"closed {flag}/1" for flag in FLAGS)]
    return "\n".join(random.sample(lines, len(lines)))


def numbers(asked, query):
    return [Fraction(str(each)) for each in asked.values(query)]


@pytest.mark.parametrize("seed", range(6))
def test_rules_and_totals(seed):
    orders, users = shop(random := Random(seed))
    asked = Checked(kb_with(policy(random), orders=orders, users=users))
    expected = {key: in_python(order, orders, users) for key, order in orders.items()}
    for flag in FLAGS:
        assert sorted(asked.values(f"{flag}(?o)")) == [key for key in orders if expected[key][flag]], flag
        for key in orders:
            assert asked.truth(f"{flag}({key})") == expected[key][flag], (flag, key)
    for key, own in expected.items():
        assert numbers(asked, f"fee({key}, ?n)") == numbers(asked, f"?n = fee({key})") == [own["fee"]]
        assert asked.truth(f"fee({key}, {float(own['fee'] + 1)})") is False
        assert numbers(asked, f"?n = count(i : i in orders[{key}].items)") == [len(own["prices"])]
        for name, function in {"sum": sum, "min": min, "max": max, "avg": mean}.items():
            wanted = [function(own["prices"])] if own["prices"] or name == "sum" else []
            assert numbers(asked, f"?n = {name}(i.price : i in orders[{key}].items)") == wanted
    assert numbers(asked, "?n = sum(fee(o.id) : o in orders)") == [sum(each["fee"] for each in expected.values())]
    assert numbers(asked, "?n = count(t : o in orders & t in o.tags)") == [sum(len(o["tags"]) for o in orders.values())]
    for flag in ("large", "favoured"):
        truths = [each[flag] for each in expected.values()]
        assert asked.truth(f"exists o (o in orders & {flag}(o.id))") == any(truths)
        assert asked.truth(f"forall o (o in orders -> {flag}(o.id))") == all(truths)
        assert asked.truth(f"exists o (o in orders & ({flag}(o.id) | unheard(o.id)))") == (any(truths) or None)
    for least in (0, 30):
        some = any(price > least for each in expected.values() for price in each["prices"])
        assert asked.truth(f"exists o, i (o in orders & i in o.items & i.price > {least})") == some
    nested = "?n = max(sum(i.price : i in o.items) : o in orders)"
    assert numbers(asked, nested) == [max(sum(each["prices"]) for each in expected.values())]


def test_the_seeds_meet_and_miss_every_rule():
    shops = [shop(Random(seed)) for seed in range(6)]
    cases = [in_python(order, orders, users) for orders, users in shops for order in orders.values()]
    assert all(0 < sum(case[flag] for case in cases) < len(cases) for flag in FLAGS)


@pytest.mark.parametrize("seed", range(6))
def test_missing_fields_never_flip_a_verdict_and_order_never_matters(seed):
    orders, users = shop(random := Random(seed))
    expected = {key: in_python(order, orders, users) for key, order in orders.items()}
    for record in [*orders.values(), *users.values(), *(item for each in orders.values() for item in each["items"])]:
        if (field := random.choice(list(record))) != "note" and random.random() < 0.6:
            del record[field]
    first, *others = (Checked(kb_with(policy(random), orders=orders, users=users)) for _ in range(3))
    decided = 0
    for key, own in expected.items():
        for query, truth in [*((f"{flag}({key})", own[flag]) for flag in FLAGS), (f"fee({key}) = 5", own["fee"] == 5)]:
            found = first.truth(query)
            assert found in (truth, None), query
            assert [each.truth(query) for each in others] == [found, found], query
            decided += found is not None
    assert decided >= 3


def test_premises_may_use_every_form():
    orders, users = shop(Random(0))
    asked = Checked(kb_with("B1: bag\nunique fee/2", orders=orders, users=users))
    assert asked.values("fee(B1, ?n)", given=["default fee(b, 2 * 3) where b: bag"]) == [6]
    assert asked.truth("fee(B1) = 3", given=["fee(B1, size(orders))"])
    assert asked.truth("known(W22)", given=['o in orders -> known(o.id) because "It is {o.id}."'])
    assert asked.truth("orders.W1.user = Zed & orders.W1.gift", given=["orders.W1.user = Zed", "orders.W1.gift"])
    assert asked.truth("orders.W1.due > today", given=["orders.W1.due = today + 1 week"])
    assert asked.truth("size(orders.W1.user) = 1", given=["3 + 4 = orders.W1.user"])
    assert asked.ask("fee(B1) = 6", assumed=["fee(B1, 2 * 3)"]).verdict == "likely"
    assert asked.ask("orders.W1.user = Zed", assumed=["orders.W1.user = Zed"]).verdict == "likely"
