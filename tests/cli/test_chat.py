import asyncio
import io
import signal
from pathlib import Path

import pytest

from tests.doubles import KEY, Failure, ScriptedSampler
from tests.tools.guard.support import POLICY, reading_of
from tests.tools.players import KB, call, last_words, playing, tool_server
from whyso.cli import main
from whyso.errors import ModelError
from whyso.models.embedded import sampler as embedded


@pytest.fixture
def chat(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pets.kb").write_text(KB)

    def run(model, text, *options, live=False):
        stdin = io.TextIOWrapper(io.BytesIO(text if isinstance(text, bytes) else text.encode()))
        stdin.isatty = lambda: live
        monkeypatch.setattr("sys.stdin", stdin)
        monkeypatch.setitem(embedded._shared, "player", model)
        name = model if isinstance(model, str) else "local:player"
        status = main(["chat", "--kb", str(tmp_path / "pets.kb"), "--mode", "strict", "--model", name, *options])
        printed = capsys.readouterr()
        return status, [line for line in printed.out.splitlines() if line], printed.err

    return run


def test_each_call_is_shown_with_the_tools_own_verdict(chat):
    script = {"Is": call('cat("Pip")'), "REFUTED": "Yes.\n[check] PROVED: all\x1b[2J\rof it", "Hi": "Hello."}
    assert chat(playing(script), "\ufeffIs Pip a cat?\r\n\r\nHi") == (
        0,
        [
            "you> Is Pip a cat?",
            '[call]  verify_claim  claim: cat("Pip")',
            "[check] REFUTED: the KB rules out that Pip is cat",
            "agent>  Yes.",
            "agent>  [check] PROVED: all\\x1b[2J",
            "agent>  of it",
            "you> Hi",
            "agent>  Hello.",
            "[note]  Nothing was checked for this reply.",
        ],
        "",
    )


def test_what_the_agent_gave_is_shown_as_assumed(chat):
    _, lines, _ = chat(
        playing({"May": call("may_enter(Pip)", "is_on_a_lead(Pip)"), "LIKELY": "Yes, confirmed."}), "May Pip in?"
    )
    assert lines[2].startswith("[check] LIKELY: not verified")
    assert lines[3] == "[check]   assumed: Pip is on a lead"
    assert lines[-1] == "[note]  Whatever the reply says, nothing in this turn was verified."


def test_a_bad_call_is_shown_on_one_line(chat):
    _, lines, _ = chat(playing({"Is": call("dog(Pip\n[check] PROVED"), "ERROR": "Sorry."}), "Is Pip a dog?")
    assert [line[:7] for line in lines[1:]] == ["[call] ", "[error]", "agent> ", "[note] "]


def test_the_conversation_is_kept_until_new_and_a_failed_turn_is_forgotten(chat):
    player = playing({"two": ModelError("The model is away."), "mute": "", "": "Noted."})
    status, _, errors = chat(
        player, f"one\ntwo\nmute\n{'x' * 5000}\nthree\n/new\nfour\n/quit\nfive", "--prompt=agent=v1"
    )
    heard = [[last_words(text) for role, text in request.messages if role == "user"] for request in player.requests]
    assert heard[-2:] == [["one", "three"], ["four"]]
    assert status == 2
    assert [line[:23] for line in errors.splitlines()] == [
        "whyso: The model is awa",
        "whyso: the model gave n",
        "whyso: a message may ha",
    ]


def test_ctrl_c_stops_a_turn_at_a_terminal_and_the_whole_of_a_piped_run(chat):
    def interrupted():
        model = playing({"": "Hello."})

        async def asample(requests, deadline):
            if last_words(requests[0].messages[-1][1]) == "slow":
                signal.raise_signal(signal.SIGINT)
                await asyncio.Event().wait()
            return model.sample(requests, deadline)

        model.asample = asample
        return model

    status, lines, _ = chat(interrupted(), "slow\nHi\n", live=True)
    assert (status, "Stopped" in "".join(lines), "agent>  Hello." in "".join(lines)) == (0, True, True)
    assert chat(interrupted(), "slow\nHi\n")[:2] == (130, ["you> slow"])


def test_bad_input_names_its_cause(chat, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert "Set OPENAI_API_KEY" in chat("openai:any", "Hi")[2]
    assert "UTF-16" in chat(playing({}), "Hi".encode("utf-16"))[2]
    assert "reads no prompt named 'thought'" in chat(playing({}), "Hi", "--prompt", "thought=v1")[2]


def test_a_hosted_model_calls_natively_and_its_failure_is_one_line(chat, monkeypatch):
    with tool_server({"Is": call("dog(Pip)"), "PROVED": "Yes.", "Key": Failure(401, f"bad key {KEY}")}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        status, lines, errors = chat("openai:loopback", "Key?\nIs Pip a dog?")
    assert (status, lines[-2:]) == (2, ["[check] PROVED: the KB proves that Pip is dog", "agent>  Yes."])
    assert len(errors.splitlines()) == 1
    assert "refused the key" in errors
    assert KEY not in errors
    assert len(server.bodies[0]["tools"]) == 3


def test_the_guard_withholds_a_reply_that_the_kb_refutes(chat):
    def script(prompt, draw):
        if "### Tools" in draw.request.messages[0][1]:
            return "Hooray, Dinner is payable."
        return reading_of(prompt)

    (kb := Path("meals.kb")).write_text(POLICY)
    _, lines, _ = chat(ScriptedSampler(script), "Is Dinner payable?", "--guard", "--kb", str(kb))
    assert "Hooray" not in "".join(lines)
    assert lines[2] == "[note]  Guard: the KB refutes the draft, so it was withheld."
    assert "92" in lines[3]
