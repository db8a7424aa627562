"""A model's reply as statements of the language.

1: weight(p) > 20 -> heavy(p)          a rule
1: heavy(p) if weight(p) > 20          the same rule, in the order of its sentence
2: heavy(p) unless service(p) = sea    with no arrow, an exception to the earlier rules for `heavy`
3: closed heavy                        nothing else is heavy
4: none                                the sentence states nothing
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from whyso.drafting.patterns import EXCLUSIVE
from whyso.drafting.rules import as_rule, rule_text, unquantified
from whyso.drafting.shorthand import expand
from whyso.drafting.terms import Terms
from whyso.errors import WhysoError
from whyso.logic.formulas import (
    Absent,
    And,
    Compare,
    Forall,
    Formula,
    Implies,
    Not,
    Or,
    Var,
    atoms,
    conjoin,
    conjuncts,
    free_variables,
    ground_literals,
    rebuild,
    walk,
)
from whyso.logic.parser import parse_reply, parse_statement
from whyso.logic.printer import show
from whyso.logic.statements import Declaration
from whyso.logic.tokens import STRING
from whyso.models.replies import continues_formula, plain_logic, reply_lines, says_none, split_label, split_number
from whyso.models.sampling import Sample

_REMARK = re.compile(rf"({STRING})|\s(?:#|//).*")
_DECLARATION = re.compile(r"""(closed|unique)(?:\s+|\()("[^"]+"|\w+)(?:/\d+|\([\w, ]*\))?\)?\.?""")
_LOGIC = re.compile(r'[\w"]\(|->|→|^\S+: \S+$')
_EVERYONE = re.compile(r"(?:Every|No ?)(?:one|body|thing)\b(?! (?:who|that|with|in|from)\b)")
_COMPOUND = re.compile(rf"{STRING}|(?<![\w?])(?:[^\W\d]\w*(?:-\w+)+|[A-Z]\w*(?: [A-Z]\w*)+|[A-Z])(?!\w)(\()?")


def lines_by_number(sample: Sample, numbers: Sequence[int]) -> dict[int, list[str]]:
    """Group a reply's lines of logic by sentence number, and skip prose.

    A sentence that was cut off gets no lines, since half a translation may well parse.
    """
    found: dict[int, list[str]] = {}
    number = numbers[0] if len(numbers) == 1 else 0
    for line in reply_lines(sample.text):
        if label := split_number(line):
            number, line = label
        line = logic[1] if (logic := split_label(line, "logic")) else re.sub(r"^[-*•]\s+", "", line)
        line = plain_logic(_REMARK.sub(lambda piece: piece[1] or "", line)).rstrip(";")
        lines = found.setdefault(number, [])
        if lines and not label and continues_formula(lines[-1], line):
            lines[-1] += f" {line}"
        elif says_none(line, may_go_on=True):
            lines.append("none")
        elif _LOGIC.search(line) or _DECLARATION.fullmatch(line):
            lines.append(line)
    if sample.cut_off:
        found.pop(number, None)
    return {number: list(dict.fromkeys(found.get(number, ()))) for number in numbers}


@dataclass
class SentenceReading:
    """One sentence's translation: its rules and facts, its exceptions to earlier rules, and its declarations."""

    formulas: list[Formula] = field(default_factory=list)
    exceptions: list[Formula] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)

    def statements(self) -> list[str]:
        """Print the formulas and declarations, without repeats."""
        return list(dict.fromkeys([*map(rule_text, self.formulas), *map(show, self.declarations)]))


def read_lines(lines: Sequence[str], sentence: str, terms: Terms, *, classical: bool) -> SentenceReading:
    """Parse the model's lines for one sentence, in the known terms. Raise `WhysoError` with what is wrong."""
    reading = SentenceReading()
    declared = [found for line in lines if (found := _DECLARATION.fullmatch(line))]
    for line in lines:
        if line == "none" or _DECLARATION.fullmatch(line):
            continue
        formula = terms.adopt(_parsed(line, sentence))
        terms.learn(formula)
        if classical:
            reading.formulas.append(_without_absence(formula))
        elif _is_bare_exception(formula):
            reading.exceptions.append(formula)
        else:
            reading.formulas += _one_conclusion_each(formula)
    # A declaration that its sentence does not call for would turn what is unknown into refutations.
    for kind, name in (each.groups() for each in declared if not classical and EXCLUSIVE.search(sentence)):
        if (known := terms.named(name.strip('"'))) is None:
            raise WhysoError(f"No statement has {name}, so it cannot be declared {kind}.")
        declaration = parse_statement(f"{kind} {show(known.with_args(()))}/{len(known.args)}").content
        assert isinstance(declaration, Declaration)
        reading.declarations.append(declaration)
    if not (reading.formulas or reading.exceptions or reading.declarations):
        raise WhysoError("It declares what the sentence does not say. Write a rule or a fact.")
    return reading


def _parsed(line: str, sentence: str) -> Formula:
    """Parse one line, after quoting the sentence's names and expanding the model's shorthand."""

    def quoted(name: re.Match[str]) -> str:
        if name[1]:
            return name[0].replace("-", "_")
        is_a_name = name[0][0] != '"' and re.search(
            rf"(?<=.)\b{re.escape(name[0])}\b|^{re.escape(name[0])}(?<!A) ", sentence
        )
        return f'"{name[0]}"' if is_a_name else name[0]

    if _EVERYONE.match(sentence) and re.fullmatch(r"~?\w+\(x\)", line):
        line = f"forall x ({line})"
    formula = parse_reply(expand(_COMPOUND.sub(quoted, line)))
    if not any(atoms(formula)):
        raise WhysoError("It has no predicate.")
    return _without_repeats(formula)  # type: ignore[no-any-return]


def _without_repeats(node: Any) -> Any:
    """Flatten each conjunction, and drop its repeated parts."""
    node = rebuild(node, _without_repeats)
    return conjoin(dict.fromkeys(conjuncts(conjoin(node.parts)))) if isinstance(node, And) else node


def _without_absence(node: Any) -> Any:
    """Replace negation as failure with classical negation."""
    node = rebuild(node, _without_absence)
    return Not(node.body) if isinstance(node, Absent) else node


def _is_bare_exception(formula: Formula) -> bool:
    """Tell whether the formula is `p(x) unless c`, with no other condition, and so limits an earlier rule."""
    rule = as_rule(formula)
    if rule is None or len(rule.conditions) != 1 or not isinstance(rule.conditions[0], Absent):
        return False
    return any(isinstance(arg, Var) for arg in rule.head.args)


def _one_conclusion_each(formula: Formula) -> list[Formula]:
    """Split a rule into one for each alternative and conclusion, so that each can take an exception and show its own
    proof.
    """
    if ground_literals(formula):
        return list(conjuncts(formula))
    rule = unquantified(formula)
    if not isinstance(rule, Implies):
        return [formula]
    if any(isinstance(node, Compare) for node in walk(rule.right)):
        raise WhysoError("It concludes a comparison. Put the comparison before ->, and conclude a term.")
    ways = rule.left.parts if isinstance(rule.left, Or) else (rule.left,)
    rules = [replace(rule, left=way, right=conclusion) for way in ways for conclusion in conjuncts(rule.right)]
    return [Forall(tuple(variables), each) if (variables := free_variables(each)) else each for each in rules]
