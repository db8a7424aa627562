"""Stand-ins for a chat model. Each draws from the request's seed, as a real sampler does."""

import random

from whyso.models.sampling import Reply, Sample, Usage


def thought(logic):
    return f"Thought: I think that {logic}\nLogic: {logic}\n"


class Reasoners:
    """`reply(question, rng)` gives one sample's text from the prompt's last message."""

    name = "reasoners"

    def __init__(self, reply):
        self.reply, self.requests = reply, []

    def sample(self, requests, deadline):
        deadline.check()
        self.requests += requests
        replies = []
        for request in requests:
            rng = random.Random(request.seed)
            drawn = [self.reply(request.messages[-1][1], rng) for _ in range(request.n)]
            samples = tuple(each if isinstance(each, Sample) else Sample(request.before_stop(each)) for each in drawn)
            replies.append(Reply(samples, Usage(100, 10 * request.n)))
        return replies

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)


def scripted(*texts):
    remaining = iter(texts)
    return Reasoners(lambda _question, _rng: next(remaining))


def population(*groups):
    """Each group is a share and the beliefs that it voices in order. A reasoner is drawn among those that
    hold what is already assumed, which is the chain rule of the paper's equation 2."""

    def reply(question, rng):
        assumed = next(line for line in question.splitlines() if line.startswith("Assumed:"))
        held = [belief for belief in assumed.removeprefix("Assumed: ").split("; ") if belief != "-"]
        alike = [(share, beliefs) for share, beliefs in groups if beliefs[: len(held)] == held]
        _, beliefs = rng.choices(alike, [share for share, _ in alike])[0]
        return thought(beliefs[len(held)])

    return Reasoners(reply)
