import json

import pytest

from tests.doubles import ScriptedSampler
from tests.pacs.support import population, scripted, thought
from whyso.deadline import Deadline
from whyso.errors import LimitError, ParseError, WhysoError
from whyso.graphs.display import render_votes
from whyso.graphs.pacs import PacsSettings, abduce
from whyso.logic.parser import parse_formula
from whyso.models.sampling import Sample
from whyso.pacs.scoring import GroundProblem

PREMISES = ["owl(Bo)", "young(Bo)", "wise(x) -> trusted(x)"]
QUERY = "trusted(Bo)"
FOR, AGAINST = "owl(x) -> wise(x)", "young(x) -> ~trusted(x)"
# The majority needs two thoughts and the minority one, so counting early paths alone would get it wrong.
TOWN = [
    (0.45, ["owl(x) -> reads(x)", "reads(x) -> wise(x)"]),
    (0.20, [FOR]),
    (0.10, ["owl(x) -> reads(x)", "reads(x) -> ~trusted(x)"]),
    (0.25, [AGAINST]),
]


def ask(model, query=QUERY, premises=PREMISES, forbidden=(), **settings):
    chosen = PacsSettings(**{"links_first": False, "beam_width": 3} | settings)
    return abduce(query, premises=premises, forbidden=forbidden, model=model, settings=chosen)


def test_the_vote_estimates_the_population_share():
    answers = [ask(population(*TOWN), samples=200, seed=seed, full_search=True) for seed in range(20)]
    assert {answer["verdict"] for answer in answers} == {"likely"}
    assert sum(answer["votes"]["true"] / 200 for answer in answers) / 20 == pytest.approx(0.65, abs=0.02)
    intervals = [answer["votes"]["interval"] for answer in answers]
    assert sum(low <= 0.65 <= high for low, high in intervals) >= 17


def test_stopping_early_never_changes_the_verdict_and_saves_samples():
    saved = 0
    for seed in range(30):
        town = [(0.75, [AGAINST]), (0.25, TOWN[0][1])]
        early, full = (ask(population(*town), seed=seed, samples=7, full_search=each) for each in (False, True))
        assert early["verdict"] == full["verdict"]
        saved += full["sampled"] - early["sampled"]
    assert saved > 0


def test_equal_thoughts_are_expanded_once_and_keep_their_weight():
    respelt = thought("owl(x)  =>  reads(x).")
    model = scripted(thought("owl(x) -> reads(x)"), respelt, thought(AGAINST), *[thought("reads(x) -> wise(x)")] * 2)
    answer = ask(model, samples=3)
    assert [request.n for request in model.requests] == [3, 2]
    assert (answer["verdict"], answer["votes"]["true"], answer["votes"]["false"]) == ("likely", 2, 1)
    assert [path["weight"] for path in answer["paths"]["true"]] == [2]


def test_the_beam_keeps_the_lowest_score_and_random_pruning_does_not():
    loose, tight = "owl(x) -> reads(x) | hunts(x) | hoots(x)", "owl(x) -> hoots(x)"

    def kept(**settings):
        model = scripted(thought(loose), thought(tight), "Answer: true", "Answer: true")
        (path,) = ask(model, samples=2, beam_width=1, **settings)["paths"]["true"]
        assert path["weight"] == 2
        return path["thoughts"][0]["logic"]

    assert {kept(seed=seed) for seed in range(8)} == {tight}
    assert {kept(seed=seed, pruning="random") for seed in range(8)} == {loose, tight}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (thought("~owl(Bo)"), "contradictory"),
        (thought("wise(Bo) -> trusted(Bo)"), "adds nothing"),
        (thought("blue(sky)"), "unrelated"),
        ("Logic: owl(x) ->> wise", "unparseable"),
        ("Owls are nice.", "unparseable"),
        ("  ", "empty"),
        (Sample("Logic: owl(Bo) -> wise", cut_off=True), "cut off"),
    ],
)
def test_a_bad_thought_is_dropped_and_its_voter_draws_again(text, cause):
    answer = ask(scripted(text, thought(FOR)), samples=1)
    assert answer["dropped"] == {cause: 1}
    assert [each["statement"] for each in answer["assumptions"]] == [FOR]


@pytest.mark.parametrize(
    "steps",
    [
        [FOR],
        ["~wise(y) -> ~owl(y)"],
        ["Owl(x) <-> Wise(x)"],
        ["owl(Bo) -> wise(Bo)"],
        ["owl(x) & young(x) -> wise(x)"],
        ["owl(x) -> reads(x)", "reads(x) -> wise(x)"],
    ],
)
def test_a_forbidden_bridge_is_not_assumed_in_any_spelling(steps):
    model = scripted(*map(thought, steps))
    answer = ask(model, forbidden=[f"forbid bridge {FOR}"], samples=1, depth=len(steps))
    assert (answer["verdict"], answer["dropped"]) == ("unknown", {"forbidden": 1})


def test_forbidding_a_bridge_leaves_its_converse_and_other_routes():
    model = scripted(thought("wise(x) -> owl(x) & calm(x)"), thought("young(x) -> trusted(x)"))
    answer = ask(model, forbidden=[FOR], samples=1)
    assert (answer["verdict"], answer["dropped"]) == ("likely", {})


@pytest.mark.parametrize("text", [thought("~trusted(Bo)"), thought("~trusted(bo) & calm(bo)"), "**Answer:** False."])
def test_asserting_the_query_is_the_models_answer_and_no_proof(text):
    answer = ask(scripted(text), samples=1)
    assert (answer["verdict"], answer["votes"]["model_ended"], answer["votes"]["solver_closed"]) == (
        "unlikely",
        1,
        0,
    )
    assumed = [parse_formula(each["statement"]) for each in answer["assumptions"]]
    assert GroundProblem(assumed, parse_formula(QUERY), Deadline()).decision() is False


def test_the_answer_lists_only_what_the_verdict_rests_on():
    answer = ask(scripted(thought("young(x) -> small(x)"), thought(FOR)), samples=1)
    assert answer["premises_used"] == ["owl(Bo)", "wise(x) -> trusted(x)"]
    assert [each["statement"] for each in answer["assumptions"]] == [FOR]
    assert (answer["verdict"], answer["verified"]) == ("likely", False)
    assert answer["tokens"] == {"prompt": 200, "generated": 20}
    assert set(answer["prompts"]["thought"]) == {"version", "hash"}
    assert json.loads(json.dumps(answer)) == answer
    assert f"2. I think that {FOR}\n       {FOR}" in render_votes(answer)


@pytest.mark.parametrize("depth", [1, 3])
def test_one_more_voter_breaks_a_tie(depth):
    answer = ask(scripted(thought(FOR), thought(AGAINST), thought(AGAINST)), samples=2, depth=depth)
    assert (answer["verdict"], answer["votes"]["true"], answer["votes"]["false"]) == ("unlikely", 1, 2)


@pytest.mark.parametrize("equivalence", ["owl(x) <-> wise(x)", "wise(x) <-> owl(x)"])
def test_of_an_equivalence_only_the_half_that_is_needed_is_assumed(equivalence):
    answer = ask(scripted(thought(equivalence)), samples=1)
    assert [each["statement"] for each in answer["assumptions"]] == [FOR]


def test_an_unbroken_tie_or_no_finished_path_is_unknown():
    tied = ask(scripted(thought(FOR), thought(AGAINST), thought("owl(Bo)")), samples=2, depth=1)
    stuck = ask(scripted(*[thought("owl(Bo)")] * 2), samples=1, depth=2)
    assert (tied["verdict"], tied["score"], tied["assumptions"]) == ("unknown", None, [])
    assert "tied" in render_votes(tied)
    assert stuck["verdict"] == "unknown"
    assert "depth limit" in render_votes(stuck)


def test_what_the_solver_decides_costs_no_sampling_and_is_not_verified():
    answer = ask(scripted(), premises=[*PREMISES, FOR])
    assert (answer["verdict"], answer["verified"], answer["sampled"], answer["model"]) == (
        "likely",
        False,
        0,
        None,
    )


def test_contradictory_premises_are_listed():
    answer = ask(scripted(), premises=[*PREMISES, "~owl(Bo)"])
    assert (answer["verdict"], answer["conflict"]) == ("inconsistent", ["owl(Bo)", "~owl(Bo)"])


def test_the_token_budget_is_never_exceeded():
    model = ScriptedSampler(lambda *_: thought("owl(Bo)"))
    answer = ask(model, samples=4, depth=50, thought_tokens=10, token_budget=65)
    assert [request.n for request in model.requests] == [4, 2]
    assert (answer["tokens"]["generated"], answer["stopped"]) == (60, "the token budget was spent")


def test_running_out_of_time_is_a_timeout_with_what_was_spent():
    deadline = Deadline()
    model = ScriptedSampler(lambda *_: deadline.cancel() or thought(FOR))
    answer = abduce(QUERY, premises=PREMISES, model=model, deadline=deadline)
    assert (answer["verdict"], answer["score"]) == ("timeout", None)
    assert answer["tokens"]["generated"] > 0


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"query": " "}, WhysoError),
        ({"query": "trusted(Bo"}, ParseError),
        ({"query": "trusted(?who)"}, WhysoError),
        ({"premises": ["closed owl/1"]}, ParseError),
        ({"premises": [3]}, WhysoError),
        ({"premises": ["owl(Bo)"] * 501}, LimitError),
        ({"prompts": {"thougt": "v1"}}, WhysoError),
        ({"samples": 0}, WhysoError),
        ({"temperature": float("nan")}, WhysoError),
        ({"pruning": "best"}, WhysoError),
        ({"full_search": "no"}, WhysoError),
        ({"prompts": ["thought"]}, WhysoError),
    ],
)
def test_bad_input_is_refused_before_any_sampling(arguments, error):
    with pytest.raises(error):
        ask(scripted(), **arguments)


@pytest.mark.parametrize("samples", [1, 5, 500])
def test_no_number_of_agreeing_voters_is_certain(samples):
    answer = ask(population((1, [FOR])), samples=samples)
    assert 0.5 < answer["score"] < 0.9
    assert [each["score"] for each in answer["assumptions"]] == [answer["score"]]


def test_a_split_vote_scores_less_than_a_unanimous_one():
    split, whole = (ask(scripted(*map(thought, votes)), samples=3) for votes in ([FOR, FOR, AGAINST], [FOR] * 3))
    assert 0.5 < split["score"] < whole["score"]


def test_the_published_search_draws_afresh_for_each_kept_path_and_counts_every_finished_one():
    first = ["owl(x) -> reads(x)", "blue(sky)", FOR]
    model = scripted(*map(thought, first), *["Answer: false"] * 6)
    answer = ask(model, samples=3, published=True, links_first=True)
    assert [request.n for request in model.requests] == [3, 3, 3]
    assert (answer["votes"]["true"], answer["votes"]["false"], answer["dropped"]) == (1, 6, {})
    assert list(answer["prompts"]) == ["thought"]
