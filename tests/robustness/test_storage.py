"""Kills, full disks and read-only folders. A limit on file size stops a write halfway, with an error or a signal."""

import json
import os
import signal
import stat
import tempfile
from pathlib import Path

import pytest

from tests.robustness.processes import capped, command
from whyso import Reasoner, WhysoError
from whyso.cli import main
from whyso.kb.repairs import Repairs
from whyso.models.entailment.score_cache import ScoreCache
from whyso.storage import write_atomically

KB = "".join(f"bird(B{number})\n" for number in range(300))
RULE = "bird(x) -> flies(x)"
KILLED_AT_THE_LIMIT = "import signal\nsignal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
MAIN = "from whyso.cli import main\nsys.exit(main())"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "kb").mkdir()
    (tmp_path / "kb" / "birds.kb").write_text(KB)
    Repairs(tmp_path / "kb").accept(RULE)
    return tmp_path / "kb"


def verdict(kb, query):
    return Reasoner(kb, mode="strict").ask(query).verdict


def stopped(killed, *arguments, file_size):
    return capped(KILLED_AT_THE_LIMIT * killed + MAIN, *arguments, file_size=file_size)


def assert_one_line(finished, words):
    assert finished.returncode == 2, finished.stderr[-1000:]
    assert finished.stderr.count("\n") == 1
    assert words in finished.stderr


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "full"])
def test_half_a_repair_is_never_seen(folder, killed):
    # The limit falls after `bird(x) -> sings(x)`, which alone would be a wider rule than the one accepted.
    size = (folder / "whyso-repairs.kb").stat().st_size + len("bird(x) -> sings(x)")
    rule = "bird(x) -> sings(x) where x: canary"
    assert verdict(folder, "flies(B1)") == "proved"
    finished = stopped(killed, "repair", "accept", rule, "--kb", folder, file_size=size)
    if killed:
        assert finished.returncode == -signal.SIGXFSZ
        assert any(file.read_text().endswith("sings(x)") for file in folder.glob(".*.tmp"))
    else:
        assert_one_line(finished, "Nothing was changed")
    assert [verdict(folder, query) for query in ("flies(B1)", "sings(B1)")] == ["proved", "unknown"]
    Repairs(folder).accept(rule)
    assert [each.rule for each in Repairs(folder).decisions()] == [RULE, rule]


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "full"])
def test_half_a_cache_entry_changes_no_answer(folder, killed):
    (folder / "birds.kb").write_text(KB.replace("bird(B1)", "~flies(B1)"))
    finished = stopped(killed, "ask", "flies(B1)", "--kb", folder, "--mode", "strict", file_size=500)
    assert finished.returncode == -signal.SIGXFSZ * killed
    assert finished.stdout.startswith("" if killed else "REFUTED")
    assert [verdict(folder, query) for query in ("flies(B1)", "flies(B299)")] == ["refuted", "proved"]


SCORING = """
from whyso.models.entailment.score_cache import ScoreCache
for number in range(600):
    ScoreCache("model").completed([("a", str(number))], lambda pairs: [(float(number),)])
"""


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "full"])
def test_half_a_write_of_scores_changes_no_score(killed):
    assert capped(KILLED_AT_THE_LIMIT * killed + SCORING, file_size=18_000).returncode == -signal.SIGXFSZ * killed
    known = ScoreCache("model").known([("a", str(number)) for number in range(600)])
    assert 0 < len(known) < 600
    assert all(scores == (float(number),) for (_, number), scores in known.items())


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "full"])
def test_an_evaluation_that_cannot_be_written_continues_later(folder, tmp_path, capsys, killed):
    rows = [{"id": number, "query": f"flies(B{number})", "expected": "proved"} for number in range(120)]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    words = [
        "eval",
        tmp_path / "cases.jsonl",
        "--kb",
        folder,
        "--method",
        "strict",
        "--run",
        tmp_path / "run",
        "--json",
    ]
    finished = stopped(killed, *words, file_size=20_000)
    if killed:
        assert finished.returncode == -signal.SIGXFSZ
    else:
        assert finished.returncode == 2, finished.stderr[-1000:]
        assert "Free some space" in finished.stderr.splitlines()[-1]
    *kept, _ = (tmp_path / "run" / "results.jsonl").read_text().split("\n")
    assert main(list(map(str, words))) == 0
    assert json.loads(capsys.readouterr().out)["figures"][0]["right"] == len(rows)
    assert len(kept) > 1
    assert (tmp_path / "run" / "results.jsonl").read_text().startswith("\n".join(kept))


def test_an_answer_that_cannot_be_written_is_one_line(folder, tmp_path):
    script = f"import os\nos.dup2(os.open({str(tmp_path / 'answer.json')!r}, os.O_WRONLY | os.O_CREAT), 1)\n{MAIN}"
    finished = capped(script, "ask", "flies(B1)", "--kb", folder, "--mode", "strict", "--json", file_size=100)
    assert_one_line(finished, "File too large")


# The superuser may write anywhere, so the process gives up its rights once it has imported what it needs.
AS_AN_ORDINARY_USER = """
import contextlib, io, os
from whyso.cli import main
with contextlib.redirect_stdout(io.StringIO()):
    main(["ask", "b", "--given", "a", "--given", "a -> b", "--mode", "strict"])
import filelock, charset_normalizer, logging, whyso.cli.repair
if os.getuid() == 0:
    os.setuid(65534)
"""


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


def test_a_read_only_kb_and_cache_answer_and_refuse_a_repair(open_folder, monkeypatch):
    for name in ("kb", "own", "cache"):
        (open_folder / name).mkdir()
        (open_folder / name / "birds.kb").write_text(KB)
    Repairs(open_folder / "own").reject(RULE)
    before = (open_folder / "own" / "whyso-repairs.kb").read_text()
    for path in (open_folder / "own", *(open_folder / "own").iterdir()):
        path.chmod(0o777)
    for name in ("kb", "cache"):
        (open_folder / name).chmod(0o555)
    monkeypatch.setenv("WHYSO_CACHE", str(open_folder / "cache"))
    both = ["--kb", open_folder / "kb", "--kb", open_folder / "own"]
    answered = capped(AS_AN_ORDINARY_USER + MAIN, "ask", "bird(B1)", "--mode", "strict", *both)
    assert (answered.stdout.split()[:1], answered.stderr) == (["PROVED"], "")
    assert_one_line(capped(AS_AN_ORDINARY_USER + MAIN, "repair", "accept", RULE, *both), "Nothing was changed")
    assert (open_folder / "own" / "whyso-repairs.kb").read_text() == before


def test_a_read_only_repairs_file_is_not_replaced(folder, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).name != "whyso-repairs.kb")
    with pytest.raises(WhysoError, match=r"Permission denied\. Nothing was changed"):
        Repairs(folder).undo()
    assert verdict(folder, "flies(B1)") == "proved"


def test_a_shared_repairs_file_keeps_its_link_and_permissions(folder, tmp_path):
    shared = (folder / "whyso-repairs.kb").rename(tmp_path / "shared.kb")
    shared.chmod(0o660)
    (folder / "whyso-repairs.kb").symlink_to(shared)
    Repairs(folder).accept("bird(x) -> sings(x)")
    assert (folder / "whyso-repairs.kb").is_symlink()
    assert "sings" in shared.read_text()
    assert stat.S_IMODE(shared.stat().st_mode) == 0o660


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"text")
        assert reader.read() == b"text"
    assert pipe.is_fifo()


def test_two_repairs_that_the_kb_could_not_load_together_are_not_both_saved(folder, monkeypatch):
    from filelock import FileLock

    acquire = FileLock.acquire

    def after_another_process(lock, *arguments, **options):
        monkeypatch.setattr(FileLock, "acquire", acquire)
        assert command("repair", "accept", "bird(x) -> tame(x) unless wild(x)", "--kb", folder).returncode == 0
        return acquire(lock, *arguments, **options)

    monkeypatch.setattr(FileLock, "acquire", after_another_process)
    with pytest.raises(WhysoError, match="its own absence"):
        Repairs(folder).accept("bird(x) -> wild(x) unless tame(x)")
    assert verdict(folder, "tame(B1)") == "proved"
