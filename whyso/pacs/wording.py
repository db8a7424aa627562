"""A problem as the values of a prompt. Each item is one line, so that none can pose as another field."""

from collections.abc import Iterable, Sequence

from whyso.logic import formulas as f
from whyso.logic.formulas import Atom, Formula
from whyso.logic.names import SLOT, template
from whyso.logic.printer import show, show_predicate, show_value
from whyso.logic.sentences import say_literal
from whyso.pacs import links
from whyso.pacs.links import Link
from whyso.pacs.problem import Problem, VotedClaim
from whyso.pacs.state import TranslatedSentence
from whyso.words import fold

_NOTHING = "-"


def one_line(text: str | None) -> str:
    """Collapse a text's whitespace into single spaces. Empty text becomes "-"."""
    return " ".join((text or "").split()) or _NOTHING


def lines(items: Iterable[str]) -> str:
    """Put each item on a line of its own. No items give "-"."""
    return "\n".join(map(one_line, items)) or _NOTHING


def terms(formulas: Sequence[Formula]) -> str:
    """List the predicates and constants that a translation should reuse, on one line."""
    names = dict.fromkeys(show_value(name) for formula in formulas for name in f.constants(formula))
    return one_line(", ".join([*_predicates(atom for each in formulas for atom in f.atoms(each)), *names]))


def thought_values(problem: Problem, context: str | None, thoughts: Sequence[TranslatedSentence]) -> dict[str, str]:
    """Return the values for the placeholders of the prompts that ask for a thought."""
    assert problem.query is not None
    known = [*map(_annotated, problem.premises), *(show(claim.formula) for claim in problem.translated)]
    every = _predicates(atom for formula in problem.formulas(thoughts) for atom in f.atoms(formula))
    loose = _predicates(links.loose_ends(problem.statements(thoughts), problem.goal))
    return {
        "context": one_line(context),
        "premises": lines(known),
        "facts": one_line("; ".join(show(each) for each in problem.statements() if f.ground_literals(each))),
        "claim": one_line(_annotated(problem.query)),
        "assumed": one_line("; ".join(thought["logic"] for thought in thoughts)),
        "terms": one_line(", ".join(every)),
        "loose_ends": one_line(", ".join(loose or every)),
        "open": one_line(", ".join(_predicates(links.open_terms(problem.statements(thoughts), problem.goal)))),
    }


def link_values(offered: Sequence[Link]) -> dict[str, str]:
    """Return the values for the prompt that offers links: the terms that they lead from, and those they lead to."""
    return {
        "sources": ", ".join(dict.fromkeys(_in_words(each.source) for each in offered)),
        "targets": ", ".join(dict.fromkeys(_in_words(each.target, each.positive) for each in offered)),
    }


def link(chosen: Link) -> str:
    """Word a link as the model does, as in `tabby, so cat`."""
    return f"{_in_words(chosen.source)}, so {_in_words(chosen.target, chosen.positive)}"


def links_by_words(offered: Sequence[Link]) -> dict[str, str]:
    """Map the folded words of each link to its logic."""
    return {fold(link(each)): each.logic for each in offered}


def _in_words(atom: Atom, positive: bool = True) -> str:
    """Word a term briefly: `cat`, `is not furry` or `x owns y`."""
    pattern = template(atom.spelling or atom.predicate, len(atom.args))
    if positive and pattern.startswith("_ ") and len(SLOT.findall(pattern)) == 1:
        return one_line(pattern[2:])
    words = one_line(say_literal(atom, positive))
    return words.removeprefix("x ") if len(atom.args) == 1 else words


def term(atom: Atom) -> str:
    """Show an atom's predicate with variables for arguments, as in `likes(x, y)`."""
    return show_predicate(atom) + (f"({', '.join('xyzuvw'[: len(atom.args)])})" if atom.args else "")


def _annotated(claim: VotedClaim) -> str:
    """Show a claim's logic, with its English as a trailing comment."""
    return f"{show(claim.formula)}  # {claim.english}" if claim.english else show(claim.formula)


def _predicates(atoms: Iterable[Atom]) -> list[str]:
    """List the distinct predicates of these atoms, each with variables for its arguments."""
    return list(map(term, {atom.signature(): atom for atom in atoms}.values()))
