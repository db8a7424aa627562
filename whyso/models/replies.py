"""Read what a model wrote: reasoning tags, code fences, labelled and numbered lines, JSON, and one-word answers.

The embedded model is held to a pattern, but a hosted one adds prose, Markdown and LaTeX around what was asked for.
Each caller decides what the pieces mean. This module only finds them.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from whyso.logic.tokens import STRING

# Some chat templates open the reasoning themselves, so that a reply has only the closing tag.
_REASONING = re.compile(
    r"<think>.*?(?:</think>|\Z)|^<thinking>.*?(?:</thinking>|\Z)|\A.*(?:^</think>|</think>\n)", re.S | re.M
)
_FENCE = re.compile(r"```\w*|\$\$|\\[][]")
_BULLET = r"[\s>*_#•-]*"
_AFTER_LABEL = r"(?:\*+|_+(?=\s|$))?\s*(.*)"
_NUMBERED = re.compile(rf"{_BULLET}(?:sentence\s*)?[\[\"]?(\d{{1,6}})[a-z]?[*_\"]*[:.)\]](?!\d){_AFTER_LABEL}", re.I)
_OPERATOR = r"(?:<?->|[&|→↔∧∨]|\bunless\b)"
_RUNS_ON = re.compile(rf"{_OPERATOR}\n|\n{_OPERATOR}")
_NONE = re.compile(r"[\W_]*(?:none|n/a|no (?:rule|statement|fact)s?)_?(?![\w(])", re.I)
_REMARK = re.compile(r"\W*(?:[-–—(:].*)?")
# These also start sentences that are not answers, as in "No way to tell" and "Conflict of interest".
_AMBIGUOUS_CHOICES = ("yes", "no", "unknown", "conflict")
_VERDICT = r"\W*(?:boxed\W*)?(true|false|unknown|conflict|(?:yes|no)(?! \w))\b(?! if\b)"
_LABELLED_VERDICT = re.compile(rf"\banswer[*_ ]*[:\n](?:\W*(?:the claim|it) is)?{_VERDICT}", re.I)
_CLOSING_VERDICT = re.compile(rf"(?:^|\b(?:answer|claim) is){_VERDICT}\W*\Z", re.I | re.M)
_CLAIM_OF_PROOF = re.compile(r"(?<!not )(?<!not be )\b(verifie[ds]|confirm(ed|s)|prove[dns])\b", re.I)
_SPELLINGS = {
    "<->": r"\\(?:[Ll]eftrightarrow|iff)\b|⇔|<=>",
    "->": r"\\(?:[Rr]ightarrow|to|implies)\b|[⇒⟶⟹]",
    "~": r"\\(?:neg|lnot)\b|!(?!=)|\bNOT (?!xor )(?=[\w(])",
    "&": r"\\(?:land|wedge)\b|&&|(?<=\) )AND(?= )",
    "|": r"\\(?:lor|vee)\b|\|\||(?<=\) )OR(?= )",
    "xor": r"\\oplus\b",
    "∀": r"\\forall\b",
    "∃": r"\\exists\b",
    "_": r"\\_",
    "": r"\\(?:text|math)[a-z]*\{|\}|\\(?:left|right)\b|\\[][(),;]|[`$]|\*\*|\?$",
}
# A quoted name comes first, so that nothing inside one is rewritten.
_DRESSED = re.compile("|".join([STRING, *(f"({pattern})" for pattern in _SPELLINGS.values())]))
_COLON_AFTER_QUANTIFIER = re.compile(r"^((?:[∀∃]|forall |exists ) ?\w+(?:, ?\w+)*):")


def without_reasoning(text: str) -> str:
    """Remove a reasoning model's `<think>` blocks, including one that was cut off before its closing tag."""
    return _REASONING.sub("", text)


def reply_lines(text: str, *, cut_off: bool = False) -> list[str]:
    """Return a reply's stripped lines, without reasoning, blank lines or code fences.

    The last line of a reply that was `cut_off` is dropped: half a formula may parse, and mean something else.
    """
    text = without_reasoning(text)
    finished = text.rpartition("\n")[0] if cut_off else text
    return [line for each in finished.split("\n") if (line := each.strip()) and not _FENCE.fullmatch(line)]


def split_label(line: str, labels: str) -> tuple[str, str] | None:
    """Split `**Logic:** p(x)` into `("logic", "p(x)")`. Return None unless the label fits the pattern `labels`."""
    step = r"(?:(?:step \d+:|\d+[.)]) *[*_]*)?(?:final )?"
    found = re.match(rf"{_BULLET}{step}({labels})[*_ \d]*(?:[:.]|$){_AFTER_LABEL}", line, re.I)
    return (found[1].lower(), found[2]) if found else None


def split_number(line: str) -> tuple[int, str] | None:
    """Split `**2.** text` or `Sentence 2: text` into `(2, "text")`. Return None if the line has no number."""
    found = _NUMBERED.match(line)
    return (int(found[1]), found[2]) if found else None


def continues_formula(previous: str, line: str) -> bool:
    """Tell whether two lines are one formula, broken just before or after an operator."""
    return bool(_RUNS_ON.search(f"{previous}\n{line}"))


def says_none(text: str, *, may_go_on: bool = False) -> bool:
    """Tell whether the text is `none`, `n/a` or the like, perhaps with a remark in brackets or after a dash.

    Pass `may_go_on` only where logic is expected. In English, "None of them is paid" is a statement.
    """
    found = _NONE.match(text)
    return found is not None and (may_go_on or bool(_REMARK.fullmatch(text, found.end())))


def json_object(text: str) -> dict[str, Any] | None:
    """Return the JSON object between a reply's outermost braces, or None if there is no valid one."""
    text = without_reasoning(text)
    try:
        return dict(json.loads(text[text.index("{") : text.rindex("}") + 1]))
    except (ValueError, RecursionError):
        return None


def opening_choice(text: str, choices: Sequence[str], *, labels: str = "answer") -> str | None:
    """Return the one of `choices` that a reply opens with, after any label that fits the pattern `labels`.

    Return None if the reply takes no side, as in "true or false" and "No way to tell".
    """
    words = "|".join(rf"{each}(?![ -]\w)" if each in _AMBIGUOUS_CHOICES else each for each in choices)
    found = re.match(rf"[\W_]*(?:(?:{labels})\W+)*({words})\b(?! or |/)", without_reasoning(text), re.I)
    return next(each for each in choices if re.fullmatch(each, found[1], re.I)) if found else None


def final_verdict(text: str) -> str | None:
    """Return the verdict that ends a chain of thought: `true`, `false`, `yes`, `no`, `unknown` or `conflict`.

    The last `Answer:` label counts. Without a label, the text must end on its verdict.
    """
    verdicts = _LABELLED_VERDICT.findall(text) or _CLOSING_VERDICT.findall(text)
    return verdicts[-1].lower() if verdicts else None


def claims_proof(reply: str) -> bool:
    """Tell whether a model's own words call its answer verified, confirmed or proved."""
    return bool(_CLAIM_OF_PROOF.search(reply))


def plain_logic(text: str) -> str:
    """Rewrite Markdown, LaTeX and programming operators in a formula as Whyso's own syntax.

    Only spellings with one possible meaning are rewritten. The parser judges the rest.
    """
    symbols = list(_SPELLINGS)
    text = _DRESSED.sub(lambda found: symbols[found.lastindex - 1] if found.lastindex else found[0], text)
    return _COLON_AFTER_QUANTIFIER.sub(r"\1.", text.strip())
