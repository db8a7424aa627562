import pytest

from whyso.graphs.pacs import PacsSettings, abduce


@pytest.mark.real_model
def test_even_a_tiny_model_is_held_to_logic_that_parses():
    answer = abduce(
        "old_enough(her)",
        context="My daughter walks to the bus alone.",
        model="local:HuggingFaceTB/SmolLM2-135M-Instruct",
        settings=PacsSettings(samples=6, depth=1, context_statements=1),
    )
    assert (answer["sampled"], answer["verified"]) == (6, False)
    assert len(answer["translation"]["statements"]) <= 1
    assert not answer["dropped"].keys() & {"unparseable", "empty"}
    assert answer["dropped"].get("cut off", 0) < 6
