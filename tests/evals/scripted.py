"""A sampler that follows a script, and cases for it."""

from whyso.evals.cases import Case
from whyso.models.sampling import Reply, Sample, Usage


class Scripted:
    """`script(question, index, request)` gives the text of one sample. Each sample costs 10 tokens."""

    def __init__(self, script, name="scripted"):
        self.script, self.name, self.requests = script, name, []

    def sample(self, requests, deadline):
        deadline.check()
        replies = []
        for request in requests:
            self.requests.append(request)
            texts = [self.script(request.messages[-1][1], index, request) for index in range(request.n)]
            replies.append(Reply(tuple(map(Sample, texts)), Usage(100, 10 * request.n)))
        return replies

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)


def always(text, name="scripted"):
    return Scripted(lambda question, index, request: text, name)


def numbered(count):
    """The even ones are true."""
    return [Case(id=f"c{n}", query=f"even(n{n})", expected="false" if n % 2 else "true") for n in range(count)]
