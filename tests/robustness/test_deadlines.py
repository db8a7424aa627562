"""Heavy questions keep looking at the deadline, and Ctrl-C stops them cleanly. Work is counted in calls, not timed."""

import signal
import subprocess
import sys
from itertools import combinations

import pytest

from tests.support import reasoner
from whyso import Reasoner
from whyso.deadline import Deadline
from whyso.tools import ActionGuard

ROWS, MOST_CALLS = 10_000, 50_000


def longest_stretch(work):
    """Run the work, and return its result with the most Python calls that it made between two deadline checks."""
    stretches = [0]

    def count(frame, event, _):
        if event == "call":
            stretches[-1] += 1
            if frame.f_code is Deadline.check.__code__:
                stretches.append(0)

    before = sys.getprofile()
    sys.setprofile(count)
    try:
        result = work()
    finally:
        sys.setprofile(before)
    return result, max(stretches)


def chain(length):
    links = "".join(f"link(N{at}, N{at + 1})\n" for at in range(length))
    return reasoner(f"{links}link(a, b) -> path(a, b)\nlink(a, b) & path(b, c) -> path(a, c)")


@pytest.mark.parametrize("query", ["pair(?a, ?b)", "count(a : pair(a, b)) = 150"])
def test_sorting_and_totalling_many_answers_look_at_the_deadline(query):
    asked = reasoner("".join(f"node(N{at})\n" for at in range(150)) + "node(a) & node(b) -> pair(a, b)")
    answer, calls = longest_stretch(lambda: asked.ask(query, limit=5))
    assert answer.verdict == "proved"
    assert calls < MOST_CALLS


def test_building_a_deep_proof_looks_at_the_deadline():
    asked = chain(3_000)
    answer, calls = longest_stretch(lambda: asked.ask("path(N0, N3000)"))
    assert answer.verdict == "proved"
    assert calls < MOST_CALLS


def test_the_text_of_a_deep_proof_takes_work_in_proportion_to_its_size():
    answers = [chain(length).ask(f"path(N0, N{length})") for length in (300, 1_200)]
    short, long = (longest_stretch(answer.__str__)[1] for answer in answers)
    assert long < 5 * short


@pytest.mark.parametrize("condition", ["c.who = args.who", "c.who contains args.who"])
def test_an_action_check_that_reads_a_whole_table_looks_at_the_deadline(tmp_path, condition):
    (tmp_path / "claim.csv").write_text("id,who\n" + "".join(f"C{at},Person {at}\n" for at in range(ROWS)))
    (tmp_path / "policy.kb").write_text(
        f'permit call pay if args.who = "Zed Quill"\nforbid call pay if c in claim & {condition}'
    )
    guard = ActionGuard(kb=Reasoner(tmp_path).kb)
    # The first check builds the indexes, which is never interrupted.
    guard.check("pay", {"who": "Zed Quill"})
    decision, calls = longest_stretch(lambda: guard.check("pay", {"who": "Zed Quill"}))
    assert decision.verdict == "allowed"
    assert calls < MOST_CALLS


# Tells the test when the SAT solver is at work. A shell may have started the test with SIGINT ignored.
ANNOUNCE = """
import itertools, signal, sys
from whyso.logic import sat
signal.signal(signal.SIGINT, signal.default_int_handler)
solve, rounds = sat.solve_within_budget, itertools.count()
def announcing(solver, assumptions):
    if (result := solve(solver, assumptions)) is None and not next(rounds):
        print("solving", flush=True)
    return result
sat.solve_within_budget = announcing
"""
HOST = """
from whyso import Reasoner
try:
    Reasoner(sys.argv[1], mode="strict").ask("crowded(Loft)")
except KeyboardInterrupt:
    print("first")
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("second")
"""
COMMAND = """
from whyso.cli import program
sys.argv[1:] = ["ask", "--kb", sys.argv[1], "--mode", "strict", "crowded(Loft)"]
sys.exit(program())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
@pytest.mark.parametrize(("script", "status", "printed"), [(HOST, 0, "first\nsecond\n"), (COMMAND, 130, "")])
def test_ctrl_c_stops_a_hard_case_split_without_a_traceback(tmp_path, script, status, printed):
    pigeons, holes = range(14), range(13)
    somewhere = [" | ".join([*(f"at(P{p}, H{h})" for h in holes), "crowded(Loft)"]) for p in pigeons]
    alone = [f"~at(P{p}, H{h}) | ~at(P{q}, H{h})" for h in holes for p, q in combinations(pigeons, 2)]
    (kb := tmp_path / "pigeons.kb").write_text("\n".join(somewhere + alone))
    command = [sys.executable, "-c", ANNOUNCE + script, str(kb)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "solving\n"
            # A moment's wait lets the signal arrive inside the solver, and not between two of its rounds.
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.05)
            child.send_signal(signal.SIGINT)
            output, errors = child.communicate(timeout=120)
        finally:
            child.kill()
    assert (child.returncode, output, errors) == (status, printed, "")
