"""Cuts a sentence into parts that each say one thing of one subject, as far as that can be done without a model."""

import re

from whyso.english import cues
from whyso.english.mentions import Mention
from whyso.english.vocabulary import Vocabulary

_UNSURE = re.compile(
    r"\b(?:whether|might|may be|could be|would|perhaps|possibly|(?:like|wants?|wish(?:es)?|hopes?|trying|asked) to)\b",
    re.IGNORECASE,
)
_SUPPOSING = re.compile(r"\W*(?:if|once|when|until|unless|as soon as|provided|assuming)\b", re.IGNORECASE)
# The "No" of "No, it is late" denies the question, and not what follows.
_ANSWER = re.compile(r"^(?:yes|no|nope|not yet|not quite)(?:[,:;] | ?[–—] ?| - )", re.IGNORECASE)
_JOINS = re.compile(r",? (?:and|nor) (?:the )?|, ")
_BREAK = re.compile(r",? (?:and|but|so|because|since|although)(?: also| then)? |; ")
_NEXT_FIELD = re.compile(r", (?=[^:,]+: )")
_PRONOUN = re.compile(r"\b(?:it|he|she|its|his|her)\b(?:['’]s\b)?", re.IGNORECASE)
_VERB = re.compile(rf"(?:{cues.AUXILIARY}(?:n['’]t)?|cannot|can['’]t|won['’]t) ")
_ATTRIBUTE = re.compile(r"the (?:\w+ ){1,3}(?:is|was) \W?\d", re.IGNORECASE)
_WORDS_BEFORE_A_SUBJECT = 2


def is_asserted(text: str) -> bool:
    return not (text.endswith("?") or supposes(text) or cues.has_condition(text) or _UNSURE.search(text))


def supposes(sentence: str) -> bool:
    """Whether all of it hangs on a condition."""
    return bool(_SUPPOSING.match(sentence))


class Splitter:
    """Give it texts in reading order: it keeps the last subject, for a clause that has a pronoun or none."""

    def __init__(self, vocabulary: Vocabulary, opening: str = "") -> None:
        self._vocabulary = vocabulary
        self._subject = next((each.text for each in self._names(opening)), None)

    def parts(self, text: str) -> list[str]:
        text = _ANSWER.sub("", text)
        fields = _NEXT_FIELD.split(text) if text.count(": ") > 1 else [text]
        if len(fields) > 1:
            # A table's row is about its first name.
            self._subject = next((each.text for each in self._names(text)), self._subject)
        clauses = [clause for field in fields for clause in self._clauses(field)]
        return [part for clause in clauses for part in self._one_by_one(self._with_subject(clause))]

    def _names(self, text: str) -> list[Mention]:
        return [each for each in self._vocabulary.mentions(text) if each.is_name]

    def _clauses(self, text: str) -> list[str]:
        spans = [(each.start, each.end) for each in self._vocabulary.mentions(text)]
        spans += [(run[0].start, run[-1].end) for run in self._lists(text)]
        breaks = [each for each in _BREAK.finditer(text) if not any(start < each.start() < end for start, end in spans)]
        edges = [0, *(edge for each in breaks for edge in each.span()), len(text)]
        return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def _with_subject(self, clause: str) -> str:
        names = self._names(clause)
        is_field = clause.count(": ") == 1 and not self._names(clause.partition(": ")[0])
        is_attribute = not names and _ATTRIBUTE.match(clause)
        if self._subject and (pronoun := _PRONOUN.match(clause) if names else _PRONOUN.search(clause)):
            return clause[: pronoun.start()] + self._subject + clause[pronoun.end() :]
        if self._subject and (_VERB.match(clause) or is_field or is_attribute):
            return f"{self._subject} {clause}"
        # A name that ends a clause, as in a greeting, is not what the next one is about.
        if (
            names
            and len(clause[: names[0].start].split()) <= _WORDS_BEFORE_A_SUBJECT
            and clause[names[0].end :].strip(".!")
        ):
            self._subject = names[0].text
        return clause

    def _lists(self, text: str) -> list[list[Mention]]:
        """Each run of two or more names of one type."""
        runs: list[list[Mention]] = []
        types = self._vocabulary.types_of
        for name in self._names(text):
            last = runs[-1][-1] if runs else None
            if (
                last
                and types(last.values[0]) == types(name.values[0])
                and _JOINS.fullmatch(text[last.end : name.start])
            ):
                runs[-1].append(name)
            else:
                runs.append([name])
        return [run for run in runs if len(run) > 1]

    def _one_by_one(self, clause: str) -> list[str]:
        for run in self._lists(clause):
            before, after = clause[: run[0].start], clause[run[-1].end :]
            if not before.endswith("between "):
                return [before + each.text + after for each in run]
        return [clause]
