"""No question is answered from a file that is still being written."""

import sys

import pytest

from whyso import Reasoner, WhysoError
from whyso.kb import settling

HEAD, TAIL = "Name\nZed\n", "Ann\n"


@pytest.fixture
def blocked(tmp_path):
    (tmp_path / "policy.kb").write_text("Ann: user\nuser(u) -> ok(u) unless blocked(u)\nclosed blocked/1\n")
    (tmp_path / "blocked.csv").write_text(HEAD + TAIL)
    return tmp_path / "blocked.csv"


@pytest.mark.parametrize(
    "begin", [lambda path: path.write_text(HEAD), lambda path: path.unlink()], ids=["cut", "deleted"]
)
def test_a_question_waits_for_an_export_to_finish(blocked, monkeypatch, begin):
    asked = Reasoner(blocked.parent, mode="strict")
    monkeypatch.setenv("WHYSO_SETTLE_SECONDS", "0.2")
    begin(blocked)
    # The export finishes during the first wait, so the outcome does not depend on the machine's speed.
    monkeypatch.setattr(settling, "_is_settled", finishing_first(blocked, settling._is_settled))
    assert asked.ask("blocked(Ann)").verdict == "proved"


def finishing_first(path, is_settled):
    pending = [HEAD + TAIL]

    def check(*arguments):
        if not (settled := is_settled(*arguments)) and pending:
            path.write_text(pending.pop())
        return settled

    return check


def test_a_file_that_changes_while_it_is_read_is_read_again(blocked, monkeypatch):
    blocked.write_text(HEAD)
    read_files = settling.read_files

    def read_then_finish(*arguments):
        documents = read_files(*arguments)
        monkeypatch.setattr(settling, "read_files", read_files)
        blocked.write_text(HEAD + TAIL)
        return documents

    monkeypatch.setattr(settling, "read_files", read_then_finish)
    assert Reasoner(blocked.parent, mode="strict").ask("blocked(Ann)").verdict == "proved"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says whether a file is open for writing")
def test_a_paused_writer_gives_an_error_and_no_answer(blocked, monkeypatch):
    asked = Reasoner(blocked.parent, mode="strict")
    with blocked.open("w") as file:
        print(HEAD, end="", file=file, flush=True)
        with monkeypatch.context() as patch, pytest.raises(WhysoError, match=r"blocked\.csv is still being written"):
            patch.setattr(settling, "_LONGEST_WAIT", 0.1)
            asked.ask("ok(Ann)")
        file.write(TAIL)
    assert asked.ask("blocked(Ann)").verdict == "proved"
