"""Stand-ins for a chat model. Each draws from the request's seed, as a real sampler does."""

from tests.doubles import ScriptedSampler


def thought(logic):
    return f"Thought: I think that {logic}\nLogic: {logic}\n"


def scripted(*texts):
    """Gives the texts in turn, and agrees with every translation of a query that it is asked to check."""
    remaining = iter(texts)
    return ScriptedSampler(lambda question, _: "same" if "\nStatement: " in question else next(remaining))


def population(*groups):
    """Each group is a share and the beliefs that it voices in order. A reasoner is drawn among those that
    hold what is already assumed, which is the chain rule of the paper's equation 2."""

    def reply(question, draw):
        assumed = next(line for line in question.splitlines() if line.startswith("Assumed:"))
        held = [belief for belief in assumed.removeprefix("Assumed: ").split("; ") if belief != "-"]
        alike = [(share, beliefs) for share, beliefs in groups if beliefs[: len(held)] == held]
        _, beliefs = draw.rng.choices(alike, [share for share, _ in alike])[0]
        return thought(beliefs[len(held)])

    return ScriptedSampler(reply)
