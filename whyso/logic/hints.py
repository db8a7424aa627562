"""What to tell someone whose statement the grammar rejects."""

import re

from whyso.logic.tokens import KEYWORDS, QUOTES, STRING

_EXAMPLE = '"is located in"(Tabriz, Iran), or: city(x) & ~capital(x) -> town(x)'

_TEXT_TESTS = 'the text tests are: s starts with "X", s ends with "X" and s contains "X"'
_IF = (
    "a rule is written condition -> conclusion, with one rule for each case: "
    "weight(b) > 50 -> fee(b, 100), and for all else: default fee(b, 0) where b: bag"
)

# Each pattern is tried on the text that ends at the fault.
_BY_WHAT_PRECEDES = [
    (r"(?i)\.(?:starts_?with|ends_?with|contains|includes)$", _TEXT_TESTS),
    (r"\.\w+$(?<!\d)", "a field takes no arguments. Write size(o.items), lower(s) or date(t)"),
]

# Each pattern is tried on the text that starts at the fault.
_BY_WHAT_FOLLOWS = [
    (rf"({'|'.join(sorted(KEYWORDS))})\b", 'this keyword cannot stand here. As a name it needs quotes: state("or")'),
    (r"['‘’`]", 'names take double quotes: "New York"'),
    (rf"(?!{STRING})[{QUOTES}]", 'this quote is never closed. Write: "New York"'),
    (r"!(?!=)", "write negation as ~ or not: ~flies(Tweety)"),
    (r"[&|^]|/\\|\\/", "join two statements with one & or one |: bird(x) & small(x)"),
    (r"%\s*[\w(]", "write a remainder as mod(n, 2). A comment starts with #, and 15% is n * 0.15"),
    (r"%|//", "comments start with #, and a percentage is a number: n * 0.15  # 15%"),
    (r"[$€£¥]", "write an amount as 92.50, $92.50 or 92.50 EUR"),
    (r"\[", "only round brackets group: (a | b) & c. A set has braces: x in {Gold, Silver}"),
    (r"[\]{}]", "this bracket does not fit here. An item is o.items[0], and a set is x in {Gold, Silver}"),
    (r"for\b", "a total has a colon before its condition: sum(i.price : i in o.items)"),
    (r"is\s+(?:not\s+)?(?i:null|none)", "test whether a field has a value with has(o.note), or ~has(o.note)"),
    (r"(?i:between)\b", "write a range as 5 <= n <= 9"),
    (r"(?i:like|starts_?with|ends_?with|matches|includes)\b", _TEXT_TESTS),
    (r"(?:if|then|else|elif|when)\b|\?\s+\S", _IF),
    (r"because\b", 'a `because` text follows a rule, in double quotes: late(c) -> ~paid(c) because "It is late."'),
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
    if re.search(r"(?<![\w:])\d{1,2}:\d{2}", text[max(0, position - 3) : position + 3]):
        return "a time has its date: 2027-01-31T12:30. Add a duration as in t + 90 minutes"
    if re.match(r"\s*(?:if|when|IF|If)\s+(?!and|or)", text):
        return _IF
    if re.match(r"\s*(?:permit|forbid|confirm|allow|deny)\s+(?!call\s|bridge\s)", text):
        return (
            "a rule on a tool call reads: permit call refund if args.amount <= 50. Likewise forbid call, confirm call"
        )
    if re.match(r"\s*[{\[]\s*[\"{]", text):
        return "this looks like JSON. Save it in a file whose name ends in .json"
    for pattern, advice in _BY_WHAT_PRECEDES if after.startswith("(") else ():
        if re.search(pattern, before):
            return advice
    for pattern, advice in _BY_WHAT_FOLLOWS:
        if re.match(pattern, after):
            return advice
    if before.endswith(".") or "\n" in text[len(before) : position]:
        return "write one statement on a line, or join them with &: bird(Tweety) & small(Tweety)"
    if before[-1:].isalnum():
        return f"quote a name that has spaces or punctuation, and put arguments in brackets: {_EXAMPLE}"
    return f"{after.split()[0][:20]!r} cannot stand here. Write for example {_EXAMPLE}"
