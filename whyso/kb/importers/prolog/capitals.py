"""A capital makes a variable. Where the author may have meant otherwise, the reading would prove too much."""

from itertools import chain

from whyso.errors import WhysoError
from whyso.kb.importers.assembly import some
from whyso.kb.importers.prolog.files import File
from whyso.kb.importers.prolog.terms import Compound, arguments, subterms
from whyso.logic.formulas import Var
from whyso.logic.printer import quote


def refuse_if_ambiguous(file: File) -> None:
    """`path(x, y) :- edge(x, y).` is a rule to Souffle, and about two names to any other Datalog."""
    terms = [term for each in file.sentences for term in subterms(Compound("", (each.head, each.body)))]
    if file.dialect != "datalog" or any(isinstance(term, Var) and "#" not in term.name for term in terms):
        return
    in_facts = set(chain.from_iterable(chain.from_iterable(file.facts.values())))
    for sentence in file.sentences:
        words = [arg for arg in arguments(sentence.head) if isinstance(arg, str) and arg not in in_facts]
        if word := next((each for each in words if each in subterms(sentence.body)), None):
            raise WhysoError(
                f"{file.document.source}:{sentence.line}: {quote(word)} could be a name or a variable. Capitalise the "
                "variables. Or, if they are Souffle's, add the .decl lines or use `whyso import --format souffle`"
            )


def doubt_capitalised_names(file: File) -> None:
    """`male(Bob).` makes everything male in Prolog, which warns of it too. Datalog has no such facts."""
    doubted = [
        (arg.name, sentence.line)
        for sentence in file.sentences
        if sentence.body == "true" and not sentence.problem
        for arg in arguments(sentence.head)
        if isinstance(arg, Var) and arg.name[0] != "_"
        if sum(each == arg for each in subterms(sentence.head)) == 1
    ]
    if not doubted:
        return
    name, line = doubted[0]
    start = f"{file.document.source}:{line}: {name} is a variable"
    remedy = f"Write {quote(name) if file.dialect == 'souffle' else repr(name)} for a name, or _ for anything"
    if file.dialect != "prolog":
        raise WhysoError(f"{start}, so this fact would hold of everything. {remedy}")
    others = some(dict.fromkeys(each for each, _ in doubted if each != name))
    likewise = f", and likewise for {others}" * bool(others)
    file.document.warnings.append(f"{start}, so this fact holds of everything{likewise}. {remedy}")
