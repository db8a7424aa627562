"""Models that say what a test tells them to."""

from tests.doubles import ScriptedEntailment, ScriptedSampler, never
from whyso.prover.entailment import Judgement

YES, NO, NEITHER = Judgement(0.98, 0.001), Judgement(0.001, 0.98), Judgement(0.002, 0.002)


def word_reader(beliefs=None):
    """Entails a sentence whose last word is in the premise. `beliefs` come first: (premise word, last word)."""
    beliefs = beliefs or {}

    def judge(premise, sentence):
        words, wanted = premise.lower().replace(".", "").split(), sentence.lower().rstrip(".").split()[-1]
        judgement = next((beliefs[word, wanted] for word in words if (word, wanted) in beliefs), NEITHER)
        if wanted in words:
            judgement = NO if words[words.index(wanted) - 1] in ("without", "not") else YES
        return Judgement(*reversed(judgement)) if " not " in sentence.lower() else judgement

    return ScriptedEntailment(judge=judge, nearest=never)


def preferring(word):
    return ScriptedSampler(lambda question, _: "A" if word in question.splitlines()[1] else "B")
