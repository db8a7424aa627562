"""What a translation lost or added, as far as that shows without a model."""

import re
from collections.abc import Iterator, Sequence

from whyso.english import cues
from whyso.english.catalogue import MEASURES, NUMBER, UNTYPED
from whyso.english.mentions import Mention
from whyso.english.replies import Part
from whyso.english.text import Frame, Text
from whyso.logic.formulas import (
    TRUE,
    Compare,
    Forall,
    Formula,
    Implies,
    Not,
    Var,
    atoms,
    constants,
    free_variables,
    walk,
)
from whyso.logic.printer import quote, show
from whyso.logic.sentences import say_term, sentence_pattern
from whyso.words import subject_matter

_SAME_START = 4
_KINDS = {"when": MEASURES, "how much": {NUMBER}, "who": {UNTYPED}, "where": {UNTYPED}}
_ASKS_FOR = re.compile(rf"^(?:{'|'.join(_KINDS)})\b", re.IGNORECASE)
_SOMEONE = re.compile(r"\bsome", re.IGNORECASE)


def faults(supposed: Sequence[Part], claim: Part, text: Text) -> list[str]:
    """List what a draft lost or added, as sentences that can be sent back to the model."""
    formulas = [each.formula for each in (*supposed, claim) if each.formula]
    found = list(_shape_faults(supposed, claim, text))
    return found + [*_value_faults(formulas, text), *_comparison_faults(formulas, text)] * (
        len(formulas) > len(supposed)
    )


def left_out(formulas: list[Formula], text: Text) -> Iterator[Mention]:
    """Yield the text's proper names, numbers and dates that are neither an argument nor part of a predicate's name."""
    used = {value for formula in formulas for value in constants(formula)}
    in_predicates = subject_matter(" ".join(sentence_pattern(atom) for each in formulas for atom in atoms(each)))
    for mention in text.essential:
        words = subject_matter(mention.text)
        if mention.values[0] not in used and not (words and words <= in_predicates):
            yield mention


def _value_faults(formulas: list[Formula], text: Text) -> Iterator[str]:
    """Report the values that the logic leaves out, and the known ones that it adds."""
    yield from (f"The logic leaves out {quote(each.text)}." for each in left_out(formulas, text))
    for value in dict.fromkeys(value for formula in formulas for value in constants(formula)):
        # A name that the KB lacks can prove nothing by itself.
        could_matter = not isinstance(value, str) or text.vocabulary.mentions(value)
        if could_matter and not text.mention_of(value) and value not in text.phrases:
            yield f"The text does not mention {quote(say_term(value))}."


def _shape_faults(supposed: Sequence[Part], claim: Part, text: Text) -> Iterator[str]:
    """Report a lost or invented condition, a missing `->` for `all`, and a missing variable in an open question."""
    is_conditional = supposed or any(isinstance(each, Implies) for each in walk(claim.formula or TRUE))
    if cues.has_condition(text.written) and not is_conditional:
        yield "The logic leaves out the condition."
    if supposed and not cues.allows_condition(text.written):
        yield "The text has no condition to suppose."
    if claim.formula and any(each.formula == claim.formula for each in supposed):
        yield "The claim itself is supposed."
    nodes = list(walk(claim.formula or TRUE))
    is_of_some = any(isinstance(each, Var) for each in nodes) and not any(
        isinstance(each, Implies | Forall) for each in nodes
    )
    if cues.is_about_all(text.written) and is_of_some and not supposed:
        yield "The text is about all of them, so the logic needs ->."
    if cues.asks_for_values(text.written) and claim.formula and not free_variables(claim.formula):
        yield "The text asks which things, so the logic needs ?x."


def _comparison_faults(formulas: list[Formula], text: Text) -> Iterator[str]:
    """Report each comparison whose operator is not the one that the text spells out."""
    spelt = cues.comparisons(text.written)
    for node in (each for formula in formulas for each in walk(formula)):
        if spelt and isinstance(node, Compare) and isinstance(node.left, Var) and not free_variables(node.right):
            wanted = [operator for value, operator in text.bounds.items() if value == node.right] or spelt
            if node.operator not in wanted:
                yield f"The text says {' and '.join(wanted)}, but the logic says {show(node)}."


def gives_what_is_asked(formula: Formula, text: Text) -> bool:
    """Tell whether a variable has the type asked for: a date or year for `when`, a number for `how much`, a name for
    `who`.
    """
    asked = _ASKS_FOR.search(text.written)
    kinds = {
        each if each in MEASURES else UNTYPED
        for atom in atoms(formula)
        if (predicate := text.vocabulary.predicates.get(atom.signature()))
        for arg, types in zip(atom.args, predicate.types, strict=True)
        if isinstance(arg, Var)
        for each in types
    }
    return not (asked and kinds) or not kinds.isdisjoint(_KINDS[asked[0].lower()])


def restates(restated: Frame, text: Frame, is_open: bool) -> bool:
    """Tell whether a restatement keeps to the text's words, and to the order of its names."""
    changed = _missing_words(text.words, restated.words) | _missing_words(restated.words, text.words)
    is_vaguer = len(_SOMEONE.findall(restated.words)) > len(_SOMEONE.findall(text.words)) + is_open
    return not changed and not is_vaguer and restated.values == text.values


def disputes_negation(claim: Part, text: Text) -> bool:
    """Tell whether a text of several statements and the model's claim disagree on the number of negations.

    The `not` may then belong to either statement, so the text is ambiguous.
    """
    values = [each.values[0] for each in text.mentions]
    words = text.frame(text.written, values).words
    negations = cues.without_negation(words)[1]
    if not (negations and re.search(r"[,:;.?!] \w|\b(?:I|we) .*\b(?:if|whether|that|why)\b", words)):
        return False
    if claim.sentence:
        return bool((cues.without_negation(text.frame(claim.sentence, values).words)[1] - negations) % 2)
    return bool((sum(isinstance(each, Not) for each in walk(claim.formula or TRUE)) - negations) % 2)


def fault_in_parts(parts: Sequence[Part], text: Text) -> str | None:
    """Report words or negations of the text that the parts' sentences lose, or return None.

    Each part is checked only against its own sentence, so together those must say all that the text does.
    """
    values = [each.values[0] for each in text.mentions]
    whole = text.frame(text.written, values).words
    wordings = [text.frame(each.sentence, values).words for each in parts if each.sentence]
    if len(wordings) < len(parts) or _missing_words(whole, " ".join(wordings)):
        return "The conditions and the claim leave out a part of the text."
    if (cues.without_negation(whole)[1] - sum(cues.without_negation(each)[1] for each in wordings)) % 2:
        return "The conditions and the claim do not have the text's negations."
    return None


def _missing_words(text: str, restated: str) -> set[str]:
    """Return the text's stems that a restatement lacks. Only their beginnings count, so `spent` restates `spend`."""
    kept = {each[:_SAME_START] for each in cues.content(restated)}
    return {each for each in cues.content(text) if each[:_SAME_START] not in kept}
