"""What to tell someone whose statement the grammar rejects."""

import re

from whyso.logic.tokens import KEYWORDS, QUOTES, STRING

_EXAMPLE = '"is located in"(Tabriz, Iran), or: city(x) & ~capital(x) -> town(x)'

# How many characters beside the fault are looked at, so that a long statement is refused as fast as a short one.
_NEAR = 200
TEXT_TEST_FORMS = 's starts with "X", s ends with "X" or s contains "X"'
DURATION_FORMS = "t + 90 minutes, with seconds, minutes, hours, days, weeks, months or years"
_TEXT_TESTS = f"a text test reads {TEXT_TEST_FORMS}. Negate one with ~"
_IF = (
    "a rule is written condition -> conclusion, with one rule for each case: "
    "weight(b) > 50 -> fee(b, 100), and for all else: default fee(b, 0) where b: bag"
)
_TOTAL = "a total has a value, a colon and then a condition: sum(i.price : i in o.items), count(i : i in o.items)"
_QUANTIFIERS = "write forall i (i in o.items -> i.price > 5), or exists i (i in o.items & i.price > 5)"
_ACTION = "a rule on a tool call reads: permit call refund if args.amount <= 50. Likewise forbid call, confirm call"
_CONSTANT = "a constant is declared as: const LIMIT = 75"
_ITEM = "an item is o.items[0] or o.items[-1]. For several, write k in keys(o.items) & k < 3"
_REMAINDER = "write a remainder as mod(n, 2)"
_RANGE = "write a range as 5 <= n <= 9"

# Each pattern is tried on the start of the statement.
_BY_OPENING = [
    (r"(?:if|when|IF|If)\s+(?!(?:and|or)\b)", _IF),
    (r"(?:permit|forbid|confirm)\s+(?!call\s|bridge\s)|(?:allow|deny)\s", _ACTION),
    (r"(?:permit|forbid|confirm)\s+call\s+\w+(?:, *\w+)*\s*(?:[(:]|\swhen\b)", _ACTION),
    (r'[{\[]\s*["{]', "this looks like JSON. Save it in a file whose name ends in .json"),
    (r"(?:let|var)\s+\w+\s*=|\w+\s*:=|const\s+\w++\s*+(?!=)", _CONSTANT),
    (r"default\s[^()]*\([^()]*\)\s*=", "a default's value is its last argument: default fee(b, 0) where b: bag"),
]

# Each pattern is tried on the text that ends with the innermost bracket that is open at the fault.
_BY_OPEN_BRACKET = [
    (r"(?i)\b(?:sum|count|avg|average)\s*\($", _TOTAL),
    (r"(?i)\b(?:any|all|some|every)\s*\($", _QUANTIFIERS),
    (r"(?i)\b(?:if|iif|ifs)\s*\($", _IF),
    (r"(?i)\b(?:timedelta|relativedelta|dateadd)\($", f"write a duration as in {DURATION_FORMS}"),
]

# Each pair of patterns is tried on the text that ends at the fault, and on the text that starts there.
_BY_BOTH_SIDES = [
    (r"(?i)\.(?:starts_?with|ends_?with|contains|includes)$", r"\(", _TEXT_TESTS),
    (r"\.\w+$(?<!\d)", r"\(", "a field takes no arguments. Write size(o.items), lower(s) or date(t)"),
    (r"(?:[∀∃]|\bforall |\bexists )\s*\??\w+(?:, *\??\w+)*(?: in)?$", r":|\w+[.:\[]|\w+\s", _QUANTIFIERS),
    (r"\[[^]]*$", ":", _ITEM),
    (r"\{[^}]*$", "[:}]", "a set lists one or more values: x in {Gold, Silver}. Records come from tables"),
    (r"\d\.$", r"\.", _RANGE),
    (r"[^\W\d]\.$", r"\d", _ITEM),
    (r"\d$", r"\d{1,2}:\d{2}", "a time has two digits for its hour: 2027-01-31T09:30"),
    (
        r"\d$",
        r"(?i:[smhdwy]|secs?|mins?|hrs?|wks?|mos?|yrs?|business|working)\b",
        f"write a duration as in {DURATION_FORMS}",
    ),
    (r"\d$", r",\d{3}", "a number has no separator between its thousands. Write 1000"),
    (r"(?:<|==)$", "[>=]", "the comparisons are =, !=, <, <=, > and >="),
    (r"\*$", r"\*", "there are no powers. Write n * n"),
    (r"\w\s*/$", "/", "write a whole quotient as floor(n / 2). A comment starts with #"),
    (r"\bbecause$", "", 'a `because` text is in double quotes: late(c) -> ~paid(c) because "It is late."'),
]

# Each pattern is tried on the text that starts at the fault.
_BY_WHAT_FOLLOWS = [
    (r"(?i:(?:does\s+)?not\s+(?:contain|start|end)|begins\b)", _TEXT_TESTS),
    (rf"({'|'.join(sorted(KEYWORDS))})\b", 'this keyword cannot stand here. As a name it needs quotes: state("or")'),
    (r"['‘’`]", 'names take double quotes: "New York"'),
    (rf"(?!{STRING})[{QUOTES}]", 'this quote is never closed. Write: "New York"'),
    (r"!(?!=)", "write negation as ~ or not: ~flies(Tweety)"),
    (r"(?:AND|OR|NOT)\b", "write and, or and not in small letters, or as &, | and ~"),
    (r"\^\s*\d", "there are no powers. Write n * n"),
    (r"[&|^]|/\\|\\/", "join two statements with one & or one |: bird(x) & small(x)"),
    (r"%\s*[\w(]", f"{_REMAINDER}. A comment starts with #, and 15% is n * 0.15"),
    (r"(?i:mod)\b", _REMAINDER),
    (r"ago\b", "count back from the date or time: today - 3 days, now() - 2 hours"),
    (r"%|//", "comments start with #, and a percentage is a number: n * 0.15  # 15%"),
    (r"[$€£¥]", "write an amount as 92.50, $92.50 or 92.50 EUR"),
    (r"\[", "only round brackets group: (a | b) & c. A set has braces: x in {Gold, Silver}"),
    (r"[\]{}]", "this bracket does not fit here. An item is o.items[0], and a set is x in {Gold, Silver}"),
    (r"for\b", _TOTAL),
    (
        r"(?i:is\s+(?:not\s+)?(?:null|none))|\?[?.]",
        "test whether a field has a value with has(o.note), or ~has(o.note)",
    ),
    (r"(?i:between)\b", _RANGE),
    (r"(?i:like|starts_?with|ends_?with|matches|includes)\b", _TEXT_TESTS),
    (r"(?:if|then|else|elif|when)\b|\?\s+\S|\?[^:]*\w:", _IF),
    (r"because\b", 'a `because` text follows a rule, in double quotes: late(c) -> ~paid(c) because "It is late."'),
    (r"\?\s*$", f"leave out the question mark. A claim in logic reads {_EXAMPLE}"),
    (r"[,;]", "commas and semicolons join conditions only after :-. Write a & b, or a | b"),
    (r"\)", "this bracket closes nothing, or something is missing before it: likes(Ann, Bob)"),
    (r":", "a colon gives a type (Tabriz: city, or: where x: city), or starts a total's condition: sum(n : p(c, n))"),
]


def _up_to_open_bracket(text: str) -> str:
    """The text up to and including its innermost round bracket that is still open."""
    opened = [0]
    for piece in re.finditer(rf"{STRING}|[()]", text):
        if piece[0] == "(":
            opened.append(piece.end())
        elif piece[0] == ")" and opened[1:]:
            opened.pop()
    return text[: opened[-1]]


def hint(text: str, position: int) -> str:
    """Return advice for a syntax error at this position, with an example of the right form."""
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
        return "a time has its date: 2027-01-31T12:30. Otherwise write hour(t) >= 17, or t + 90 minutes"
    for pattern, advice in _BY_OPENING:
        if re.match(pattern, text.lstrip()[:_NEAR]):
            return advice
    for left, right, advice in _BY_BOTH_SIDES:
        if re.match(right, after[:_NEAR]) and re.search(left, before[-_NEAR:]):
            return advice
    if re.match(r"(?:for|where|in)\b|[|<>=]|!=", after):
        for pattern, advice in _BY_OPEN_BRACKET:
            if re.search(pattern, _up_to_open_bracket(before)[-_NEAR:]):
                return advice
    if re.search(r"[.\]]\w*$", before[-_NEAR:]) and re.match(r"is\s+(?!(?:not\s+)?(?i:null|none))", after):
        return "compare a field with = or !=: o.status = pending"
    for pattern, advice in _BY_WHAT_FOLLOWS:
        if re.match(pattern, after):
            return advice
    if before.endswith(".") or "\n" in text[len(before) : position]:
        return "write one statement on a line, or join them with &: bird(Tweety) & small(Tweety)"
    if before[-1:].isalnum():
        return f"quote a name that has spaces or punctuation, and put arguments in brackets: {_EXAMPLE}"
    return f"{after.split()[0][:20]!r} cannot stand here. Write for example {_EXAMPLE}"
