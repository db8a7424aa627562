import json
import re

import pytest

from tests.doubles import ScriptedSampler, always
from tests.english.support import YES, reply
from tests.tools.players import KB, call, last_words, playing, tool_server
from whyso.cli import main
from whyso.errors import WhysoError
from whyso.evals import Case, Variant, evaluate, figures, grid, load_cases, render_report
from whyso.models.embedded import sampler as embedded

ON_A_LEAD = ('"is on a lead"(Pip)',)
CASES = [
    Case(id="right", question="Dog?", query="dog(Pip)", expected="true"),
    Case(id="given", question="Lead?", query='"may enter"(Pip)', premises=ON_A_LEAD, expected="true"),
    Case(id="forgot", question="Forgot?", query='"may enter"(Pip)', premises=ON_A_LEAD, expected="true"),
    Case(id="misread", question="Cat?", query="cat(Pip)", expected="false"),
    Case(id="guessed", question="Guess?", query="cat(Pip)", expected="false"),
]
SCRIPT = {
    "Dog": call("dog(pip)"),
    "Lead": call('may_enter("Pip")', 'is_on_a_lead("Pip")'),
    "Forgot": call('may_enter("Pip")'),
    "Cat": call("beagle(Pip)"),
    "Guess": "No doubt about it.",
    "PROVED": "Yes, that is verified.",
    "LIKELY": "**Yes.**",
    "UNKNOWN": "I can’t tell.",
    "Question: Guess": "yes",
}


@pytest.fixture
def run(tmp_path):
    (tmp_path / "pets.kb").write_text(KB)
    options = {"run": tmp_path / "run", "kb": tmp_path / "pets.kb"}
    return lambda variants, cases=CASES, **more: evaluate(cases, variants, **options | more)


def test_calls_are_graded_and_a_proof_of_something_else_is_counted(run):
    player = playing(SCRIPT)
    evaluation = run([Variant("agent-strict", player)])
    (row,) = figures(evaluation)
    assert [each.judgement for each in evaluation.outcomes] == ["right", "right", "abstained", "wrong", "wrong"]
    assert {each.result.attempt.verdict for each in evaluation.outcomes} == {"likely", "unknown"}
    assert {name: (each.part, each.whole) for name, each in row.shares.items()} == {
        "correct call": (2, 5),
        "calls without error": (4, 4),
    }
    assert (row.counts, row.failed_at) == ({"wrong, after a proof": 1, "wrong, called verified": 1}, {"call": 3})
    assert row.generated_tokens * 5 == 10 * len(player.requests)
    assert "2/5, 40.0% (12-77)" in render_report(evaluation)


def test_the_agent_reads_the_question_and_not_the_logic(run):
    player = playing({"": "Yes."})
    secret = Case(id="1", question="Well?", query="hidden(Zork)", premises=("hidden(Zork)",), expected="true")
    run([Variant("agent-strict", player)], [secret])
    assert "Zork" not in str(player.requests)
    run(
        [Variant("agent-strict", player)], [Case(id="2", query='"may enter"(Pip)', premises=ON_A_LEAD, expected="true")]
    )
    assert (
        last_words(player.requests[-1].messages[-1][1])
        == "Suppose that Pip is on a lead.\nIs it true that Pip may enter?"
    )


def test_a_tool_description_is_compared_like_any_prompt(run, tmp_path):
    (folder := tmp_path / "prompts/verify_claim").mkdir(parents=True)
    (folder / "mine.yaml").write_text("format: 1\ndescription: Mine.\nuser: Always ask me.\n")
    player = playing({"": "Yes."})
    variants = grid(
        ["agent-strict"], models=[player], prompts={"verify_claim": ["v1", "mine"]}, prompt_folder=folder.parent
    )
    run(variants, CASES[:1], concurrency=1)
    assert ["Always ask me." in request.messages[0][1] for request in player.requests] == [False, True]


def test_a_hosted_agent_is_charged_and_its_replies_are_kept(run, tmp_path):
    with tool_server(SCRIPT) as server:
        variants = [Variant("agent-strict", server.chat_model())]
        (first,) = run(variants, CASES[:1]).outcomes
        (tmp_path / "run/results.jsonl").unlink()
        (again,) = run(variants, CASES[:1]).outcomes
    assert len(server.bodies) == 2
    assert (first.judgement, first.result.prompt_tokens, first.result.generated_tokens) == ("right", 20, 4)
    assert (again.reasoning, again.result.prompt_tokens) == (first.reasoning, 20)


def test_an_agent_that_never_replies_has_failed(run):
    with tool_server({"": call("dog(Pip)")}) as server:
        (outcome,) = run([Variant("agent-strict", server.chat_model())], CASES[:1]).outcomes
    assert (outcome.judgement, outcome.failed_at) == ("error", "reply")


def test_the_baseline_reads_the_document_and_the_rows_that_the_question_leads_to(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.md").write_text("Dogs need a lead.", "utf-16")
    (tmp_path / "dogs.csv").write_text("Name,Owner,Age\nPip,Ann,\nPi,Bo,3\n")
    (tmp_path / "people.csv").write_text("Name,Town\nAnn,York\nBo,Hull\n")
    (tmp_path / "cases.jsonl").write_text('{"question": "May pip in?", "query": "in(Pip)", "expected": "inconsistent"}')
    monkeypatch.setitem(embedded._shared, "reader", reader := always("It cannot be.\nAnswer: conflict"))
    command = "eval cases.jsonl --kb dogs.csv --kb people.csv --method policy-in-prompt --model local:reader --json"
    assert main(command.split()) == 2
    assert "Name it with --document" in capsys.readouterr().err
    assert main([*command.split(), "--document", "policy.md"]) == 0
    assert json.loads(capsys.readouterr().out)["figures"][0]["right"] == 1
    prompt = reader.requests[0].messages[-1][1]
    assert prompt.startswith("Dogs need a lead.\n\nTable dogs:\nName,Owner,Age\nPip,Ann,\nPi,Bo,3\n")
    assert prompt.endswith("\n\nName: Pip, Owner: Ann, Age: (empty)\nName: Ann, Town: York\n\nQuestion: May pip in?")


def test_an_agent_needs_a_kb(run):
    with pytest.raises(WhysoError, match="Name one with --kb"):
        run([Variant("agent", playing({}))], kb=())


@pytest.mark.parametrize("method", ["cot", "self-consistency", "agent-strict"])
def test_malformed_logic_is_an_error_and_not_a_guess(run, method):
    model = always("Yes.\nAnswer: true")
    cases = [
        Case(id="1", query="dog(Pip", expected="true"),
        Case(id="2", query="dog(Pip)", premises=("cat(x) ->",), expected="true"),
    ]
    assert [each.failed_at for each in run([Variant(method, model)], cases).outcomes] == ["input", "input"]
    assert model.requests == []


def test_a_chat_model_is_charged_for_its_bridges(run):
    judge = ScriptedSampler(lambda asked, *_: "follows 95" if re.search("dog.*\n.*canine", asked) else "neither 90")
    (outcome,) = run(
        [Variant("llm-th", judge)],
        [Case(id="1", query="barks(Pip)", expected="true", premises=("canine(x) -> barks(x)",))],
    ).outcomes
    assert (outcome.judgement, outcome.result.attempt.stage) == ("right", "bridging")
    assert outcome.result.generated_tokens >= 10 * len(judge.requests) > 0


def test_folio_can_be_loaded_as_english_alone(tmp_path):
    row = {"premises": ["Pip is a dog. ", "Dogs bark."], "premises-FOL": ["Dog(pip)", "∀x (Dog(x) → Barks(x))"]}
    row |= {"conclusion": "Pip barks.", "conclusion-FOL": "Barks(pip)", "label": "True"}
    (tmp_path / "folio.jsonl").write_text(json.dumps(row))
    (case,) = load_cases(f"folio-english:{tmp_path / 'folio.jsonl'}", split="all")
    assert (case.query, case.context, case.premises) == ("Pip barks.", "Pip is a dog.\nDogs bark.", ())


def test_english_is_refused_by_strict_translated_by_llm_th_and_voted_on_by_pacs(run):
    def script(asked, draw):
        return reply("is_on_a_lead(Pip)") if "Predicates:" in asked else YES if "Reading:" in asked else "follows 95"

    translator, voter = ScriptedSampler(script, "translator"), always("Answer: true", "voter")
    case = Case(id="1", query="Is Pip on a lead?", premises=ON_A_LEAD, expected="true")
    strict, read, _ = run([Variant("strict"), Variant("llm-th", translator), Variant("pacs", voter)], [case]).outcomes
    assert strict.failed_at == "input"
    assert (read.result.attempt.verdict, read.result.attempt.stage) == ("likely", "translation")
    assert read.result.generated_tokens == 10 * len(translator.requests)
    assert voter.requests
    assert not any("Predicates:" in request.messages[-1][1] for request in voter.requests)
