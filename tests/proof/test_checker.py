"""Hand-built proofs that the checker must reject, each beside the good proof that it corrupts. No search runs here."""

from dataclasses import replace

import pytest

from tests.support import TODAY
from whyso import KnowledgeBase
from whyso.answers.saved_proof import kb_statement
from whyso.deadline import Budget, Deadline
from whyso.errors import ProofError
from whyso.logic.formulas import Absent
from whyso.logic.parser import parse_formula, parse_statement
from whyso.logic.times import Clock
from whyso.logic.tokens import read_value
from whyso.proof.checker import check_proof
from whyso.proof.steps import Step
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World


def step(kind, conclusion, *uses, by=None, **binding):
    """`uses` counts steps from 1, as the checker's messages do. `by` is the statement cited."""
    formula = parse_formula(conclusion)
    return Step(
        kind,
        Absent(formula) if kind == "absent" else formula,
        by and parse_statement(by),
        tuple(number - 1 for number in uses),
        tuple((name, read_value(value)) for name, value in binding.items()),
    )


def fact(text):
    return step("fact", text, by=text)


def cases(conclusion, *uses, supposing):
    return replace(step("cases", conclusion, *uses), supposed=((parse_formula(supposing), ()),))


def check(kb, steps):
    world = World(Theory.of(kb), (), Clock(TODAY), Budget(Deadline()))

    def cited(statement):
        """The KB's own statement where it has one, since the checker accepts no copy of a rule."""
        return statement and (kb.contents.get(statement.content) or kb_statement(statement.text, world) or statement)

    check_proof([replace(each, statement=cited(each.statement)) for each in steps], world, Deadline())


FLIES = "bird(x) -> flies(x) unless hurt(x)"
HEAVY = "weight(x, n) & n > 5 -> heavy(x)"
BIRDS = f"""
bird(Ann)
bird(Bob)
bird(Cyd)
hurt(Bob)
limps(Cyd)
limps(x) -> hurt(x)
{FLIES}
weight(Ann, 3)
weight(Bob, 8)
{HEAVY}
~sings(Ann)
~sings(Bob)
sings(Bob)
asleep(Ann) | feeding(Ann)
asleep(x) -> quiet(x)
feeding(x) -> quiet(x)
"""
ANN_IS_QUIET_EITHER_WAY = [
    step("rule", "asleep(Ann) | feeding(Ann)", by="asleep(Ann) | feeding(Ann)"),
    step("rule", "~asleep(Ann) | quiet(Ann)", by="asleep(x) -> quiet(x)", x="Ann"),
    step("rule", "~feeding(Ann) | quiet(Ann)", by="feeding(x) -> quiet(x)", x="Ann"),
]

# The steps that both proofs start with, the good last step, and the bad ones by what is wrong with each.
PROOFS = [
    (
        [],
        fact("bird(Ann)"),
        {
            "fact: the KB does not have it": fact("bird(Dan)"),
            "fact: it is not what the statement says": step("fact", "hurt(Ann)", by="hurt(Bob)"),
            "fact: it cites nothing": step("fact", "bird(Ann)"),
        },
    ),
    (
        [fact("bird(Ann)"), step("absent", "hurt(Ann)")],
        step("rule", "flies(Ann)", 1, 2, by=FLIES, x="Ann"),
        {
            "rule: a condition is not shown": step("rule", "flies(Ann)", 2, by=FLIES, x="Ann"),
            "rule: the exception is not ruled out": step("rule", "flies(Ann)", 1, by=FLIES, x="Ann"),
            "rule: it concludes about another thing": step("rule", "flies(Bob)", 1, 2, by=FLIES, x="Bob"),
            "rule: the KB does not have it": step("rule", "flies(Ann)", 1, by="bird(x) -> flies(x)", x="Ann"),
            "rule: it uses itself": step("rule", "flies(Ann)", 1, 2, 3, by=FLIES, x="Ann"),
        },
    ),
    (
        [fact("weight(Ann, 3)"), fact("weight(Bob, 8)")],
        step("rule", "heavy(Bob)", 2, by=HEAVY, x="Bob", n="8"),
        {
            "rule: its comparison is false": step("rule", "heavy(Ann)", 1, by=HEAVY, x="Ann", n="3"),
            "rule: its value is not the fact's": step("rule", "heavy(Ann)", 1, by=HEAVY, x="Ann", n="8"),
        },
    ),
    (
        [],
        step("absent", "hurt(Ann)"),
        {
            "absent: it is stored": step("absent", "hurt(Bob)"),
            "absent: a rule derives it": step("absent", "hurt(Cyd)"),
            "absent: nothing mentions the name": step("absent", "hurt(Zebedee)"),
        },
    ),
    (
        [fact("weight(Ann, 3)"), fact("weight(Bob, 8)")],
        step("total", "sum(n : weight(x, n)) = 11", 1, 2),
        {
            "total: it is added wrongly": step("total", "sum(n : weight(x, n)) = 12", 1, 2),
            "total: it leaves out a member": step("total", "sum(n : weight(x, n)) = 3", 1),
            "total: it leaves out a derived member": step("total", "count(x : hurt(x)) = 1"),
        },
    ),
    (
        [fact("bird(Ann)"), fact("hurt(Bob)")],
        step("combined", "bird(Ann) & hurt(Bob)", 1, 2),
        {
            "combined: a part is not shown": step("combined", "bird(Ann) & hurt(Ann)", 1, 2),
            "combined: one example stands for all": step("combined", "forall x. bird(x)", 1, x="Ann"),
        },
    ),
    (
        ANN_IS_QUIET_EITHER_WAY,
        cases("quiet(Ann)", 1, 2, 3, supposing="~quiet(Ann)"),
        {
            "cases: one is left open": cases("quiet(Ann)", 1, 2, supposing="~quiet(Ann)"),
            "cases: it supposes more than the opposite": cases("quiet(Bob)", 1, 2, 3, supposing="~quiet(Ann)"),
        },
    ),
    (
        [fact("sings(Bob)"), fact("~sings(Bob)"), fact("~sings(Ann)")],
        step("conflict", "false", 1, 2),
        {
            "conflict: the steps agree": step("conflict", "false", 1, 3),
            "conflict: it concludes something else": step("conflict", "flies(Bob)", 1, 2),
        },
    ),
]


@pytest.mark.parametrize(
    ("start", "good", "bad"),
    [pytest.param(start, good, bad, id=fault) for start, good, faults in PROOFS for fault, bad in faults.items()],
)
def test_a_bad_step_is_rejected(start, good, bad):
    kb = KnowledgeBase.from_text(BIRDS)
    check(kb, [*start, good])
    with pytest.raises(ProofError, match=f"^step {len(start) + 1} "):
        check(kb, [*start, bad])


POLICY = """
vendor(v) & risk(v, n) & n > 5 -> risky(v)
vendor(v) & owner(v, p) & auditor(v, a) & p != a -> independent(v)
vendor(v) -> payable(v) unless risky(v) unless banned(v)
"""
CLEAN = {
    "policy.kb": POLICY,
    "vendor.csv": "Id,Owner,Auditor,Spend\nAcme,Ann,Bob,10\nZenith,Cyd,Dan,20\n",
    "screening.csv": "Id,Risk\nAcme,1\nZenith,9\n",
    "bans.kb": "banned(Zenith)\n",
}
ACME_IS_NOT_RISKY = [step("absent", "risky(Acme)")]
ACME_IS_NOT_BANNED = [step("absent", "banned(Acme)")]
TOTAL_SPEND = [step("total", "sum(n : vendor(v) & spend(v, n)) = 10")]


def independent(auditor):
    rule = POLICY.splitlines()[2]
    return [
        *map(fact, ("vendor(Acme)", "owner(Acme, Ann)", f"auditor(Acme, {auditor})")),
        step("rule", "independent(Acme)", 1, 2, 3, by=rule, v="Acme", p="Ann", a=auditor),
    ]


def not_owned_by(other):
    denial = step("rule", f"~owner(Acme, {other})", 1, by="unique owner/2")
    return [fact("owner(Acme, Ann)"), replace(denial, binding=(("?1", "Acme"), ("?2", "Ann"), ("?other", other)))]


def vendors(*rows):
    return {"vendor.csv": "\n".join(["Id,Owner,Auditor,Spend", *rows, ""])}


# Each last step holds of the data as written, and is wrong only because the data is in doubt.
# A row has the clean files, the doubtful files, the good proof, and the bad one if it differs.
DOUBTS = {
    "absent: a missing row": ({}, {"screening.csv": "Id,Risk\nZenith,9\n"}, ACME_IS_NOT_RISKY, None),
    "absent: an empty cell": ({}, {"screening.csv": "Id,Risk\nAcme,\nZenith,9\n"}, ACME_IS_NOT_RISKY, None),
    "absent: a lookalike": ({}, {"bans.kb": "banned(ACME)\n"}, ACME_IS_NOT_BANNED, None),
    "absent: no source": ({}, {"bans.kb": ""}, ACME_IS_NOT_BANNED, None),
    "total: an empty cell": (
        vendors("Acme,Ann,Bob,10", "Zenith,Cyd,Dan,0"),
        vendors("Acme,Ann,Bob,10", "Zenith,Cyd,Dan,"),
        TOTAL_SPEND,
        None,
    ),
    "total: a missing row": (
        {"screening.csv": "Id,Risk\nAcme,1\nZenith,0\n"},
        {"screening.csv": "Id,Risk\nAcme,1\n"},
        [step("total", "sum(n : vendor(v) & risk(v, n)) = 1")],
        None,
    ),
    "total: a lookalike": (
        vendors("Acme,Cyd,Ann,10"),
        vendors("Acme,ANN,Ann,10"),
        [step("total", "sum(n : owner(v, Ann) & spend(v, n)) = 0")],
        None,
    ),
    "rule: != between lookalikes": ({}, vendors("Acme,Ann,ANN,10"), independent("Bob"), independent("ANN")),
    "rule: unique between lookalikes": ({}, vendors("Acme,Ann,ANN,10"), not_owned_by("Bob"), not_owned_by("ANN")),
}


@pytest.mark.parametrize(("clean", "doubtful", "good", "bad"), DOUBTS.values(), ids=DOUBTS)
def test_a_step_that_doubtful_data_could_overturn_is_rejected(tmp_path, clean, doubtful, good, bad):
    def load(folder, files):
        (tmp_path / folder).mkdir()
        for name, text in (CLEAN | files).items():
            (tmp_path / folder / name).write_text(text)
        return KnowledgeBase.load(tmp_path / folder)

    check(load("clean", clean), good)
    with pytest.raises(ProofError, match=f"^step {len(good)} does not follow"):
        check(load("doubtful", doubtful), bad or good)
