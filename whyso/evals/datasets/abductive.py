"""Abductive FOLIO (PACS, section 5): one sentence of a problem says `Canine` where the rest say `Dog`.

The paper's problems were reworded by people. These are reworded from a table of model-written synonyms,
and kept only if the solver finds them undecided without the link and decided with it.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from pathlib import Path

from whyso.deadline import Deadline
from whyso.evals.cases import Case, Split, balanced, digest, in_split
from whyso.evals.datasets.folio import FolioRow, FolioSentence, sentence
from whyso.logic.formulas import Atom, Formula, atoms, constants
from whyso.logic.names import canonical
from whyso.logic.parser import parse_formula
from whyso.logic.printer import show
from whyso.logic.sentences import say
from whyso.pacs.scoring import GroundProblem


def abductive_folio(rows: Iterable[FolioRow], split: Split, seed: int) -> list[Case]:
    """Make at most one true and one false case of each story, each lacking one synonym link."""
    stories = defaultdict(list)
    for row in rows:
        if row.premises and in_split(row.story, split):
            stories[row.story].append(row)
    problems = (_problem(story, truth, seed) for story in stories.values() for truth in (True, False))
    return balanced(filter(None, problems), seed)


def _problem(story: list[FolioRow], truth: bool, seed: int) -> Case | None:
    """Find a conclusion and a word to replace such that the story decides it as `truth` only given the synonym link."""
    premises = story[0].premises or ()
    if not any(_words_with_synonyms(premise) for premise in premises):
        return None
    for conclusion in _conclusions(story, premises, truth, seed):
        sentences = [*premises, conclusion]
        options = [(index, word) for index, each in enumerate(sentences) for word in _words_with_synonyms(each)]
        for index, word in sorted(options, key=lambda option: digest(seed, story[0].story, option)):
            if not (renaming := _rename(sentences, index, word)):
                continue
            (*given, query), link = renaming
            formulas = [premise.formula for premise in given]
            if _decide(formulas, query.formula) is not None:
                continue
            if _decide([*formulas, parse_formula(link)], query.formula) is truth:
                return Case(
                    id=f"abductive-folio-{story[0].story[:10]}-{digest(query.logic)[:6]}",
                    query=query.statement(),
                    expected="true" if truth else "false",
                    premises=tuple(map(FolioSentence.statement, given)),
                    dataset="abductive-folio",
                    group=story[0].story,
                    note=f"The missing link, from a model-written synonym: {link}",
                )
    return None


def _conclusions(
    story: list[FolioRow], premises: Sequence[FolioSentence], truth: bool, seed: int
) -> Iterator[FolioSentence]:
    """Yield conclusions that the premises decide as `truth`: FOLIO's own, then facts that need two premises or more.

    A derived conclusion is never negated, so that its form says nothing of its label.
    """
    formulas = [premise.formula for premise in premises]
    if GroundProblem(formulas, formulas[0], Deadline()).is_contradictory():
        return
    for row in story:
        own = row.conclusion
        if own and row.label == str(truth).lower() and _decide(formulas, own.formula) is truth:
            yield own
    for fact in sorted(_possible_facts(formulas), key=lambda fact: digest(seed, show(fact))):
        grounded = GroundProblem(formulas, fact, Deadline())
        if grounded.entails(truth) and len(grounded.needed_for(truth)) > 1:
            yield sentence(show(fact), f"{say(fact)}.")


def _possible_facts(formulas: Sequence[Formula]) -> set[Atom]:
    """Return ground atoms to try as conclusions: the story's atoms with at most one variable, filled with each name."""
    used = [atom for formula in formulas for atom in atoms(formula)]
    names = {name for formula in formulas for name in constants(formula)}
    facts: set[Atom] = set()
    for atom in used:
        open_places = [[arg] if arg in names else names for arg in atom.args]
        if sum(arg not in names for arg in atom.args) <= 1:
            facts.update(map(atom.with_args, product(*open_places)))
    return facts


def _decide(formulas: Sequence[Formula], query: Formula) -> bool | None:
    """Return the query's truth value given the formulas, or None if they leave it open or contradict each other."""
    grounded = GroundProblem(formulas, query, Deadline())
    return None if grounded.is_contradictory() else grounded.decision()


@cache
def _synonyms() -> dict[str, str]:
    table: dict[str, str] = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text("utf-8"))["synonyms"]
    return table


@cache
def _spellings() -> dict[str, tuple[str, str]]:
    """Map each word of the synonym table, and its plural, to the table's entry and the synonym in that same form."""
    plurals = {_plural(word): (word, _plural(synonym)) for word, synonym in _synonyms().items()}
    return plurals | {word: (word, synonym) for word, synonym in _synonyms().items()}


def _plural(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "x", "ch", "sh")) else f"{word}s"


def _words_with_synonyms(statement: FolioSentence) -> list[str]:
    """Return the synonym table's words and two-word phrases that occur in the statement's predicates."""
    found = set()
    for atom in atoms(statement.formula):
        words = atom.predicate.split()
        for phrase in (*words, *map(" ".join, pairwise(words))):
            if phrase in _spellings():
                found.add(_spellings()[phrase][0])
    return sorted(found)


def _rename(sentences: list[FolioSentence], index: int, word: str) -> tuple[list[FolioSentence], str] | None:
    """Replace `word` with its synonym in the English and logic of the sentence at `index`.

    Returns the new sentences and the equivalence that links the two predicates, or None if the replacement would be
    ambiguous.
    """
    target, synonym = sentences[index], _synonyms()[word]
    in_use = " ".join(f"{each.english} {each.logic}" for each in sentences).lower()
    spelt = re.compile(rf"(?<![\w-])(?:(an?) )?({word}|{_plural(word)})(?![\w-])", re.IGNORECASE)
    holders = {atom.signature(): atom for atom in atoms(target.formula) if spelt.search(atom.predicate)}
    in_a_name = any(word in str(name).lower() for name in constants(target.formula))
    if len(holders) != 1 or in_a_name or synonym in in_use or not spelt.search(target.english):
        return None
    (old,) = holders.values()
    new = "".join(map(str.capitalize, re.split("[ -]", spelt.sub(_replacement, old.predicate))))

    def renamed(name: re.Match[str]) -> str:
        return new if canonical(name[0], len(old.args)) == old.predicate else name[0]

    logic = re.sub(r"\w+(?= ?\()", renamed, target.logic)
    changed = sentence(logic, spelt.sub(_replacement, target.english))
    variables = ", ".join(f"x{place + 1}" for place in range(len(old.args)))
    if not variables or logic == target.logic:
        return None
    link = f"forall {variables}. {show(old).partition('(')[0]}({variables}) <-> {new}({variables})"
    return [*sentences[:index], changed, *sentences[index + 1 :]], link


def _replacement(found: re.Match[str]) -> str:
    """Return the synonym for a matched word, keeping its capital and correcting "a" or "an"."""
    article, word = found.groups()
    synonym = _spellings()[word.lower()][1]
    if word[0].isupper():
        synonym = synonym.capitalize()
    if not article:
        return synonym
    starts_with_vowel = re.match("(?!uni|eu)[aeiou]", synonym, re.IGNORECASE)
    return f"{article[0]}{'n' if starts_with_vowel else ''} {synonym}"
