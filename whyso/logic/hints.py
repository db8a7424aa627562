"""What to tell someone whose statement the grammar rejects."""

import re

from whyso.logic.tokens import KEYWORDS, QUOTES, STRING

_EXAMPLE = '"is located in"(Tabriz, Iran), or: city(x) & ~capital(x) -> town(x)'

# Each pattern is tried on the text that starts at the fault.
_BY_WHAT_FOLLOWS = [
    (rf"({'|'.join(sorted(KEYWORDS))})\b", 'this keyword cannot stand here. As a name it needs quotes: state("or")'),
    (r"['‘’`]", 'names take double quotes: "New York"'),
    (rf"(?!{STRING})[{QUOTES}]", 'this quote is never closed. Write: "New York"'),
    (r"!(?!=)", "write negation as ~ or not: ~flies(Tweety)"),
    (r"[&|^]|/\\|\\/", "join two statements with one & or one |: bird(x) & small(x)"),
    (r"%|//", "comments start with #, and a percentage is a number: n * 0.15  # 15%"),
    (r"[$€£¥]", "write an amount as a plain number: amount(Claim7, 92.50)"),
    (r"[\[\]{}]", "only round brackets group: (a | b) & c"),
    (r"\?\s*$", f"leave out the question mark. A claim in logic reads {_EXAMPLE}"),
    (r"[,;]", "commas and semicolons join conditions only after :-. Write a & b, or a | b"),
    (r"\)", "this bracket closes nothing, or something is missing before it: likes(Ann, Bob)"),
    (r":", "a type stands alone (Tabriz: city) or after where: big(x) -> busy(x) where x: city"),
]


def hint(text: str, position: int) -> str:
    before, after = text[:position].rstrip(), text[position:]
    if not text.strip():
        return f"there is no statement here. Write for example {_EXAMPLE}"
    if not after.strip():
        if text.count("(") > text.count(")"):
            return "a bracket is never closed. Write for example: likes(Ann, Bob)"
        return "the statement ends too early. Write for example: bird(x) -> flies(x), or: closed bird/1"
    if not before and re.match(r"(where|unless|and|or|xor)\b|[-=]>|<->|:-|[&|∧∨→↔]", after):
        return "a statement runs on only if the line before ends in an operator. Move this one up: bird(x) ->"
    for pattern, advice in _BY_WHAT_FOLLOWS:
        if re.match(pattern, after):
            return advice
    if before.endswith(".") or "\n" in text[len(before) : position]:
        return "write one statement on a line, or join them with &: bird(Tweety) & small(Tweety)"
    if before[-1:].isalnum():
        return f"quote a name that has spaces or punctuation, and put arguments in brackets: {_EXAMPLE}"
    return f"{after.split()[0][:20]!r} cannot stand here. Write for example {_EXAMPLE}"
