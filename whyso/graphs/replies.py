"""The shape of the model's replies: patterns that the embedded model is held to, and how to read any reply.

Thought: A physician is a doctor.          Claim: asleep(Ann)          Answer: true
Logic: physician(x) -> doctor(x)           2: tired(Ann)
"""

import re

from whyso.graphs.state import Draft
from whyso.models.sampling import Sample

_QUOTED = r'"[^"\\\n]+"'
_WORD = r"[A-Za-z][A-Za-z0-9_]"
_CONSTANT = rf"(?:{_WORD}+|{_QUOTED}|[0-9]+)"


def _literal(term: str) -> str:
    return rf"~?(?:{_WORD}+|{_QUOTED})(?:\({term}(?:, {term}){{0,3}}\))?"


def _joined(literal: str) -> str:
    return rf"{literal}(?:(?: & {literal}){{1,2}}|(?: \| {literal}){{1,2}}| xor {literal})?"


# A lone letter is a variable, which the language allows in a rule or under a quantifier but not in a fact.
_OPEN = _joined(_literal(f"(?:{_CONSTANT}|[u-z])"))
_IN_X = _joined(_literal(f"(?:{_CONSTANT}|x)"))
LOGIC = rf"(?:{_joined(_literal(_CONSTANT))}|{_OPEN} <?-> {_OPEN}|~?(?:exists|forall) x \({_IN_X}\))"
# A model that may not end its turn here pads the formula with conjuncts instead.
_END = r"\n?"

_FIELD = re.compile(r"^[ \t>*#-]*(thought|logic|answer|claim|\d{1,6})\**[:.]\**[ \t]*(.*?)[ \t\r]*$", re.I | re.M)
_REASONING = re.compile(r"<think>.*?(?:</think>|\Z)", re.S)
_TRUTH = re.compile(r"\W*(true|false)\b", re.I)


def thought_pattern(*, with_logic: bool, may_answer: bool) -> str:
    thought = r"Thought: [^\n]+" + (rf"\nLogic: {LOGIC}" if with_logic else "")
    return (rf"(?:{thought}|Answer: (?:true|false))" if may_answer else thought) + _END


def logic_pattern() -> str:
    return rf"Logic: {LOGIC}{_END}"


def context_pattern(most_statements: int) -> str:
    return rf"Claim: {LOGIC}(?:\n[1-9][0-9]{{0,3}}: {LOGIC}){{0,{most_statements}}}{_END}"


def fields(sample: Sample) -> list[tuple[str, str]]:
    """Each finished `Label: text` line. Half a formula may well parse, and mean something else."""
    text = _REASONING.sub("", sample.text)
    finished = text.rpartition("\n")[0] if sample.cut_off else text
    return [(label.lower(), value) for label, value in _FIELD.findall(finished) if value]


def read_draft(sample: Sample, parent: int) -> Draft:
    """Only the first step counts, should the model write several."""
    draft = Draft(parent=parent, english="", logic="", answer=None, dropped=None)
    for label, value in fields(sample):
        if label == "thought" and not draft["english"]:
            draft["english"] = value
        elif label == "logic":
            draft["logic"] = value
            break
        elif label == "answer" and (truth := _TRUTH.match(value)):
            draft["answer"] = truth[1].lower() == "true"
            break
        elif label == "thought":
            break
    if not (draft["english"] or draft["logic"]) and draft["answer"] is None:
        draft["dropped"] = "cut off" if sample.cut_off else "unparseable" if sample.text.strip() else "empty"
    return draft


def read_logic_line(sample: Sample) -> str:
    return next((value for label, value in fields(sample) if label == "logic"), "")
