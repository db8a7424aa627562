"""A PACS answer as text for people. The caller makes it safe for its terminal or page."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

MAX_LEFT_OUT_SHOWN = 8


def render_votes(result: Mapping[str, Any]) -> str:
    """Format a PACS answer's translation, votes, paths and costs as text. The caller prints the verdict itself.

    `result` is what `abduce` returns, or the `to_json()` of an answer whose method is `pacs`.
    """
    blocks = [_translation(result), _votes(result), *_paths(result["paths"]), _run(result)]
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def _translation(result: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines that show how the English was put into logic, and what was left out."""
    if (translation := result["translation"]) is None:
        return
    statements = translation["statements"]
    if translation["quoted"]:
        logic = " ".join(each["logic"] for own in result["paths"].values() for path in own for each in path["thoughts"])
        cited = set(re.findall(r"\w+", logic))
        statements = [sentence for sentence in statements if sentence["logic"] in cited]
    yield "Cited from the context:" if translation["quoted"] else "Translated by the model:"
    for sentence in statements:
        yield f"  {sentence['logic']}  # {sentence['english']}"
    if query := translation["query"]:
        yield f"  query: {query['logic']}  # {query['english']}"
    if left_out := translation["left_out"]:
        yield "Left out of the logic:"
        for sentence in left_out[:MAX_LEFT_OUT_SHOWN]:
            yield f"  {sentence['english']} ({sentence['reason']})"
        if len(left_out) > MAX_LEFT_OUT_SHOWN:
            yield f"  and {len(left_out) - MAX_LEFT_OUT_SHOWN} more, listed in the JSON answer"


def _votes(result: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines that give the votes, and why the search stopped."""
    votes = result["votes"]
    if votes["interval"]:
        low, high = votes["interval"]
        yield f"Votes: {votes['true']} true, {votes['false']} false (share of true: {low:.0%} to {high:.0%})"
        yield (
            f"  {votes['solver_closed']} closed by the solver, {votes['model_ended']} ended by the model, "
            f"{votes['unfinished']} unfinished"
        )
    if result["reason"]:
        yield f"No answer: {result['reason']}."
    elif result["stopped"]:
        yield f"Stopped: {result['stopped']}."


def _paths(paths: Mapping[str, Any]) -> Iterator[list[str]]:
    """Yield a block of lines for each side, with its paths and their thoughts."""
    for side, own in paths.items():
        block = [f"Paths to {side}:"] if own else []
        for path in own:
            ending = "closed by the solver" if path["ended_by"] == "solver" else "ended by the model"
            block.append(f"  {path['weight']} {'vote' if path['weight'] == 1 else 'votes'}, {ending}")
            for number, thought in enumerate(path["thoughts"], 1):
                block += [
                    f"    {number}. {thought['english']}",
                    f"       {thought['logic']}  [{_score(thought)}]",
                ]
        yield block


def _score(thought: Mapping[str, Any]) -> str:
    """Format a thought's score, as a power of two if it is long."""
    value = thought["score"] if len(thought["score"]) <= 6 else f"2^{thought['log2_score']:.1f}"
    return f"score {value}" if thought["exact"] else f"score at most {value}"


def _run(result: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines on dropped thoughts, the model, its prompts and its tokens."""
    if result["dropped"]:
        causes = ", ".join(f"{count} {cause}" for cause, count in result["dropped"].items())
        yield f"Dropped {sum(result['dropped'].values())} of {result['sampled']} thoughts: {causes}"
    if result["model"]:
        tokens = result["tokens"]
        prompts = ", ".join(f"{name} {prompt['version']}" for name, prompt in result["prompts"].items())
        yield f"Model {result['model']}, prompts {prompts}"
        yield f"  read {tokens['prompt']} tokens, wrote {tokens['generated']}"
