import pytest

from tests.doubles import KEY, Loopback
from whyso.cli import main
from whyso.prompts.loader import load_prompt

COMMANDS = {
    "entailment": ["ask", "animal(Rex)", "--given", "dog(Rex)"],
    "aspects": ["rank", "a cold drink", "--option", "Tea"],
    "preference": ["rank", "a cold drink", "--option", "Tea", "Juice", "--aspect", "is cold"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_prompt_folder_replaces_the_prompts_that_bridge_and_rank(name, tmp_path, monkeypatch):
    user = " ".join(f"{{{{{variable}}}}}" for variable in load_prompt(name).variables)
    (tmp_path / name).mkdir()
    (tmp_path / name / "mine.yaml").write_text(f"format: 1\ndescription: Mine.\nuser: My own words. {user}")
    with Loopback(lambda *_: "follows 95\nIt is cold.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        # The first run fills the cache, which must not answer for another prompt.
        for folder in ([], ["--prompt-folder", str(tmp_path)]):
            assert main([*COMMANDS[name], "--model", "openai:some-model", *folder]) == 0
            assert ("My own words." in str(server.bodies)) == bool(folder)
