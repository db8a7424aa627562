"""What a KB can be asked about, with an example of each predicate."""

from whyso.logic.formulas import Var
from whyso.logic.printer import show
from whyso.prover.report import Json
from whyso.tools.bounds import Page
from whyso.tools.trusted import Scope


def search_vocabulary(scope: Scope, words: str) -> Json:
    kb = scope.reasoner.kb
    atoms = (kb.atom(each, tuple(Var(f"?x{n}") for n in range(each.arity))) for each in sorted(kb.signatures))
    return {"predicates": [show(atom) for atom in atoms]}


def describe_vocabulary(result: Json, max_tokens: int) -> str:
    page = Page(max_tokens)
    page.add("VOCABULARY.")
    page.extend(f"- {each}" for each in result["predicates"])
    return str(page)
