"""Models that say what a test tells them to."""

from whyso.bridging.entailment import Judgement
from whyso.models.sampling import Reply, Sample

YES, NO, NEITHER = Judgement(0.98, 0.001), Judgement(0.001, 0.98), Judgement(0.002, 0.002)


class Reader:
    """Entails a sentence whose last word is in the premise. `beliefs` come first: (premise word, last word)."""

    name = "reader"

    def __init__(self, beliefs=None):
        self.beliefs, self.calls = beliefs or {}, []

    def judge(self, pairs, deadline):
        deadline.check()
        self.calls.append(list(pairs))
        return [self._judge(premise.lower(), sentence.lower()) for premise, sentence in pairs]

    def _judge(self, premise, sentence):
        words, wanted = premise.replace(".", "").split(), sentence.rstrip(".").split()[-1]
        judgement = next((self.beliefs[word, wanted] for word in words if (word, wanted) in self.beliefs), NEITHER)
        if wanted in words:
            judgement = NO if words[words.index(wanted) - 1] in ("without", "not") else YES
        return Judgement(*reversed(judgement)) if " not " in sentence else judgement

    def nearest(self, sentence, candidates, most, deadline):
        raise AssertionError("ranking needs no shortlist")


class Chat:
    name = "chat"

    def __init__(self, reply=None, cut_off=False):
        self.reply, self.cut_off, self.asked = reply, cut_off, []

    def sample(self, requests, deadline):
        assert self.reply, "the chat model was not to be asked"
        questions = [request.messages[-1][1] for request in requests]
        self.asked += questions
        return [Reply((Sample(self.reply(question), self.cut_off),)) for question in questions]

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)


def preferring(word):
    return Chat(lambda question: "A" if word in question.splitlines()[1] else "B")
