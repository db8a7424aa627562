"""The shape of the model's replies: patterns that the embedded model is held to, and how to read any reply.

Thought: A physician is a doctor.          Claim: asleep(Ann)          Answer: true
Logic: physician(x) -> doctor(x)           2: tired(Ann)
"""

import re
from collections.abc import Iterable, Mapping

from whyso.models.replies import (
    continues_formula,
    opening_choice,
    plain_logic,
    reply_lines,
    says_none,
    split_label,
    split_number,
)
from whyso.models.sampling import Sample
from whyso.pacs.state import DrawnReply
from whyso.words import fold

# Stands for a query that has no usable translation. Thoughts can still argue for it or against it.
WHOLE_CLAIM = "the_claim_holds"
QUOTED_SENTENCE = "sentence_{}"

_QUOTED = r'"[^"\\\n]+"'
_WORD = r"[A-Za-z][A-Za-z0-9_]"
_CONSTANT = rf"(?:{_WORD}+|{_QUOTED}|[0-9]+)"


def _literal(term: str) -> str:
    """Return the pattern for a literal whose arguments match `term`."""
    return rf"~?(?:{_WORD}+|{_QUOTED})(?:\({term}(?:, {term}){{0,3}}\))?"


def _joined(literal: str) -> str:
    """Return the pattern for up to three literals joined by one kind of connective."""
    return rf"{literal}(?:(?: & {literal}){{1,2}}|(?: \| {literal}){{1,2}}| xor {literal})?"


# A lone letter is a variable, which the language allows in a rule or under a quantifier but not in a fact.
_OPEN = _joined(_literal(f"(?:{_CONSTANT}|[u-z])"))
_IN_X = _joined(_literal(f"(?:{_CONSTANT}|x)"))
LOGIC = rf"(?:{_joined(_literal(_CONSTANT))}|{_OPEN} <?-> {_OPEN}|~?(?:exists|forall) x \({_IN_X}\))"
# A model that may not end its turn here pads the formula with conjuncts instead.
_END = r"\n?"

_BARE_ANSWER = re.compile(r"\W*(?:the (?:answer|claim) is \W*)?(true|false)\W*", re.I)
_BARE_LOGIC = re.compile(r'[\w"}]\(')


def thought_pattern(*, with_logic: bool, may_answer: bool) -> str:
    """Return the pattern for one thought, or for a final answer in its place if `may_answer`."""
    thought = r"Thought: [^\n]+" + (rf"\nLogic: {LOGIC}" if with_logic else "")
    return (rf"(?:{thought}|Answer: (?:true|false))" if may_answer else thought) + _END


def one_of(texts: Iterable[str]) -> str:
    """Return the pattern for any one of these texts."""
    return f"(?:{'|'.join(map(_escape, texts))})"


def passage_pattern(sentences: int) -> str:
    """Return the pattern for a side and its reason, then a rule from one numbered sentence to that same side."""
    cited = QUOTED_SENTENCE.format(f"(?:{'|'.join(map(str, range(1, sentences + 1)))})")
    sides = (
        rf"{side}[^\n]+\nLogic: {cited} -> {sign}{WHOLE_CLAIM}" for side, sign in (("Likely", ""), ("Unlikely", "~"))
    )
    return rf"Thought: (?:{'|'.join(sides)}){_END}"


def _escape(text: str) -> str:
    """Escape text for a pattern, including `&` and `~`, which the embedded model's matcher treats as operators."""
    return re.sub(r"[][\\.^$*+?(){}|&~]", r"\\\g<0>", text)


def logic_pattern() -> str:
    return rf"Logic: {LOGIC}{_END}"


def context_pattern(most_statements: int) -> str:
    """Return the pattern for a translated claim, followed by numbered statements."""
    return rf"Claim: {LOGIC}(?:\n[1-9][0-9]{{0,3}}: {LOGIC}){{0,{most_statements}}}{_END}"


def fields(sample: Sample) -> list[tuple[str, str]]:
    """Parse a reply into (label, text) pairs. A cut-off last line is dropped, since half a formula may still parse."""
    lines = reply_lines(sample.text, cut_off=sample.cut_off)
    found = _labelled(lines) or _unlabelled(lines)
    return [(label, value if label == "thought" else plain_logic(value)) for label, value in found if value]


def _labelled(lines: list[str]) -> list[tuple[str, str]]:
    """Collect the lines that start with a label or number, joining each with its continuation lines."""
    found: list[tuple[str, str]] = []
    for line in lines:
        label, value = found[-1] if found else ("", "")
        if field := split_label(line, "thought|logic|answer|claim") or split_number(line):
            own = str(field[0])
            # A model may repeat a numbered sentence, and give its logic on the next line.
            is_sentences_logic = own == "logic" and label.isdecimal()
            found.append((label if is_sentences_logic else own, field[1]))
        elif found and (not value or continues_formula(value, line)):
            found[-1] = (label, f"{value} {line}".strip())
    return found


def _unlabelled(lines: list[str]) -> list[tuple[str, str]]:
    """Read a one-line reply that has no label as an answer or as logic, if it looks like either."""
    if len(lines) != 1:
        return []
    if answer := _BARE_ANSWER.fullmatch(lines[0]):
        return [("answer", answer[1])]
    return [("logic", lines[0])] if _BARE_LOGIC.search(lines[0]) else []


def read_draft(sample: Sample, parent: int) -> DrawnReply:
    """Read a reply as a voter's next thought or final answer. If the model wrote several steps, the first counts."""
    draft = DrawnReply(parent=parent, english="", logic="", answer=None, dropped=None)
    for label, value in fields(sample):
        if label == "thought" and not draft["english"]:
            draft["english"] = value
        elif label == "logic":
            draft["logic"] = value
            break
        elif label == "answer" and (truth := opening_choice(value, ("true", "false", "yes", "no"))):
            draft["answer"] = truth in ("true", "yes")
            break
        elif label == "thought":
            break
    if says_none(draft["logic"]):
        return {**draft, "english": "", "logic": "", "dropped": "no sure link"}
    if not (draft["english"] or draft["logic"]) and draft["answer"] is None:
        draft["dropped"] = "cut off" if sample.cut_off else "unparseable" if sample.text.strip() else "empty"
    return draft


def read_link(sample: Sample, parent: int, offered: Mapping[str, str]) -> DrawnReply:
    """Read a reply as one of the links, whose logic is `offered` by their folded words, or else as a free thought."""
    for line in reply_lines(sample.text, cut_off=sample.cut_off):
        if logic := offered.get(fold(line)):
            return DrawnReply(parent=parent, english="", logic=logic, answer=None, dropped=None, is_link=True)
        if says_none(line):
            return DrawnReply(parent=parent, english="", logic="", answer=None, dropped="no sure link")
    return read_draft(sample, parent)


def read_logic_line(sample: Sample) -> str:
    """Return the text of the reply's first `Logic:` field, or ""."""
    return next((value for label, value in fields(sample) if label == "logic"), "")
