"""Finds predicates that were probably meant to be one, and declarations of predicates that do not exist."""

from collections import defaultdict
from collections.abc import Iterator

from whyso.kb.lint.findings import Finding, problem_if
from whyso.kb.lint.typos import typo_pairs
from whyso.kb.lint.usage import KbUsage
from whyso.logic.formulas import Signature

_FILLERS = frozenset(["is", "are", "a", "an", "the"])
_FEW_USES = 2
# Two names as long as this are seldom a keystroke apart by chance.
_LONG_NAME = 9


def _by_name(usage: KbUsage) -> dict[str, list[Signature]]:
    groups = defaultdict(list)
    for signature in sorted(usage.kb.signatures):
        groups[signature.predicate].append(signature)
    return groups


def two_arities(usage: KbUsage) -> Iterator[Finding]:
    for name, signatures in usage.in_time(_by_name(usage).items()):
        unary = Signature(name, 1)
        # A boolean in RDF is both `blocked(ann, true)` and the yes/no fact `blocked(ann)`.
        if len(signatures) == 1 or (signatures == [unary, Signature(name, 2)] and unary in usage.declared["column"]):
            continue
        # A table with a key of several columns also claims its name with one argument, for a rule that misuses it.
        if (
            signatures == [unary, signatures[-1]]
            and name in usage.tables - usage.kb.types
            and unary not in usage.mentions
        ):
            continue
        # The type `manager` beside the relation `manager(e, m)` is a common idiom.
        is_idiom = (
            signatures == [unary, signatures[-1]]
            and all(map(usage.is_stated, signatures))
            and (name in usage.kb.types or unary in usage.concluded)
        )
        yield Finding(
            "two-arities",
            problem_if(not is_idiom),
            f"{usage.name(signatures[0])} is used with {' and '.join(str(each.arity) for each in signatures)} "
            "arguments, which makes unrelated predicates.",
            "Give it the same arguments everywhere, or rename one use.",
            [cited for each in sorted(signatures, key=usage.uses) for cited in usage.cite_predicate(each)],
        )


def unused_declarations(usage: KbUsage) -> Iterator[Finding]:
    """Report `exact p/n` where no fact, column or rule has p/n. Its name or arity is probably mistyped."""
    for signature, statement in usage.declared["exact"].items():
        if not (usage.is_stated(signature) or signature in usage.mentions or signature.predicate in usage.inputs):
            message = f"No fact, column or rule has {statement.text.split(maxsplit=1)[1]}, so this line has no effect."
            remedy = "Correct its name or its number of arguments, or remove it."
            yield Finding("unused-declaration", "problem", message, remedy, [statement])


def _similar_pairs(usage: KbUsage) -> list[tuple[Signature, Signature]]:
    by_name = _by_name(usage)
    pairs = {tuple(sorted(pair)) for pair in typo_pairs(usage.in_time(by_name), usage.in_time(by_name))}
    first_with_letters: dict[str, str] = {}
    for name in by_name:
        letters = "".join(word for word in name.replace("-", " ").split() if word not in _FILLERS or name[-2:] == " a")
        if letters and (first := first_with_letters.setdefault(letters, name)) != name:
            pairs.add((first, name))
    return sorted(
        (one, other)
        for first, second in pairs
        for one in by_name[first]
        for other in by_name[second]
        if one.arity == other.arity
    )


def _looks_mistyped(usage: KbUsage, odd: Signature, usual: Signature) -> bool:
    """Tell whether one of two similar predicates is also unstated, unread or rare, unlike county and country."""
    if usage.is_stated(odd) != usage.is_stated(usual):
        return True
    if usage.uses(odd) > _FEW_USES or (usage.is_stated(odd) and usage.is_read(odd) and usage.is_read(usual)):
        return False
    is_long = len(odd.predicate) >= _LONG_NAME
    return is_long or usage.is_read(odd) != usage.is_read(usual) or usage.uses(usual) >= 5 * usage.uses(odd)


def near_duplicates(usage: KbUsage) -> Iterator[Finding]:
    for pair in _similar_pairs(usage):
        odd, usual = sorted(pair, key=lambda each: (usage.is_stated(each), usage.uses(each)))
        # Whoever writes both in one statement knows that they differ, unless one leads nowhere.
        if usage.mentions.get(odd, {}).keys() & usage.mentions.get(usual, {}).keys() and (
            usage.is_stated(odd) or usage.uses(odd) > 1 or not usage.kb.relations.get(usual)
        ):
            continue
        consequence = "" if usage.is_stated(odd) else f" Nothing states {usage.name(odd)}, so it is never met."
        yield Finding(
            "similar-predicates",
            problem_if(_looks_mistyped(usage, odd, usual)),
            f"{usage.name(odd)} and {usage.name(usual)} are two predicates.{consequence}",
            "If they are one, spell them alike. If not, make their names more distinct.",
            [*usage.cite_predicate(odd), *usage.cite_predicate(usual)],
        )
