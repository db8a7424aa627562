"""Generated policies on generated tables. Damage to the data may take a verified verdict away, but never flip it."""

import csv
import os
import random
from collections import Counter

import pytest

from tests.support import TODAY
from whyso import Reasoner, WhysoError

SEEDS = range(int(os.environ.get("WHYSO_SEEDS", "30")))
CLAIMS = [f"CL{number}" for number in range(1, 7)]
PEOPLE = ["Renée", "Bob Ray", "Cyd", "Dee"]
VENDORS = ["Müller GmbH", "Lucky Star", "00123", "Rail-Link"]
KINDS = ["meal", "hotel stay", "taxi"]
LEVELS = 4


def clean_tables(rng):
    """Rules range only over `claim`, so any other table of values can lose a row without losing a member."""

    def yes_no():
        return rng.choice(["yes", "no"])

    return {
        "claim": [["Claim", "Owner", "Vendor", "Kind"]]
        + [[each, rng.choice(PEOPLE), rng.choice(VENDORS), rng.choice(KINDS)] for each in CLAIMS],
        "costs": [["Claim", "Amount", "Is flagged", "Approver"]]
        + [[each, str(rng.randint(1, 9) * 10), yes_no(), rng.choice(PEOPLE)] for each in CLAIMS],
        "person": [["Name"], *([each] for each in PEOPLE)],
        "roles": [["Name", "Limit", "Manager"]]
        + [[each, str(rng.randint(1, 9) * 10), rng.choice(PEOPLE)] for each in PEOPLE],
        "screening": [["Vendor ID", "Is sanctioned"], *([each, yes_no()] for each in VENDORS)],
        "blocked": [["Vendor ID"], *([each] for each in rng.sample(VENDORS, 2))],
    }


def random_condition(rng, level, number):
    """Conditions on the claim `c`, to be joined by `&`. Their other variables carry `number`."""
    a, b, n, m, x = (f"?{name}{number}" for name in "abnmx")
    limit, sign = rng.randint(1, 9) * 10, rng.choice(["<", "<=", "=", "!=", ">=", ">"])
    lower = f"level{rng.randrange(level)}" if level else '"is flagged"'
    member = rng.choice([[], [f"{lower}({x})"], [f"~{lower}({x})"], [f"kind({x}, meal)"]])
    value = rng.choice(["amount", "fee", "doubled"])

    def total(operator, term, *conditions):
        parts = [*conditions, *member]
        return f"{operator}({term} : {' & '.join(rng.sample(parts, len(parts)))})"

    return rng.choice(
        [
            [f"{lower}(c)"],
            [f"~{lower}(c)"],
            [f"{value}(c, {n})", f"{n} {sign} {limit}"],
            [f"amount(c) {sign} {limit}"],
            [f'kind(c, "{rng.choice(KINDS)}")'],
            [f"kind(c, {a})", f'{a} {rng.choice(["=", "!="])} "{rng.choice(KINDS)}"'],
            [f"vendor(c, {a})", f"blocked({a})"],
            [f"vendor(c, {a})", f'{rng.choice(["", "~"])}"is sanctioned"({a})'],
            [f"owner(c, {a})", f"approver(c, {b})", f"{a} {rng.choice(['=', '!='])} {b}"],
            [f"owner(c, {a})", f"approver(c, {b})", f"{rng.choice(['', '~'])}above({a}, {b})"],
            [f"approver(c, {a})", f"limit({a}, {m})", f"amount(c, {n})", f"{n} {sign} {m}"],
            [f"owner(c, {a})", f"owner({x}, {a})", f"{lower}({x})", f"{x} != c"],
            [f"owner(c, {a})", f"{total('sum', n, f'owner({x}, {a})', f'{value}({x}, {n})')} {sign} {2 * limit}"],
            [f"{total('count', x, f'claim({x})', f'{value}({x}, {n})', f'{n} > {limit}')} {sign} 2"],
            [f"{total('count', a, f'claim({x})', f'vendor({x}, {a})')} {sign} 2"],
        ]
    )


def random_policy(rng):
    lines = [
        "manager(p, m) -> above(p, m)",
        "manager(p, m) & above(m, b) -> above(p, b)",
        "closed above/2",
        "amount(c, n) & n <= 50 -> fee(c, 10)",
        "amount(c, n) & n > 50 -> fee(c, 60)",
        "amount(c, n) & m = 2 * n -> doubled(c, m)",
    ]
    for level in range(LEVELS):
        lines.append(f"closed level{level}/1")
        for _ in range(rng.randint(1, 2)):
            parts = ["claim(c)", *(each for n in range(rng.randint(1, 2)) for each in random_condition(rng, level, n))]
            exception = random_condition(rng, level, 9) if rng.random() < 0.6 else []
            unless = f" unless {' & '.join(rng.sample(exception, len(exception)))}" if exception else ""
            lines.append(f"{' & '.join(rng.sample(parts, len(parts)))} -> level{level}(c){unless}")
    return "\n".join(lines)


def respelt(rng, cell):
    forms = [cell.upper(), cell.lower(), cell.replace("é", "e").replace("ü", "u"), cell.replace(" ", "  ")]
    forms += [cell.replace(" ", ""), f"{cell}.", cell.lstrip("0"), f"0{cell}" if cell.isdigit() else cell.swapcase()]
    return rng.choice([each for each in forms if each != cell])


def damage(rng, tables):
    """Make one change, and return its kind."""
    kind = rng.choice(["value", "row", "column", "table", "respell", "retype", "split", "header", "list"])
    name = rng.choice(["claim", "costs", "roles", "screening"])
    if kind in ("row", "table") and name == "claim":
        name = "costs"
    if kind == "respell" and rng.random() < 0.2:
        name = "blocked"
    if len(rows := tables.get(name, ())) < 3:
        return "none"
    row, column = rng.randrange(1, len(rows)), rng.randrange(len(rows[0]))
    if kind == "value" and column:
        rows[row][column] = rng.choice(["", "N/A"])
    elif kind == "row":
        del rows[row]
    elif kind == "column" and column:
        tables[name] = [each[:column] + each[column + 1 :] for each in rows]
    elif kind == "table":
        del tables[name]
    elif kind == "respell" and rows[row][column] not in ("", "N/A"):
        rows[row][column] = respelt(rng, rows[row][column])
    elif kind == "retype" and rows[0][column] in ("Amount", "Limit", "Is flagged", "Is sanctioned"):
        for each in rows[1:] if rng.random() < 0.5 else [rows[row]]:
            each[column] = {"yes": "1", "no": "0"}.get(each[column], f"0{each[column]}")
    elif kind == "split" and row > 1 and f"{name} (1)" not in tables:
        header = [
            f"{each} (2)" if place == column > 0 and rng.random() < 0.5 else each for place, each in enumerate(rows[0])
        ]
        tables[name], tables[f"{name} (1)"] = rows[:row], [header, *rows[row:]]
    elif kind == "header" and tables["blocked"][0] == ["Vendor ID"]:
        del tables["blocked"][0]
    elif kind == "list" and rows[0][column] == "Kind":
        rows[row][column] += "; other"
    else:
        return damage(rng, tables)
    return kind


def verdicts(folder, policy, tables):
    folder.mkdir()
    (folder / "policy.kb").write_text(policy, encoding="utf-8")
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    try:
        reasoner = Reasoner(folder, mode="strict", today=TODAY)
    except WhysoError:
        return {}
    found = {}
    for query in (f"level{level}({claim})" for level in range(LEVELS) for claim in CLAIMS):
        try:
            found[query] = reasoner.ask(query, explain=False).verdict
        except WhysoError as error:
            assert type(error) is WhysoError, error
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_never_flips_a_verified_verdict(seed, tmp_path):
    rng = random.Random(seed)
    policy, tables = random_policy(rng), clean_tables(rng)
    clean = verdicts(tmp_path / "clean", policy, tables)
    assert len(clean) == LEVELS * len(CLAIMS) and set(clean.values()) <= {"proved", "refuted"}, policy
    kept = Counter()
    for trial in range(8):
        damaged = {name: [row[:] for row in rows] for name, rows in tables.items()}
        kinds = [damage(rng, damaged) for _ in range(rng.randint(1, 2))]
        for query, verdict in verdicts(tmp_path / str(trial), policy, damaged).items():
            assert verdict in ("unknown", clean[query]), (query, kinds, policy, damaged)
            kept[verdict != "unknown"] += 1
    # Answering `unknown` to everything would pass the test above.
    assert kept[True] >= len(clean)
