"""The question as formulas: validated at the start of a search, and parsed from its state at each step."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from whyso.errors import LimitError, ParseError, WhysoError
from whyso.logic.detect import looks_like_logic
from whyso.logic.formulas import Formula, constants, free_variables, substitute
from whyso.logic.names import is_identifier, loose
from whyso.logic.parser import formula_of, parse_formula, parse_reply, parse_statement
from whyso.logic.printer import show
from whyso.logic.statements import ForbiddenBridge
from whyso.pacs.state import PacsState, Path, SearchContext, Tokens, TranslatedSentence, Update, VoteQuestion

# All of it goes into every prompt.
MAX_PREMISES = 500
MAX_CHARACTERS = 50_000


@dataclass(frozen=True)
class VotedClaim:
    formula: Formula
    english: str


@dataclass(frozen=True)
class Problem:
    """The parsed question. `translated` holds the statements that came from the English context."""

    query: VotedClaim | None
    """None until an English query is translated."""
    premises: tuple[VotedClaim, ...]
    translated: tuple[VotedClaim, ...]
    forbidden: tuple[Formula, ...]

    @property
    def goal(self) -> Formula:
        """The query's formula."""
        assert self.query is not None, "the query is translated before anything is scored"
        return self.query.formula

    def statements(self, thoughts: Sequence[TranslatedSentence] = ()) -> list[Formula]:
        """Return the premises, the translated context and these thoughts, in that order."""
        given = [claim.formula for claim in (*self.premises, *self.translated)]
        return given + [read_logic(thought["logic"]) for thought in thoughts]

    def formulas(self, thoughts: Sequence[TranslatedSentence] = ()) -> list[Formula]:
        """Return the statements and the query: every formula whose names a thought may use."""
        return self.statements(thoughts) + ([self.query.formula] if self.query else [])


def _check_question(question: VoteQuestion) -> None:
    """Raise `WhysoError` if a field has the wrong type, or the question is too large for a prompt."""
    query, context = question["query"], question["context"] or ""
    premises, forbidden = question["premises"], question["forbidden"]
    if not isinstance(query, str) or not query.strip():
        raise WhysoError("The query is empty. Give a claim in logic or in English.")
    if not isinstance(context, str):
        raise WhysoError("The context must be one text in English.")
    for texts in (premises, forbidden):
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise WhysoError('Give premises and forbidden bridges as lists of texts, such as ["bird(Tweety)"].')
    if len(premises) > MAX_PREMISES or sum(map(len, [query, context, *premises])) > MAX_CHARACTERS:
        raise LimitError(
            f"PACS takes at most {MAX_PREMISES} premises, and {MAX_CHARACTERS:,} characters with the query "
            "and context. Give only what bears on the query."
        )


def start_search(asked: VoteQuestion, context: SearchContext) -> Update:
    """Validate the question and return the first state, in which all voters share one empty path."""
    _check_question(asked)
    context.prompts  # noqa: B018  A bad prompt choice fails now, before any model is loaded.
    return {
        "asked": asked,
        "translation": None,
        "settled": None,
        "start_score": None,
        "step": 0,
        "beam": [Path(thoughts=[], weight=context.settings.samples)],
        "drafts": [],
        "judged": {},
        "finished": [],
        "dropped": {},
        "sampled": 0,
        "stopped": None,
        "model": None,
        "tokens": Tokens(prompt=0, generated=0),
        "prompts": {},
        "scoring_seconds": 0.0,
        "started_at": time.time(),
    }


def read_problem(state: PacsState) -> Problem:
    """Parse the state's question, and its translation if there is one yet."""
    premises = _read_premises(tuple(state["asked"]["premises"]))
    translation = state["translation"]
    translated = tuple(map(_claim, translation["statements"])) if translation else ()
    if translation and translation["query"]:
        query: VotedClaim | None = _claim(translation["query"])
    else:
        query = _read_query(state["asked"]["query"], premises)
    return Problem(query, premises, translated, tuple(map(_read_forbidden, state["asked"]["forbidden"])))


@lru_cache(maxsize=4096)
def read_logic(text: str) -> Formula:
    """Parse a formula, with a cache, because the state holds formulas as text."""
    return parse_formula(text)


def tidy_logic(text: str, known: Iterable[Formula]) -> str | None:
    """Reprint a model's logic in the standard spelling, with the `known` formulas' constants.

    None if it does not parse.
    """
    try:
        return show(_with_known_names(parse_reply(text), known))
    except ParseError:
        return None


def _claim(sentence: TranslatedSentence) -> VotedClaim:
    return VotedClaim(read_logic(sentence["logic"]), sentence["english"])


@lru_cache(maxsize=256)
def _read_premises(texts: tuple[str, ...]) -> tuple[VotedClaim, ...]:
    statements = (parse_statement(text, source="premise", line=line) for line, text in enumerate(texts, 1))
    return tuple(VotedClaim(formula_of(statement), statement.comment) for statement in statements)


@lru_cache(maxsize=256)
def _read_query(text: str, premises: tuple[VotedClaim, ...]) -> VotedClaim | None:
    """Parse a query in logic, or return None if it is English. A query with variables is an error."""
    if not looks_like_logic(text):
        return None
    statement = parse_statement(text, source="query", query=True)
    formula = formula_of(statement)
    if free_variables(formula):
        raise WhysoError("PACS votes on a claim and cannot list values. Put a name in place of each ?variable.")
    return VotedClaim(_with_known_names(formula, (premise.formula for premise in premises)), statement.comment)


@lru_cache(maxsize=256)
def _read_forbidden(text: str) -> Formula:
    """Parse a forbidden bridge, given either as a bare rule or as a KB states it."""
    statement = parse_statement(text, source="forbidden bridge")
    return statement.content.rule if isinstance(statement.content, ForbiddenBridge) else formula_of(statement)


def _with_known_names(formula: Formula, known: Iterable[Formula]) -> Formula:
    """Replace each new constant that loosely matches just one known name, as `tweety` does `Tweety`, with that name."""
    names = {name for each in known for name in constants(each) if isinstance(name, str)}
    replacements = {}
    for name in constants(formula):
        if isinstance(name, str) and name not in names and not is_identifier(name):
            matches = [other for other in names if loose(other) == loose(name)]
            if len(matches) == 1:
                replacements[name] = matches[0]
    return substitute(formula, replacements)
