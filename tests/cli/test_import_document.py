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
from whyso.graphs.documents import SavedReplies

TEXT, SCRIPT = long_policy(6)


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
    assert main(["import", "kb/policy.md", "--kb", "kb", "--term", "gets a room"]) == 0
    output = capfd.readouterr()
    assert 'tier(g, 2) -> "gets a room"(g)  # line 3: Guests of tier 2 get a room.' in output.out
    assert "6 statement(s)" in output.err
    assert sorted(path.name for path in Path().rglob("*.*")) == ["guests.csv", "policy.md"]


@pytest.mark.parametrize(
    ("output", "message"),
    [("kb/policy.csv", "as a draft"), ("kb/../kb/a.PL", "as a draft"), ("old.kb", "exists"), ("no/a.kb", "folder")],
)
def test_a_bad_output_is_refused_before_the_model_is_asked(model, capfd, output, message):
    Path("old.kb").write_text("kept(Ann)")
    assert main(["import", "kb/policy.md", "--kb", "kb", "-o", output]) == 2
    assert message in capfd.readouterr().err
    assert model.questions == [] and Path("old.kb").read_text() == "kept(Ann)"


def test_a_draft_cannot_pose_as_repairs_and_says_how_to_approve_it(model, capfd):
    assert main(["import", "kb/policy.md", "--kb", "kb/guests.csv", "-o", "kb/guests.whyso-repairs.kb"]) == 2
    assert main(["import", "kb/policy.md", "-o", "kb/policy.kb"]) == 0
    assert capfd.readouterr().err.endswith("by deleting its [draft] marker.\n")


def test_a_draft_in_the_kbs_folder_is_loaded_only_by_name(model):
    assert main(["import", "kb/policy.md", "--kb", "kb", "-o", "kb/policy.draft"]) == 0
    assert not KnowledgeBase.load("kb").in_rules
    assert KnowledgeBase.load("kb", "kb/policy.draft").in_rules


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(model, capfd, encoding):
    Path("POLICY.TXT").write_bytes(f"{TEXT}Café rules.".replace("\n", "\r\n").encode(encoding))
    assert main(["import", "POLICY.TXT"]) == 0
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
    assert main(["import", name]) == 2
    assert message in capfd.readouterr().err


def test_a_killed_import_goes_on_without_paying_twice(tmp_path, monkeypatch, capfd):
    (source := tmp_path / "policy.md").write_text(TEXT)
    killed = Event()

    def answer(body, _):
        question = body["messages"][-1]["content"]
        if "tier 7 " in question:
            killed.wait(120)
        return f"Here you are:\n```\n{reply_to(question, SCRIPT)}\n```"

    with Loopback(answer) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        words = ["import", str(source), "--model", "openai:loopback", "-o", str(tmp_path / "policy.draft")]
        with subprocess.Popen([sys.executable, "-m", "whyso", *words], env=os.environ) as first:
            while first.poll() is None and (len(server.bodies) < 6 or len([*SavedReplies().folder.glob("*.json")]) < 5):
                killed.wait(0.05)
            first.kill()
        killed.set()
        assert not (tmp_path / "policy.draft").exists()
        assert main(words) == 0
    assert len(server.bodies) == 7
    assert "5 replies came from an earlier run" in capfd.readouterr().err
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
