import os
import re
import subprocess
import sys
from pathlib import Path
from threading import Event

import pytest

from tests.doubles import KEY, Loopback
from tests.drafting.support import long_policy, reply_to, translator
from whyso import KnowledgeBase
from whyso.cli import main
from whyso.drafting import state
from whyso.models.sampling import DEFAULT_MODEL

TEXT, SCRIPT = long_policy(6)
IMPORT = ["import", "kb/policy.md", "--model", "scripted"]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kb").mkdir()
    Path("kb/guests.csv").write_text("Name,Tier\nAnn,2\n")
    Path("kb/policy.md").write_text(TEXT)
    model = translator(SCRIPT)
    monkeypatch.setattr(state, "load_sampler", lambda _: model)
    return model


def test_by_default_the_draft_is_printed_and_the_kb_does_not_change(model, capfd):
    assert main([*IMPORT, "--kb", "kb", "--term", "gets room"]) == 0
    output = capfd.readouterr()
    assert "tier(g, 2) -> gets_room(g)  # line 3: Guests of tier 2 get a room." in output.out
    assert "6 statement(s)" in output.err
    assert sorted(path.name for path in Path().rglob("*.*")) == ["guests.csv", "policy.md"]


@pytest.mark.parametrize(
    ("output", "message"),
    [("kb/policy.csv", "as a draft"), ("kb/../kb/a.PL", "as a draft"), ("old.kb", "exists"), ("no/a.kb", "folder")],
)
def test_a_bad_output_is_refused_before_the_model_is_asked(model, capfd, output, message):
    Path("old.kb").write_text("kept(Ann)")
    assert main([*IMPORT, "--kb", "kb", "-o", output]) == 2
    assert message in capfd.readouterr().err
    assert model.questions == [] and Path("old.kb").read_text() == "kept(Ann)"


def test_a_draft_cannot_pose_as_repairs_and_says_how_to_approve_it(model, capfd):
    assert main([*IMPORT, "--kb", "kb/guests.csv", "-o", "kb/guests.whyso-repairs.kb"]) == 2
    assert main([*IMPORT, "-o", "kb/policy.kb"]) == 0
    assert capfd.readouterr().err.endswith("by deleting its [draft] marker.\n")


def test_the_embedded_model_is_used_only_if_it_is_named(model, capfd):
    assert main(IMPORT[:2]) == 2
    assert f"regardless, add --model {DEFAULT_MODEL}" in capfd.readouterr().err and model.questions == []
    assert main([*IMPORT[:3], DEFAULT_MODEL]) == 0


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_second_import_into_the_kb_keeps_approvals_and_does_not_read_the_old_draft_as_the_kb(model, force):
    words, draft = [*IMPORT, "--kb", "kb", "-o", "kb/policy.kb", *force], Path("kb/policy.kb")
    assert main(words) == 0
    draft.write_text(reviewed := draft.read_text().replace("[draft] tier(g, 2)", "tier(g, 2)"), "utf-8-sig")
    assert main(words) == 0
    assert "\ntier(g, 2) -> gets_room(g)" in draft.read_text() and "tier(g, 3)" not in model.questions[-1]
    assert draft.read_text().splitlines()[:-1] == reviewed.splitlines()[:-1]


def test_a_draft_that_is_edited_during_the_import_is_left_alone(model, capfd):
    assert main([*IMPORT, "-o", "a.draft"]) == 0
    script, edited = model.script, Path("a.draft").read_text() + "mine(Ann)\n"
    model.script = lambda *asked: Path("a.draft").write_text(edited) and script(*asked)
    assert main([*IMPORT, "-o", "a.draft", "--fresh"]) == 2
    assert Path("a.draft").read_text() == edited and "changed while" in capfd.readouterr().err


def test_the_tools_and_context_reach_the_model(model):
    Path("tools.json").write_text('[{"name": "book_room"}]')
    assert main([*IMPORT, "--tools", "tools.json", "--context-field", "guest: who asks"]) == 0
    assert "book_room" in model.questions[0] and "guest: who asks" in model.questions[0]


def test_a_draft_in_the_kbs_folder_is_loaded_only_by_name(model):
    assert main([*IMPORT, "--kb", "kb", "-o", "kb/policy.draft"]) == 0
    assert not KnowledgeBase.load("kb").in_rules
    assert KnowledgeBase.load("kb", "kb/policy.draft").in_rules


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(model, capfd, encoding):
    Path("POLICY.TXT").write_bytes(f"{TEXT}Café rules.".replace("\n", "\r\n").encode(encoding))
    assert main(["import", "POLICY.TXT", "--model", "scripted"]) == 0
    output = capfd.readouterr().out
    assert "tier(g, 7) -> gets_room(g)  # line 23:" in output and "Café rules." in output


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.7", "Save it as plain text"),
        ("a.DOCX", b"PK\x03\x04", "Save it as plain text"),
        ("a.txt", b"{\\rtf1 Dogs bark.}", "Save it as plain text"),
        ("a.md", b"", "no sentences"),
    ],
)
def test_what_is_not_text_gets_a_message(model, capfd, name, content, message):
    Path(name).write_bytes(content)
    assert main(["import", name, "--model", "scripted"]) == 2
    assert message in capfd.readouterr().err


def test_a_killed_import_goes_on_without_paying_twice(tmp_path, monkeypatch, capfd):
    (source := tmp_path / "policy.md").write_text(TEXT)
    killed = Event()

    def answer(body, _):
        question = body["messages"][-1]["content"]
        fields = ["terms"] if "settle the vocabulary" in body["messages"][0]["content"] else []
        if not fields:
            killed.wait(120)
        return f"Here you are:\n```\n{reply_to(question, fields, SCRIPT)}\n```"

    with Loopback(answer) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        words = ["import", str(source), "--model", "openai:loopback", "-o", str(tmp_path / "policy.draft")]
        with subprocess.Popen([sys.executable, "-m", "whyso", *words], env=os.environ) as first:
            while first.poll() is None and len(server.bodies) < 2:
                killed.wait(0.05)
            first.kill()
        killed.set()
        assert not (tmp_path / "policy.draft").exists()
        assert main(words) == 0
    assert len(server.bodies) == 3
    assert "1 replies came from an earlier run" in capfd.readouterr().err
    assert len(KnowledgeBase.load(tmp_path / "policy.draft").statements) == 6


def test_the_manuals_python_runs(monkeypatch):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(root)
    model = translator({"Members aged 18 or over are adults.": "age(m) >= 18 -> adult(m)"})
    monkeypatch.setattr(state, "load_sampler", lambda _: model)
    examples = re.findall(r"```python\n(.*?)```", (root / "docs" / "documents.md").read_text("utf-8"), re.S)
    assert examples
    for code in examples:
        exec(code, {})
