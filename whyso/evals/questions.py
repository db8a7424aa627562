"""A case as a user's message."""

from whyso.evals.cases import Case
from whyso.logic.detect import looks_like_logic
from whyso.logic.parser import formula_of, parse_statement
from whyso.logic.sentences import say


def require_well_formed(case: Case) -> None:
    """A model would answer logic with a slip in it, and its guess would count as a result."""
    for place, text in [("query", case.query), *((f"premise {n}", each) for n, each in enumerate(case.premises, 1))]:
        if looks_like_logic(text):
            parse_statement(text, source=place, query=place == "query")


def as_message(case: Case) -> str:
    """Its `question`, or else its context, premises and query in words."""
    require_well_formed(case)
    if case.question:
        return case.question
    supposed = (f"Suppose that {_in_words(premise).rstrip('.')}." for premise in case.premises)
    claim = _in_words(case.query, query=True)
    asked = claim if claim.endswith("?") else f"Is it true that {claim.rstrip('.')}?"
    return "\n".join(filter(None, [case.context, *supposed, asked]))


def _in_words(text: str, *, query: bool = False) -> str:
    if not looks_like_logic(text):
        return text
    statement = parse_statement(text, query=query)
    return statement.comment or say(formula_of(statement))
