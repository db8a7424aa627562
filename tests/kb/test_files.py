"""KB files, the cache, repairs and the command line."""

import json
import os
import pickle
import subprocess
import sys
from hashlib import sha256

import pytest

from whyso import Reasoner, WhysoError
from whyso.cli import main
from whyso.kb import cache
from whyso.kb.repairs import Repairs

BIRDS = 'Tweety: bird\n"is from"(Tweety, "São Paulo")\nbird(x) -> "has wings"(x)\n'
RULE = '"has wings"(x) -> flies(x) where x: bird'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "kb").mkdir()
    (tmp_path / "kb" / "birds.kb").write_text(BIRDS, "utf-8")
    return tmp_path / "kb"


def verdict(path, query):
    return Reasoner(path, mode="strict").ask(query).verdict


@pytest.mark.parametrize(
    "raw",
    [
        BIRDS.encode("utf-8-sig"),
        BIRDS.encode("utf-16"),
        BIRDS.encode("cp1252"),
        BIRDS.replace("\n", "\r\n").encode(),
        BIRDS.replace("\n", "\r").encode(),
        BIRDS.replace("\n", " \t\n\n").replace(", ", ",\u00a0").rstrip().encode(),
        BIRDS.replace('"is from"', "“is from”").replace("ã", "a\u0303").encode(),
    ],
)
def test_a_file_as_people_save_it(folder, raw):
    (folder / "birds.kb").write_bytes(raw)
    assert verdict(folder, '"has wings"(Tweety) & "is from"(Tweety, "São Paulo")') == "proved"


def test_a_folder_is_read_whole_but_for_hidden_and_other_files(folder):
    (folder / "more").mkdir()
    (folder / "more" / "FISH.KB").write_text("Nemo: fish")
    (folder / ".#birds.kb").write_text("(")
    (folder / "notes.md").write_text("(")
    assert verdict(folder, "fish(Nemo) & bird(Tweety)") == "proved"
    with pytest.raises(WhysoError, match=r"cannot read .*nowhere"):
        Reasoner(folder / "nowhere")


def test_an_edit_applies_at_once_and_a_broken_one_is_reported(folder):
    asked = Reasoner(folder, mode="strict")
    (folder / "more.kb").write_text("Polly: bird\nbroken(")
    with pytest.raises(WhysoError, match=r"more\.kb:2"):
        asked.ask("bird(Polly)")
    (folder / "more.kb").write_text("Polly: bird")
    assert asked.ask("bird(Polly)").verdict == "proved"
    (folder / "more.kb").unlink()
    assert asked.ask("bird(Polly)").verdict == "unknown"


def test_a_stale_damaged_or_unwritable_cache_changes_no_answer(folder, isolated_cache, monkeypatch):
    assert verdict(folder, "bird(Tweety)") == "proved"
    (entry,) = (isolated_cache / "parsed").iterdir()
    whole = entry.read_bytes()
    for damaged in (whole.replace(b"Tweety", b"Tweedy"), whole[:50], b""):
        entry.write_bytes(damaged)
        assert verdict(folder, "bird(Tweety)") == "proved"
    (folder / "birds.kb").write_text(BIRDS.replace("Tweety", "Tweedy"), "utf-8")
    assert verdict(folder, "bird(Tweety)") == "unknown"
    monkeypatch.setenv("WHYSO_CACHE", str(folder / "birds.kb" / "not a folder"))
    assert verdict(folder, "bird(Tweedy)") == "proved"


@pytest.mark.parametrize("name", ["bans.xls", "bans.ODS", "bans.csv.gz", "bans.sqlite", "bans.yaml"])
def test_a_data_file_that_cannot_be_read_is_never_skipped(folder, name):
    (folder / name).write_text("Acme")
    with pytest.raises(WhysoError, match=f"{name} is an? .* outside the KB"):
        Reasoner(folder)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_an_error(folder):
    os.mkfifo(folder / "bans.csv")
    with pytest.raises(WhysoError, match="not a regular file"):
        Reasoner(folder)


@pytest.mark.parametrize("is_running", [True, False])
def test_a_deleted_files_rows_leave_the_cache(folder, isolated_cache, is_running):
    (folder / "staff.csv").write_text("Name\nZebedee\n")
    asked = Reasoner(folder, mode="strict")
    (isolated_cache / "parsed" / "entry-with-no-path").write_bytes(b"Zebedee")
    (folder / "staff.csv").unlink()
    (asked if is_running else Reasoner(folder, mode="strict")).ask("bird(Tweety)")
    assert [b"Zebedee" in entry.read_bytes() for entry in (isolated_cache / "parsed").iterdir()] == [False]


def test_the_cache_is_used_and_builds_only_our_own_data(folder, isolated_cache):
    path = folder / "birds.kb"
    first = cache.cached(path, b"", lambda: Reasoner(path).kb.documents[0])
    assert cache.cached(path, b"", pytest.fail).facts == first.facts
    (entry,) = (isolated_cache / "parsed").iterdir()
    payload = pickle.dumps(print)
    entry.write_bytes(cache._heading(path) + sha256(cache._origin(path, b"") + payload).digest() + payload)
    assert cache.cached(path, b"", lambda: "parsed again") == "parsed again"


@pytest.mark.parametrize("target", ["", "birds.kb"], ids=["folder", "file"])
def test_repairs_apply_from_the_next_question_and_leave_the_users_files_alone(folder, target):
    asked = Reasoner(folder / target, mode="strict")
    asked.repairs.accept(RULE)
    answer = asked.ask("flies(Tweety)")
    assert answer.verdict == "proved" and answer.proof[-1]["file"].endswith("whyso-repairs.kb")
    asked.repairs.reject('"has wings"(y) -> flies(y)')
    assert asked.ask("flies(Tweety)").verdict == "unknown"
    assert [each.decision for each in asked.repairs.decisions()] == ["rejected"]
    asked.repairs.undo()
    assert asked.ask("flies(Tweety)").verdict == "proved"
    asked.repairs.undo()
    assert asked.repairs.decisions() == [] and (folder / "birds.kb").read_text("utf-8") == BIRDS


def test_a_repair_keeps_hand_edits_and_text_stays_text(folder):
    (folder / "whyso-repairs.kb").write_text("# mine\nbird(x) ->\n  animal(x)")
    repairs, name = Repairs(folder), json.dumps('odd")\nflies(Pig)\r# \x1b')
    repairs.accept(f"bird(x) -> likes(x, {name})")
    assert verdict(folder, f"likes(Tweety, {name})") == "proved" and verdict(folder, "flies(Pig)") == "unknown"
    assert repairs.undo(1).rule == "bird(x) -> animal(x)"
    assert (folder / "whyso-repairs.kb").read_text().startswith("# mine\nbird(x) -> likes")


def test_a_repair_that_the_kb_could_not_load_is_not_saved(folder):
    for rule in ("bird(x) ->", "bird(x) & n > 1 -> big(x)", "closed bird/1"):
        with pytest.raises(WhysoError):
            Repairs(folder).accept(rule)
    assert not (folder / "whyso-repairs.kb").exists()


def test_a_full_disk_loses_no_repair(folder, monkeypatch):
    Repairs(folder).accept(RULE)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(WhysoError, match="No space left"):
        Repairs(folder).accept("bird(x) -> sings(x)")
    assert [each.rule for each in Repairs(folder).decisions()] == [RULE]


def test_repairs_from_several_processes_are_all_kept(folder):
    script = (
        "import sys; from whyso.kb.repairs import Repairs\n"
        "for n in range(8): Repairs(sys.argv[1]).accept(f'bird(x) -> p{sys.argv[2]}_{n}(x)')"
    )
    workers = [subprocess.Popen([sys.executable, "-c", script, folder, str(at)]) for at in range(4)]
    assert [worker.wait() for worker in workers] == [0] * 4
    assert len(Repairs(folder).decisions()) == 32


def run(capsys, *words):
    status = main(list(map(str, words)))
    return status, *capsys.readouterr()


def test_ask_repair_and_audit_on_the_command_line(folder, tmp_path, capsys):
    ask = ("ask", "flies(Tweety)", "--kb", folder, "--mode", "strict")
    assert run(capsys, *ask)[1].startswith("UNKNOWN")
    assert run(capsys, "repair", "accept", RULE, "--kb", folder)[0] == 0
    assert f"1. accepted: {RULE}" in run(capsys, "repair", "list", "--kb", folder)[1]
    assert f"\n    Tweety has wings  [{folder / 'birds.kb'}:3]\n" in run(capsys, *ask)[1]
    (saved := tmp_path / "answer.json").write_text(run(capsys, *ask, "--json")[1])
    assert run(capsys, "audit", saved, "--kb", folder)[0] == 0
    assert run(capsys, "repair", "undo", RULE, "--kb", folder)[0] == 0
    status, out, _ = run(capsys, "audit", saved, "--kb", folder)
    assert status == 1 and "cites a statement that is not there" in out


def test_bad_input_exits_with_2_and_escapes_stay_text(folder, capsys):
    status, out, err = run(capsys, "ask", "flies(\x1b[2J", "--kb", folder)
    assert (status, out) == (2, "") and "query:1:7" in err and "\x1b" not in err
    status, out, _ = run(capsys, "ask", 'bird("\x1b[2J")', "--kb", folder, "--mode", "strict")
    assert status == 0 and "\x1b" not in out


def test_a_batch_answers_each_line_in_order_despite_bad_ones(folder, tmp_path, capsys):
    lines = [
        '{"id": "a", "query": "bird(Tweety)", "expected": "refuted"}',
        "not json",
        "",
        '{"id": 3, "query": "bird("}',
        '{"id": 4, "query": "flies(Sam)", "premises": ["flies(Sam)"]}',
        '{"id": 5, "query": "flies(Sam)", "premises": [1]}',
        '{"id": 6, "query": "flies(Sam)"}',
        "[" * 100_000,
    ]
    (batch := tmp_path / "batch.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
    status, out, _ = run(capsys, "ask", "--batch", batch, "--kb", folder, "--mode", "strict")
    results = [(each["id"], each.get("verdict") or each["error"][:6]) for each in map(json.loads, out.splitlines())]
    assert status == 0
    assert results == [
        ("a", "proved"),
        (None, "line 2"),
        (3, "line 4"),
        (4, "proved"),
        (5, "line 6"),
        (6, "unknown"),
        (None, "line 8"),
    ]


def test_a_strict_question_imports_no_heavy_library(folder):
    script = (
        "import sys; from whyso.cli import main; main(sys.argv[1:])\n"
        "sys.exit(sorted({'torch', 'langchain_core', 'langgraph', 'pydantic', 'numpy'} & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", script, "ask", "flies(Tweety)", "--kb", folder, "--mode", "strict"]
    assert subprocess.run(command, capture_output=True, text=True).stderr == ""


def test_a_rejection_overrides_an_acceptance_in_another_repairs_file(folder):
    Repairs(folder / "birds.kb").accept(RULE)
    Repairs(folder).reject(RULE)
    assert verdict(folder, "flies(Tweety)") == "unknown"
    Repairs(folder).undo()
    assert verdict(folder, "flies(Tweety)") == "proved"
